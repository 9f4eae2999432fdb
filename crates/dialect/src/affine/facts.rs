//! What holds inside the loops and the conditional.

use plica_ir::affine::{AffineExpr, Constraint};
use plica_ir::interfaces::{Fact, Facts};
use plica_ir::{Ir, Region, Value};

use super::{AppliedMap, For, If, Parallel};

/// That `counter` is at least each result of `lower`, and below each of `upper`.
fn in_range(counter: Value, (lower, upper): (AppliedMap, AppliedMap)) -> Vec<Fact> {
    let mut facts = Vec::new();
    for (bound, is_upper) in [(lower, false), (upper, true)] {
        let dims = bound.map.dims();
        let mut operands = bound.operands;
        operands.insert(dims as usize, counter);
        for limit in bound.map.results().iter().cloned() {
            let counter = AffineExpr::dim(dims);
            let expr = if is_upper { limit - counter - 1 } else { counter - limit };
            let constraint = Constraint { expr, is_equality: false };
            facts.push(Fact::Meets { constraint, dims: dims + 1, operands: operands.clone() });
        }
    }
    facts
}

impl Facts for For {
    fn inside(&self, ir: &Ir, _: Region) -> Vec<Fact> {
        in_range(self.counter(ir), (self.lower(ir), self.upper(ir)))
    }
}

impl Facts for Parallel {
    fn inside(&self, ir: &Ir, _: Region) -> Vec<Fact> {
        self.counters(ir).zip(self.ranges(ir)).flat_map(|(it, range)| in_range(it, range)).collect()
    }
}

impl Facts for If {
    fn inside(&self, ir: &Ir, region: Region) -> Vec<Fact> {
        let (set, operands) = (self.condition(ir), self.inputs(ir).to_vec());
        let fact =
            |constraint| Fact::Meets { constraint, dims: set.dims(), operands: operands.clone() };
        match set.constraints() {
            all if region == self.then_region(ir) => all.iter().cloned().map(fact).collect(),
            // The opposite of anything more is a disjunction.
            [Constraint { expr, is_equality: false }] => {
                vec![fact(Constraint { expr: -expr.clone() - 1, is_equality: false })]
            }
            _ => Vec::new(),
        }
    }
}
