//! `affine.for`.

use std::ops::Range;

use plica_ir::affine::{AffineExpr, AffineMap, Bounds};
use plica_ir::interfaces::{Loop, Point, Points, RegionBranch, RegionExit};
use plica_ir::text::{OpParser, OpPrinter, ParseResult, RegionStyle, Syntax};
use plica_ir::{constraint::Index, *};
use smallvec::{SmallVec, smallvec};

use super::applied_map::MapFields;
use super::extremum::Extremum;
use super::roles::verify_operands;
use super::syntax::{parse_operands, print_operands};
use super::{AppliedMap, Yield};
use crate::structured::*;

/// Runs its body for each index from the greatest result of one map up to, but not including, the
/// least result of another, by a constant positive step.
///
/// The body's arguments are the counter and the carried values, which start as `inits`, continue as
/// what the body yields, and end as the results.
#[op("affine.for")]
#[traits(RecursiveEffects, AllocationScope, ImplicitTerminator<Yield>)]
pub struct For {
    lower_operands: Operands<Index>,
    upper_operands: Operands<Index>,
    inits: Operands,
    #[name("lowerBoundMap")]
    lower_map: Attr<&AffineMap>,
    #[name("upperBoundMap")]
    upper_map: Attr<&AffineMap>,
    step: Attr<IndexValue>,
    outputs: Results,
    body: Region,
}

/// One of the two bounds of a loop.
#[derive(Clone, Copy)]
struct Bound {
    fields: MapFields,
    extremum: Extremum,
    keyword: &'static str,
}

const LOWER: Bound = Bound {
    fields: MapFields(For::LOWER_MAP, For::LOWER_OPERANDS),
    extremum: Extremum::Max,
    keyword: "max",
};
const UPPER: Bound = Bound {
    fields: MapFields(For::UPPER_MAP, For::UPPER_OPERANDS),
    extremum: Extremum::Min,
    keyword: "min",
};

impl For {
    /// Creates a loop whose body `fill` builds from the counter and the carried values. It returns
    /// the values to carry on. A bound may be given as a number or as a symbol.
    pub fn build<Carried: IntoIterator<Item = Value>>(
        b: &mut Builder,
        lower: impl Into<AppliedMap>,
        upper: impl Into<AppliedMap>,
        step: i64,
        inits: &[Value],
        fill: impl FnOnce(&mut Builder, Value, &[Value]) -> Carried,
    ) -> Self {
        let (lower, upper) = (lower.into(), upper.into());
        let types: SmallVec<[Type; 4]> = inits.iter().map(|value| value.ty(b)).collect();
        let op = Self::create(
            b,
            lower.operands,
            upper.operands,
            inits.iter().copied(),
            &lower.map,
            &upper.map,
            IndexValue(step),
            types.iter().copied(),
        );
        let block = op.body(b).add_block(b, [Type::INDEX].into_iter().chain(types));
        let (arguments, inside) = (block.arguments(b).to_vec(), &mut b.at_end(block));
        let carried = fill(inside, arguments[0], &arguments[1..]);
        Yield::create(inside, carried);
        op
    }

    /// The loop that `value` is the counter of.
    pub fn of_counter(ir: &Ir, value: Value) -> Option<Self> {
        let Definition::Argument(block, 0) = value.definition(ir) else { return None };
        block.parent(ir).cast(ir)
    }

    /// The block of the body.
    pub fn body_block(self, ir: &Ir) -> Block {
        block_of(ir, self.body(ir))
    }

    /// The counter.
    pub fn counter(self, ir: &Ir) -> Value {
        self.body_block(ir).argument(ir, 0)
    }

