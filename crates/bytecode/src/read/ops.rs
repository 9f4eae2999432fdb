//! Ops, blocks and regions.

use std::mem;

use plica_ir::builtin::UnrealizedConversionCast;
use plica_ir::{
    Block, InsertPoint, Ir, Location, Op, OpState, Region, SymbolTable, Type, Value, stack,
};

use super::Decoder;
use super::cursor::{Cursor, Result};
use super::file::File;
use super::values::Values;
use crate::format::{has, section, since};

/// The regions of an isolated op, skipped for now.
#[derive(Clone, Copy)]
pub struct Postponed<'a> {
    pub op: Op,
    pub input: Cursor<'a>,
    depth: u32,
}

impl<'a> Postponed<'a> {
    pub fn read(self, file: &File<'a>, ir: &mut Ir) -> Result<()> {
        /// About what files have, without the entries in their tables.
        const BYTES_OF_AN_OP: usize = 11;
        self.op.region(ir, 0).reserve(ir, self.input.left() / BYTES_OF_AN_OP);
        let mut reader = OpReader::new(file, ir, self.input, usize::MAX);
        reader.depth = self.depth;
        reader.regions(self.op)?;
        reader.decoder.input.finish("the regions of an op")
    }
}

pub struct OpReader<'r, 'a> {
    ir: &'r mut Ir,
    pub decoder: Decoder<'r, 'a>,
    values: Values,
    /// How many more blocks and values may be announced. Each takes at least a byte.
    budget: usize,
    depth: u32,
    /// The op at hand, kept for its buffers.
    state: OpState,
    /// The size in bytes from which the body of a function is postponed.
    postpone_from: usize,
    pub postponed: Vec<Postponed<'a>>,
}

impl<'r, 'a> OpReader<'r, 'a> {
    pub fn new(
        file: &'r File<'a>,
        ir: &'r mut Ir,
        input: Cursor<'a>,
        postpone_from: usize,
    ) -> Self {
        Self {
            state: OpState::of::<UnrealizedConversionCast>(ir),
            ir,
            decoder: Decoder::new(file, input),
            values: Values::default(),
            budget: input.left(),
            depth: 0,
            postpone_from,
            postponed: Vec::new(),
        }
    }

    /// Reads an op whose successors are among `blocks`.
    #[inline]
    pub fn op(&mut self, point: InsertPoint, blocks: &[Block]) -> Result<Op> {
        let (file, decoder, state) = (self.decoder.file, &mut self.decoder, &mut self.state);
        let kind = decoder.input.small_number()?;
        let kind = decoder.input.at(&file.kinds, kind, "op name")?;
        let parts = decoder.input.byte()?;
        state.name = kind.name;
        state.location = Some(decoder.location()?);
        state.discardable = None;
        state.properties.clear();
        let initial =
            kind.name.info(file.cx).map_or(&[None][..], |info| info.initial_properties(file.cx));
        initial.iter().for_each(|&value| state.properties.push(value));
        if parts & has::ATTRS != 0 {
            decoder.op_attrs(state)?;
        }
        if parts & has::PROPERTIES != 0 {
            decoder.op_properties(kind, state)?;
        }

        state.result_types.clear();
        if parts & has::RESULTS != 0 {
            let (count, limit) = (decoder.input.count()?, file.cx.limits().op_results);
            if count > limit as usize {
                return Err(decoder.error(format_args!("an op is limited to {limit} results")));
            }
            for _ in 0..count {
                state.result_types.push(decoder.ty()?);
            }
        }
        state.operands.clear();
        let mut stand_in = None;
        if parts & has::OPERANDS != 0 {
            for position in 0..decoder.input.count()? {
                let value = self.values.operand(&mut decoder.input, point, position)?;
                let stand_in = || *stand_in.get_or_insert_with(|| create_stand_in(self.ir, point));
                state.operands.push(value.unwrap_or_else(stand_in));
            }
        }
        state.successors.clear();
        if parts & has::SUCCESSORS != 0 {
            for _ in 0..decoder.input.count()? {
                state.successors.push(*decoder.input.pick(blocks, "block")?);
            }
        }
        if parts & has::USE_ORDERS != 0 && file.version >= since::USE_ORDERS {
            self.values.read_orders(
                &mut decoder.input,
                self.values.next(),
                state.result_types.len(),
            )?;
        }
        let (regions, is_isolated) =
            if parts & has::REGIONS != 0 { decoder.input.flagged()? } else { (0, false) };
        state.regions = decoder.input.plausible(regions)?;
        if regions > 0 {
            self.spend(regions)?;
        }

        let op = self.ir.create(point, &self.state);
        if let Some(stand_in) = stand_in {
            self.values.await_operands(op);
            stand_in.drop_uses(self.ir);
            stand_in.defining_op(self.ir).into_iter().for_each(|op| op.erase(self.ir));
        }
        if !blocks.is_empty() {
            for index in 0..self.state.result_types.len() {
                self.values.define(&self.decoder.input, op.result(self.ir, index), self.ir)?;
            }
        }
        match (regions, is_isolated) {
            (0, _) => {}
            (_, true) => self.isolated_regions(op)?,
            (_, false) => self.regions(op)?,
        }
        Ok(op)
    }

