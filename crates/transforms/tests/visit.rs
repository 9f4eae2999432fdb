//! Visitors and mutators, on the stock dialects and unregistered ops.

use plica_dialect::arith::{AddI, MulI, constant_index};
use plica_dialect::func::{Call, Func};
use plica_dialect::math::Exp;
use plica_dialect::scf::{ExecuteRegion, For, If, Yield};
use plica_ir::interfaces::{EffectKind, Loop};
use plica_ir::*;
use plica_rewrite::visit::*;

fn parse(text: &str) -> (Ir, Op) {
    let mut ir = Ir::new(&Context::new(plica_dialect::registry().allow_unregistered()));
    let module = ir.parse(text).unwrap();
    (ir, module)
}

#[track_caller]
fn check(text: &str, edit: impl FnOnce(&mut Ir, Op), expected: &str) {
    let ((mut ir, module), (other, expected)) = (parse(text), parse(expected));
    edit(&mut ir, module);
    module.verify(&ir).unwrap();
    let (found, expected) = (module.display(&ir).to_string(), expected.display(&other).to_string());
    assert!(found == expected, "expected:\n{expected}\nfound:\n{found}");
}

#[track_caller]
fn check_mutator(text: &str, mut mutator: impl Mutator, expected: &str) {
    check(text, |ir, module| _ = mutator.mutate(ir, module).unwrap(), expected);
}

fn visited<V: Visitor>(text: &str, mut visitor: V) -> V {
    let (ir, module) = parse(text);
    visitor.visit(&ir, module).unwrap();
    visitor
}

fn short_name(ir: &Ir, op: Op) -> &str {
    op.name(ir).split_once('.').unwrap().1
}

const NEST: &str = r#"func.func @f(%n: index, %c: i1) {
    %shared = arith.addi %n, %n : index
    %unused = arith.subi %n, %n : index
    scf.for %i = %n to %shared step %n {
        %square = arith.muli %shared, %shared : index
        "x.box"(%square) ({ "x.inner"() : () -> () }) : (index) -> ()
    }
    return
}"#;

/// Writes each op with its children in parentheses.
#[derive(Default)]
struct Outline<const TREES: bool>(String);

impl<const TREES: bool> Visitor for Outline<TREES> {
    const ORDER: Order = if TREES { Order::Trees } else { Order::Program };

    fn enter(&mut self, op: Op, cx: &mut Visit) -> Step {
        self.0 += &format!("{}(", short_name(cx, op));
        Ok(Continue)
    }

    fn leave(&mut self, _: Op, _: &mut Visit) -> Step {
        self.0 =
            self.0.strip_suffix('(').map_or(format!("{}) ", self.0.trim()), |it| format!("{it} "));
        Ok(Continue)
    }
}

#[test]
fn program_order_meets_every_op() {
    assert_eq!(
        visited(NEST, Outline::<false>::default()).0.trim(),
        "module(func(addi subi for(muli box(inner) yield) return))"
    );
}

#[test]
fn trees_meet_a_shared_expression_once() {
    assert_eq!(
        visited(NEST, Outline::<true>::default()).0.trim(),
        "module(func(for(addi box(muli inner) yield) return))"
    );
}

/// Notes each call, and answers a loop in the given way.
struct Log(Vec<String>, Step);

impl Log {
    fn note(&mut self, what: &str) -> Step {
        self.0.push(what.into());
        Ok(Continue)
    }
}

impl Visitor for Log {
    fn handlers(on: &mut Handlers<Self, Reading>) {
        on.enter::<For>(|log, _, _| log.note("for").and(log.1.clone()))
            .enter_interface::<dyn Loop>(|log, _, it, cx| {
                log.note(&format!("{} repeated", it.repeated_regions(cx).len()))
            })
            .enter_trait::<Terminator>(|log, op, cx| log.note(short_name(cx, op)))
            .leave::<For>(|log, _, _| log.note("end"));
    }

