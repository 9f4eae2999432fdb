//! The conversion framework, on the stock dialects and unregistered ops.

use plica_dialect::arith::{AddF, AddI, ExtF, MulI, SubI, TruncF};
use plica_dialect::func::Func;
use plica_ir::builtin::Module;
use plica_ir::{Builder, Context, Diagnostic, Ir, Op, OpState, Type, TypeKind, Value};
use plica_rewrite::conversion::Legality::{IfTyped, Illegal, Legal, LegalWithContents};
use plica_rewrite::conversion::*;

type Mode = fn(&Conversion, &mut Ir, Op) -> Result<(), Diagnostic>;

fn parse(text: &str) -> (Ir, Op) {
    let mut ir = Ir::new(&Context::new(plica_dialect::registry().allow_unregistered()));
    let module = ir.parse(text).unwrap();
    (ir, module)
}

fn run(mode: Mode, make: impl Fn(Target) -> Conversion, text: &str) -> Result<String, Diagnostic> {
    let (mut ir, module) = parse(text);
    mode(&make(Target::new(&ir)), &mut ir, module)?;
    module.verify(&ir).unwrap();
    Ok(module.display(&ir).to_string())
}

#[track_caller]
fn check(mode: Mode, make: impl Fn(Target) -> Conversion, text: &str, expected: &str) {
    let (found, (ir, module)) = (run(mode, make, text).unwrap(), parse(expected));
    let expected = module.display(&ir).to_string();
    assert!(found == expected, "expected:\n{expected}\nfound:\n{found}");
}

#[track_caller]
fn failure(mode: Mode, make: impl Fn(Target) -> Conversion, text: &str) -> Vec<String> {
    let error = run(mode, make, text).unwrap_err();
    [&error].into_iter().chain(error.notes()).map(|it| it.message().into()).collect()
}

fn widen() -> TypeConverter {
    TypeConverter::new().with(|_, ty| (ty == Type::F16).then_some(Type::F32))
}

fn resize(b: &mut Builder, given: &[Value], wanted: &[Type]) -> Option<Vec<Value>> {
    match (given, wanted) {
        (&[value], &[Type::F32]) => Some(vec![ExtF::create(b, value, Type::F32).result(b)]),
        (&[value], &[Type::F16]) => Some(vec![TruncF::create(b, value, Type::F16).result(b)]),
        _ => None,
    }
}

fn flatten_tuples() -> TypeConverter {
    TypeConverter::new().with_many(|cx, ty| match ty.kind(cx) {
        TypeKind::Tuple(parts) => Some(parts.to_vec()),
        _ => None,
    })
}

fn wide_sum(op: AddF, c: &mut Converter) -> Converted {
    let [lhs, rhs] = c.operands(op)?;
    let state = AddF::state(c, lhs, rhs);
    c.replace_with(op, state);
    Ok(())
}

fn only_sums(target: Target, types: TypeConverter) -> Conversion {
    Conversion::new(target.op::<AddF>(IfTyped)).types(types).with("wide_sum", wide_sum)
}

fn everything(target: Target, types: TypeConverter) -> Conversion {
    Conversion::new(target.others(IfTyped)).types(types).with("retype", retype)
}

const SUMS: &str = "func.func @f(%x: f16) -> f16 {
    %0 = arith.addf %x, %x : f16
    %1 = arith.addf %0, %x : f16
    return %1 : f16
}";

#[test]
fn casts_stay_only_where_old_and_new_code_meet() {
    let expected = "func.func @f(%x: f16) -> f16 {
        %0 = builtin.unrealized_conversion_cast %x : f16 to f32
        %1 = arith.addf %0, %0 : f32
        %2 = arith.addf %1, %0 : f32
        %3 = builtin.unrealized_conversion_cast %2 : f32 to f16
        return %3 : f16
    }";
    check(Conversion::partial, |it| only_sums(it, widen()), SUMS, expected);
    check(Conversion::partial, |it| only_sums(it, widen()).last_to_first(), SUMS, expected);
}

