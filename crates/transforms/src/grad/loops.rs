//! The mirror images of loops, which carry the cotangents of what the loop carries and captures.

use plica_dialect::arith::CmpIPredicate::{Ne, Slt, Ult};
use plica_dialect::arith::{AddI, CmpI, DivUI, MulI, Select, SubI, constant_index, constant_int};
use plica_dialect::scf::{Condition, For, While, Yield};
use plica_ir::{AttrValue, Builder, Type, Unit, Value, Values};

use super::shape::{block_of, end_of};
use super::sweep::{Cotangents, Sweep, paired};

fn pick(values: Values, lanes: &[usize]) -> Vec<Value> {
    lanes.iter().filter_map(|&lane| values.get(lane)).collect()
}

/// The number of rounds of `op`, which is unsigned, and the counter of the last.
fn last_round(b: &mut Builder, op: For) -> (Value, Value) {
    let (lower, upper, step, ty) = (op.lower(b), op.upper(b), op.step(b), op.step(b).ty(b));
    let (zero, one) = (constant_int(b, ty, 0), constant_int(b, ty, 1));
    let less = if op.is_unsigned(b) { Ult } else { Slt };
    let runs = CmpI::create(b, less, lower, upper).result(b);
    let distance = SubI::create(b, upper, lower).result(b);
    let furthest = SubI::create(b, distance, one).result(b);
    let steps = DivUI::create(b, furthest, step).result(b);
    let rounds = AddI::create(b, steps, one).result(b);
    let travelled = MulI::create(b, steps, step).result(b);
    (Select::create(b, runs, rounds, zero).result(b), AddI::create(b, lower, travelled).result(b))
}

impl Sweep<'_> {
    pub fn for_loop(&mut self, b: &mut Builder, op: For, found: &mut Cotangents) {
        let carried = op.carried(b).enumerate().filter(|it| self.has_cotangent(b, it.1));
        let lanes: Vec<usize> = carried.map(|it| it.0).collect();
        let (body, captured) = (op.body_block(b), self.captured(b, *op));
        let end = end_of(b, body);
        let [results, yielded, carried, inits] =
            [op.results(b), end.operands(b), op.carried(b), op.inits(b)]
                .map(|values| [pick(values, &lanes), captured.clone()].concat());

        let start = found.take_all(b, &results);
        let (step, counter, ty) = (op.step(b), op.counter(b), op.step(b).ty(b));
        let (rounds, last) = last_round(b, op);
        let bounds = [constant_int(b, ty, 0), rounds, constant_int(b, ty, 1)];
        let mirror = For::build(b, bounds, &start, |b, round, cotangents| {
            let back = MulI::create(b, round, step).result(b);
            self.mirrors.counters.insert(counter, SubI::create(b, last, back).result(b));
            self.block(b, body, end, &paired(&yielded, cotangents), &carried)
        });
        if ty != Type::INDEX {
            let flag = Unit.to_attr(b);
            mirror.set_attr(b, "unsignedCmp", flag);
        }
        let outcome = mirror.results(b).to_vec();
        self.add_all(b, found, &paired(&inits, &outcome));
    }

    /// The first region ran last, and once more than the second, so its image is first too.
    pub fn while_loop(&mut self, b: &mut Builder, op: While, found: &mut Cotangents) {
        let (before, after) = (block_of(b, *op, 0), block_of(b, *op, 1));
        let (test, end, captured) = (op.test(b), end_of(b, after), self.captured(b, *op));
        let lanes = |values: Values| -> Vec<usize> {
            values.enumerate().filter(|it| self.has_cotangent(b, it.1)).map(|it| it.0).collect()
        };
        let (entering, leaving) = (lanes(before.arguments(b)), lanes(test.values(b)));
        let with_captured = |values, lanes| [pick(values, lanes), captured.clone()].concat();
        let [results, passed, received] = [op.results(b), test.values(b), after.arguments(b)]
            .map(|values| with_captured(values, &leaving));
        let [inits, yielded, carried] = [op.inits(b), end.operands(b), before.arguments(b)]
            .map(|values| with_captured(values, &entering));
        let [inner, outer] = [&results, &inits].map(|values| -> Vec<Type> {
            [Type::INDEX].into_iter().chain(values.iter().map(|value| value.ty(b))).collect()
        });

        let start = [vec![self.shadows.rounds(b, op)], found.take_all(b, &results)].concat();
        let (zero, one) = (constant_index(b, 0), constant_index(b, 1));
        let mirror = While::create(b, start, outer.iter().copied());

        let image = mirror.before(b).add_block(b, inner);
        let (state, inside) = (image.arguments(b).to_vec(), &mut b.at_end(image));
        let cotangents = self.block(inside, before, *test, &paired(&passed, &state[1..]), &carried);
        let goes_on = CmpI::create(inside, Ne, state[0], zero).result(inside);
        Condition::create(inside, goes_on, [state[0]].into_iter().chain(cotangents));

        let image = mirror.after(b).add_block(b, outer);
        let (state, inside) = (image.arguments(b).to_vec(), &mut b.at_end(image));
        let cotangents = self.block(inside, after, end, &paired(&yielded, &state[1..]), &received);
        let left = SubI::create(inside, state[0], one).result(inside);
        Yield::create(inside, [left].into_iter().chain(cotangents));

        let outcome = mirror.results(b).to_vec();
        self.add_all(b, found, &paired(&inits, &outcome[1..]));
    }
}
