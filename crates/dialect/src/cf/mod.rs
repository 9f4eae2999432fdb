//! The `cf` dialect: branches between the blocks of a region, and assertions.

mod facts;
mod patterns;
mod run;
mod switch;

use std::ops::Range;

use plica_ir::constraint::I1;
use plica_ir::interfaces::{Branch, Effect, EffectKind, Effects, Jumps, MemoryEffects};
use plica_ir::*;

use crate::{arith, ub};
use patterns::*;
pub use switch::Switch;

/// The `cf` dialect.
pub fn dialect() -> Dialect {
    dialect!("cf": Assert, Br, CondBr, Switch)
        .implements::<dyn Jumps>(Box::new(JumpWithBr))
        .requires(arith::dialect)
        .requires(ub::dialect)
}

/// Stops the program with a message unless a condition holds.
#[op("cf.assert", format = "$arg `,` $msg attr-dict")]
#[patterns(assert_true)]
pub struct Assert {
    /// The condition.
    arg: Operand<I1>,
    /// What to tell the user.
    msg: Attr<&[u8]>,
}

impl MemoryEffects for Assert {
    fn memory_effects(&self, _: &Ir) -> Effects {
        Effects::from_iter([Effect { kind: EffectKind::Write, on: None }])
    }
}

/// Jumps to a block.
#[op("cf.br", format = "$dest (`(` $dest_operands^ `:` type($dest_operands) `)`)? attr-dict")]
#[traits(Pure, Terminator)]
#[patterns(merge_successor, skip_empty_blocks::<Br>)]
pub struct Br {
    /// The values for the block's arguments.
    dest_operands: Operands,
    /// The block.
    dest: Successor,
}

impl Branch for Br {
    fn successor_operands(&self, ir: &Ir, _: usize) -> Range<usize> {
        0..self.operands(ir).len()
    }

    fn set_successor_operands(&self, ir: &mut Ir, _: usize, values: &[Value]) {
        self.set_operands(ir, values.iter().copied());
    }

    fn taken_successor(&self, _: &FoldContext) -> Option<usize> {
        Some(0)
    }
}

struct JumpWithBr;

impl Jumps for JumpWithBr {
    fn jump(&self, ir: &Ir, target: Block, values: &[Value]) -> OpState {
        Br::state(ir, values.iter().copied(), target)
    }
}

/// Jumps to one of two blocks, depending on a condition.
#[op(
    "cf.cond_br",
    format = "$condition (`weights` `(` $branch_weights^ `)`)? `,`
        $true_dest (`(` $true_operands^ `:` type($true_operands) `)`)? `,`
        $false_dest (`(` $false_operands^ `:` type($false_operands) `)`)? attr-dict"
)]
#[traits(Pure, Terminator)]
#[patterns(constant_condition::<CondBr>, skip_empty_blocks::<CondBr>, same_successors)]
#[patterns(repeated_condition, propagate_condition, avoid_unreachable)]
pub struct CondBr {
    /// Which way to go.
    condition: Operand<I1>,
    /// The values for the arguments of `true_dest`.
    true_operands: Operands,
    /// The values for the arguments of `false_dest`.
    false_operands: Operands,
    /// How likely each way is, in proportion.
    branch_weights: OptionalAttr<DenseArray<i32>>,
    /// Where to go if the condition holds.
    true_dest: Successor,
    /// Where to go if it does not.
    false_dest: Successor,
}

impl CondBr {
    const PASSED: [Field; 2] = [Self::TRUE_OPERANDS, Self::FALSE_OPERANDS];
}

impl Verify for CondBr {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let weights = self.branch_weights(ir).map(|weights| weights.0).unwrap_or_default();
        let count = weights.len();
        self.require(ir, count == 0 || count == 2, format_args!("needs 2 weights, not {count}"))?;
        self.require(ir, weights[..] != [0, 0], "needs a weight that is not zero")
    }
}

impl Branch for CondBr {
    fn successor_operands(&self, ir: &Ir, index: usize) -> Range<usize> {
        self.group_range(ir, Self::PASSED[index])
    }

    fn set_successor_operands(&self, ir: &mut Ir, index: usize, values: &[Value]) {
        self.set_operand_group(ir, Self::PASSED[index], values.iter().copied());
    }

    fn taken_successor(&self, cx: &FoldContext) -> Option<usize> {
        Some(usize::from(!cx.constant::<bool>(self.condition(cx))?))
    }
}
