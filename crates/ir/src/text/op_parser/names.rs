//! The names of values and blocks, which may be used before they are defined.

use hashbrown::HashMap;

use super::OpParser;
use crate::storage::{BlockKey, OpKey, Span, ValueIndex};
use crate::text::bytes::{excerpt, same};
use crate::text::scoped_names::{ScopedNames, hash};
use crate::text::{ParseResult, Parser};
use crate::{Diagnostic, Location, OpName, Type};

/// The use of a value, such as `%x` or `%pair#1`, before its type is known.
#[derive(Clone, Copy, Debug)]
pub struct OperandName<'a> {
    name: &'a [u8],
    number: u32,
    location: Location,
}

impl OperandName<'_> {
    /// Where the name stands.
    pub fn location(&self) -> Location {
        self.location
    }
}

/// Two uses are equal if they name the same value.
impl PartialEq for OperandName<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.name, self.number) == (other.name, other.number)
    }
}

impl Eq for OperandName<'_> {}

impl std::hash::Hash for OperandName<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.name, self.number).hash(state);
    }
}

/// `%x` or `%pair:2`, before an op's `=`.
#[derive(Clone, Copy)]
pub(super) struct ResultGroup<'a> {
    name: &'a [u8],
    count: u32,
    location: Location,
}

#[derive(Default)]
pub(super) struct Names<'a> {
    pub values: ScopedNames<ValueName<'a>>,
    pub blocks: ScopedNames<NamedBlock<'a>>,
    pub forward: Forward<'a>,
}

/// A name, and the values that it stands for.
pub(super) type ValueName<'a> = (&'a [u8], Span);

/// The values of the current body that were used but are not defined yet.
#[derive(Default)]
pub(super) struct Forward<'a> {
    placeholders: HashMap<(&'a [u8], u32), Placeholder>,
    /// A bit for the hash of each name that was awaited, which spares most definitions a search.
    filter: [u64; 4],
}

impl<'a> Forward<'a> {
    pub fn is_empty(&self) -> bool {
        self.placeholders.is_empty()
    }

    #[inline]
    pub fn contains(&self, name: &'a [u8]) -> bool {
        !self.is_empty() && self.placeholders.contains_key(&(name, 0))
    }

    pub fn take_all(&mut self) -> Vec<((&'a [u8], u32), Placeholder)> {
        // Their order decides which slots are free afterwards, so it must not be that of hashes.
        let mut all: Vec<_> = self.placeholders.drain().collect();
        all.sort_unstable_by_key(|(_, placeholder)| placeholder.value);
        all
    }

    #[inline(always)]
    fn filter_bit(&mut self, hash: u32) -> (&mut u64, u64) {
        (&mut self.filter[hash as usize / 64 % 4], 1 << (hash % 64))
    }
}

pub(super) struct NamedBlock<'a> {
    name: &'a [u8],
    key: BlockKey,
    /// Where it was first mentioned, until it is defined.
    awaited_at: Option<Location>,
}

/// The result of an op in no block, which holds the uses of a value until its definition.
pub(super) struct Placeholder {
    pub op: OpKey,
    pub value: ValueIndex,
    first_use: Location,
}

impl<'a> Parser<'a> {
    /// Whether the use of a value is next.
    #[inline]
    pub fn at_operand(&self) -> bool {
        self.peek() == b'%'
    }

    /// Parses the use of a value, to be given to [`push_operand`](OpParser::push_operand).
    #[inline(always)]
    pub fn operand_name(&mut self) -> ParseResult<OperandName<'a>> {
        let location = self.here();
        let name = self.sigil_name(b'%')?;
        Ok(OperandName { name, number: self.result_number()?.unwrap_or(0), location })
    }
}

impl<'a> OpParser<'a> {
    #[inline(always)]
    pub(super) fn find_value(&self, name: &[u8], hash: u32) -> Option<Span> {
        let at =
            self.names.values.find(self.scope.value_floor, hash, |(known, _)| same(known, name))?;
        Some(self.names.values[at].1)
    }

    /// The value that the operand at `index` names, which must have the type `ty`.
    #[inline(always)]
    pub(super) fn resolve(&mut self, index: usize, ty: Type) -> ParseResult<ValueIndex> {
        // Copying the whole operand would have to wait for the writes that made it.
        let OperandName { name, number, .. } = self.pending.operands[index].1;
        let value = self.find_value(name, hash(name)).and_then(|group| group.get(number as usize));
        match value {
            Some(value) if self.body().values[value].ty == ty => Ok(value),
            _ => self.resolve_forward(index, ty),
        }
    }

