//! Which of an op's operands and results belong to which declared field.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Arity, Field, OpDef, ValueDef};
use crate::{AttrKind, Attribute, Context, Ir, Op, Type, Value, Values};

/// The sizes in an `array<i32: ...>` attribute.
#[inline]
pub(crate) fn read_sizes(
    cx: &Context,
    attr: Attribute,
) -> Option<impl ExactSizeIterator<Item = i32> + Clone> {
    let AttrKind::DenseArray { element: Type::I32, data } = attr.kind(cx) else { return None };
    Some(data.as_chunks().0.iter().map(|&bytes| i32::from_le_bytes(bytes)))
}

pub(crate) fn write_sizes(cx: &Context, sizes: &[i32]) -> Attribute {
    let data: SmallVec<[u8; 32]> = sizes.iter().flat_map(|size| size.to_le_bytes()).collect();
    cx.attr(AttrKind::DenseArray { element: Type::I32, data: &data })
}

/// How many of `total` values each group that is not single gets, if they can share them equally.
#[inline]
pub(crate) fn shared_size(groups: &[ValueDef], total: usize) -> Option<usize> {
    let singles = groups.iter().filter(|group| group.arity == Arity::One).count();
    match (total.checked_sub(singles)?, groups.len() - singles) {
        (0, _) => Some(0),
        (_, 0) => None,
        (rest, 1) => Some(rest),
        (rest, sharers) => (rest % sharers == 0).then(|| rest / sharers),
    }
}

impl OpDef {
    /// Stores the sizes of the groups in the attributes that record them, if there are such.
    #[inline]
    #[doc(hidden)]
    pub fn record_sizes(
        &self,
        cx: &Context,
        properties: &mut [Option<Attribute>],
        operands: &[i32],
        results: &[i32],
    ) {
        for (index, sizes) in [(self.operand_sizes, operands), (self.result_sizes, results)] {
            if let Some(index) = index {
                properties[index as usize] = Some(write_sizes(cx, sizes));
            }
        }
    }
}

impl Op {
    /// The positions, among the op's operands or results, of the declared group `field`.
    ///
    /// # Panics
    /// If the op does not have the shape that its declaration gives.
    #[track_caller]
    pub fn group_range(self, ir: &Ir, field: Field) -> Range<usize> {
        match self.try_group_range(ir, field) {
            Some(range) => range,
            None => {
                panic!("'{}' does not have the operands or results that it declares", self.name(ir))
            }
        }
    }

    #[inline(always)]
    fn try_group_range(self, ir: &Ir, field: Field) -> Option<Range<usize>> {
        let data = ir.op_data(self);
        let def = data.name.info(ir)?.def();
        let (groups, sizes, index, total) = match field {
            Field::Operand(index) => (def.operands, def.operand_sizes, index, data.operands.len),
            Field::Result(index) => (def.results, def.result_sizes, index, data.results.len),
            _ => return None,
        };
        let (index, total) = (index as usize, total as usize);
        if let Some(sizes) = sizes {
            return self.recorded_range(ir, sizes, index);
        }
        // Usually only the last group may have any length.
        let singles = groups.iter().take_while(|group| group.arity == Arity::One).count();
        if singles + 1 == groups.len() && total >= singles {
            return Some(index..if index == singles { total } else { index + 1 });
        }
        let shared = shared_size(groups, total)?;
        let size = |group: &ValueDef| if group.arity == Arity::One { 1 } else { shared };
        let start = groups[..index].iter().map(size).sum();
        Some(start..start + size(&groups[index]))
    }

    #[inline(never)]
    fn recorded_range(self, ir: &Ir, attr: u8, index: usize) -> Option<Range<usize>> {
        let mut sizes = read_sizes(ir, self.properties(ir)[attr as usize]?)?.map(|it| it as usize);
        let start = sizes.by_ref().take(index).sum();
        Some(start..start + sizes.next()?)
    }

    /// Where the group `field` starts, which takes no look at the op if only single values precede.
    #[inline]
    pub(crate) fn position(self, ir: &Ir, def: &OpDef, field: Field) -> usize {
        let earlier = match field {
            Field::Operand(index) => &def.operands[..index as usize],
            Field::Result(index) => &def.results[..index as usize],
            _ => &[],
        };
        match earlier.iter().all(|group| group.arity == Arity::One) {
            true => earlier.len(),
            false => self.group_range(ir, field).start,
        }
    }

    /// The values of the declared group `field`.
    #[inline]
    #[track_caller]
    pub fn group(self, ir: &Ir, field: Field) -> Values<'_> {
        let all = if let Field::Result(_) = field { self.results(ir) } else { self.operands(ir) };
        all.slice(self.group_range(ir, field))
    }

    /// Replaces the operands of the declared group `field`, and updates the record of its size.
    #[track_caller]
    pub fn set_operand_group(
        self,
        ir: &mut Ir,
        field: Field,
        values: impl IntoIterator<Item = Value>,
    ) {
        let Field::Operand(index) = field else { panic!("only a group of operands can be set") };
        let (range, before) = (self.group_range(ir, field), self.operands(ir).len());
        self.splice_operands(ir, range.clone(), values);
        let size = self.operands(ir).len() + range.len() - before;
        self.resize_operand_groups(ir, |sizes| sizes[index as usize] = size as i32);
    }

    /// Edits the sizes of the operand groups, if the op records them.
    pub(crate) fn resize_operand_groups(self, ir: &mut Ir, edit: impl FnOnce(&mut [i32])) {
        let Some(&OpDef { operand_sizes: Some(index), .. }) = self.def(ir) else { return };
        let old = self.properties(ir)[index as usize];
        let Some(mut sizes) =
            old.and_then(|old| read_sizes(ir, old)).map(SmallVec::<[i32; 8]>::from_iter)
        else {
            return;
        };
        edit(&mut sizes);
        let new = Some(write_sizes(ir, &sizes));
        if new != old {
            self.set_property(ir, index as usize, new);
        }
    }

    /// The type of the first value of the group `field`, or of the attribute `field`.
    #[inline]
    pub(crate) fn field_type(self, ir: &Ir, field: Field) -> Option<Type> {
        match field {
            Field::Attr(index) => self.properties(ir)[index as usize]?.ty(ir),
            _ => self.group(ir, field).types().next(),
        }
    }
}