    fn enter(&mut self, op: Op, cx: &mut Visit) -> Step {
        if op.is::<For>(cx) { self.note("hook") } else { Ok(Continue) }
    }
}

#[test]
fn a_handler_continues_skips_stops_or_fails() {
    let (ir, module) = parse(NEST);
    let run = |answer: Step| {
        let mut log = Log(Vec::new(), answer);
        (log.visit(&ir, module), log.0.join(", "))
    };
    let all = "hook, for, 1 repeated, yield, end, return";
    assert_eq!(run(Ok(Continue)), (Ok(Continue), all.into()));
    assert_eq!(run(Ok(Skip)), (Ok(Continue), "hook, for, return".into()));
    assert_eq!(run(Ok(Stop)), (Ok(Stop), "hook, for".into()));
    let error = Err(module.error(&ir, "has a loop"));
    assert_eq!(run(error.clone()), (error, "hook, for".into()));
}

struct Count(usize);

impl Visitor for Count {
    const ORDER: Order = Order::Trees;

    fn leave(&mut self, _: Op, _: &mut Visit) -> Step {
        self.0 += 1;
        Ok(Continue)
    }
}

#[test]
fn any_depth_is_survived() {
    const DEPTH: usize = 100_000;
    let (mut ir, module) = parse("");
    let mut b = Builder::new(&mut ir, InsertPoint::TopLevel);
    let mut block = module.region(&b, 0).entry(&b).unwrap();
    for _ in 0..DEPTH {
        let scope = OpState::named(&b, "x.scope").with_regions(1);
        block = b.at_end(block).create(scope).region(&b, 0).add_block(&mut b, []);
    }
    let b = &mut b.at_end(block);
    // As a tree without sharing, this would have 2^DEPTH leaves.
    let one = constant_index(b, 1);
    let sum = (0..DEPTH).fold(one, |sum, _| AddI::create(b, sum, sum).result(b));
    b.create(OpState::named(b, "x.use").with_operands([sum]));
    let mut count = Count(0);
    count.visit(&ir, module).unwrap();
    assert_eq!(count.0, 2 * DEPTH + 3);
}

/// Erases `x.drop`, doubles `x.twice`, makes `x.eat` take the next op with it, and turns a sum into
/// a product and that into a sum.
struct Editor<const TREES: bool>;

impl<const TREES: bool> Mutator for Editor<TREES> {
    const ORDER: Order = if TREES { Order::Trees } else { Order::Program };

    fn handlers(on: &mut Handlers<Self, Editing>) {
        on.leave::<AddI>(|_, op, cx| {
            let product = MulI::state(cx, op.lhs(cx), op.rhs(cx));
            cx.replace_with(op, product);
            Ok(Continue)
        });
        on.enter::<MulI>(|_, op, cx| {
            let sum = AddI::state(cx, op.lhs(cx), op.rhs(cx));
            cx.replace_with(op, sum);
            Ok(Continue)
        });
    }

    fn enter(&mut self, op: Op, cx: &mut Mutate) -> Step {
        match op.name(cx) {
            "x.drop" => cx.erase(op),
            "x.twice" => _ = op.clone_to(cx, InsertPoint::After(op), &mut Mapping::new()),
            "x.eat" => [op.next(cx).unwrap(), op].into_iter().for_each(|op| cx.erase(op)),
            _ => {}
        }
        Ok(Continue)
    }
}

#[test]
fn a_mutator_replaces_erases_and_splices_without_meeting_its_own_ops() {
    let text = r#"func.func @f(%x: i8) -> i8 {
        "x.eat"() : () -> ()
        "x.twice"() : () -> ()
        %0 = arith.muli %x, %x : i8
        "x.drop"() ({ "x.twice"() : () -> () }) : () -> ()
        %1 = arith.addi %0, %0 : i8
        "x.twice"(%1) : (i8) -> ()
        "x.eat"() : () -> ()
        "x.drop"() : () -> ()
        "x.drop"() : () -> ()
        return %1 : i8
    }"#;
    let expected = r#"func.func @f(%x: i8) -> i8 {
        %0 = arith.addi %x, %x : i8
        %1 = arith.muli %0, %0 : i8
        "x.twice"(%1) : (i8) -> ()
        "x.twice"(%1) : (i8) -> ()
        return %1 : i8
    }"#;
    check_mutator(text, Editor::<false>, expected);
    check_mutator(text, Editor::<true>, expected);
}

