//! The ops that compute nothing, and tell passes something.

use plica_ir::constraint::I1;
use plica_ir::interfaces::{
    Effect, EffectKind, Effects, Fact, Facts, MemoryEffects, Point, Points, RegionBranch,
};
use plica_ir::*;
use smallvec::smallvec;

use super::Yield;
use crate::structured::{block_of, is_bare, replace_by_block, require_block};

/// Runs its region once, with a key and a value that say something about all of it.
#[op(
    "stmt.attribute",
    format = "$key `=` $value (`on` `(` $subjects^ `:` type($subjects) `)`)?
        (`->` type($outputs)^)? $body attr-dict"
)]
#[traits(RecursiveEffects, NoRegionArguments, ImplicitTerminator<Yield>)]
#[patterns(drop_empty_scope)]
pub struct AttributeScope {
    /// What is said.
    key: Attr<&str>,
    /// What it is said to be.
    value: Attr<Attribute>,
    /// The values that it is said of.
    subjects: Operands,
    outputs: Results,
    body: Region,
}

impl Verify for AttributeScope {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        require_block(ir, self.body(ir)).map(drop)
    }

    fn verify_regions(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.verify_region_edges(ir)
    }
}

impl RegionBranch for AttributeScope {
    fn next_points(&self, ir: &Ir, from: Point) -> Points {
        smallvec![if from == Point::Outside {
            Point::Inside(self.body(ir))
        } else {
            Point::Outside
        }]
    }
}

fn drop_empty_scope(op: AttributeScope, b: &mut Builder) -> Option<()> {
    let block = block_of(b, op.body(b));
    let yields_itself = block.last_op(b)?.operands(b).any(|it| it.defining_op(b) == Some(*op));
    (is_bare(b, block) && !yields_itself).then(|| replace_by_block(b, *op, block, []))
}

/// Promises that a condition holds, without checking it. Otherwise the behaviour is undefined.
#[op("stmt.assume", format = "$condition attr-dict")]
#[patterns(drop_truism)]
pub struct Assume {
    condition: Operand<I1>,
}

/// It counts as a write, so that it is neither erased nor moved to where it may not hold.
impl MemoryEffects for Assume {
    fn memory_effects(&self, _: &Ir) -> Effects {
        smallvec![Effect { kind: EffectKind::Write, on: None }]
    }
}

impl Facts for Assume {
    fn after(&self, ir: &Ir) -> Vec<Fact> {
        vec![Fact::Is(self.condition(ir), true)]
    }
}

fn drop_truism(op: Assume, b: &mut Builder) -> Option<()> {
    op.condition(b).constant::<bool>(b)?.then(|| b.erase(op))
}

/// Gives its operand, but keeps the bounds of that from any analysis.
#[op("stmt.unbound", format = "$input attr-dict `:` type($result)")]
#[traits(Pure, Idempotent, SameOperandsAndResultType)]
pub struct Unbound {
    input: Operand,
    result: Result,
}
