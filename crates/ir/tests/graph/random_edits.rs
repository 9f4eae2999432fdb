//! Use lists, edges and the order of ops agree with a plain model after any edits.

use std::collections::{HashMap, HashSet};

use plica::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::new_ir;

#[derive(Clone)]
struct ModelOp {
    operands: Vec<Value>,
    results: Vec<Value>,
    successors: Vec<Block>,
}

/// Nothing here is linked or cached: every question is answered by searching.
struct Model {
    blocks: Vec<(Block, Vec<Value>, Vec<Op>)>,
    ops: HashMap<Op, ModelOp>,
    erased: Vec<Op>,
    erased_values: Vec<Value>,
}

/// The random numbers that steer one edit.
struct Choices(std::array::IntoIter<u16, 24>);

impl Choices {
    fn below(&mut self, bound: usize) -> usize {
        usize::from(self.0.next().unwrap_or(0)) % bound
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn several<T: Copy>(&mut self, items: &[T], most: usize) -> Vec<T> {
        (0..self.below(most + 1)).map(|_| self.pick(items)).collect()
    }
}

impl Model {
    fn op_list(&self) -> Vec<Op> {
        self.blocks.iter().flat_map(|(.., ops)| ops).copied().collect()
    }

    fn values(&self) -> Vec<Value> {
        let arguments = self.blocks.iter().flat_map(|(_, arguments, _)| arguments);
        arguments
            .chain(self.op_list().iter().flat_map(|op| &self.ops[op].results))
            .copied()
            .collect()
    }

    fn redirect(&mut self, old: Value, new: Value) {
        let operands = self.ops.values_mut().flat_map(|op| &mut op.operands);
        operands.filter(|operand| **operand == old).for_each(|operand| *operand = new);
    }

    fn unlist(&mut self, op: Op) {
        self.blocks.iter_mut().for_each(|(.., ops)| ops.retain(|&other| other != op));
    }

    /// Picks a place, and lists there the op that `put` returns.
    fn place(&mut self, choices: &mut Choices, put: impl FnOnce(InsertPoint) -> Op) -> Op {
        let at = choices.below(self.blocks.len());
        let (block, _, ops) = &mut self.blocks[at];
        let at = choices.below(ops.len() + 1);
        let op = put(match choices.below(2) {
            0 => ops.get(at).map_or(InsertPoint::End(*block), |&next| InsertPoint::Before(next)),
            _ => ops[..at].last().map_or(InsertPoint::Start(*block), |&op| InsertPoint::After(op)),
        });
        ops.insert(at, op);
        op
    }

    fn edit(&mut self, ir: &mut Ir, c: &mut Choices) {
        let (values, ops) = (self.values(), self.op_list());
        let blocks: Vec<_> = self.blocks.iter().map(|(block, ..)| *block).collect();
        // The first argument of the first block is never erased, so it can always stand in.
        let spare = values[0];
        match c.below(if ops.is_empty() { 6 } else { 16 }) {
            0..=2 => {
                let (operands, successors) = (c.several(&values, 9), c.several(&blocks, 3));
                let state = OpState::named(ir, "x.op")
                    .with_operands(operands.clone())
                    .with_successors(successors.clone())
                    .with_results(vec![Type::I1; c.below(7)]);
                let op = self.place(c, |point| ir.create(point, &state));
                self.ops.insert(
                    op,
                    ModelOp { operands, successors, results: op.results(ir).collect() },
                );
            }
            3 => {
                let (old, new) = (c.pick(&values), c.pick(&values));
                old.replace_uses(ir, new);
                self.redirect(old, new);
            }
            4 => {
                let (block, arguments, _) = &mut self.blocks[c.below(blocks.len())];
                let at = arguments.len() - c.below(arguments.len().max(1));
                arguments.insert(at, block.insert_argument(ir, at, Type::I1, Location::UNKNOWN));
            }
            5 if blocks.len() > 1 => {
                let (block, arguments, moved) = self.blocks.remove(1 + c.below(blocks.len() - 1));
                let at = c.below(self.blocks.len());
                let target = self.blocks[at].0;
                block.replace_edges(ir, target);
                block.merge_into(ir, target, vec![spare; arguments.len()]);
                self.blocks[at].2.extend(moved);
                let successors = self.ops.values_mut().flat_map(|op| &mut op.successors);
                successors.filter(|it| **it == block).for_each(|it| *it = target);
                arguments.iter().for_each(|&argument| self.redirect(argument, spare));
                self.erased_values.extend(arguments);
            }
            5 => {}
            6 | 7 => {
                let op = c.pick(&ops);
                let results = self.ops.remove(&op).unwrap().results;
                op.replace(ir, vec![spare; results.len()]);
                self.unlist(op);
                results.iter().for_each(|&result| self.redirect(result, spare));
                self.erased.push(op);
                self.erased_values.extend(results);
            }
            8 | 9 => {
                let op = c.pick(&ops);
                self.unlist(op);
                self.place(c, |point| op.move_to(ir, point));
            }
            10 => {
                let op = c.pick(&ops);
                let copy = self.place(c, |point| op.clone_to(ir, point, &mut Mapping::new()));
                let (mut entry, results) =
                    (self.ops[&op].clone(), copy.results(ir).collect::<Vec<_>>());
                for operand in &mut entry.operands {
                    let own = entry.results.iter().position(|result| result == operand);
                    *operand = own.map_or(*operand, |at| results[at]);
                }
                self.ops.insert(copy, ModelOp { results, ..entry });
            }
            11 => {
                let op = c.pick(&ops);
                let at = self.blocks.iter().position(|(.., ops)| ops.contains(&op)).unwrap();
                let (block, _, ops) = &mut self.blocks[at];
                let tail = ops.split_off(ops.iter().position(|&other| other == op).unwrap());
                let new = block.split_before(ir, op);
                self.blocks.insert(at + 1, (new, Vec::new(), tail));
            }
            kind => {
                let op = c.pick(&ops);
                let ModelOp { operands, successors, .. } = self.ops.get_mut(&op).unwrap();
                if kind == 12 && !successors.is_empty() {
                    let at = c.below(successors.len());
                    successors[at] = c.pick(&blocks);
                    op.set_successor(ir, at, successors[at]);
                } else if kind == 13 && !operands.is_empty() {
                    let at = c.below(operands.len());
                    operands.remove(at);
                    op.erase_operand(ir, at);
                } else {
                    let (start, new) = (c.below(operands.len() + 1), c.several(&values, 6));
                    let range = start..start + c.below(operands.len() - start + 1);
                    op.splice_operands(ir, range.clone(), new.clone());
                    operands.splice(range, new);
                }
            }
        }
    }

