//! Navigating and editing ops, blocks and regions.

use plica::*;

use crate::dialect::{Add, Func, Loop, Parts};
use crate::{create, find, names, parse};

const SAMPLE: &str = r#"
t.func @f(%x: i32, %y: i32) {
  %a = "x.a"(%x, %y, %x) {plain, x.mark = 1} : (i32, i32, i32) -> i32
  t.loop {
    %b = t.add %a, %x : i32
    "x.c"(%b) : (i32) -> ()
  }
  "t.jump"(%x, %a, %y) [^next] : (i32, i32, i32) -> ()
^next(%p: i32, %q: i32):
  "x.d"(%p) : (i32) -> ()
  t.ret
}
module @other {
  %z = "x.z"() : () -> i32
}"#;

fn arguments<const N: usize>(ir: &Ir, block: Block) -> [Value; N] {
    block.arguments(ir).collect::<Vec<_>>().try_into().unwrap()
}

fn siblings(ir: &Ir, op: Op) -> String {
    names(ir, op.block(ir).unwrap().ops(ir))
}

#[test]
fn parents_and_ancestors() {
    let (ir, module) = parse(SAMPLE);
    let [func, a, looped, add] = find(&ir, module, ["t.func", "x.a", "t.loop", "t.add"]);
    assert_eq!(add.ancestors(&ir).collect::<Vec<_>>(), [looped, func, module]);
    assert_eq!(add.parent_of_type::<Func>(&ir).as_deref(), Some(&func));
    assert_eq!(looped.parent_of_type::<Loop>(&ir), None);
    assert_eq!(add.parent_region(&ir), Some(looped.region(&ir, 0)));
    assert!(module.is_proper_ancestor_of(&ir, add) && add.is_ancestor_of(&ir, add));
    assert!(!add.is_proper_ancestor_of(&ir, add) && !a.is_ancestor_of(&ir, add));
    assert_eq!(a.block(&ir).unwrap().ancestor_of(&ir, add), Some(looped));
    assert_eq!(module.parent(&ir), None);
}

#[test]
fn traits_and_terminator_status() {
    let (ir, module) = parse(SAMPLE);
    let ops @ [a, add, _] = find(&ir, module, ["x.a", "t.add", "t.ret"]);
    use TerminatorStatus as Status;
    let expected = [Status::Unknown, Status::NonTerminator, Status::Terminator];
    assert_eq!(ops.map(|op| op.terminator_status(&ir)), expected);
    assert!(add.has_trait::<Commutative>(&ir) && add.has_no_effects(&ir));
    assert!(!a.has_trait::<Commutative>(&ir) && a.might_have_trait::<Commutative>(&ir));
    assert!(!a.has_no_effects(&ir) && a.info(&ir).is_none());
    assert_eq!(a.dialect_name(&ir), "x");
}

#[test]
fn walks() {
    let (mut ir, module) = parse(SAMPLE);
    let [func, add] = find(&ir, module, ["t.func", "t.add"]);
    assert_eq!(names(&ir, func.walk(&ir)), "func a loop add c yield jump d ret");
    assert_eq!(names(&ir, func.walk_post_order(&ir)), "a add c yield loop jump d ret func");
    assert_eq!(module.walk_of::<Add>(&ir).map(Op::from).collect::<Vec<_>>(), [add]);
    let outside = Walker::pre_order(module).outside_isolated().iter(&ir);
    assert_eq!(names(&ir, outside), "module func module");

    let (mut walker, mut seen) = (Walker::pre_order(func), 0);
    while let Some(op) = walker.next(&ir) {
        seen += 1;
        if op.is::<Loop>(&ir) {
            op.erase(&mut ir);
        }
    }
    assert_eq!((seen, names(&ir, func.walk(&ir)).as_str()), (6, "func a jump d ret"));
}

