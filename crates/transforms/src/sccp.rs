//! `--sccp`.

use plica_analysis::dataflow::{Facts, Lattice, forward_then};
use plica_analysis::{Constant, Constants};
use plica_ir::{Attribute, ConstantLike, InsertPoint, Ir, Op, OpName, Value};
use plica_rewrite::ConstantPool;
use plica_rewrite::pass::{Pass, PassContext, PassResult};

/// Replaces the values that are the same on every path that can run, across branches, regions and
/// calls. Blocks that cannot run are left for `canonicalize` to erase.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sccp;

impl Pass for Sccp {
    const NAME: &str = "sccp";
    const SUMMARY: &str = "Propagate constants along the paths that can run";

    fn run(&self, root: Op, cx: &mut PassContext) -> PassResult {
        let counts = forward_then(cx, root, &Constants, |ir, facts| {
            replace_constants(ir, facts, |_, _, fact| match *fact {
                Constant::Known { value, origin } => Some((value, Some(origin))),
                Constant::Varying => None,
            })
        });
        cx.count("replaced", counts.into_iter().sum());
        Ok(())
    }
}

/// Replaces each value whose fact makes it a `constant`, preferably from the dialect of the op
/// named with it, and erases the ops that this makes needless. Returns how many were replaced.
pub(crate) fn replace_constants<L: Lattice>(
    ir: &mut Ir,
    facts: &Facts<L>,
    constant: impl Fn(&Ir, Value, &L) -> Option<(Attribute, Option<OpName>)>,
) -> usize {
    let Some(first) = facts.reached_blocks().first() else { return 0 };
    let (mut pool, mut count) = (ConstantPool::new(first.region(ir)), 0);
    // Returns whether the value is constant.
    let mut replace = |ir: &mut Ir, pool: &mut ConstantPool, value: Value, point| {
        let Some((attr, origin)) = facts.get(value).and_then(|fact| constant(ir, value, fact))
        else {
            return false;
        };
        let near = origin.and_then(|origin| origin.info(ir));
        if value.is_used(ir)
            && let Some(state) = ir.materialize(near, attr, value.ty(ir))
        {
            let state = state.at(value.location(ir));
            let op = ir.create(point, &state);
            value.replace_uses(ir, op.result(ir, 0));
            pool.gather(ir, op);
            count += 1;
        }
        true
    };
    for &block in facts.reached_blocks() {
        if !block.is_live(ir) {
            continue;
        }
        let mut next = block.first_op(ir);
        while let Some(op) = next {
            next = op.next(ir);
            if op.has_trait::<ConstantLike>(ir) {
                // Without a fact it is one that has just been put here.
                if facts.get(op.result(ir, 0)).is_some() {
                    gather(ir, &mut pool, op);
                }
                continue;
            }
            let mut is_constant = !op.results(ir).is_empty();
            for index in 0..op.results(ir).len() {
                is_constant &=
                    replace(ir, &mut pool, op.result(ir, index), InsertPoint::Before(op));
            }
            if is_constant && op.is_dead(ir) {
                op.erase(ir);
            }
        }
        for index in 0..block.arguments(ir).len() {
            replace(ir, &mut pool, block.argument(ir, index), InsertPoint::Start(block));
        }
    }
    count
}

fn gather(ir: &mut Ir, pool: &mut ConstantPool, constant: Op) {
    if !constant.is_used(ir) {
        constant.erase(ir);
    } else if pool.gather(ir, constant) && constant.discardable_dictionary(ir).is_some() {
        // It may come to stand for others, which its attributes are not about.
        constant.set_discardable_attrs(ir, &[]);
    }
}