    /// The carried values, as the body sees them.
    pub fn carried(self, ir: &Ir) -> Values<'_> {
        let arguments = self.body_block(ir).arguments(ir);
        arguments.clone().slice(1..arguments.len())
    }

    /// The map whose greatest result the counter starts from.
    pub fn lower(self, ir: &Ir) -> AppliedMap {
        LOWER.fields.get(ir, *self)
    }

    /// The map whose least result the counter stays below.
    pub fn upper(self, ir: &Ir) -> AppliedMap {
        UPPER.fields.get(ir, *self)
    }

    /// The lower and the upper bound, if each is one constant.
    pub fn constant_bounds(self, ir: &Ir) -> Option<(i64, i64)> {
        self.lower_map(ir).as_constant().zip(self.upper_map(ir).as_constant())
    }

    /// The first and the last value of the counter, as far as constant bounds tell.
    pub fn counter_bounds(self, ir: &Ir) -> Bounds {
        let lower = self.lower_map(ir).as_constant();
        let upper = self.upper_map(ir).as_constant().and_then(|end| {
            let last = end.checked_sub(1)?;
            last.checked_sub(last.checked_sub(lower.unwrap_or(last))?.checked_rem(self.step(ir).0)?)
        });
        Bounds { lower, upper }
    }

    /// The results of a loop whose body only yields, if they are among the values at hand.
    fn results_of_bare_loop(self, ir: &Ir) -> Option<SmallVec<[Value; 4]>> {
        let (block, trips) = (self.body_block(ir), self.trip_count(ir));
        is_bare(ir, block).then_some(())?;
        let result = |(position, value): (usize, Value)| match value.definition(ir) {
            Definition::Argument(owner, index) if owner == block => {
                let source = index.checked_sub(1)?;
                self.inits(ir).get(source).filter(|_| source == position || trips == Some(1))
            }
            _ => trips.map(|_| value),
        };
        terminator_of(ir, block).operands(ir).enumerate().map(result).collect()
    }
}

impl Bound {
    fn parse(self, p: &mut OpParser) -> ParseResult<()> {
        let MapFields(map_field, operands) = self.fields;
        let has_keyword = p.eat(self.keyword);
        if p.at_operand() {
            p.set_attribute(map_field, AffineMap::new(0, 1, [AffineExpr::symbol(0)]));
            return p.operand(operands);
        }
        let (cx, place) = (p.context(), p.here());
        let attr = p.attr_of_type(Type::INDEX)?;
        if let Some(map) = attr.get::<&AffineMap>(cx) {
            parse_operands(p, operands, map.dims(), map.symbols())?;
            if map.results().len() > 1 && !has_keyword {
                let message = format!("a bound with several results needs `{}`", self.keyword);
                return Err(p.error_at(place, message));
            }
            p.set_attribute(map_field, attr);
        } else if let Some(value) = attr.as_int(cx).and_then(|(value, _)| value.to_i64()) {
            p.set_attribute(map_field, AffineMap::constant(value));
        } else {
            return Err(p.error_at(place, "a bound is a number, a value, or a map with operands"));
        }
        Ok(())
    }

    fn print(self, p: &mut OpPrinter, op: Op) {
        let (map, operands) = (self.fields.map(p.ir(), op), op.group(p.ir(), self.fields.1));
        match (map.dims(), map.symbols(), map.results(), map.as_constant()) {
            (0, 0, _, Some(value)) => p.number(value),
            (0, 1, [only], _) if only.as_variable().is_some() => p.values(operands),
            (dims, _, results, _) => {
                if results.len() != 1 {
                    p.text(self.keyword);
                    p.text(" ");
                }
                p.attribute(op, self.fields.0);
                print_operands(p, dims, operands);
            }
        }
    }

    fn verify(self, ir: &Ir, op: Op) -> Result<(), Diagnostic> {
        let map = self.fields.map(ir, op);
        verify_operands(ir, op, map, op.group(ir, self.fields.1))?;
        op.require(ir, !map.results().is_empty(), "needs a result in the map of each bound")
    }

    /// A simpler form of the bound, if there is one with another map.
    fn simplified(self, cx: &FoldContext, op: Op) -> Option<AppliedMap> {
        let map = self.fields.map(cx, op);
        if map.inputs() == 0 && map.as_constant().is_some() {
            return None;
        }
        // A counter that has only one value is a constant.
        let varies = |value| {
            let bounds = For::of_counter(cx, value).map(|it| it.counter_bounds(cx));
            bounds.and_then(|it| it.lower.zip(it.upper)).is_none_or(|(first, last)| first < last)
        };
        if map.results().len() == 1
            && self.fields.is_settled(cx, op)
            && (map.dims() == 0 || op.group(cx, self.fields.1).all(varies))
        {
            return None;
        }
        let old = self.fields.get(cx, op);
        if let Some(value) = self.extremum.of(map.evaluate(&old.constants(cx))) {
            return Some(value.into());
        }
        let (new, extremum) = (old.clone(), self.extremum);
        let new = match extremum {
            Extremum::Max => {
                new.composed(cx, op).compacted(cx).without_outdone_results(cx, extremum)
            }
            Extremum::Min => {
                new.without_outdone_results(cx, extremum).composed(cx, op).compacted(cx)
            }
        };
        let mut results = new.map.results().to_vec();
        results.dedup();
        Some(new.with_results(results)).filter(|new| new.map != old.map)
    }
}