#[test]
fn replacing_uses() {
    let (mut ir, module) = parse(SAMPLE);
    let [a, add, jump] = find(&ir, module, ["x.a", "t.add", "t.jump"]);
    let [x, y] = arguments(&ir, a.block(&ir).unwrap());
    assert_eq!(x.uses(&ir).count(), 4);

    a.replace_uses_of(&mut ir, x, y);
    assert_eq!(a.operands(&ir).to_vec()[..], [y, y, y]);
    x.replace_uses_if(&mut ir, y, |_, usage| usage.op == add);
    assert_eq!(x.uses(&ir).collect::<Vec<_>>(), [Use { op: jump, index: 0 }]);
    assert!(x.has_one_use(&ir));

    a.replace(&mut ir, [x]);
    assert!(!a.is_live(&ir));
    assert_eq!(add.operands(&ir).to_vec()[..], [x, y]);
    module.verify(&ir).unwrap();
}

#[test]
fn operand_edits_keep_group_sizes() {
    let (mut ir, module) = parse(SAMPLE);
    let [a] = find(&ir, module, ["x.a"]);
    let [x, y] = arguments(&ir, a.block(&ir).unwrap());
    let parts = Parts::create(&mut Builder::before(&mut ir, a), Some(x), [y], 7);
    parts.push_operand(&mut ir, x);
    assert_eq!((parts.first(&ir), &parts.rest(&ir).to_vec()[..]), (Some(x), &[y, x][..]));
    parts.erase_operand(&mut ir, 0);
    assert_eq!((parts.first(&ir), parts.rest(&ir).len()), (None, 2));
    parts.set_first(&mut ir, Some(y));
    parts.set_rest(&mut ir, []);
    assert_eq!(parts.operands(&ir).to_vec()[..], [y]);
    assert_eq!(parts.location(&ir), a.location(&ir));
    module.verify(&ir).unwrap();
}

#[test]
fn attributes() {
    let (mut ir, module) = parse(SAMPLE);
    let [func, a] = find(&ir, module, ["t.func", "x.a"]);
    let listed = |ir: &Ir, op: Op| -> Vec<String> {
        op.attrs(ir).map(|(name, _)| String::from_utf8_lossy(name).into()).collect()
    };
    assert_eq!(a.attr_as::<i64>(&ir, "x.mark"), Some(1));
    assert_eq!(a.attr_as::<&str>(&ir, "x.mark"), None);
    assert_eq!(a.dialect_attrs(&ir).count(), 1);

    let other = NamedAttr::new(&ir, "y.other", Attribute::TRUE);
    a.set_dialect_attrs(&mut ir, &[other]);
    assert_eq!(listed(&ir, a), ["plain", "y.other"]);
    assert_eq!(a.remove_attr(&mut ir, "plain"), Some(Attribute::UNIT));
    assert_eq!(a.remove_attr(&mut ir, "plain"), None);

    func.set_attr(&mut ir, "extra", Attribute::UNIT);
    func.set_visibility(&mut ir, Visibility::Nested);
    assert_eq!(listed(&ir, func), ["sym_name", "function_type", "sym_visibility", "extra"]);
    assert_eq!(func.discardable_attrs(&ir).len(), 1);
}

#[test]
fn successor_operands() {
    let (mut ir, module) = parse(SAMPLE);
    let [a, jump] = find(&ir, module, ["x.a", "t.jump"]);
    let (entry, next) = (a.block(&ir).unwrap(), jump.successor(&ir, 0));
    let ([x, y], [_, q], edge) =
        (arguments(&ir, entry), arguments(&ir, next), Edge { op: jump, index: 0 });
    assert_eq!(next.single_predecessor(&ir), Some(entry));
    assert_eq!(edge.operands(&ir).unwrap().to_vec()[..], [a.result(&ir, 0), y]);
    assert_eq!(jump.non_successor_operands(&ir).collect::<Vec<_>>(), [x]);
    assert_eq!(Use { op: jump, index: 2 }.successor_argument(&ir), Some(q));
    assert_eq!(Use { op: jump, index: 0 }.edge(&ir), None);

    edge.set_operands(&mut ir, &[y]);
    assert!(module.verify(&ir).is_err());
    next.erase_argument(&mut ir, 1);
    module.verify(&ir).unwrap();
}