struct WrapExp;

impl Mutator for WrapExp {
    const ORDER: Order = Order::Trees;

    fn handlers(on: &mut Handlers<Self, Editing>) {
        on.enter::<Exp>(|_, _, cx| {
            cx.wrap_statement::<Yield>(ExecuteRegion::state(cx, []));
            Ok(Continue)
        });
    }
}

#[test]
fn a_statement_is_wrapped_once_with_its_expressions() {
    let text = r#"func.func @f(%x: f32, %m: memref<f32>) -> (f32, f32) {
        %early = arith.negf %x : f32
        "x.use"(%early) : (f32) -> ()
        %a = math.exp %early : f32
        %b = math.exp %a : f32
        %unrelated = arith.mulf %x, %x : f32
        memref.store %b, %m[] : memref<f32>
        %c = math.exp %unrelated : f32
        return %a, %c : f32, f32
    }"#;
    let expected = r#"func.func @f(%x: f32, %m: memref<f32>) -> (f32, f32) {
        %early = arith.negf %x : f32
        "x.use"(%early) : (f32) -> ()
        %first = scf.execute_region -> f32 {
            %a = math.exp %early : f32
            %b = math.exp %a : f32
            memref.store %b, %m[] : memref<f32>
            scf.yield %a : f32
        }
        %second = scf.execute_region -> f32 {
            %unrelated = arith.mulf %x, %x : f32
            %c = math.exp %unrelated : f32
            scf.yield %c : f32
        }
        return %first, %second : f32, f32
    }"#;
    check_mutator(text, WrapExp, expected);
}

#[derive(Default)]
struct Buffers(Vec<String>);

impl Visitor for Buffers {
    fn handlers(on: &mut Handlers<Self, Reading>) {
        on.buffer_definition(|this, definition, cx| {
            let origin = match definition.origin {
                BufferOrigin::Allocation => "new".into(),
                BufferOrigin::View(source) => format!("a view of {}", element(cx, source)),
                BufferOrigin::Elsewhere => "given".into(),
            };
            let (name, count) =
                (element(cx, definition.buffer), definition.layout_operands(cx).count());
            this.0.push(format!("{name} is {origin}, by {count} values"));
            Ok(Continue)
        });
        on.buffer_use(|this, BufferUse { buffer, kind, .. }, cx| {
            let verb = if kind == EffectKind::Read { "read" } else { "changed" };
            this.0.push(format!("{} is {verb}, of {}", element(cx, buffer), cx.buffers().len()));
            Ok(Continue)
        });
    }
}

fn element(ir: &Ir, buffer: Value) -> String {
    buffer.ty(ir).element(ir).display(ir).to_string()
}

#[test]
fn buffers_are_reported_at_definitions_and_uses() {
    let text = r#"func.func @f(%given: memref<f32>, %n: index, %c: i1) {
        %x = memref.load %given[] : memref<f32>
        scf.if %c {
            %bytes = memref.alloc(%n) : memref<?xi8>
            %view = memref.view %bytes[%n][%n] : memref<?xi8> to memref<?xi32>
            "x.opaque"(%view, %n) : (memref<?xi32>, index) -> ()
        }
        memref.store %x, %given[] : memref<f32>
        return
    }"#;
    let expected = [
        "f32 is given, by 0 values",
        "f32 is read, of 1",
        "i8 is new, by 1 values",
        "i32 is a view of i8, by 2 values",
        "i32 is read, of 3",
        "i32 is changed, of 3",
        "f32 is changed, of 1",
    ];
    assert_eq!(visited(text, Buffers::default()).0, expected);
}