    /// Gives a placeholder for an operand that is not defined yet, or else says what is wrong.
    #[cold]
    fn resolve_forward(&mut self, index: usize, ty: Type) -> ParseResult<ValueIndex> {
        let operand = self.pending.operands[index].1;
        let value = match self.find_value(operand.name, hash(operand.name)) {
            Some(group) => group
                .get(operand.number as usize)
                .ok_or_else(|| self.no_such_result(operand, group))?,
            None => self.placeholder(operand, ty),
        };
        match self.body().values[value].ty {
            actual if actual == ty => Ok(value),
            actual => Err(self.type_conflict(operand.name, operand.location, ty, actual)),
        }
    }

    #[cold]
    fn no_such_result(&self, operand: OperandName, group: Span) -> Diagnostic {
        let (name, number) = (excerpt(operand.name), operand.number);
        self.error_at(
            operand.location,
            format!("there is no `%{name}#{number}`: `%{name}` names {} values", group.len),
        )
    }

    #[cold]
    fn type_conflict(
        &self,
        name: &[u8],
        location: Location,
        here: Type,
        earlier: Type,
    ) -> Diagnostic {
        let (name, here, earlier) =
            (excerpt(name), here.display(&self.ir), earlier.display(&self.ir));
        self.error_at(
            location,
            format!("`%{name}` has the type {here} here, but had {earlier} before"),
        )
    }

    #[inline(never)]
    fn placeholder(&mut self, operand: OperandName<'a>, ty: Type) -> ValueIndex {
        let kind = OpName::of::<crate::builtin::UnrealizedConversionCast>(&self.ir);
        let outline = kind.outline(&self.ir);
        let body = self.ir.body_mut(self.scope.body);
        let create = || {
            let op = body.add_op(kind, outline, operand.location);
            Placeholder {
                op,
                value: body.add_results(op, &[ty]).start,
                first_use: operand.location,
            }
        };
        let forward = &mut self.names.forward;
        let (word, bit) = forward.filter_bit(hash(operand.name));
        *word |= bit;
        forward.placeholders.entry((operand.name, operand.number)).or_insert_with(create).value
    }

    /// Gives `name` to `values`.
    #[inline(always)]
    pub(super) fn define(
        &mut self,
        name: &'a [u8],
        values: Span,
        location: Location,
    ) -> ParseResult<()> {
        let hash = hash(name);
        if let Some(earlier) = self.find_value(name, hash) {
            return Err(self.redefinition(name, location, earlier));
        }
        self.names.values.push(hash, (name, values));
        let (word, bit) = self.names.forward.filter_bit(hash);
        if *word & bit == 0 { Ok(()) } else { self.replace_placeholders(name, values, location) }
    }

    #[cold]
    fn redefinition(&self, name: &[u8], location: Location, earlier: Span) -> Diagnostic {
        let first = self.ir.body(self.scope.body).value(earlier.start).location(&self.ir);
        let error = self.error_at(location, format!("`%{}` is already defined", excerpt(name)));
        error.with_note(&self.ir, first, "the first definition is here")
    }

    fn replace_placeholders(
        &mut self,
        name: &'a [u8],
        values: Span,
        location: Location,
    ) -> ParseResult<()> {
        for (number, value) in (0..).zip(values.range()) {
            let Some(placeholder) = self.names.forward.placeholders.remove(&(name, number)) else {
                continue;
            };
            let body = self.body();
            let (used_as, actual) = (body.values[placeholder.value].ty, body.values[value].ty);
            if used_as != actual {
                let error = self.type_conflict(name, location, actual, used_as);
                return Err(error.with_note(
                    &self.ir,
                    placeholder.first_use,
                    "the earlier use is here",
                ));
            }
            body.redirect_uses(placeholder.value, value, |_, _| {});
            body.remove_op(placeholder.op, |_, _| {});
        }
        Ok(())
    }