impl Syntax for For {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        let mut counter = p.argument_name(Type::INDEX)?;
        p.argument_location(&mut counter)?;
        p.expect("=")?;
        LOWER.parse(p)?;
        p.expect("to")?;
        UPPER.parse(p)?;
        if p.eat("step") {
            p.attribute(Self::STEP)?;
        } else {
            p.set_attribute(Self::STEP, IndexValue(1));
        }
        let step = p.given_attribute(Self::STEP).and_then(|step| step.get(p.context()));
        if let Some(IndexValue(..=0)) = step {
            return Err(p.op_error(POSITIVE_STEP));
        }
        let mut arguments = parse_carried(p, "iter_args", Self::INITS, Self::OUTPUTS)?;
        arguments.insert(0, counter);
        p.region(&arguments)?;
        p.attributes()
    }

    fn print(self, p: &mut OpPrinter) {
        let ir = p.ir();
        p.text(" ");
        p.value(self.counter(ir));
        p.argument_location(self.counter(ir));
        p.text(" = ");
        LOWER.print(p, *self);
        p.text(" to ");
        UPPER.print(p, *self);
        if self.step(ir).0 != 1 {
            p.text(" step ");
            p.number(self.step(ir).0);
        }
        print_bindings(p, " iter_args", self.carried(ir), self.inits(ir));
        print_results_in_parentheses(p, *self);
        p.text(" ");
        p.region(self.body(ir), RegionStyle::NAMED_ARGUMENTS);
        p.attributes(*self, &[Self::LOWER_MAP, Self::UPPER_MAP, Self::STEP]);
    }
}

const POSITIVE_STEP: &str = "needs a positive step";

impl Verify for For {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let counter = require_block(ir, self.body(ir))?.arguments(ir).types().next();
        self.require(ir, counter == Some(Type::INDEX), "needs a counter of type index")?;
        self.require(ir, self.step(ir).0 > 0, POSITIVE_STEP)
    }

    fn verify_regions(self, ir: &Ir) -> Result<(), Diagnostic> {
        LOWER.verify(ir, *self)?;
        UPPER.verify(ir, *self)?;
        let block = self.body_block(ir);
        let carries_nothing = self.results(ir).is_empty()
            && self.inits(ir).is_empty()
            && block.arguments(ir).len() == 1
            && block.last_op(ir).is_some_and(|exit| exit.operands(ir).is_empty());
        if carries_nothing { Ok(()) } else { self.verify_region_edges(ir) }
    }
}

impl Fold for For {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        if !self.outputs(cx).is_empty() {
            if self.trip_count(cx) == Some(0) {
                return Folded::results(self.inits(cx));
            } else if let Some(results) = self.results_of_bare_loop(cx) {
                return Folded::results(results);
            }
        }
        let edit = |edit, bound: Bound| match bound.simplified(cx, *self) {
            Some(new) => bound.fields.edit(cx, edit, new),
            None => edit,
        };
        [LOWER, UPPER].into_iter().fold(Edit::new(), edit).done()
    }
}

impl RegionBranch for For {
    fn next_points(&self, ir: &Ir, _: Point) -> Points {
        smallvec![Point::Inside(self.body(ir)), Point::Outside]
    }

    fn first_point(&self, cx: &FoldContext) -> Option<Point> {
        Some(if self.trip_count(cx)? == 0 { Point::Outside } else { Point::Inside(self.body(cx)) })
    }

    fn entry_operands(&self, ir: &Ir) -> Range<usize> {
        self.group_range(ir, Self::INITS)
    }

    fn supplied_arguments(&self, _: &Ir, _: Region) -> usize {
        1
    }
}

/// A loop that runs once does not go round again.
impl RegionExit for Yield {
    fn carried_operands(&self, ir: &Ir) -> Range<usize> {
        0..self.operands(ir).len()
    }

    fn next_point(&self, cx: &FoldContext) -> Option<Point> {
        (self.parent(cx)?.cast::<For>(cx)?.trip_count(cx)? == 1).then_some(Point::Outside)
    }
}

impl Loop for For {
    fn repeated_regions(&self, ir: &Ir) -> SmallVec<[Region; 2]> {
        smallvec![self.body(ir)]
    }

    fn trip_count(&self, ir: &Ir) -> Option<u64> {
        let (lower, upper) = self.constant_bounds(ir)?;
        steps_over(i128::from(upper) - i128::from(lower), self.step(ir).0.into())
    }
}
