//! Constant folding from an op's meaning.

use smallvec::{SmallVec, smallvec};

use super::{Datum, Meaning, OnPoison, SemanticsHooks};
use crate::attributes::dense::write_float;
use crate::{
    Attribute, DenseElements, Elementwise, FoldContext, Folded, Ir, Op, Replacement, Type,
};

/// The most operands and results, together, of an op that folds.
const MOST_SLOTS: usize = 16;
const SLOTS: [u32; MOST_SLOTS] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

type Frame = SmallVec<[Datum; 4]>;
type ShouldFold<'a> = &'a dyn Fn(&[Datum], &[Datum]) -> bool;

/// Folds an op that has semantics. `identities` is its own fold hook, which gets its turn unless
/// the results can be computed, and before poison spreads.
#[inline]
pub(crate) fn fold(
    cx: &FoldContext,
    op: Op,
    hooks: &SemanticsHooks,
    identities: impl FnOnce() -> Option<Folded>,
) -> Option<Folded> {
    let (mut are_all_known, mut poison) = (true, None);
    cx.for_each_constant(|constant| match constant {
        Some(attr) if attr.is_poison(cx) => (are_all_known, poison) = (false, poison.or(constant)),
        Some(_) => {}
        None => are_all_known = false,
    });
    if are_all_known {
        let mut constants = SmallVec::<[Attribute; 4]>::new();
        cx.for_each_constant(|constant| constant.into_iter().for_each(|attr| constants.push(attr)));
        if let Some(folded) = (hooks.fold)(op, cx, &constants) {
            return Some(folded);
        }
    }
    identities().or_else(|| {
        let poison = poison.filter(|_| (hooks.folds_poison)(op, cx))?;
        Folded::results(op.results(cx).map(|_| poison))
    })
}

/// An op that is about to be run on constants.
pub(super) struct Evaluation<'a> {
    pub ir: &'a Ir,
    pub op: Op,
    pub meaning: &'a dyn Meaning,
    pub should_fold: ShouldFold<'a>,
}

impl Evaluation<'_> {
    pub fn on(&self, constants: &[Attribute]) -> Option<Folded> {
        let (ir, types) = (self.ir, self.op.results(self.ir).types());
        if types.clone().any(|ty| !ty.is_scalar() && ty.is_shaped(ir))
            && self.op.has_trait::<Elementwise>(ir)
        {
            return self.on_elements(constants, &types.collect::<SmallVec<[_; 2]>>());
        }
        let mut frame = Frame::new();
        constants.iter().for_each(|&attr| frame.push(Datum::from_attr(ir, attr)));
        types.clone().for_each(|_| frame.push(Datum::Poison));
        self.run(&mut frame, constants.len())?;
        let mut results = SmallVec::new();
        for (datum, ty) in frame[constants.len()..].iter().zip(types) {
            results.push(Replacement::Constant(datum.to_attr(ir, ty)?));
        }
        Some(Folded::Replace(results))
    }

    /// Computes the results, which follow the `count` operands in `frame`.
    #[inline]
    fn run(&self, frame: &mut [Datum], count: usize) -> Option<()> {
        let slots = SLOTS.get(..frame.len())?;
        self.meaning.run(self.ir, frame, slots, OnPoison::Refine).ok()?;
        let (operands, results) = frame.split_at(count);
        // A digit holds more than 3 bits, so a number within this can be read again.
        let most_bits = || self.ir.limits().literal_length.saturating_mul(3);
        let is_too_long = |it: &Datum| matches!(it, Datum::Int(int) if int.width() > 64 && int.signed_bits() as usize > most_bits());
        (!results.iter().any(is_too_long) && (self.should_fold)(operands, results)).then_some(())
    }

    /// Runs the op on each element, or just once if no operand has different ones.
    fn on_elements(&self, constants: &[Attribute], types: &[Type]) -> Option<Folded> {
        let ir = self.ir;
        let mut frame: Frame = smallvec![Datum::Poison; constants.len() + types.len()];
        let mut varying = SmallVec::<[(usize, DenseElements); 3]>::new();
        for (slot, &attr) in constants.iter().enumerate() {
            match attr.as_dense(ir) {
                Some(dense) if dense.is_splat() => frame[slot] = element(&dense, 0)?,
                Some(dense) => varying.push((slot, dense)),
                None if attr.ty(ir)?.is_scalar() => frame[slot] = Datum::from_attr(ir, attr),
                None => return None,
            }
        }
        let count = varying.first().map_or(1, |(_, dense)| dense.len());
        let mut buffers = SmallVec::<[Vec<u8>; 2]>::new();
        for &ty in types {
            let size =
                ty.static_shape(ir).and(ty.element(ir).dense_size(ir))?.checked_mul(count)?;
            buffers.push(
                (size <= ir.registry().limits().folded_bytes).then(|| Vec::with_capacity(size))?,
            );
        }
        let elements: SmallVec<[Type; 2]> = types.iter().map(|ty| ty.element(ir)).collect();
        for position in 0..count {
            for (slot, dense) in &varying {
                frame[*slot] = element(dense, position)?;
            }
            self.run(&mut frame, constants.len())?;
            for ((datum, buffer), &ty) in
                frame[constants.len()..].iter().zip(&mut buffers).zip(&elements)
            {
                match datum {
                    Datum::Int(int) if ty.int_or_index_width() == Some(int.width()) => {
                        int.write_le_bytes(buffer)
                    }
                    Datum::Float(float) if ty.float_format() == Some(float.format()) => {
                        write_float(*float, buffer)
                    }
                    _ => datum
                        .to_attr(ir, ty)
                        .filter(|attr| attr.ty(ir) == Some(ty))?
                        .write_element(ir, buffer)?,
                }
            }
        }
        Folded::results(types.iter().zip(buffers).map(|(&ty, buffer)| ir.dense(ty, buffer)))
    }
}

#[inline]
fn element(dense: &DenseElements, position: usize) -> Option<Datum> {
    dense.int(position).map(Datum::Int).or_else(|| dense.float(position).map(Datum::Float))
}
