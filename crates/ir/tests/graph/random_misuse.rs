//! Random edits of nested IR with any handle that there ever was: each is either carried out as a
//! plain model says, or refused at the call for the reason that the model gives.

use plica::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::new_ir;

/// An op with one result, and one block unless it is a leaf.
#[derive(Clone)]
struct Node {
    op: Op,
    result: Value,
    block: Option<Block>,
    is_live: bool,
    parent: usize,
    operand: Option<usize>,
}

/// The first node is the root, and the second belongs to another `Ir`.
struct Model(Vec<Node>);

/// Words of the message, if the edit must be refused.
type Refusal = Option<&'static str>;

impl Model {
    fn holds(&self, outer: usize, inner: usize) -> bool {
        inner == outer || inner != 0 && self.holds(outer, self.0[inner].parent)
    }

    fn live(&self) -> impl Iterator<Item = (usize, &Node)> {
        self.0.iter().enumerate().filter(|(_, node)| node.is_live)
    }

    /// An operand of another `Ir` is in another body, as one of another function is.
    fn dead(&self, handles: &[usize], operand: Option<usize>) -> Refusal {
        let is_dead = |&it: &usize| !self.0[it].is_live;
        (handles.iter().any(is_dead) || operand.as_ref().is_some_and(is_dead))
            .then_some(if operand == Some(1) || handles.contains(&1) { "" } else { "stale" })
    }

    /// Whether something that `goes` is used by something that does not.
    fn is_needed(&self, goes: impl Fn(usize) -> bool) -> bool {
        self.live().any(|(user, node)| !goes(user) && node.operand.is_some_and(&goes))
    }

    fn remove(&mut self, goes: impl Fn(&Self, usize) -> bool) {
        let gone: Vec<_> = (0..self.0.len()).filter(|&it| goes(self, it)).collect();
        gone.into_iter().for_each(|it| self.0[it].is_live = false);
    }

    fn edit(&mut self, ir: &mut Ir, [kind, a, b, c]: [usize; 4]) {
        let [a, b] = [a, b].map(|it| 1 + it % (self.0.len() - 1));
        let holders: Vec<_> = (0..self.0.len()).filter(|&it| self.0[it].block.is_some()).collect();
        let holder = holders[c % holders.len()];
        let (op, value, block) = (self.0[a].op, self.0[b].result, self.0[holder].block.unwrap());
        match kind % 10 {
            0..=4 => {
                let operand = Some(b).filter(|_| kind % 3 != 0);
                let state = OpState::named(ir, "x.op").with_operands(operand.map(|_| value));
                let state = state.with_results([Type::I32]).with_regions(kind % 2);
                let Some(op) = attempt(self.dead(&[holder], operand), || {
                    ir.create(InsertPoint::End(block), &state)
                }) else {
                    return;
                };
                let block = op.has_regions(ir).then(|| op.region(ir, 0).add_block(ir, []));
                self.0.push(Node {
                    op,
                    result: op.result(ir, 0),
                    block,
                    is_live: true,
                    parent: holder,
                    operand,
                });
            }
            5 => {
                let in_use =
                    || self.is_needed(|it| self.holds(a, it)).then_some("cannot be erased while");
                if attempt(self.dead(&[a], None).or_else(in_use), || op.erase(ir)).is_some() {
                    self.remove(|model, it| it != 1 && model.holds(a, it));
                }
            }
            6 if holder != 0 => {
                let goes = |model: &Self, it| it != holder && it != 1 && model.holds(holder, it);
                let in_use =
                    || self.is_needed(|it| goes(self, it)).then_some("cannot be cleared while");
                if attempt(self.dead(&[holder], None).or_else(in_use), || {
                    block.region(ir).clear(ir)
                })
                .is_some()
                {
                    self.remove(goes);
                    self.0[holder].block = Some(self.0[holder].op.region(ir, 0).add_block(ir, []));
                }
            }
            6..=8 => {
                let cyclic = || self.holds(a, holder).then_some("cannot be moved into itself");
                let refusal = self.dead(&[a, holder], None).or_else(cyclic);
                if attempt(refusal, || op.move_to(ir, InsertPoint::Start(block))).is_some() {
                    self.0[a].parent = holder;
                }
            }
            _ => {
                if attempt(self.dead(&[a], Some(b)), || op.set_operands(ir, [value])).is_some() {
                    self.0[a].operand = Some(b);
                }
            }
        }
    }

    fn compare(&self, ir: &Ir) {
        assert_eq!(self.0[0].op.walk(ir).count(), self.live().count());
        for (number, node) in self.0.iter().enumerate().skip(1) {
            assert_eq!(
                (node.op.is_live(ir), node.result.is_live(ir)),
                (node.is_live, node.is_live)
            );
            if node.is_live {
                assert_eq!(node.op.parent(ir), Some(self.0[node.parent].op));
                assert!(node.op.operands(ir).eq(node.operand.map(|it| self.0[it].result)));
                let users = self.live().filter(|(_, user)| user.operand == Some(number));
                assert_eq!(node.result.users(ir).count(), users.count());
            }
        }
    }
}

#[track_caller]
fn attempt<R>(refusal: Refusal, edit: impl FnOnce() -> R) -> Option<R> {
    match (panics::catch(edit), refusal) {
        (Ok(result), None) => Some(result),
        (Err(panic), Some(words)) if panic.message().contains(words) => None,
        (Ok(_), Some(words)) => panic!("the edit was not refused with {words:?}"),
        (Err(panic), _) => panic!("{:?} is not {refusal:?}", panic.message()),
    }
}

fn root(ir: &mut Ir) -> Node {
    let state = OpState::named(ir, "x.root").with_results([Type::I32]).with_regions(1);
    let op = ir.create(InsertPoint::TopLevel, &state);
    let block = Some(op.region(ir, 0).add_block(ir, []));
    Node { op, result: op.result(ir, 0), block, is_live: true, parent: 0, operand: None }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 32, ..ProptestConfig::default()
    })]

    #[test]
    fn misuse_is_refused_and_changes_nothing(script in prop::collection::vec([0..1000usize, 0..1000, 0..1000, 0..1000], 0..120)) {
        let mut ir = new_ir();
        let mut model = Model(vec![root(&mut ir), Node { is_live: false, ..root(&mut new_ir()) }]);
        for numbers in script {
            model.edit(&mut ir, numbers);
            model.compare(&ir);
        }
    }
}
