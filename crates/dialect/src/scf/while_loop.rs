//! `scf.while` and `scf.condition`.

use std::ops::Range;

use plica_ir::interfaces::{Loop, Point, Points, RegionBranch, RegionExit};
use plica_ir::text::{OpParser, OpPrinter, ParseResult, RegionStyle, Syntax};
use plica_ir::{constraint::I1, *};
use smallvec::{SmallVec, smallvec};

use super::carried::simplify_carried_values;
use super::{If, Yield};
use crate::arith::CmpI;
use crate::structured::*;

/// Runs `before`, and as long as that ends in a true condition, `after` and then `before` again.
#[op("scf.while")]
#[traits(RecursiveEffects, SingleBlock)]
#[patterns(assume_condition, assume_comparison, align_arguments, move_if_into_body)]
#[patterns(simplify_carried_values)]
pub struct While {
    /// The first arguments of `before`.
    inits: Operands,
    outputs: Results,
    /// Ends with an `scf.condition`, whose values go to `after` or become the results.
    before: Region,
    /// Ends with an `scf.yield`, whose values go to `before`.
    after: Region,
}

/// Ends the first region of an `scf.while`, and says whether the loop goes on.
#[op("scf.condition", format = "`(` $condition `)` attr-dict ($values^ `:` type($values))?")]
#[traits(Pure, Terminator, HasParent<While>)]
pub struct Condition {
    condition: Operand<I1>,
    values: Operands,
}

impl While {
    /// The terminator of `before`.
    pub fn test(self, ir: &Ir) -> Condition {
        terminator_of(ir, block_of(ir, self.before(ir)))
            .cast(ir)
            .expect("`before` ends with a condition")
    }

    /// Each value that the test passes on, with the argument of `after` that receives it.
    fn passed_on(self, ir: &Ir) -> SmallVec<[(Value, Value); 4]> {
        self.test(ir).values(ir).zip(block_of(ir, self.after(ir)).arguments(ir)).collect()
    }
}

impl Syntax for While {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        let mut arguments =
            if p.at("(") { parse_bindings(p, Self::INITS)? } else { Arguments::new() };
        p.expect(":")?;
        let (cx, place) = (p.context(), p.here());
        let signature =
            p.ty()?.as_function(cx).ok_or_else(|| p.error_at(place, "expected a function type"))?;
        type_bindings(p, Self::INITS, &mut arguments, signature.inputs)?;
        signature.results.iter().for_each(|&ty| p.push_type(Self::OUTPUTS, ty));
        p.region(&arguments)?;
        p.expect("do")?;
        p.region(&[])?;
        p.attributes_with_keyword()
    }

    fn print(self, p: &mut OpPrinter) {
        let ir = p.ir();
        print_bindings(p, " ", block_of(ir, self.before(ir)).arguments(ir), self.inits(ir));
        p.text(" : ");
        p.function_type(self.inits(ir).types(), self.outputs(ir).types());
        p.text(" ");
        p.region(self.before(ir), RegionStyle::NAMED_ARGUMENTS);
        p.text(" do ");
        p.region(self.after(ir), RegionStyle::default());
        p.attributes_with_keyword(*self, &[]);
    }
}

impl Verify for While {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let [test, next] =
            [require_block(ir, self.before(ir))?, require_block(ir, self.after(ir))?]
                .map(|block| block.last_op(ir));
        self.require(
            ir,
            test.is_some_and(|op| op.is::<Condition>(ir)),
            "must end its first region with 'scf.condition'",
        )?;
        self.require(
            ir,
            next.is_some_and(|op| op.is::<Yield>(ir)),
            "must end its second region with 'scf.yield'",
        )
    }

    fn verify_regions(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.verify_region_edges(ir)
    }
}

impl RegionBranch for While {
    fn next_points(&self, ir: &Ir, from: Point) -> Points {
        match from == Point::Inside(self.before(ir)) {
            true => smallvec![Point::Outside, Point::Inside(self.after(ir))],
            false => smallvec![Point::Inside(self.before(ir))],
        }
    }

    fn entry_operands(&self, ir: &Ir) -> Range<usize> {
        self.group_range(ir, Self::INITS)
    }
}

impl RegionExit for Condition {
    fn carried_operands(&self, ir: &Ir) -> Range<usize> {
        self.group_range(ir, Self::VALUES)
    }

    fn next_point(&self, cx: &FoldContext) -> Option<Point> {
        let after = self.parent_of_type::<While>(cx)?.after(cx);
        Some(if cx.constant(self.condition(cx))? { Point::Inside(after) } else { Point::Outside })
    }
}