    fn isolated_regions(&mut self, op: Op) -> Result<()> {
        let mut after = None;
        if self.decoder.file.version >= since::REGION_SECTIONS {
            let input = self.decoder.input.section_of(section::OPS)?;
            let is_function =
                || op.inner_body(self.ir).is_some() && !op.has_trait::<SymbolTable>(self.ir);
            if input.left() >= self.postpone_from && is_function() {
                self.postponed.push(Postponed { op, input, depth: self.depth });
                return Ok(());
            }
            after = Some(mem::replace(&mut self.decoder.input, input));
        }
        let outer = self.values.isolate();
        self.regions(op)?;
        self.values.rejoin(outer);
        after.map_or(Ok(()), |after| {
            mem::replace(&mut self.decoder.input, after).finish("the regions of an op")
        })
    }

    fn regions(&mut self, op: Op) -> Result<()> {
        let limit = self.ir.limits().nesting;
        if self.depth > limit {
            return Err(self
                .decoder
                .error(format_args!("regions nest deeper than the limit of {limit} levels")));
        }
        self.depth += 1;
        for index in 0..op.region_count(self.ir) {
            let region = op.region(self.ir, index);
            stack::ensure(|| self.region(region))?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn region(&mut self, region: Region) -> Result<()> {
        let block_count = self.announced()?;
        if block_count == 0 {
            return Ok(());
        }
        let value_count = self.announced()?;
        let outer = self.values.enter(value_count);
        let blocks: smallvec::SmallVec<[Block; 4]> =
            (0..block_count).map(|_| region.add_block(self.ir, [])).collect();
        for &block in &blocks {
            let (op_count, has_arguments) = self.decoder.input.flagged()?;
            if has_arguments {
                self.arguments(block)?;
            }
            for _ in 0..op_count {
                self.op(InsertPoint::End(block), &blocks)?;
            }
        }
        self.values.leave(&self.decoder.input, outer, self.ir)
    }

    fn arguments(&mut self, block: Block) -> Result<()> {
        let (version, decoder) = (self.decoder.file.version, &mut self.decoder);
        let (count, first) = (decoder.input.count()?, self.values.next());
        for _ in 0..count {
            let (ty, has_location) =
                decoder.input.flagged_if(version >= since::OPTIONAL_ARGUMENT_LOCATIONS, true)?;
            let ty = decoder.type_at(ty)?;
            let location = if has_location { decoder.location()? } else { Location::UNKNOWN };
            self.values.define(
                &decoder.input,
                block.add_argument(self.ir, ty, location),
                self.ir,
            )?;
        }
        if version >= since::USE_ORDERS && decoder.input.byte()? != 0 {
            self.values.read_orders(&mut decoder.input, first, count)?;
        }
        Ok(())
    }

    /// Reads how many blocks or values are to come.
    fn announced(&mut self) -> Result<usize> {
        let count = self.decoder.number()?;
        self.spend(count)
    }

    fn spend(&mut self, count: u64) -> Result<usize> {
        let left = (self.budget as u64).checked_sub(count);
        self.budget = left
            .ok_or_else(|| self.decoder.error("more is announced here than the file can hold"))?
            as usize;
        Ok(count as usize)
    }
}

/// A value for an op to be created with, in place of those that are defined later.
#[cold]
fn create_stand_in(ir: &mut Ir, point: InsertPoint) -> Value {
    let state = OpState::of::<UnrealizedConversionCast>(ir).with_results([Type::NONE]);
    ir.create(point, &state).result(ir, 0)
}