/// Notes the bounds of the operand of each `x.probe` and `arith.index_cast`, and the loops around.
#[derive(Default)]
struct Probe(Vec<String>);

impl Visitor for Probe {
    const ORDER: Order = Order::Trees;

    fn enter(&mut self, op: Op, cx: &mut Visit) -> Step {
        if matches!(op.name(cx), "x.probe" | "arith.index_cast") {
            let bounds = cx.bounds(op.operand(cx, 0));
            let show = |limit: Option<i64>| limit.map(|it| it.to_string()).unwrap_or_default();
            self.0.push(format!(
                "{}..{} in {}",
                show(bounds.lower),
                show(bounds.upper),
                cx.loops().count()
            ));
        }
        Ok(Continue)
    }
}

#[test]
fn facts_come_from_loops_conditions_and_assertions() {
    let text = r#"func.func @f(%n: index, %c: i1) {
        %one = arith.constant 1 : index
        %five = arith.constant 5 : index
        %nine = arith.constant 9 : index
        scf.for %i = %one to %nine step %one {
            "x.probe"(%i) : (index) -> ()
            %small = arith.cmpi slt, %i, %five : index
            %both = arith.andi %small, %c : i1
            %outside = arith.index_cast %i : index to i8
            scf.if %both {
                "x.probe"(%i, %outside) : (index, i8) -> ()
            } else {
                "x.probe"(%i) : (index) -> ()
            }
            affine.for %j = -3 to 20 {
                affine.if affine_set<(d0) : (d0 * 2 - 7 >= 0)>(%j) {
                    "x.probe"(%j) : (index) -> ()
                } else {
                    "x.probe"(%j) : (index) -> ()
                }
            }
        }
        "x.probe"(%n) : (index) -> ()
        %fits = arith.cmpi ule, %n, %nine : index
        cf.assert %fits, "too large"
        "x.probe"(%n) : (index) -> ()
        %other = arith.cmpi ne, %n, %five : index
        cf.cond_br %other, ^join, ^five
    ^five:
        "x.probe"(%n) : (index) -> ()
        cf.br ^join
    ^join:
        "x.probe"(%n) : (index) -> ()
        return
    }"#;
    let in_loop = ["1..8 in 1", "1..4 in 1", "1..8 in 1", "1..8 in 1", "4..19 in 2", "-3..3 in 2"];
    let after = [".. in 0", "0..9 in 0", "5..5 in 0", "0..9 in 0"];
    assert_eq!(visited(text, Probe::default()).0, [&in_loop[..], &after].concat());
}

/// Erases the conditionals that are known not to run.
struct Prune;

impl Mutator for Prune {
    fn handlers(on: &mut Handlers<Self, Editing>) {
        on.enter::<If>(|_, op, cx| {
            if cx.truth(op.condition(cx)) == Some(false) {
                cx.erase(op);
            }
            Ok(Continue)
        });
    }
}

#[test]
fn a_mutator_can_use_facts() {
    let program = |last| {
        format!(
            r#"func.func @f(%c: i1) {{
                %true = arith.constant true
                %not = arith.xori %c, %true : i1
                scf.if %c {{ "x.early"() : () -> () }}
                cf.assert %not, "no"
                {last} {last}
                return
            }}"#
        )
    };
    check_mutator(&program(r#"scf.if %c { "x.late"() : () -> () }"#), Prune, &program(""));
}

fn first<T: OpType>(ir: &Ir, module: Op) -> T {
    module.walk_of::<T>(ir).next().unwrap()
}

#[test]
fn substitution_is_simultaneous_and_stays_in_its_op() {
    let program = |inner| {
        format!(
            r#"func.func @f(%a: i1, %b: i1) {{
                "x.use"(%a) : (i1) -> ()
                scf.execute_region {{ "x.use"({inner}) : (i1, i1) -> ()  scf.yield }}
                return
            }}"#
        )
    };
    let swap = |ir: &mut Ir, module| {
        let all = first::<Func>(ir, module).as_function(ir).unwrap().arguments(ir).unwrap();
        let mapping = all.clone().zip(all.rev()).collect();
        assert_eq!(substitute(ir, *first::<ExecuteRegion>(ir, module), &mapping), 2);
    };
    check(&program("%a, %b"), swap, &program("%b, %a"));
}