#[test]
fn materializations_replace_the_casts() {
    let expected = "func.func @f(%x: f16) -> f16 {
        %0 = arith.extf %x : f16 to f32
        %1 = arith.addf %0, %0 : f32
        %2 = arith.addf %1, %0 : f32
        %3 = arith.truncf %2 : f32 to f16
        return %3 : f16
    }";
    check(Conversion::partial, |it| only_sums(it, widen().materialize(resize)), SUMS, expected);
}

#[test]
fn a_materialization_must_build_the_wanted_types() {
    let lazy = || widen().materialize(|_, given, _| Some(given.to_vec()));
    assert_eq!(
        failure(Conversion::partial, |it| only_sums(it, lazy()), SUMS),
        ["a materialization built (f16), where (f32) is wanted"]
    );
}

#[test]
fn a_full_conversion_leaves_no_cast() {
    assert_eq!(
        failure(Conversion::full, |it| only_sums(it.dialect("func", Legal), widen()), SUMS),
        [
            "a value must get from (f16) to (f32), but nothing materializes that",
            "'arith.addf' needs it here"
        ]
    );
}

#[test]
fn the_casts_of_the_input_are_left_alone() {
    let text = r#"%0 = "x.make"() : () -> f16
        %1 = builtin.unrealized_conversion_cast %0 : f16 to f32
        %unused = builtin.unrealized_conversion_cast %1 : f32 to i8"#;
    check(Conversion::partial, |it| only_sums(it, widen().materialize(resize)), text, text);
}

const PLUMBING: &str = r#"
    func.func private @outside(T {x.tag}, i1) -> (T {x.tag})
    func.func @f(%x: T, %c: i1, %n: index, %k: i32) -> T {
        %0 = call @outside(%x, %c) : (T, i1) -> T
        %g = constant @outside : (T, i1) -> T
        %1 = call_indirect %g(%0, %c) : (T, i1) -> T
        %2 = scf.for %i = %n to %n step %n iter_args(%a = %1) -> T {
            %b = "x.step"(%a, %i) : (T, index) -> T
            scf.yield %b : T
        }
        cf.cond_br %c, ^again(%2 : T), ^done(%x : T)
    ^again(%y: T):
        cf.switch %k : i32, [default: ^done(%y : T), 1: ^again(%0 : T), 2: ^done(%1 : T)]
    ^done(%z: T):
        return %z : T
    }"#;

#[test]
fn retype_converts_signatures_calls_loops_and_branches() {
    let (text, expected) = (PLUMBING.replace('T', "f16"), PLUMBING.replace('T', "f32"));
    check(Conversion::full, |it| everything(it, widen()), &text, &expected);
    check(Conversion::full, |it| everything(it, widen()).sequential(), &text, &expected);
    check(Conversion::full, |it| everything(it, widen()).last_to_first(), &text, &expected);
}

