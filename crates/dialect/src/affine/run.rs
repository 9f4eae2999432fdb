//! Running affine ops.
//!
//! A map is computed exactly, whatever the order of its terms. A result is poison if it does not
//! fit an index. Dividing by a number that is not positive is undefined, since lowered code may trap.

use plica_ir::affine::{AffineExpr, AffineKind, AffineMap, AffineOp, Variable};
use plica_ir::execute::{
    Action, Buffer, Data, Elements, Machine, Numbers, Plan, Slot, SlotList, Stop,
};
use plica_ir::semantics::Datum;
use plica_ir::{Ir, Op, Type, Value, Values};

use super::extremum::Extremum;
use super::*;
use crate::memref::run::{STRIDED_TRANSFER, store, transfer};
use crate::running::{Indices, actions, for_each_point, position_in};

/// The value of an expression in which a step overflows 64 bits.
#[cold]
fn exactly(expr: &AffineExpr, value: &impl Fn(Variable) -> Option<i64>) -> Option<i128> {
    match expr.kind() {
        AffineKind::Binary(AffineOp::Add, ..) => {
            expr.terms().try_fold(0i128, |sum, term| sum.checked_add(exactly(term, value)?))
        }
        AffineKind::Binary(op, lhs, rhs) => {
            let (a, b) = (exactly(lhs, value)?, exactly(rhs, value)?);
            let floor = |a: i128| a.checked_mul(b.signum())?.checked_div_euclid(b.checked_abs()?);
            match op {
                AffineOp::FloorDiv => floor(a),
                AffineOp::CeilDiv => floor(a.checked_neg()?)?.checked_neg(),
                AffineOp::Mod => (b > 0).then(|| a.rem_euclid(b)),
                _ => a.checked_mul(b),
            }
        }
        _ => expr.evaluate(value).map(i128::from),
    }
}

/// A map with the slots of its operands.
struct Map(AffineMap, SlotList);

impl Map {
    fn new(plan: &mut dyn Plan, map: &AffineMap, operands: Values) -> Self {
        Self(map.clone(), plan.slots(operands))
    }

    fn of(plan: &mut dyn Plan, applied: AppliedMap) -> Self {
        Self(applied.map, plan.slots(applied.operands))
    }

    #[inline]
    fn results(&self, m: &dyn Machine) -> impl Iterator<Item = Option<i64>> {
        let value = move |variable: Variable| {
            m.get(self.1[variable.operand_index(self.0.dims())]).as_int()?.to_i64()
        };
        let result = move |expr: &AffineExpr| match expr.as_variable() {
            Some(variable) => value(variable),
            None => expr.evaluate(&value).or_else(|| exactly(expr, &value)?.try_into().ok()),
        };
        self.0.results().iter().map(result)
    }

    #[inline]
    fn require(&self, m: &dyn Machine, role: &str) -> Result<Numbers, Stop> {
        self.results(m).collect::<Option<_>>().ok_or_else(|| Stop::unusable(&Datum::Poison, role))
    }

    fn require_positive_divisors(&self, m: &dyn Machine) -> Result<(), Stop> {
        let value =
            |it: Variable| m.get(self.1[it.operand_index(self.0.dims())]).as_int()?.to_i64();
        let is_bad = |divisor: &AffineExpr| exactly(divisor, &value) < Some(1);
        match self.0.results().iter().any(|it| it.has_divisor(&is_bad)) {
            true => Err(Stop::undefined("a divisor is not positive")),
            false => Ok(()),
        }
    }

    fn bound(&self, m: &dyn Machine, extremum: Extremum) -> Result<i64, Stop> {
        extremum.of(self.results(m)).ok_or_else(|| Stop::unusable(&Datum::Poison, "a bound"))
    }
}

/// A memref with its subscripts.
struct Place(Slot, Map);

impl Place {
    fn new(plan: &mut dyn Plan, memref: Value, map: &AffineMap, operands: Values) -> Self {
        Self(plan.slot(memref), Map::new(plan, map, operands))
    }

    #[inline]
    fn position(&self, m: &dyn Machine) -> Result<i64, Stop> {
        let buffer = m.buffer(self.0)?;
        let explained = || buffer.position(&self.1.require(m, "an index")?);
        position_in(buffer, self.1.results(m)).map_or_else(explained, Ok)
    }

