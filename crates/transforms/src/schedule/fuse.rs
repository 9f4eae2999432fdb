//! Steps on neighbours in one block: fusing loops and swapping statements.

use plica_analysis::dependence::{Access, Reduction};
use plica_ir::{Builder, InsertPoint, Ir, Op, Terminator, Value};

use super::band::inline_body;
use super::space::{Space, gap, retire, sweep};
use super::{Schedule, Step};
use crate::speculation::may_run_anywhere;

/// Whether `user`, or an op in it, uses a result of `op`.
fn depends_on(ir: &Ir, user: Op, op: Op) -> bool {
    op.users(ir).any(|it| user.is_ancestor_of(ir, it))
}

impl Schedule<'_> {
    /// Makes a loop `a` and a later loop `b` of the same block into one loop `a.b`. Their ranges
    /// may differ by a constant shift. What stands between them moves before the first.
    pub fn fuse(&mut self, first: Op, second: Op) -> Step<Op> {
        let (ir, loops) = (&*self.ir, [self.as_loop(first)?, self.as_loop(second)?]);
        let between = self.between(first, second)?;
        self.require(
            second,
            loops[0].is_affine() == loops[1].is_affine(),
            "the loops are of two dialects",
        )?;
        let mut space = Space::default();
        let [range, other] = loops.map(|it| space.range(ir, it, &|_| false));
        let shift = range.as_ref().zip(other).and_then(|(a, b)| {
            let shift = gap(&b.lower[0], &a.lower[0]).filter(|it| i32::try_from(*it).is_ok())?;
            let is_shifted = |a: &[_], b: &[_]| {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| gap(b, a) == Some(shift))
            };
            let is_as_long = a.trip_count().is_some() && a.trip_count() == b.trip_count();
            let ends_alike = is_as_long || is_shifted(&a.upper, &b.upper);
            (a.step == b.step && is_shifted(&a.lower, &b.lower) && ends_alike).then_some(shift)
        });
        let (Some(range), Some(shift)) = (range, shift) else {
            return Err(
                self.refusal(second, "the loops are not known to have the same step and length")
            );
        };
        let mut reductions = Vec::new();
        for &op in &between {
            reductions.extend(self.check_swap(first, op)?);
        }
        self.require(
            second,
            !depends_on(ir, second, first),
            "this loop uses a result of the first",
        )?;
        let accesses = [first, second].map(|op| Access::all_in(ir, &[op]));
        self.require_unguarded(&accesses[0], &loops[1].statements(ir))?;
        let counters = loops.map(|it| [it.counter(ir)]);
        reductions.extend(self.check_order(
            &[first, second],
            [&accesses[0], &accesses[1]],
            [&counters[0], &counters[1]],
            |a, b| vec![vec![&a[0] + shift - &b[0] - 1]],
        )?);

        self.regroup(reductions.iter().map(|it| it.combine));
        for op in between {
            op.move_to(self.ir, InsertPoint::Before(first));
        }
        let b = &mut Builder::before(self.ir, first);
        let inits: Vec<Value> = loops.iter().flat_map(|it| it.inits(b)).collect();
        let counter = space.counter();
        let fused = space.nest(b, &[(counter.clone(), range)], &inits)[0];
        let (end, own) = (fused.terminator(b), first.results(b).len());
        let (mut yielded, mut unneeded) = (Vec::new(), Vec::new());
        for (looped, shift, part) in [(loops[0], 0, 0..own), (loops[1], shift, own..inits.len())] {
            let counter = space.value(&mut b.at(InsertPoint::Before(end)), &(&counter + shift));
            let arguments: Vec<Value> =
                [counter].into_iter().chain(fused.carried(b).slice(part)).collect();
            yielded.extend(inline_body(b, looped, end, &arguments));
            unneeded.push(counter);
        }
        end.set_operands(b, yielded);
        self.inherit(first, fused.op(), self.joined_label(first, second));
        let results = fused.op().results(self.ir).to_vec();
        retire(self.ir, first, &results[..own]);
        retire(self.ir, second, &results[own..]);
        sweep(self.ir, unneeded);
        Ok(fused.op())
    }

    /// Makes two statements of one block change places.
    pub fn swap(&mut self, a: Op, b: Op) -> Step {
        self.require_present(a)?;
        self.require_present(b)?;
        let is_reversed = a != b && a.block(self.ir) == b.block(self.ir) && b.is_before(self.ir, a);
        let (first, second) = if is_reversed { (b, a) } else { (a, b) };
        let between = self.between(first, second)?;
        self.require(
            second,
            !second.might_have_trait::<Terminator>(self.ir) || second.next(self.ir).is_some(),
            "a terminator cannot move",
        )?;
        let mut reductions = self.check_swap(first, second)?;
        for &op in &between {
            reductions.extend(self.check_swap(first, op)?);
            reductions.extend(self.check_swap(op, second)?);
        }
        self.regroup(reductions.iter().map(|it| it.combine));
        second.move_to(self.ir, InsertPoint::Before(first));
        if let Some(&last) = between.last() {
            first.move_to(self.ir, InsertPoint::After(last));
        }
        Ok(())
    }

    /// The ops after `first` and before `second`.
    fn between(&self, first: Op, second: Op) -> Step<Vec<Op>> {
        let ir = &*self.ir;
        let follows =
            first != second && first.block(ir) == second.block(ir) && first.is_before(ir, second);
        self.require(second, follows, "this op must come after the other, in the same block")?;
        Ok(std::iter::successors(first.next(ir), |op| op.next(ir))
            .take_while(|&op| op != second)
            .collect())
    }

    /// Checks that `second` may run before `first`.
    fn check_swap(&self, first: Op, second: Op) -> Step<Vec<Reduction>> {
        let reason = "this op uses a result of one that it would have to pass";
        self.require(second, !depends_on(self.ir, second, first), reason)?;
        if second.has_no_effects(self.ir) && may_run_anywhere(self.ir, second) {
            return Ok(Vec::new());
        }
        let [early, late] = [first, second].map(|op| Access::all_in(self.ir, &[op]));
        self.require_unguarded(&early, &[second])?;
        self.check_order(&[first, second], [&early, &late], [&[], &[]], |_, _| vec![Vec::new()])
    }
}