#[test]
fn a_type_can_become_several() {
    let expected = r#"
        func.func private @outside(i8 {x.tag}, f32 {x.tag}, i1) -> (i8 {x.tag}, f32 {x.tag})
        func.func @f(%x0: i8, %x1: f32, %c: i1, %n: index, %k: i32) -> (i8, f32) {
            %0:2 = call @outside(%x0, %x1, %c) : (i8, f32, i1) -> (i8, f32)
            %g = constant @outside : (i8, f32, i1) -> (i8, f32)
            %1:2 = call_indirect %g(%0#0, %0#1, %c) : (i8, f32, i1) -> (i8, f32)
            %2:2 = scf.for %i = %n to %n step %n iter_args(%a0 = %1#0, %a1 = %1#1) -> (i8, f32) {
                %b:2 = "x.step"(%a0, %a1, %i) : (i8, f32, index) -> (i8, f32)
                scf.yield %b#0, %b#1 : i8, f32
            }
            cf.cond_br %c, ^again(%2#0, %2#1 : i8, f32), ^done(%x0, %x1 : i8, f32)
        ^again(%y0: i8, %y1: f32):
            cf.switch %k : i32, [default: ^done(%y0, %y1 : i8, f32),
                1: ^again(%0#0, %0#1 : i8, f32), 2: ^done(%1#0, %1#1 : i8, f32)]
        ^done(%z0: i8, %z1: f32):
            return %z0, %z1 : i8, f32
        }"#;
    let text = PLUMBING.replace('T', "tuple<i8, f32>");
    check(Conversion::full, |it| everything(it, flatten_tuples()), &text, expected);
}

#[test]
fn a_type_can_become_none() {
    let expected = r#"
        func.func private @outside(i1)
        func.func @f(%c: i1, %n: index, %k: i32) {
            call @outside(%c) : (i1) -> ()
            %g = constant @outside : (i1) -> ()
            call_indirect %g(%c) : (i1) -> ()
            scf.for %i = %n to %n step %n { "x.step"(%i) : (index) -> () }
            cf.cond_br %c, ^again, ^done
        ^again:
            cf.switch %k : i32, [default: ^done, 1: ^again, 2: ^done]
        ^done:
            return
        }"#;
    let text = PLUMBING.replace('T', "tuple<>");
    check(Conversion::full, |it| everything(it, flatten_tuples()), &text, expected);
}

#[test]
fn a_failure_has_each_patterns_reason() {
    let text = "func.func @f(%c: i1, %x: tuple<i8, i8>, %y: tuple<i8, i8>) {
        %0 = arith.select %c, %x, %y : tuple<i8, i8>
        return
    }";
    let make = |target| {
        everything(target, flatten_tuples())
            .with("three", |op: Op, c| c.operands::<3>(op).map(drop))
            .with_rewrite("never", |_: Op, _: &mut Builder| None)
    };
    assert_eq!(
        failure(Conversion::partial, make, text),
        [
            "'arith.select' op was not converted: it is illegal with the type tuple<i8, i8>, and \
             its patterns declined",
            "the pattern 'retype' declined: tuple<i8, i8> becomes 2 types, which 'true_value' \
             cannot hold",
            "the pattern 'three' declined: the operands become 5 values, not 3",
            "the pattern 'never' declined: it did not match",
        ]
    );
}

#[test]
fn a_pattern_that_declines_leaves_no_cast() {
    let curious = |op: AddF, c: &mut Converter| c.operands::<2>(op).and(Err("no".into()));
    let make = |target| Conversion::new(target).types(widen()).with("curious", curious);
    check(Conversion::partial, make, SUMS, SUMS);
}

#[test]
fn only_a_full_conversion_minds_unlisted_ops() {
    let make = |target: Target| Conversion::new(target.dialect("func", Legal));
    check(Conversion::partial, make, SUMS, SUMS);
    assert_eq!(
        failure(Conversion::full, make, SUMS),
        ["'arith.addf' op was not converted: the target does not list it, and it has no pattern"]
    );
}

#[test]
fn the_closest_rule_decides() {
    let text = r#""x.good"() : () -> ()  module { "x.bad"() : () -> () }"#;
    let base = |it: Target| it.named("x.good", Legal).dialect("x", Illegal).others(Legal);
    assert!(failure(Conversion::full, |it| Conversion::new(base(it)), text)[0].contains("x.bad"));
    let sealed = |it| Conversion::new(base(it).op::<Module>(LegalWithContents));
    check(Conversion::full, sealed, text, text);
    let sums = |it: Target| Conversion::new(it.op::<AddF>(Legal).dialect("arith", Illegal));
    check(Conversion::partial, sums, SUMS, SUMS);
}

const PRODUCT: &str = "func.func @f(%x: i8, %y: i8) -> i8 {
    %0 = arith.muli %x, %y : i8
    return %0 : i8
}";

fn becomes<T: plica_ir::OpType + Into<Op>>(
    state: fn(&Ir, Value, Value) -> OpState,
) -> impl Fn(T, &mut Converter) -> Converted {
    move |op, c| {
        let op: Op = op.into();
        let [lhs, rhs] = c.operands(op)?;
        let state = state(c, lhs, rhs);
        c.replace_with(op, state);
        Ok(())
    }
}

fn two_steps(target: Target) -> Conversion {
    Conversion::new(target.dialect("arith", Illegal))
        .with("first", becomes::<MulI>(AddI::state))
        .with("second", becomes::<AddI>(SubI::state))
}

#[test]
fn new_ops_are_converted_in_turn() {
    let expected = PRODUCT.replace("muli", "subi");
    check(Conversion::partial, |it| two_steps(it.op::<SubI>(Legal)), PRODUCT, &expected);
    assert_eq!(
        failure(Conversion::partial, two_steps, PRODUCT),
        ["'arith.subi' op was not converted: it is illegal, and it has no pattern"]
    );
}

#[test]
fn a_circle_of_patterns_is_an_error() {
    let make = |target| two_steps(target).with("third", becomes::<SubI>(MulI::state));
    assert_eq!(
        failure(Conversion::partial, make, PRODUCT),
        ["'arith.addi' op is still not legal after 1000 rewrites, the last by 'first'"]
    );
}

#[test]
fn an_illegal_op_may_fold_away() {
    let make = |target: Target| Conversion::new(target.op::<SubI>(Illegal));
    let text = PRODUCT.replace("muli %x, %y", "subi %x, %x");
    check(Conversion::partial, make, &text, &PRODUCT.replace("muli %x, %y", "constant 0"));
    // Not so if the constant would be just as stuck.
    assert!(failure(Conversion::partial, two_steps, &text)[0].starts_with("'arith.subi'"));
}

#[test]
fn a_pattern_whose_answer_and_edits_disagree_is_an_error() {
    let idle = |target| Conversion::new(target).with("idle", |_: MulI, _| Ok(()));
    assert_eq!(
        failure(Conversion::partial, idle, PRODUCT),
        ["the pattern 'idle' on 'arith.muli' reported success, but changed nothing"]
    );
    let rash = |op: MulI, c: &mut Converter| becomes(AddI::state)(op, c).and(Err("oops".into()));
    assert_eq!(
        failure(Conversion::partial, |it| Conversion::new(it).with("rash", rash), PRODUCT),
        ["the pattern 'rash' on 'arith.muli' changed the IR, and then declined: oops"]
    );
}

#[test]
fn an_op_that_becomes_illegal_gets_another_turn() {
    let takes_a_sum = |op: Op, ir: &Ir| op.operand(ir, 0).defined_by::<AddI>(ir).is_some();
    let make = |target: Target| {
        let target =
            target.named("func.return", Legality::when(move |op, ir| !takes_a_sum(op, ir)));
        Conversion::new(target).with("first", becomes::<MulI>(AddI::state)).last_to_first()
    };
    assert_eq!(
        failure(Conversion::partial, make, PRODUCT),
        ["'func.return' op was not converted: it is illegal in this form, and it has no pattern"]
    );
}

#[test]
fn a_sequential_pattern_can_edit_outside_its_function() {
    let mark_module = |op: MulI, c: &mut Converter| {
        let module = op.parent_of_type::<Func>(c).and_then(|it| it.parent(c)).ok_or("no module")?;
        module.set_attr(c, "x.multiplies", plica_ir::Attribute::UNIT);
        becomes(AddI::state)(op, c)
    };
    let make = |target| Conversion::new(target).with("mark", mark_module).sequential();
    let expected = format!("module attributes {{x.multiplies}} {{ {PRODUCT} }}");
    check(Conversion::partial, make, PRODUCT, &expected.replace("muli", "addi"));
}

#[test]
fn many_functions_report_the_first_failure() {
    let function = |index| {
        let body =
            if index % 700 == 699 { format!(r#""x.bad{index}"() : () -> ()"#) } else { "".into() };
        PRODUCT.replace("@f", &format!("@f{index}")).replace("return", &format!("{body} return"))
    };
    let text: String = (0..3000).map(function).collect();
    let make = |target: Target| two_steps(target.op::<SubI>(Legal).dialect("x", Illegal));
    assert!(failure(Conversion::partial, make, &text)[0].starts_with("'x.bad699'"));
}
