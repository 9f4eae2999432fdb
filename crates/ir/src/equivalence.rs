//! Whether two ops, or two regions, are the same but for the names of their values.

use std::hash::{Hash, Hasher};

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::mixer::{Mixer, mix};
use crate::{Block, Commutative, Handle, Ir, Op, Region, Value};

/// Which differences [`Op::is_equivalent`] overlooks. By default, none.
#[derive(Clone, Copy, Default)]
pub struct Equivalence<'a> {
    /// Whether the locations of ops and block arguments may differ.
    pub ignore_locations: bool,
    /// Whether the operands of a [`Commutative`] op may come in another order.
    pub commutative: bool,
    /// Says whether two different values from outside may stand for each other.
    pub same_value: Option<&'a dyn Fn(Value, Value) -> bool>,
}

impl Equivalence<'_> {
    /// Overlooks what cannot change a result: locations, and the order of commutative operands.
    pub const SAME_MEANING: Self =
        Self { ignore_locations: true, commutative: true, same_value: None };
}

impl Op {
    /// A hash of the op without its location and regions. Ops that are equivalent with no
    /// [`same_value`](Equivalence::same_value) have equal hashes. It differs from run to run.
    #[inline]
    pub fn shallow_hash(self, ir: &Ir) -> u64 {
        let (data, body) = ir.op_in_body(self);
        let (properties, discardable) = ir.attributes(self);
        let mut mixer = Mixer::default();
        data.name.hash(&mut mixer);
        properties.iter().chain([&discardable]).flatten().for_each(|attr| attr.hash(&mut mixer));
        body.values[data.results].iter().for_each(|result| result.ty.hash(&mut mixer));
        let operands = body.operands[data.operands].iter().map(|operand| operand.target);
        match data.outline.has::<Commutative>() {
            true => mixer.write_u64(operands.map(mix).fold(0, u64::wrapping_add)),
            false => operands.for_each(|value| mixer.write_u32(value)),
        }
        mixer.finish()
    }

    /// Whether the two ops have the same name, attributes, result types, operands and successors,
    /// and equivalent regions.
    pub fn is_equivalent(self, ir: &Ir, other: Op, options: Equivalence) -> bool {
        let mut matcher = Matcher::new(ir, options);
        if !matcher.same_header(self, other) || !matcher.same_references(self, other) {
            return false;
        }
        if !self.has_regions(ir) {
            return true;
        }
        matcher.values.extend(self.results(ir).zip(other.results(ir)));
        matcher.same_regions(self.regions(ir).zip(other.regions(ir)).collect())
    }
}

impl Region {
    /// Whether the two regions have equivalent ops in blocks that are connected alike.
    pub fn is_equivalent(self, ir: &Ir, other: Region, options: Equivalence) -> bool {
        Matcher::new(ir, options).same_regions(vec![(self, other)])
    }
}

/// Pairs up what the left side defines with what the right side does.
struct Matcher<'a> {
    ir: &'a Ir,
    options: Equivalence<'a>,
    values: HashMap<Value, Value>,
    blocks: HashMap<Block, Block>,
}

impl<'a> Matcher<'a> {
    #[inline]
    fn new(ir: &'a Ir, options: Equivalence<'a>) -> Self {
        Self { ir, options, values: HashMap::new(), blocks: HashMap::new() }
    }

    #[inline]
    fn same_header(&self, a: Op, b: Op) -> bool {
        let ir = self.ir;
        a.kind(ir) == b.kind(ir)
            && ir.attributes(a) == ir.attributes(b)
            && a.results(ir).types().eq(b.results(ir).types())
            && a.regions(ir).len() == b.regions(ir).len()
            && (self.options.ignore_locations || a.location(ir) == b.location(ir))
    }

    /// A use may precede its definition, so references are compared once everything is paired.
    fn same_regions(mut self, mut pending: Vec<(Region, Region)>) -> bool {
        let ir = self.ir;
        let mut ops = Vec::new();
        while let Some((a, b)) = pending.pop() {
            let same_blocks = pairwise(a.blocks(ir), b.blocks(ir), |a, b| {
                self.blocks.insert(a, b);
                pairwise(a.arguments(ir), b.arguments(ir), |a, b| self.pair_arguments(a, b))
                    && pairwise(a.ops(ir), b.ops(ir), |a, b| {
                        self.values.extend(a.results(ir).zip(b.results(ir)));
                        pending.extend(a.regions(ir).zip(b.regions(ir)));
                        ops.push((a, b));
                        self.same_header(a, b)
                    })
            });
            if !same_blocks {
                return false;
            }
        }
        ops.into_iter().all(|(a, b)| self.same_references(a, b))
    }

    fn pair_arguments(&mut self, a: Value, b: Value) -> bool {
        let ir = self.ir;
        self.values.insert(a, b);
        a.ty(ir) == b.ty(ir) && (self.options.ignore_locations || a.location(ir) == b.location(ir))
    }

    #[inline]
    fn same_value(&self, a: Value, b: Value) -> bool {
        match self.values.get(&a) {
            Some(&partner) => partner == b,
            None => a == b || self.options.same_value.is_some_and(|same| same(a, b)),
        }
    }

    #[inline]
    fn same_references(&self, a: Op, b: Op) -> bool {
        let ir = self.ir;
        let partner = |block| self.blocks.get(&block).copied().unwrap_or(block);
        a.successors(ir).map(partner).eq(b.successors(ir))
            && (pairwise(a.operands(ir), b.operands(ir), |a, b| self.same_value(a, b))
                || self.options.commutative
                    && a.has_trait::<Commutative>(ir)
                    && self.same_operands_in_any_order(a, b))
    }

    fn same_operands_in_any_order(&self, a: Op, b: Op) -> bool {
        let (left, mut right) = (a.operands(self.ir), b.operands(self.ir).to_vec());
        if self.options.same_value.is_some() {
            let mut take = |a| {
                let found = right.iter().position(|&b| self.same_value(a, b));
                found.map(|at| right.swap_remove(at)).is_some()
            };
            return left.into_iter().all(&mut take) && right.is_empty();
        }
        let partners = left.map(|value| self.values.get(&value).copied().unwrap_or(value));
        let mut left: SmallVec<[Value; 4]> = partners.collect();
        for values in [&mut left, &mut right] {
            values.sort_unstable_by_key(|value| value.slot());
        }
        left == right
    }
}

/// Whether the lists are equally long and each pair passes `test`.
#[inline]
fn pairwise<T>(
    mut left: impl Iterator<Item = T>,
    mut right: impl Iterator<Item = T>,
    mut test: impl FnMut(T, T) -> bool,
) -> bool {
    left.all(|a| right.next().is_some_and(|b| test(a, b))) && right.next().is_none()
}
