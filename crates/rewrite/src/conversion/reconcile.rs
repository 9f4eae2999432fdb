//! Removing chains of casts that end at the types they began with.

use hashbrown::HashMap;
use plica_ir::{Ir, Op, SideTable, Values};
use smallvec::SmallVec;

use super::converter::ValueList;
use super::types::Types;

/// Takes some `builtin.unrealized_conversion_cast` ops, bypasses each chain of them that comes back
/// to earlier types, and erases those that nothing else needs. Returns the ones that are left.
pub fn reconcile_casts(ir: &mut Ir, casts: Vec<Op>) -> Vec<Op> {
    let mut positions = SideTable::default();
    casts.iter().enumerate().for_each(|(position, &cast)| _ = positions.insert(cast, position));
    bypass_round_trips(ir, &casts, &positions);
    erase_unneeded(ir, casts, &positions)
}

type Positions = SideTable<Op, usize>;
type Followers = SmallVec<[usize; 2]>;

/// The values at one point of a chain, and the casts of them that are still to be followed.
struct Link {
    values: ValueList,
    types: Types,
    followers: Followers,
}

/// Chains branch, so they form trees, which are searched depth first. The types along the path all
/// differ, and a table of them finds the end of a round trip at once.
fn bypass_round_trips(ir: &mut Ir, casts: &[Op], positions: &Positions) {
    let mut followers = vec![Followers::new(); casts.len()];
    let mut roots = Vec::new();
    for (position, cast) in casts.iter().enumerate() {
        let source = cast.operands(ir).next().and_then(|first| first.defining_op(ir));
        let source = source.filter(|source| source.results(ir).eq(cast.operands(ir)));
        match source.and_then(|source| positions.get(source)) {
            Some(&source) => followers[source].push(position),
            None => roots.push(position),
        }
    }

    let mut is_seen = vec![false; casts.len()];
    let (mut path, mut depths) = (Vec::<Link>::new(), HashMap::<Types, usize>::new());
    let link = |values: Values, followers| Link {
        values: values.to_vec(),
        types: values.types().collect(),
        followers,
    };
    // A ring of casts has no root, so it is entered anywhere.
    for root in roots.into_iter().chain(0..casts.len()) {
        if is_seen[root] {
            continue;
        }
        path.push(link(casts[root].operands(ir), Followers::from_slice(&[root])));
        depths.insert(path[0].types.clone(), 0);
        while let Some(last) = path.last_mut() {
            let Some(position) = last.followers.pop() else {
                depths.remove(&last.types);
                path.pop();
                continue;
            };
            if std::mem::replace(&mut is_seen[position], true) {
                continue;
            }
            let next = link(casts[position].results(ir), std::mem::take(&mut followers[position]));
            match path.len() == *depths.entry(next.types.clone()).or_insert(path.len()) {
                true => path.push(next),
                false => {
                    let earlier = &mut path[depths[&next.types]];
                    casts[position].replace_uses(ir, earlier.values.iter().copied());
                    earlier.followers.extend(next.followers);
                }
            }
        }
    }
}

fn erase_unneeded(ir: &mut Ir, casts: Vec<Op>, positions: &Positions) -> Vec<Op> {
    let mut is_needed = vec![false; casts.len()];
    let has_other_user = |cast: &Op| cast.users(ir).any(|user| !positions.contains(user));
    let mut pending: Vec<Op> = casts.iter().copied().filter(has_other_user).collect();
    while let Some(op) = pending.pop() {
        if positions.get(op).is_some_and(|&at| !std::mem::replace(&mut is_needed[at], true)) {
            pending.extend(op.operands(ir).filter_map(|input| input.defining_op(ir)));
        }
    }
    let (needed, unneeded): (Vec<Op>, Vec<Op>) =
        casts.into_iter().partition(|&cast| positions.get(cast).is_some_and(|&at| is_needed[at]));
    unneeded.iter().for_each(|cast| cast.set_operands(ir, []));
    unneeded.iter().for_each(|cast| cast.erase(ir));
    needed
}