impl Loop for While {
    fn repeated_regions(&self, ir: &Ir) -> SmallVec<[Region; 2]> {
        self.regions(ir).collect()
    }
}

/// The condition, when it is passed on, is true.
fn assume_condition(op: While, b: &mut Builder) -> Option<()> {
    let condition = op.test(b).condition(b);
    let (_, argument) = op
        .passed_on(b)
        .into_iter()
        .find(|&(value, argument)| value == condition && argument.is_used(b))?;
    let truth = b.constant(true, Type::I1);
    argument.replace_uses(b, truth);
    Some(())
}

/// The comparison that the loop tests, or its opposite, is decided when the body repeats it.
fn assume_comparison(op: While, b: &mut Builder) -> Option<()> {
    let test = op.test(b).condition(b).defined_by::<CmpI>(b)?;
    let mut decided = SmallVec::<[(CmpI, bool); 2]>::new();
    for (value, argument) in op.passed_on(b) {
        for usage in argument.uses(b) {
            let is_same = |again: &CmpI| {
                test.operand(b, usage.index) == value
                    && test.operand(b, 1 - usage.index) == again.operand(b, 1 - usage.index)
            };
            let Some(again) = usage.op.cast::<CmpI>(b).filter(is_same) else { continue };
            let (tested, asked) = (test.predicate(b), again.predicate(b));
            decided.extend(
                (asked == tested || asked == tested.inverted()).then_some((again, asked == tested)),
            );
        }
    }
    (!decided.is_empty()).then_some(())?;
    for (again, truth) in decided {
        let constant = b.constant(truth, Type::I1);
        b.replace(again, [constant]);
    }
    Some(())
}

/// If the test passes on the arguments of `before` in another order, puts them in the same one.
fn align_arguments(op: While, b: &mut Builder) -> Option<()> {
    let (test, before, after) = (op.test(b), block_of(b, op.before(b)), block_of(b, op.after(b)));
    let position = |value: Value| match value.definition(b) {
        Definition::Argument(block, position) if block == before => Some(position),
        _ => None,
    };
    let order: Vec<usize> = test.values(b).map(position).collect::<Option<_>>()?;
    let (count, mut sorted) = (before.arguments(b).len(), order.clone());
    sorted.sort_unstable();
    (sorted != order && sorted.into_iter().eq(0..count)).then_some(())?;

    let arguments = before.arguments(b).to_vec();
    let types: Vec<Type> = before.arguments(b).types().collect();
    test.set_values(b, arguments);
    op.add_results(b, &types);
    for &ty in &types {
        let location = op.location(b);
        after.add_argument(b, ty, location);
    }
    for (old, new) in order.into_iter().enumerate() {
        let (result, argument) = (op.result(b, count + new), after.argument(b, count + new));
        op.result(b, old).replace_uses(b, result);
        after.argument(b, old).replace_uses(b, argument);
    }
    op.retain_results(b, |index| index >= count);
    after.retain_arguments(b, |index| index >= count);
    Some(())
}

/// An `if` on the loop's own condition, just before the test, belongs at the start of the body.
fn move_if_into_body(op: While, b: &mut Builder) -> Option<()> {
    let (test, after) = (op.test(b), block_of(b, op.after(b)));
    let guard =
        test.previous(b)?.cast::<If>(b).filter(|guard| guard.condition(b) == test.condition(b))?;
    (guard.else_block(b).is_none_or(|block| is_bare(b, block))
        && guard.users(b).all(|user| user == *test))
    .then_some(())?;

    let (then_block, alternatives) = (guard.then_block(b), guard.alternatives(b));
    let before = block_of(b, op.before(b));
    let mut captured = Vec::new();
    let mut seen = hashbrown::HashSet::new();
    for inner in guard.then_region(b).walk(b) {
        captured.extend(
            inner.operands(b).filter(|&value| value.block(b) == Some(before) && seen.insert(value)),
        );
    }
    for value in captured {
        let (ty, location) = (value.ty(b), value.location(b));
        let argument = after.add_argument(b, ty, location);
        value.replace_uses_if(b, argument, |ir, usage| {
            then_block.ancestor_of(ir, usage.op).is_some()
        });
        test.push_operand(b, value);
        op.add_results(b, &[ty]);
    }
    let first = after.first_op(b)?;
    let yielded = b.inline_block(then_block, InsertPoint::Before(first), []);
    for (index, (value, argument)) in op.passed_on(b).into_iter().enumerate() {
        if let Some(position) = guard.outputs(b).position(|result| result == value) {
            test.set_operand(b, 1 + index, alternatives[position].1);
            argument.replace_uses(b, yielded[position]);
        }
    }
    b.erase(guard);
    Some(())
}