#[test]
fn moving_within_a_function() {
    let (mut ir, module) = parse(SAMPLE);
    let [a, looped, add] = find(&ir, module, ["x.a", "t.loop", "t.add"]);
    assert_eq!(add.move_to(&mut ir, InsertPoint::Before(looped)), add);
    assert_eq!(siblings(&ir, a), "a add loop jump");
    assert!(a.is_before(&ir, add) && add.is_before(&ir, looped) && !add.is_before(&ir, add));
    module.verify(&ir).unwrap();
    a.move_to(&mut ir, InsertPoint::After(add));
    assert!(add.is_before(&ir, a) && module.verify(&ir).is_err());
}

#[test]
fn order_survives_many_insertions_at_one_place() {
    let (mut ir, module) = parse(SAMPLE);
    let [a, looped] = find(&ir, module, ["x.a", "t.loop"]);
    for point in [InsertPoint::After(a), InsertPoint::Before(looped)] {
        (0..5_000).for_each(|_| _ = create(&mut ir, point, "x.new", &[]));
    }
    let ops: Vec<_> = a.block(&ir).unwrap().ops(&ir).collect();
    assert_eq!(ops.len(), 10_003);
    assert!(ops.is_sorted_by(|a, b| a.is_before(&ir, *b)));
}

#[test]
fn cloning() {
    let (mut ir, module) = parse(SAMPLE);
    let [a, looped, add] = find(&ir, module, ["x.a", "t.loop", "t.add"]);
    let [x, y] = arguments(&ir, a.block(&ir).unwrap());
    let mut mapping = Mapping::from_iter([(x, y)]);
    let copy = looped.clone_to(&mut ir, InsertPoint::After(looped), &mut mapping);
    let [new_add, new_c] = find(&ir, copy, ["t.add", "x.c"]);
    assert_eq!(new_add.operands(&ir).to_vec()[..], [a.result(&ir, 0), y]);
    assert_eq!(new_c.operand(&ir, 0), new_add.result(&ir, 0));
    assert_eq!(mapping.value(add.result(&ir, 0)), new_add.result(&ir, 0));
    module.verify(&ir).unwrap();

    let shell =
        looped.clone_without_regions(&mut ir, InsertPoint::After(copy), &mut Mapping::new());
    assert!(shell.region(&ir, 0).is_empty(&ir));
}

#[test]
fn a_cloned_function_is_independent() {
    let (mut ir, module) = parse(SAMPLE);
    let [func, looped] = find(&ir, module, ["t.func", "t.loop"]);
    let (before, mut mapping) = (func.display(&ir).to_string(), Mapping::new());
    let copy = func.clone_to(&mut ir, InsertPoint::TopLevel, &mut mapping);
    assert!(copy.is_equivalent(&ir, func, Equivalence::default()));
    assert_eq!(mapping.op(looped).parent(&ir), Some(copy));
    mapping.op(looped).erase(&mut ir);
    copy.verify(&ir).unwrap();
    copy.erase(&mut ir);
    assert_eq!(func.display(&ir).to_string(), before);
}

#[test]
fn crossing_into_another_isolated_op() {
    let (mut ir, module) = parse(SAMPLE);
    let [func, a, looped, z] = find(&ir, module, ["t.func", "x.a", "t.loop", "x.z"]);
    let outside = [a.result(&ir, 0), a.operand(&ir, 0)];
    let mut mapping = outside.map(|value| (value, z.result(&ir, 0))).into_iter().collect();
    looped.clone_to(&mut ir, InsertPoint::After(z), &mut mapping);
    let moved = func.move_to(&mut ir, InsertPoint::Before(z));
    assert!(!func.is_live(&ir) && !a.is_live(&ir));
    assert_eq!((siblings(&ir, moved).as_str(), z.users(&ir).count()), ("func z loop", 2));
    assert_eq!(moved.walk(&ir).count(), 9);
    module.verify(&ir).unwrap();
}