    /// The part of the memref that a vector of this shape covers.
    fn window(&self, m: &dyn Machine, shape: &[i64]) -> Result<Buffer, Stop> {
        let (buffer, mut last) = (m.buffer(self.0)?, self.1.require(m, "an index")?);
        let outer = last.len().checked_sub(shape.len());
        let outer = outer.ok_or_else(|| Stop::unsupported("the vector has too many dimensions"))?;
        let offset = buffer.position(&last)?;
        last[outer..]
            .iter_mut()
            .zip(shape)
            .for_each(|(at, size)| *at = at.saturating_add(size - 1));
        buffer.position(&last)?;
        Ok(buffer.with_layout(offset, shape.into(), buffer.strides[outer..].into()))
    }
}

fn index_or_poison(index: Option<i64>) -> Datum {
    index.map_or(Datum::Poison, Datum::index)
}

fn extremum(ir: &Ir, plan: &mut dyn Plan, op: Op, map: &AffineMap, which: Extremum) -> Action {
    let (map, result) = (Map::new(plan, map, op.operands(ir)), plan.slot(op.result(ir, 0)));
    let may_trap = map.0.results().iter().any(AffineExpr::may_trap);
    Action::new(move |m| {
        if may_trap {
            map.require_positive_divisors(m)?;
        }
        let value = index_or_poison(which.of(map.results(m)));
        m.set_all(&[result], [value])
    })
}

fn shape_of(ir: &Ir, vector: Type) -> Numbers {
    vector.shape(ir).unwrap_or_default().into()
}

actions! {
    Apply | Min(op, ir, plan) { extremum(ir, plan, *op, op.map(ir), Extremum::Min) }

    Max(op, ir, plan) { extremum(ir, plan, *op, op.map(ir), Extremum::Max) }

    Load(op, ir, plan) {
        let place = Place::new(plan, op.memref(ir), op.map(ir), op.indices(ir));
        let result = plan.slot(op.value(ir));
        Action::new(move |m| {
            let value = m.memory().load(m.buffer(place.0)?, place.position(m)?)?;
            m.set_all(&[result], [value])
        })
    }

    Store(op, ir, plan) {
        let place = Place::new(plan, op.memref(ir), op.map(ir), op.indices(ir));
        let value = plan.slot(op.value(ir));
        Action::new(move |m| {
            let (position, value) = (place.position(m)?, m.get(value).clone());
            store(m, place.0, position, value)
        })
    }

    VectorLoad(op, ir, plan) {
        let place = Place::new(plan, op.memref(ir), op.map(ir), op.indices(ir));
        let (result, ty) = (plan.slot(op.value(ir)), op.value(ir).ty(ir));
        let shape = shape_of(ir, ty);
        Action::new(move |m| {
            let data = m.memory().read(&place.window(m, &shape)?)?;
            m.set_all(&[result], [Elements { ty, data }.into()])
        })
    }

    VectorStore(op, ir, plan) {
        let place = Place::new(plan, op.memref(ir), op.map(ir), op.indices(ir));
        let (value, shape) = (plan.slot(op.value(ir)), shape_of(ir, op.value(ir).ty(ir)));
        Action::new(move |m| {
            let (window, value) = (place.window(m, &shape)?, m.get(value).clone());
            let element = |at| value.downcast::<Elements>().map_or(&value, |it| it.get(at)).clone();
            m.memory_mut().write(&window, (0..).map(element))
        })
    }

    DmaStart(op, ir, plan) {
        let (places, mut numbers) = op.parts(ir);
        let (Some(count), None) = (numbers.next(), numbers.next()) else {
            return Action::unsupported(STRIDED_TRANSFER);
        };
        let count = plan.slot(count);
        let [source, target] = [0, 1].map(|end| {
            Place(plan.slot(places[end].0), Map::of(plan, places[end].1.clone()))
        });
        Action::new(move |m| {
            let ends = [(source.0, source.position(m)?), (target.0, target.position(m)?)];
            transfer(m, ends, count)
        })
    }

    DmaWait | Prefetch(_, _, _) { Action::new(|_| Ok(())) }

    If(op, ir, plan) {
        let (set, outputs) = (op.condition(ir).clone(), plan.slots(op.outputs(ir)));
        let map = Map::new(plan, &set.to_map(), op.inputs(ir));
        let (then, otherwise) = (plan.body(op.then_region(ir)), plan.body(op.else_region(ir)));
        Action::new(move |m| {
            let values = map.require(m, "a constraint")?;
            let holds = set.constraints().iter().zip(values).all(|(it, value)| it.accepts(value));
            m.run_into(if holds { then } else { otherwise }, &outputs)
        })
    }

    For(op, ir, plan) {
        let (lower, upper) = (Map::of(plan, op.lower(ir)), Map::of(plan, op.upper(ir)));
        let (inits, outputs) = (plan.slots(op.inits(ir)), plan.slots(op.outputs(ir)));
        let (body, step) = (plan.body(op.body(ir)), op.step(ir).0);
        Action::new(move |m| {
            let (lower, upper) = (lower.bound(m, Extremum::Max)?, upper.bound(m, Extremum::Min)?);
            let mut carried = m.get_all(&inits);
            let visit = |counter: &_| m.run(body, counter, &mut carried);
            for_each_point([&[lower], &[upper], &[step]], visit)?;
            m.set_all(&outputs, carried)
        })
    }

    Parallel(op, ir, plan) {
        let prepare = |(lower, upper)| (Map::of(plan, lower), Map::of(plan, upper));
        let (lowers, uppers): (Vec<_>, Vec<_>) = op.ranges(ir).map(prepare).unzip();
        let (body, outputs) = (plan.body(op.body(ir)), plan.slots(op.outputs(ir)));
        let (steps, kinds) = (op.steps(ir), op.reductions(ir));
        let neutral = kinds.iter().zip(op.outputs(ir).types()).map(|(kind, ty)| kind.neutral(ty));
        let Some(neutral) = neutral.collect::<Option<Data>>() else {
            return Action::unsupported("only scalars can be reduced");
        };
        Action::new(move |m| {
            let bounds = |maps: &[Map], which| {
                maps.iter().map(|map| map.bound(m, which)).collect::<Result<Numbers, _>>()
            };
            let (lowers, uppers) = (bounds(&lowers, Extremum::Max)?, bounds(&uppers, Extremum::Min)?);
            let mut totals = neutral.clone();
            for_each_point([&lowers, &uppers, &steps], |counters| {
                let mut values = Data::new();
                m.run(body, counters, &mut values)?;
                for ((total, value), kind) in totals.iter_mut().zip(&values).zip(&kinds) {
                    *total = kind.combine(total, value);
                }
                Ok(())
            })?;
            m.set_all(&outputs, totals)
        })
    }

    DelinearizeIndex(op, ir, plan) {
        let (index, digits) = (plan.slot(op.index(ir)), plan.slots(op.digits(ir)));
        let radices = Indices::new(plan, op.radices(ir).into_iter().flatten());
        Action::new(move |m| {
            let radices = radices.get(m).filter(|it| it.iter().all(|&it| it > 0) && has_product(it).is_some());
            let radices = radices.ok_or_else(|| Stop::undefined("a radix is not positive, or their product overflows"))?;
            let values = m.index(index, "the index").ok().and_then(|it| split(it, &radices, digits.len()));
            m.set_all(&digits, (0..digits.len()).map(|at| index_or_poison(values.as_ref().map(|it| it[at]))))
        })
    }

    LinearizeIndex(op, ir, plan) {
        let (digits, result) = (plan.slots(op.digits(ir)), plan.slot(op.index(ir)));
        let radices = Indices::new(plan, op.radices(ir).into_iter().flatten());
        let is_disjoint = op.disjoint(ir).0;
        Action::new(move |m| {
            let join = || join(&m.indices(&digits, "a digit").ok()?, &radices.get(m)?, is_disjoint);
            let value = index_or_poison(join());
            m.set_all(&[result], [value])
        })
    }
}