#[test]
fn a_counter_can_be_replaced_by_something_of_itself() {
    let program = |body| {
        format!("func.func @f(%n: index) {{ scf.for %i = %n to %n step %n {{ {body} }} return }}")
    };
    let double = |ir: &mut Ir, module| {
        let counter = first::<For>(ir, module).counter(ir);
        substitute_counter(ir, counter, |b| AddI::create(b, counter, counter).result(b));
    };
    let expected = program(r#"%j = arith.addi %i, %i : index  "x.use"(%j) : (index) -> ()"#);
    check(&program(r#""x.use"(%i) : (index) -> ()"#), double, &expected);
}

#[test]
fn only_plain_scopes_are_flattened() {
    let kept = r#"memref.alloca_scope { "x.use"(%v) : (i8) -> () }
        scf.execute_region no_inline { scf.yield }
        return }"#;
    let text = r#"func.func @f() {
        %v = scf.execute_region -> i8 {
            %w = scf.execute_region -> i8 { %x = "x.make"() : () -> i8  scf.yield %x : i8 }
            scf.yield %w : i8
        }"#;
    let expected = format!(r#"func.func @f() {{ %v = "x.make"() : () -> i8 {kept}"#);
    check(
        &format!("{text} {kept}"),
        |ir, module| assert_eq!(flatten_scopes(ir, module), 2),
        &expected,
    );
}

#[test]
fn fresh_labels_avoid_those_in_scope() {
    let op = |label| format!(r#""x.op"() {{label = "{label}"}} : () -> ()"#);
    let program = |[a, b]: [_; 2]| format!("{} module {{ {} {} }}", op("i.1"), op(a), op(b));
    let refresh = |ir: &mut Ir, module: Op| {
        let copy = module.region(ir, 0).ops(ir).last().unwrap();
        refresh_labels(ir, copy, module, "label");
    };
    check(&program(["i", "i"]), refresh, &program(["i.2", "i.3"]));
}

#[test]
fn names_and_origins_go_into_locations() {
    let (mut ir, module) =
        parse(r#"%0 = "x.a"() : () -> i8 loc("old"("f":1:1))  "x.b"() : () -> () loc("f":2:2)"#);
    let [a, b] = module.region(&ir, 0).ops(&ir).collect::<Vec<_>>()[..] else { panic!() };
    let value = a.result(&ir, 0);
    rename(&mut ir, value, "new");
    record_origin(&mut ir, b, "merge", &[a, b]);
    let shown = b.location(&ir).display(&ir).to_string();
    assert_eq!(shown, r#"loc(fused<"merge">["new"("f":1:1), "f":2:2])"#);
}

#[test]
fn one_call_is_inlined_without_its_return() {
    let program = |body| {
        format!(
            "func.func @f(%x: i8) -> i8 {{ %y = {body}  return %y : i8 }}
             func.func @double(%x: i8) -> i8 {{ %y = arith.addi %x, %x : i8  return %y : i8 }}"
        )
    };
    let inline = |works| {
        move |ir: &mut Ir, module| {
            let call = *first::<Call>(ir, module);
            assert_eq!(plica_transforms::inline_call(ir, call).is_some(), works);
        }
    };
    check(
        &program("call @double(%x) : (i8) -> i8"),
        inline(true),
        &program("arith.addi %x, %x : i8"),
    );
    let recursive = program("call @f(%x) : (i8) -> i8");
    check(&recursive, inline(false), &recursive);
}
