//! What holds inside the loops and conditionals.

use plica_ir::affine::AffineExpr;
use plica_ir::interfaces::{Fact, Facts};
use plica_ir::{AttrKind, Ir, Region, Value};

use super::{For, Forall, If, IndexSwitch, Parallel};
use crate::arith::int_value;
use crate::mixed::Mixed;

fn in_range(counter: Value, lower: Value, upper: Value) -> [Fact; 2] {
    [Fact::ordered(lower, 0, counter), Fact::ordered(counter, 1, upper)]
}

impl Facts for If {
    fn inside(&self, ir: &Ir, region: Region) -> Vec<Fact> {
        vec![Fact::Is(self.condition(ir), region == self.then_region(ir))]
    }
}

impl Facts for IndexSwitch {
    fn inside(&self, ir: &Ir, region: Region) -> Vec<Fact> {
        // Asking for `cases` would copy them all, for each region.
        let AttrKind::DenseArray { data, .. } =
            self.attr(ir, "cases").map_or(AttrKind::Unit, |it| it.kind(ir))
        else {
            return Vec::new();
        };
        let case = region
            .index(ir)
            .checked_sub(1)
            .map(|index| i64::from_le_bytes(data.as_chunks().0[index]));
        let is_case = |case: i64| Some(AffineExpr::dim(0) + case.checked_neg()?);
        case.and_then(is_case).map(|it| Fact::zero(it, &[self.selector(ir)])).into_iter().collect()
    }
}

impl Facts for For {
    fn inside(&self, ir: &Ir, _: Region) -> Vec<Fact> {
        let (counter, lower, upper) = (self.counter(ir), self.lower(ir), self.upper(ir));
        let reads_as_signed =
            !self.is_unsigned(ir) || int_value(ir, upper).is_some_and(|upper| upper >= 0);
        if reads_as_signed { in_range(counter, lower, upper).into() } else { Vec::new() }
    }
}

impl Facts for Parallel {
    fn inside(&self, ir: &Ir, _: Region) -> Vec<Fact> {
        let ranges = self.body_block(ir).arguments(ir).zip(self.lowers(ir)).zip(self.uppers(ir));
        ranges.flat_map(|((counter, lower), upper)| in_range(counter, lower, upper)).collect()
    }
}

impl Facts for Forall {
    fn inside(&self, ir: &Ir, _: Region) -> Vec<Fact> {
        let ([lowers, uppers, _], x) = (self.bounds(ir), || AffineExpr::dim(0));
        let mut facts = Vec::new();
        for ((counter, lower), upper) in self.body_block(ir).arguments(ir).zip(lowers).zip(uppers) {
            facts.push(match lower {
                Mixed::Static(lower) => Fact::nonnegative(x() - lower, &[counter]),
                Mixed::Dynamic(lower) => Fact::ordered(lower, 0, counter),
            });
            facts.push(match upper {
                Mixed::Static(upper) => Fact::nonnegative(-x() + upper - 1, &[counter]),
                Mixed::Dynamic(upper) => Fact::ordered(counter, 1, upper),
            });
        }
        facts
    }
}