/// Whether each digit that has a radix is below it. The first may have none.
fn are_in_range(digits: &[i64], radices: &[i64]) -> bool {
    digits.iter().rev().zip(radices.iter().rev()).all(|(digit, &radix)| (0..radix).contains(digit))
}

/// Both ops promise that the product of their radices is an index.
fn has_product(radices: &[i64]) -> Option<()> {
    radices.iter().try_fold(1i64, |product, &radix| product.checked_mul(radix)).map(drop)
}

fn split(mut rest: i64, radices: &[i64], count: usize) -> Option<Numbers> {
    let mut digits = Numbers::new();
    for &radix in radices.iter().rev().take(count.checked_sub(1)?) {
        digits.push(rest.rem_euclid(radix));
        rest = rest.div_euclid(radix);
    }
    digits.push(rest);
    digits.reverse();
    are_in_range(&digits, radices).then_some(digits)
}

fn join(digits: &[i64], radices: &[i64], is_disjoint: bool) -> Option<i64> {
    has_product(radices).filter(|()| !is_disjoint || are_in_range(digits, radices))?;
    let Some((&first, rest)) = digits.split_first() else { return Some(0) };
    let mut later = rest.iter().zip(&radices[radices.len() - rest.len()..]);
    let append = |sum: i128, (&digit, &radix): (&i64, &i64)| {
        sum.checked_mul(radix.into())?.checked_add(digit.into())
    };
    later.try_fold(first.into(), append)?.try_into().ok()
}
