//! `--remove-dead-values`.

mod channel;

use hashbrown::HashSet;
use plica_analysis::CallGraph;
use plica_analysis::dataflow::{Backward, backward};
use plica_ir::interfaces::Removability;
use plica_ir::{Ir, Op, Value};
use plica_rewrite::pass::{Pass, PassContext, PassOption, PassResult};

use channel::Channel;

/// Removes the values that no effect and no visible result depends on: ops, block arguments, the
/// arguments and results of private functions, and what loops and conditionals carry.
#[derive(Clone, Copy, Debug)]
pub struct RemoveDeadValues {
    narrows_regions: bool,
}

impl Default for RemoveDeadValues {
    fn default() -> Self {
        Self { narrows_regions: true }
    }
}

impl Pass for RemoveDeadValues {
    const NAME: &str = "remove-dead-values";
    const SUMMARY: &str = "Remove unneeded ops, arguments and results";

    fn options(&mut self) -> Vec<PassOption<'_>> {
        let help = "Also remove the values that ops carry through their regions";
        vec![PassOption::new("canonicalize", help, &mut self.narrows_regions)]
    }

    fn run(&self, root: Op, cx: &mut PassContext) -> PassResult {
        let calls = cx.analysis::<CallGraph>(root);
        let mut channels = Vec::new();
        for op in root.walk(cx) {
            channel::between_blocks(cx, op, &mut channels);
            if calls.body(op).is_some() {
                channels.extend(channel::of_callable(cx, op, &calls));
            } else if op != root {
                channel::between_regions(cx, op, self.narrows_regions, &mut channels);
            }
        }
        let fixed = channels.extract_if(.., |channel| !channel.can_narrow(cx));
        let needs = Needs {
            pinned: fixed.flat_map(|channel| channel.sent(cx)).collect(),
            staying: staying_ops(cx, root),
        };
        let needed = backward(cx, root, &calls, &needs);
        let is_needed = |value| needed.get(value).is_some();

        let is_dead = |op: &Op| !op.results(cx).any(is_needed) && !needs.staying.contains(op);
        let dead: Vec<Op> = root.walk(cx).skip(1).filter(is_dead).collect();
        channels.retain_mut(|channel| channel.choose(cx, is_needed));
        cx.count("erased ops", dead.len());
        cx.count("erased lanes", channels.iter().map(Channel::dropped).sum());

        // Dead values may use each other in any order, so all uses go before any definition.
        channel::narrow_senders(cx, &channels);
        dead.iter().for_each(|op| op.set_operands(cx, []));
        for op in dead {
            if op.is_live(cx) {
                op.erase(cx);
            }
        }
        channels.iter().for_each(|channel| channel.narrow_receivers(cx));
        Ok(())
    }
}

/// A value is needed if an op that must stay uses it, or it is passed to one that is needed.
struct Needs {
    /// The values that are passed where nothing can be taken away.
    pinned: HashSet<Value>,
    staying: HashSet<Op>,
}

/// The ops that are not [removable](Op::is_removable).
fn staying_ops(ir: &Ir, root: Op) -> HashSet<Op> {
    let mut removability = Removability::default();
    root.walk(ir).filter(|&op| !removability.is_removable(ir, op)).collect()
}

impl Backward for Needs {
    type Fact = ();

    fn unknown(&self, _: &Ir, _: Value) {}

    fn transfer(&self, _: &Ir, op: Op, _: usize, results: &[Option<()>]) -> Option<()> {
        (results.contains(&Some(())) || self.staying.contains(&op)).then_some(())
    }

    fn initial(&self, _: &Ir, value: Value) -> Option<()> {
        self.pinned.contains(&value).then_some(())
    }
}