#[test]
fn splitting_and_merging_blocks() {
    let (mut ir, module) = parse(SAMPLE);
    let [func, a, looped, jump, d] =
        find(&ir, module, ["t.func", "x.a", "t.loop", "t.jump", "x.d"]);
    let (entry, next) = (a.block(&ir).unwrap(), d.block(&ir).unwrap());
    let tail = entry.split_before(&mut ir, looped);
    assert_eq!([siblings(&ir, a), siblings(&ir, looped)], ["a", "loop jump"]);
    assert_eq!(next.single_predecessor(&ir), Some(tail));
    tail.merge_into(&mut ir, entry, []);

    let passed = Edge { op: jump, index: 0 }.operands(&ir).unwrap().to_vec();
    jump.erase(&mut ir);
    next.merge_into(&mut ir, entry, passed);
    assert_eq!(func.region(&ir, 0).only_block(&ir), Some(entry));
    assert_eq!((siblings(&ir, a).as_str(), d.operand(&ir, 0)), ("a loop d ret", a.result(&ir, 0)));
    module.verify(&ir).unwrap();
}

#[test]
fn inlining_a_region_elsewhere_binds_its_arguments() {
    let (mut ir, module) = parse(SAMPLE);
    let [func, z] = find(&ir, module, ["t.func", "x.z"]);
    let state = OpState::named(&ir, "x.host").with_regions(1);
    let host = ir.create(InsertPoint::After(z), &state);
    let (from, to) = (func.region(&ir, 0), host.region(&ir, 0));
    let parameters = from.entry(&ir).unwrap().arguments(&ir);
    let mut mapping = parameters.map(|parameter| (parameter, z.result(&ir, 0))).collect();
    let entry = from.clone_to(&mut ir, to, None, &mut mapping).unwrap();
    assert!(entry.arguments(&ir).is_empty());
    assert_eq!(entry.successors(&ir).next(), entry.next(&ir));
    module.verify(&ir).unwrap();
}

#[test]
fn dropping_references_breaks_cycles() {
    let (mut ir, module) = parse(r#"%a = "x.a"(%b) : (i1) -> i1  %b = "x.b"(%a) : (i1) -> i1"#);
    let [a, b] = find(&ir, module, ["x.a", "x.b"]);
    b.drop_references(&mut ir);
    assert!(!a.is_used(&ir));
    b.drop_defined_uses(&mut ir);
    b.erase(&mut ir);
    assert!(module.verify(&ir).unwrap_err().message().contains("lost the value"));
    a.erase(&mut ir);
    assert_eq!(module.walk(&ir).count(), 1);
}

#[test]
fn diagnostics_carry_the_location() {
    let (mut ir, module) = parse(SAMPLE);
    let [a, add] = find(&ir, module, ["x.a", "t.add"]);
    let location = Location::file(ir.string("here"), 3, 4);
    a.set_location(&mut ir, location);
    let error = a.error(&ir, "is odd").with_note(&ir, location, "so is this");
    assert_eq!(error.to_string(), "here:3:4: error: 'x.a' op is odd\nhere:3:4: note: so is this");
    assert_eq!(a.warning(&ir, "hm").to_string(), "here:3:4: warning: hm");
    assert_eq!(add.remark(&ir, "ah").position().unwrap().line, 5);
}

#[test]
fn an_edit_changes_the_type_of_a_result() {
    let (mut ir, module) = parse(r#"%a:2 = "x.op"() : () -> (i1, i1)"#);
    let op = find(&ir, module, ["x.op"])[0];
    Edit::new().result_type(1, Type::I8).apply(&mut ir, op);
    assert!(op.results(&ir).types().eq([Type::I1, Type::I8]));
}
