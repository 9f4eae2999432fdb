//! Running conditionals and loops. A parallel loop visits its points in order.

use hashbrown::HashMap;
use plica_ir::execute::{Action, Data, Stop};
use plica_ir::semantics::Datum;
use smallvec::smallvec;

use super::{ExecuteRegion, For, Forall, If, IndexSwitch, Parallel, While};
use crate::running::{Indices, actions, for_each_point};
use crate::structured::terminator_of;

actions! {
    ExecuteRegion(op, ir, plan) {
        let (body, outputs) = (plan.body(op.body(ir)), plan.slots(op.outputs(ir)));
        Action::new(move |m| m.run_into(body, &outputs))
    }

    If(op, ir, plan) {
        let (condition, outputs) = (plan.slot(op.condition(ir)), plan.slots(op.outputs(ir)));
        let (then, otherwise) = (plan.body(op.then_region(ir)), plan.body(op.else_region(ir)));
        Action::new(move |m| {
            let taken = if m.int(condition, "the condition")?.is_zero() { otherwise } else { then };
            m.run_into(taken, &outputs)
        })
    }

    IndexSwitch(op, ir, plan) {
        let (selector, outputs) = (plan.slot(op.selector(ir)), plan.slots(op.outputs(ir)));
        let default = plan.body(op.default_region(ir));
        let bodies = op.case_regions(ir).map(|region| plan.body(region));
        let cases: HashMap<_, _> = op.cases(ir).iter().copied().zip(bodies).collect();
        Action::new(move |m| {
            let taken = cases.get(&m.index(selector, "the selector")?).unwrap_or(&default);
            m.run_into(*taken, &outputs)
        })
    }

    For(op, ir, plan) {
        let [lower, upper, step] = [op.lower(ir), op.upper(ir), op.step(ir)].map(|it| plan.slot(it));
        let (inits, outputs) = (plan.slots(op.inits(ir)), plan.slots(op.outputs(ir)));
        let (body, is_unsigned) = (plan.body(op.body(ir)), op.is_unsigned(ir));
        Action::new(move |m| {
            let mut counter = m.int(lower, "the lower bound")?.clone();
            let upper = m.int(upper, "the upper bound")?.clone();
            let step = m.int(step, "the step")?.clone();
            if step.is_zero() || !is_unsigned && step.is_negative() {
                return Err(Stop::undefined("the step is not positive"));
            }
            let mut carried = m.get_all(&inits);
            loop {
                let (order, is_last) = match is_unsigned {
                    true => (counter.cmp_unsigned(&upper), counter.add_overflows_unsigned(&step)),
                    false => (counter.cmp_signed(&upper), counter.add_overflows_signed(&step)),
                };
                if order.is_lt() {
                    m.run(body, &[Datum::Int(counter.clone())], &mut carried)?;
                }
                if order.is_ge() || is_last {
                    return m.set_all(&outputs, carried);
                }
                counter = &counter + &step;
            }
        })
    }

    While(op, ir, plan) {
        let (inits, outputs) = (plan.slots(op.inits(ir)), plan.slots(op.outputs(ir)));
        let (before, after, test) = (plan.body(op.before(ir)), plan.body(op.after(ir)), *op.test(ir));
        Action::new(move |m| {
            let mut carried = m.get_all(&inits);
            loop {
                m.run(before, &[], &mut carried)?;
                match carried.remove(0) {
                    Datum::Int(goes_on) if goes_on.is_zero() => return m.set_all(&outputs, carried),
                    Datum::Int(_) => m.run(after, &[], &mut carried)?,
                    other => return Err(Stop::unusable(&other, "the condition").at(test)),
                }
            }
        })
    }

    Parallel(op, ir, plan) {
        let bounds = [op.lowers(ir), op.uppers(ir), op.steps(ir)].map(|it| plan.slots(it));
        let (inits, outputs) = (plan.slots(op.inits(ir)), plan.slots(op.outputs(ir)));
        let body = plan.body(op.body(ir));
        let reductions: Vec<_> = op.reduce(ir).reductions(ir).map(|it| plan.body(it)).collect();
        Action::new(move |m| {
            let mut totals = m.get_all(&inits);
            // As in a nest of loops, bounds inside an empty dimension are never looked at.
            for axis in 0..bounds[0].len() {
                let [lower, upper, step] = bounds.each_ref().map(|it| m.index(it[axis], "a bound"));
                if step? > 0 && lower? >= upper? {
                    return m.set_all(&outputs, totals);
                }
            }
            let [lowers, uppers, steps] = bounds.each_ref().map(|it| m.indices(it, "a bound"));
            for_each_point([&lowers?, &uppers?, &steps?], |counters| {
                let mut values = Data::new();
                m.run(body, counters, &mut values)?;
                for ((total, value), &reduction) in totals.iter_mut().zip(values).zip(&reductions) {
                    let mut pair = smallvec![std::mem::take(total), value];
                    m.run(reduction, &[], &mut pair)?;
                    *total = pair.remove(0);
                }
                Ok(())
            })?;
            m.set_all(&outputs, totals)
        })
    }

    Forall(op, ir, plan) {
        if terminator_of(ir, op.body_block(ir)).region(ir, 0).ops(ir).next().is_some() {
            return Action::unsupported("nothing says how its ops write the shared tensors");
        }
        let bounds = op.bounds(ir).map(|list| Indices::new(plan, list));
        let (shared, outputs) = (plan.slots(op.shared(ir)), plan.slots(op.outputs(ir)));
        let body = plan.body(op.body(ir));
        Action::new(move |m| {
            let [lowers, uppers, steps] = bounds.each_ref().map(|it| it.require(m, "a bound"));
            let shared = m.get_all(&shared);
            let visit = |counters: &_| m.run(body, counters, &mut shared.clone());
            for_each_point([&lowers?, &uppers?, &steps?], visit)?;
            m.set_all(&outputs, shared)
        })
    }
}
