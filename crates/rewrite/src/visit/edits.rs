//! The everyday mutators, as calls.

use hashbrown::{HashMap, HashSet};
use plica_ir::interfaces::{Point, RegionBranch};
use plica_ir::{
    AffineScope, AllocationScope, Attribute, Block, Builder, Definition, InsertPoint, Ir, Location,
    LocationKind, Mapping, Op, Use, Value, Walker,
};

/// Puts what `mapping` has for each operand in its place, in `root` and everything in it, all at
/// once. Returns how many operands changed.
pub fn substitute(ir: &mut Ir, root: Op, mapping: &Mapping) -> usize {
    let (mut walker, mut changed) = (Walker::pre_order(root), 0);
    while let Some(op) = walker.next(ir) {
        for index in 0..op.operands(ir).len() {
            let old = op.operand(ir, index);
            let new = mapping.value(old);
            if new != old {
                op.set_operand(ir, index, new);
                changed += 1;
            }
        }
    }
    changed
}

/// Makes the users of a loop's `counter`, or of any other value, use what `build` computes from it.
/// The builder stands just after the definition.
pub fn substitute_counter(ir: &mut Ir, counter: Value, build: impl FnOnce(&mut Builder) -> Value) {
    let (uses, location) = (counter.uses(ir).collect::<Vec<_>>(), counter.location(ir));
    let point = match counter.definition(ir) {
        Definition::Result(op, _) => InsertPoint::After(op),
        Definition::Argument(block, _) => InsertPoint::Start(block),
    };
    let mut b = Builder::new(ir, point);
    b.set_location(location);
    let new = build(&mut b);
    uses.into_iter().for_each(|Use { op, index }| op.set_operand(ir, index, new));
}

/// Names a value in its location, which is where `--mlir-use-nameloc-as-prefix` looks. The results
/// of one op share a name. For a symbol there is [`Op::rename_symbol`].
pub fn rename(ir: &mut Ir, value: Value, name: &str) {
    let child = match value.location(ir).kind(ir) {
        LocationKind::Name { child, .. } => child,
        _ => value.location(ir),
    };
    let named = ir.location(LocationKind::Name { name: ir.string(name), child });
    value.set_location(ir, named);
}

/// Replaces each op in `root` that merely runs one block once by the ops of that block, and returns
/// how many there were. An op with an attribute stays, and so does one that is a scope for
/// allocations or affine symbols.
pub fn flatten_scopes(ir: &mut Ir, root: Op) -> usize {
    // Outermost first, or each op would move once for every scope around it.
    let is_scope = |&op: &Op| op != root && plain_scope(ir, op).is_some();
    let scopes: Vec<Op> = root.walk(ir).filter(is_scope).collect();
    for &op in &scopes {
        let (block, exit) = plain_scope(ir, op).expect("it is still a scope");
        block.inline_at(ir, InsertPoint::Before(op), []);
        op.replace(ir, exit.operands(ir).to_vec());
        exit.erase(ir);
    }
    scopes.len()
}

/// The block of such an op, and its terminator.
fn plain_scope(ir: &Ir, op: Op) -> Option<(Block, Op)> {
    let region = op.regions(ir).next().filter(|_| op.region_count(ir) == 1)?;
    let (block, branch) = (region.only_block(ir)?, op.interface::<dyn RegionBranch>(ir)?);
    let exit =
        block.last_op(ir).filter(|it| it.exit_operands(ir) == Some(0..op.results(ir).len()))?;
    let is_plain = branch.next_points(ir, Point::Outside)[..] == [Point::Inside(region)]
        && branch.next_points(ir, Point::Inside(region))[..] == [Point::Outside]
        && exit.operands(ir).len() == op.results(ir).len()
        && exit.operands(ir).all(|value| value.defining_op(ir) != Some(op))
        && op.operands(ir).is_empty()
        && block.arguments(ir).is_empty()
        && op.attrs(ir).next().is_none()
        && op.inner_body(ir).is_none()
        && !op.has_trait::<AllocationScope>(ir)
        && !op.has_trait::<AffineScope>(ir);
    is_plain.then_some((block, exit))
}

/// Gives a new label to each op in `copy` that has one, a label being the string attribute called
/// `key`. `"i"` becomes the first of `"i.1"`, `"i.2"` and so on that no op in `scope` has.
pub fn refresh_labels(ir: &mut Ir, copy: Op, scope: Op, key: &str) {
    let label = |op: Op| Some((op, op.attr(ir, key).filter(|it| it.as_bytes(ir).is_some())?));
    let mut taken: HashSet<Attribute> = scope.walk(ir).filter_map(label).map(|it| it.1).collect();
    let labelled: Vec<(Op, Attribute)> = copy.walk(ir).filter_map(label).collect();
    let mut numbers = HashMap::<Attribute, u64>::new();
    for (op, old) in labelled {
        let (stem, number) =
            (old.as_bytes(ir).unwrap_or_default(), numbers.entry(old).or_default());
        let fresh = loop {
            *number += 1;
            let candidate = ir.string([stem, format!(".{number}").as_bytes()].concat());
            if taken.insert(candidate) {
                break candidate;
            }
        };
        op.set_attr(ir, key, fresh);
    }
}

/// Records in the location of `new` that `step` made it from `sources`, as `fused<"step">[...]`.
pub fn record_origin(ir: &mut Ir, new: Op, step: &str, sources: &[Op]) {
    let locations: Vec<Location> = sources.iter().map(|op| op.location(ir)).collect();
    let origin = LocationKind::Fused { metadata: Some(ir.string(step)), locations: &locations };
    new.set_location(ir, ir.location(origin));
}