    fn compare(&self, ir: &Ir, region: Region) {
        let (mut uses, mut edges) = (HashSet::new(), HashSet::new());
        assert!(region.blocks(ir).eq(self.blocks.iter().map(|(block, ..)| *block)));
        for (block, arguments, ops) in &self.blocks {
            assert!(block.arguments(ir).eq(arguments.iter().copied()));
            for (at, argument) in arguments.iter().enumerate() {
                assert_eq!(argument.definition(ir), Definition::Argument(*block, at));
            }
            assert!(block.ops(ir).eq(ops.iter().copied()));
            assert!(block.ops(ir).rev().eq(ops.iter().rev().copied()));
            assert!(ops.is_sorted_by(|a, b| a.is_before(ir, *b)));
            for &op in ops {
                let ModelOp { operands, results, successors } = &self.ops[&op];
                assert_eq!(op.block(ir), Some(*block));
                assert!(op.operands(ir).eq(operands.iter().copied()));
                assert!(op.results(ir).eq(results.iter().copied()));
                assert!(op.successors(ir).eq(successors.iter().copied()));
                uses.extend((0..).zip(operands).map(|(index, &value)| (value, Use { op, index })));
                edges.extend((0..).zip(successors).map(|(index, &to)| (to, Edge { op, index })));
            }
        }
        for value in self.values() {
            assert!(value.uses(ir).all(|usage| uses.remove(&(value, usage))));
        }
        for (block, ..) in &self.blocks {
            assert!(block.edges(ir).all(|edge| edges.remove(&(*block, edge))));
        }
        assert!(uses.is_empty() && edges.is_empty());
        assert!(!self.erased.iter().any(|op| op.is_live(ir)));
        assert!(!self.erased_values.iter().any(|value| value.is_live(ir)));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 48, ..ProptestConfig::default()
    })]

    #[test]
    fn the_ir_follows_the_model(script in prop::collection::vec(any::<[u16; 24]>(), 0..200)) {
        let mut ir = new_ir();
        let state = OpState::named(&ir, "x.root").with_regions(1);
        let region = ir.create(InsertPoint::TopLevel, &state).region(&ir, 0);
        let entry = region.add_block(&mut ir, [Type::I1]);
        let blocks = vec![(entry, vec![entry.argument(&ir, 0)], Vec::new())];
        let mut model = Model { blocks, ops: HashMap::new(), erased: Vec::new(), erased_values: Vec::new() };
        for numbers in script {
            model.edit(&mut ir, &mut Choices(numbers.into_iter()));
            model.compare(&ir, region);
        }
    }
}