    /// Fails if a value of the body that just ended was used but never defined.
    pub(super) fn check_values_defined(&self) -> ParseResult<()> {
        let place = |location: Location| match location.kind(&self.ir) {
            crate::LocationKind::File { line, column, .. } => (line, column),
            _ => (0, 0),
        };
        let forward = self.names.forward.placeholders.iter();
        let Some((&(name, _), first)) =
            forward.min_by_key(|(_, placeholder)| place(placeholder.first_use))
        else {
            return Ok(());
        };
        let problem = match self.names.values.find(0, hash(name), |(known, _)| *known == name) {
            Some(at) if at < self.scope.value_floor => {
                "is defined outside an op that is isolated from above"
            }
            _ => "is never defined",
        };
        Err(self.error_at(first.first_use, format!("`%{}` {problem}", excerpt(name))))
    }

    /// Parses the names before an op's `=`, if there are any.
    #[inline]
    pub(super) fn result_groups(&mut self) -> ParseResult<()> {
        self.pending.results.clear();
        if !self.at_operand() {
            return Ok(());
        }
        loop {
            let location = self.here();
            let name = self.text.sigil_name(b'%')?;
            let count = if self.eat(":") { self.result_count()? } else { 1 };
            self.pending.results.push(ResultGroup { name, count, location });
            if !self.eat(",") {
                return self.expect("=");
            }
        }
    }

    fn result_count(&mut self) -> ParseResult<u32> {
        let (location, limit) = (self.here(), self.context().limits().op_results);
        match self.integer::<u64>()? {
            0 => Err(self.error_at(location, "a name must stand for at least one result")),
            count if count > u64::from(limit) => {
                Err(self.error_at(location, format!("an op is limited to {limit} results")))
            }
            count => Ok(count as u32),
        }
    }

    /// Gives the op at hand its operands and results, and the results their names.
    #[inline]
    pub(super) fn define_results(&mut self, start: Location) -> ParseResult<()> {
        let key = self.op().key();
        let (body, pending) = (self.ir.body_mut(self.scope.body), &*self.pending);
        body.add_operands(key, pending.resolved_operands.iter().copied());
        let results = body.add_results(key, &pending.result_types);
        match pending.results[..] {
            [] => Ok(()),
            [ResultGroup { name, count, location }] if count == results.len => {
                self.define(name, results, location)
            }
            _ => self.define_groups(results, start),
        }
    }

    #[inline(never)]
    fn define_groups(&mut self, results: Span, start: Location) -> ParseResult<()> {
        let named: u64 = self.pending.results.iter().map(|group| u64::from(group.count)).sum();
        if named != u64::from(results.len) {
            let name = self.op().name(&self.ir);
            return Err(self.error_at(
                start,
                format!("'{name}' has {} results, but {named} are named", results.len),
            ));
        }
        let mut next = results.start;
        for index in 0..self.pending.results.len() {
            let ResultGroup { name, count, location } = self.pending.results[index];
            self.define(name, Span { start: next, len: count }, location)?;
            next += count;
        }
        Ok(())
    }

    /// Parses the name of a block, and returns its position in the table of names.
    fn block_name(&mut self) -> ParseResult<usize> {
        let location = self.here();
        let name = self.text.sigil_name(b'^')?;
        let hash = hash(name);
        Ok(self
            .names
            .blocks
            .find(self.scope.block_floor, hash, |known| same(known.name, name))
            .unwrap_or_else(|| {
                let region = self.scope.region();
                let key = self.body().add_block(region);
                self.names.blocks.push(hash, NamedBlock { name, key, awaited_at: Some(location) });
                self.names.blocks.len() - 1
            }))
    }

    /// Parses the name of a block, as the op's next successor.
    pub fn successor(&mut self) -> ParseResult<()> {
        let at = self.block_name()?;
        self.pending.successors.push(self.names.blocks[at].key);
        Ok(())
    }

    /// Parses the label that defines a block.
    pub(super) fn block_label(&mut self) -> ParseResult<BlockKey> {
        let location = self.here();
        let at = self.block_name()?;
        let block = &mut self.names.blocks[at];
        match (block.awaited_at.take(), block.name) {
            (Some(_), _) => Ok(block.key),
            (None, name) => {
                Err(self.error_at(location, format!("`^{}` is already defined", excerpt(name))))
            }
        }
    }

    /// Fails if a block of the region that just ended was mentioned but never defined.
    pub(super) fn check_blocks_defined(&self) -> ParseResult<()> {
        let mut blocks = self.names.blocks.since(self.scope.block_floor);
        match blocks.find_map(|block| Some((block.name, block.awaited_at?))) {
            Some((name, at)) => {
                Err(self
                    .error_at(at, format!("`^{}` is not defined in this region", excerpt(name))))
            }
            None => Ok(()),
        }
    }
}
