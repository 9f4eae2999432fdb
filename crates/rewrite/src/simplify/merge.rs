//! Merging blocks that do the same, and dropping block arguments that tell nothing.

use hashbrown::HashMap;
use plica_ir::{Attribute, Block, Edge, Ir, Op, OpName, Region, Type, Use, Value};

use super::{Keep, has_known_edges, retain_passed};

/// One item in the description of a block. Blocks can merge if their descriptions are equal.
#[derive(PartialEq, Eq, Hash)]
enum Feature {
    Op(OpName, usize),
    Attr(Option<Attribute>),
    Defines(Type),
    /// An operand that is the block's own value with this number.
    Inner(usize),
    /// An operand from outside, which may differ between the blocks.
    Outer(Type),
    Successor(Block),
}

/// Describes a block, unless it has regions or its values are used elsewhere.
fn describe(ir: &Ir, block: Block) -> Option<Vec<Feature>> {
    let defined = block.arguments(ir).chain(block.ops(ir).flat_map(|op| op.results(ir)));
    let is_local = |value: Value| value.users(ir).all(|user| user.block(ir) == Some(block));
    let has_body = |op: Op| op.regions(ir).any(|region| !region.is_empty(ir));
    if block.is_entry(ir) || block.ops(ir).any(has_body) || !defined.clone().all(is_local) {
        return None;
    }
    let numbers: HashMap<Value, usize> = defined.zip(0..).collect();
    let mut features: Vec<_> = block.arguments(ir).types().map(Feature::Defines).collect();
    for op in block.ops(ir) {
        features.push(Feature::Op(op.kind(ir), op.regions(ir).len()));
        features.extend(op.properties(ir).iter().copied().map(Feature::Attr));
        features.push(Feature::Attr(op.discardable_dictionary(ir)));
        features.extend(op.operands(ir).map(|operand| match numbers.get(&operand) {
            Some(&number) => Feature::Inner(number),
            None => Feature::Outer(operand.ty(ir)),
        }));
        features.extend(op.results(ir).types().map(Feature::Defines));
        features.extend(op.successors(ir).map(Feature::Successor));
    }
    Some(features)
}

pub(super) fn merge_like_blocks(ir: &mut Ir, region: Region) {
    let order: HashMap<Block, usize> = region.blocks(ir).zip(0..).collect();
    let mut candidates: Vec<_> = region.blocks(ir).collect();
    while !candidates.is_empty() {
        let (mut positions, mut groups) = (HashMap::new(), Vec::<Vec<Block>>::new());
        for block in candidates.drain(..) {
            if let Some(features) = describe(ir, block) {
                let position = *positions.entry(features).or_insert(groups.len());
                groups.resize_with(groups.len().max(position + 1), Vec::new);
                groups[position].push(block);
            }
        }
        let mut leaders = Vec::new();
        for mut group in groups.into_iter().filter(|group| group.len() > 1) {
            // Merging an earlier group may have edited the terminators of this one.
            let leader = describe(ir, group[0]);
            group.retain(|&block| leader.is_some() && describe(ir, block) == leader);
            if group.len() > 1 && merge(ir, &group) {
                leaders.push(group[0]);
            }
        }
        // Only blocks that now share a successor can have become alike.
        candidates.extend(leaders.iter().flat_map(|leader| leader.predecessors(ir)));
        candidates.sort_unstable_by_key(|block| order[block]);
        candidates.dedup();
    }
}

/// Lets the first of some like blocks stand for all, with arguments for where they differ.
fn merge(ir: &mut Ir, group: &[Block]) -> bool {
    let uses_in = |block: Block| {
        let uses = |op: Op| (0..op.operands(ir).len()).map(move |index| Use { op, index });
        block.ops(ir).flat_map(uses).collect::<Vec<_>>()
    };
    let (leader, uses) = (group[0], group.iter().map(|&block| uses_in(block)).collect::<Vec<_>>());
    // For each new argument, its value in each block; and the leader's operands that take them.
    let (mut columns, mut positions, mut takers) = (Vec::new(), HashMap::new(), Vec::new());
    for (at, &usage) in uses[0].iter().enumerate() {
        let column: Vec<_> = uses.iter().map(|it| it[at].op.operand(ir, it[at].index)).collect();
        if column[0].block(ir) != Some(leader) && column.iter().any(|&value| value != column[0]) {
            let position = *positions.entry(column.clone()).or_insert(columns.len());
            if position == columns.len() {
                columns.push(column);
            }
            takers.push((usage, position));
        }
    }
    let is_from_terminator =
        |value: &Value| value.defining_op(ir).is_some_and(|op| op.successors(ir).len() > 0);
    if !columns.is_empty()
        && (!group.iter().all(|&block| has_known_edges(ir, block))
            || columns.iter().flatten().any(is_from_terminator))
    {
        return false;
    }

    let add = |column: &Vec<Value>| {
        let (ty, location) = (column[0].ty(ir), column[0].location(ir));
        leader.add_argument(ir, ty, location)
    };
    let arguments: Vec<_> = columns.iter().map(add).collect();
    for (Use { op, index }, position) in takers {
        op.set_operand(ir, index, arguments[position]);
    }
    let mut edits = Vec::<(Edge, Vec<Value>)>::new();
    for (member, &block) in group.iter().enumerate().filter(|_| !columns.is_empty()) {
        edits.extend(block.edges(ir).map(|edge| {
            let extra = columns.iter().map(|column| column[member]);
            (edge, edge.operands(ir).into_iter().flatten().chain(extra).collect())
        }));
    }
    Edge::set_all_operands(ir, &edits);
    group[1..].iter().for_each(|block| block.replace_edges(ir, leader));
    Block::erase_all(ir, &group[1..]);
    true
}

/// Replaces each block argument that gets the same value along every edge by that value.
pub(super) fn drop_redundant_arguments(ir: &mut Ir, region: Region) {
    let mut shrinking = Vec::new();
    for block in region.blocks(ir).skip(1).collect::<Vec<_>>() {
        if !has_known_edges(ir, block) {
            continue;
        }
        let mut keep = Keep::new();
        for (index, argument) in block.arguments(ir).to_vec().into_iter().enumerate() {
            let mut passed = block.edges(ir).filter_map(|edge| edge.operands(ir)?.get(index));
            let only = passed.next().filter(|&first| passed.all(|value| value == first));
            drop(passed);
            let only = only.filter(|value| value.block(ir) != Some(block));
            only.inspect(|&value| argument.replace_uses(ir, value));
            keep.push(only.is_none());
        }
        if keep.contains(&false) {
            shrinking.push((block, keep));
        }
    }
    retain_passed(ir, &shrinking);
    for (block, keep) in shrinking {
        block.retain_arguments(ir, |index| keep[index]);
    }
}
