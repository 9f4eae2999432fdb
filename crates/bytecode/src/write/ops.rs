//! Ops, blocks and regions. A long block is drafted in pieces on all cores.

use std::cmp::Reverse;

use plica_ir::{
    Attribute, Block, Diagnostic, Ir, Location, LocationKind, NamedAttr, Op, OpParts, Region, Use,
    Value, Values, stack,
};
use rayon::prelude::*;
use smallvec::SmallVec;

use super::draft::{Draft, Item};
use super::numbers::Numbers;
use crate::format::{has, since};

/// About how many ops go into one piece.
const PIECE: usize = 4_000;

type Result<T = ()> = std::result::Result<T, Diagnostic>;

pub fn draft(ir: &Ir, root: Op, version: u64) -> Result<Draft<'_>> {
    let mut writer = OpWriter { ir, root, version, draft: Draft::new(0), may_share: true };
    writer.draft.flagged(1, false);
    writer.op(root, &Numbers::default())?;
    Ok(writer.draft)
}

struct OpWriter<'a> {
    ir: &'a Ir,
    root: Op,
    version: u64,
    draft: Draft<'a>,
    /// Whether a long block may be cut into pieces, which happens only once.
    may_share: bool,
}

impl OpWriter<'_> {
    fn op(&mut self, op: Op, numbers: &Numbers) -> Result {
        let (ir, own) = (self.ir, op.parts(self.ir));
        let OpParts { kind: name, properties, results, operands, .. } = own;
        let outside = || op.error(ir, "refers to something outside the op that is being written");
        self.draft.name(name);
        let (byte, mut parts) = (self.draft.byte(), 0);
        self.location(own.location);

        let mut dictionary = own.discardable_dictionary;
        let has_properties =
            !properties.is_empty() && (name.index().is_some() || properties[0].is_some());
        if has_properties && self.version < since::PROPERTIES {
            dictionary = self.all_attrs(op)?;
        }
        if let Some(dictionary) = dictionary {
            parts |= has::ATTRS;
            self.draft.item(Item::Attr(dictionary));
        }
        if has_properties && self.version >= since::PROPERTIES {
            parts |= has::PROPERTIES;
            self.draft.item(Item::Properties(name, properties));
        }
        if !results.is_empty() {
            parts |= has::RESULTS;
            self.draft.number(results.len());
            results.clone().types().for_each(|ty| self.draft.item(Item::Type(ty)));
        }
        if !operands.is_empty() {
            parts |= has::OPERANDS;
            self.draft.number(operands.len());
            for operand in operands {
                self.draft.number(*numbers.values.get(operand).ok_or_else(outside)? as usize);
            }
        }
        if own.successor_count > 0 {
            parts |= has::SUCCESSORS;
            self.draft.number(own.successor_count);
            for block in op.successors(ir) {
                self.draft.number(*numbers.blocks.get(block).ok_or_else(outside)? as usize);
            }
        }
        if op != self.root && self.use_orders(results, numbers) {
            parts |= has::USE_ORDERS;
        }
        if own.region_count > 0 {
            parts |= has::REGIONS;
            stack::ensure(|| self.regions(op, numbers))?;
        }
        self.draft.set_bits(byte, parts);
        Ok(())
    }

    #[inline(always)]
    fn location(&mut self, location: Location) {
        match location.kind(self.ir) {
            LocationKind::File { file, line, column } => self.draft.place(file, line, column),
            _ => self.draft.item(Item::Location(location)),
        }
    }

    /// One dictionary of inherent and discardable attributes, for versions without properties.
    fn all_attrs(&self, op: Op) -> Result<Option<Attribute>> {
        let ir = self.ir;
        let declared = |name| op.def(ir).and_then(|def| Some(&def.attrs[def.attr_index(name)?]));
        let is_clear_flag = |&(name, value): &(_, Attribute)| {
            value != Attribute::UNIT && declared(name).is_some_and(|attr| attr.is_native)
        };
        let mut entries: SmallVec<[_; 8]> = op
            .attrs(ir)
            .filter(|attr| !is_clear_flag(attr))
            .map(|(name, value)| NamedAttr::new(ir, name, value))
            .collect();
        entries.sort_by_key(|entry| entry.name_bytes(ir));
        let is_named = op.def(ir).is_some()
            || op.properties(ir)[0].is_none_or(|all| all.as_dictionary(ir).is_some());
        if !is_named || entries.windows(2).any(|pair| pair[0].name == pair[1].name) {
            let version = since::PROPERTIES;
            return Err(
                op.error(ir, format_args!("has properties that need bytecode version {version}"))
            );
        }
        Ok((!entries.is_empty()).then(|| ir.dictionary(&entries)))
    }

    /// Writes the order of uses for each value where reading would give another, if there are any.
    #[inline]
    fn use_orders(&mut self, values: Values, numbers: &Numbers) -> bool {
        let (ir, count) = (self.ir, values.len());
        // Reading leaves the last use in the file first.
        let rank = |Use { op, index }| Reverse((numbers.ops.get(op).copied(), index));
        let mut shuffled = SmallVec::<[(usize, Value); 4]>::new();
        for (index, value) in values.enumerate().filter(|_| self.version >= since::USE_ORDERS) {
            if value.users(ir).nth(1).is_some() && !value.uses(ir).map(rank).is_sorted() {
                shuffled.push((index, value));
            }
        }
        if shuffled.is_empty() {
            return false;
        }
        if count > 1 {
            self.draft.number(shuffled.len());
        }
        for (index, value) in shuffled {
            if count > 1 {
                self.draft.number(index);
            }
            let mut uses: SmallVec<[_; 16]> = value.uses(ir).map(rank).zip(0..).collect();
            uses.sort_unstable();
            self.draft.flagged(uses.len(), false);
            uses.into_iter().for_each(|(_, position)| self.draft.number(position));
        }
        true
    }

    fn regions(&mut self, op: Op, outer: &Numbers) -> Result {
        let ir = self.ir;
        let inner =
            (op == self.root || op.inner_body(ir).is_some()).then(|| Numbers::inside(ir, op));
        let has_section = inner.is_some() && self.version >= since::REGION_SECTIONS;
        self.draft.flagged(op.region_count(ir), inner.is_some());
        if has_section {
            self.draft.open_section();
        }
        op.regions(ir)
            .try_for_each(|region| self.region(region, inner.as_ref().unwrap_or(outer)))?;
        if has_section {
            self.draft.close_section();
        }
        Ok(())
    }

    fn region(&mut self, region: Region, numbers: &Numbers) -> Result {
        let ir = self.ir;
        self.draft.number(region.blocks(ir).count());
        if !region.is_empty(ir) {
            self.draft.number(numbers.value_counts.get(region).map_or(0, |&count| count as usize));
        }
        for block in region.blocks(ir) {
            let ops: SmallVec<[Op; 32]> = block.ops(ir).collect();
            self.draft.flagged(ops.len(), !block.arguments(ir).is_empty());
            self.arguments(block, numbers);
            match self.may_share {
                true => self.share_out(&ops, numbers)?,
                false => self.ops(&ops, numbers)?,
            }
        }
        Ok(())
    }

    fn arguments(&mut self, block: Block, numbers: &Numbers) {
        let (ir, arguments) = (self.ir, block.arguments(self.ir));
        if arguments.is_empty() {
            return;
        }
        self.draft.number(arguments.len());
        for argument in arguments.clone() {
            let (ty, location) = (argument.ty(ir), argument.location(ir));
            let is_optional = self.version >= since::OPTIONAL_ARGUMENT_LOCATIONS;
            let has_location = !(is_optional && location.is_unknown());
            self.draft.item(if is_optional {
                Item::ArgumentType(ty, has_location)
            } else {
                Item::Type(ty)
            });
            if has_location {
                self.location(location);
            }
        }
        if self.version >= since::USE_ORDERS {
            let byte = self.draft.byte();
            if self.use_orders(arguments, numbers) {
                self.draft.set_bits(byte, has::USE_ORDERS);
            }
        }
    }

    fn ops(&mut self, ops: &[Op], numbers: &Numbers) -> Result {
        ops.iter().try_for_each(|&op| self.op(op, numbers))
    }

    /// The cuts are the same on any number of threads, since they show in the output.
    fn share_out(&mut self, ops: &[Op], numbers: &Numbers) -> Result {
        let (&mut Self { ir, root, version, .. }, mut weight) = (&mut *self, 0);
        let is_light = |op: &Op, _: &Op| {
            weight += 1 + op.body_size(ir);
            weight < PIECE || std::mem::take(&mut weight) == 0
        };
        let pieces: Vec<&[Op]> = ops.chunk_by(is_light).collect();
        if pieces.len() < 3 {
            return self.ops(ops, numbers);
        }
        let draft = |ops: &[Op]| {
            let draft = Draft::new(ops.iter().map(|op| 1 + op.body_size(ir)).sum());
            let mut writer = OpWriter { ir, root, version, draft, may_share: false };
            writer.ops(ops, numbers).map(|()| writer.draft)
        };
        let drafts: Vec<_> = match ir.registry().uses_threads() && !stack::is_extended() {
            true => pieces.into_par_iter().map(draft).collect(),
            false => pieces.into_iter().map(draft).collect(),
        };
        drafts.into_iter().try_for_each(|draft| draft.map(|draft| self.draft.piece(draft)))
    }
}
