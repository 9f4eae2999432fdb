//! `affine.apply`.

use plica_ir::affine::{AffineExpr, AffineKind, AffineMap, AffineOp, Variable};
use plica_ir::text::{Directive, OpParser, OpPrinter, ParseResult};
use plica_ir::{constraint::Index, *};

use super::AppliedMap;
use super::applied_map::MapFields;
use super::roles::{is_only_dimension, verify_count};
use super::syntax::{parse_applied, print_operands};

/// `#map(%i)[%n]`, as `custom<MapWithOperands>($map, $operands)`.
pub(super) struct MapWithOperands;

impl Directive for MapWithOperands {
    fn parse(p: &mut OpParser, fields: &[Field]) -> ParseResult<()> {
        parse_applied(p, fields[0], fields[1]).map(drop)
    }

    fn print(p: &mut OpPrinter, op: Op, fields: &[Field]) {
        let ir = p.ir();
        p.attribute(op, fields[0]);
        let dims = MapFields(fields[0], fields[1]).map(ir, op).dims();
        print_operands(p, dims, op.group(ir, fields[1]));
    }
}

/// The value of a map with one result. Dividing by a number that is not positive is undefined.
#[op("affine.apply", format = "custom<MapWithOperands>($map, $inputs) attr-dict")]
#[traits(NoEffects)]
#[patterns(simplify_map)]
pub struct Apply {
    map: Attr<&AffineMap>,
    inputs: Operands<Index>,
    result: Result<Index>,
}

impl Apply {
    const FIELDS: MapFields = MapFields(Self::MAP, Self::INPUTS);

    /// The map with its operands.
    pub fn applied_map(self, ir: &Ir) -> AppliedMap {
        Self::FIELDS.get(ir, *self)
    }
}

impl Verify for Apply {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let map = self.map(ir);
        verify_count(ir, *self, map.inputs(), self.inputs(ir).len())?;
        self.require(ir, map.results().len() == 1, "needs a map with exactly one result")?;
        // Operands that fit neither role are allowed: the result then fits neither.
        let is_only_dimension = |value| is_only_dimension(ir, *self, value);
        let misplaced = self.inputs(ir).skip(map.dims() as usize).any(is_only_dimension);
        self.require(ir, !misplaced, "has a symbol that depends on a loop counter")
    }
}

impl Fold for Apply {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let (map, inputs) = (self.map(cx), self.inputs(cx));
        let operand = |variable: Variable| inputs.get(variable.operand_index(map.dims()));
        let constant = |variable| cx.constant(operand(variable)?).map(|IndexValue(value)| value);
        let expr = &map.results()[0];
        if let Some(variable) = expr.as_variable() {
            return Folded::value(operand(variable)?);
        }
        match expr.evaluate(&constant) {
            Some(value) => Folded::constant(cx, IndexValue(value)),
            None if is_undefined(expr, &constant) => Folded::constant(cx, crate::ub::PoisonAttr),
            None => None,
        }
    }
}

/// Whether some part of `expr` divides a known number by one that it cannot be divided by.
fn is_undefined(expr: &AffineExpr, value: &impl Fn(Variable) -> Option<i64>) -> bool {
    expr.divides()
        && expr.terms().any(|term| {
            let AffineKind::Binary(op, lhs, rhs) = term.kind() else { return false };
            let is_invalid = |divisor| match op {
                AffineOp::Mod => divisor < 1,
                _ => divisor == 0,
            };
            let divides = !matches!(op, AffineOp::Add | AffineOp::Mul);
            (divides
                && rhs.evaluate(value).is_some_and(is_invalid)
                && lhs.evaluate(value).is_some())
                || is_undefined(lhs, value)
                || is_undefined(rhs, value)
        })
}

fn simplify_map(op: Apply, b: &mut Builder) -> Option<()> {
    Apply::FIELDS.simplify(b, *op)
}
