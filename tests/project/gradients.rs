//! Gradients agree with central differences, both computed by the interpreter.

use std::collections::BTreeSet;

use plica::Opt;
use plica::dialects::func::Func;
use plica::execute::{Buffer, Lifetime};
use plica::interpret::Interpreter;
use plica::prelude::*;
use plica::semantics::Datum;
use plica::transforms::{GradOptions, Save, differentiate};

use crate::read;

fn parse(text: &str) -> (Ir, Op) {
    let mut ir = Ir::new(&Context::new(plica::dialects::registry()));
    let module = ir.parse(text).unwrap_or_else(|error| panic!("{error}"));
    module.verify(&ir).unwrap();
    (ir, module)
}

/// Turns numbers into floats and buffers of floats, and back.
struct Data<'a> {
    ir: &'a Ir,
    machine: Interpreter<'a>,
}

impl Data<'_> {
    /// Each `?` is 3, and each `index` is 3 too.
    fn make(&mut self, ty: Type, numbers: &mut impl Iterator<Item = f64>) -> Datum {
        let Some(format) = ty.element(self.ir).float_format() else { return Datum::index(3) };
        let mut next = || Datum::Float(Float::from_f64(format, numbers.next().unwrap()));
        let Some(shape) = ty.shape(self.ir) else { return next() };
        let sizes: Vec<i64> = shape.iter().map(|&it| if it == DYNAMIC { 3 } else { it }).collect();
        let memory = self.machine.memory();
        let buffer = memory.allocate(&sizes, Lifetime::Static).unwrap();
        buffer.positions().for_each(|at| memory.store(&buffer, at, next()).unwrap());
        buffer.into()
    }

    fn make_all(&mut self, types: &[Type], numbers: &mut impl Iterator<Item = f64>) -> Vec<Datum> {
        types.iter().map(|&ty| self.make(ty, numbers)).collect()
    }

    fn numbers(&mut self, datum: &Datum) -> Vec<f64> {
        match (datum, datum.downcast::<Buffer>()) {
            (Datum::Float(float), _) => vec![float.to_f64()],
            (Datum::Int(_), _) => Vec::new(),
            (_, Some(buffer)) => {
                let elements = self.machine.memory().read(buffer).unwrap();
                elements.iter().flat_map(|it| self.numbers(it)).collect()
            }
            _ => panic!("{datum:?} is no number"),
        }
    }

    fn call(&mut self, function: Func, arguments: &[Datum]) -> Vec<Datum> {
        let results = self.machine.call(*function, arguments);
        results.unwrap_or_else(|stop| panic!("{stop:?}\n{}", function.display(self.ir))).to_vec()
    }
}

/// The cotangents of the outputs: the float results, and then the elements of the buffers.
fn weights() -> impl Iterator<Item = f64> {
    (1..).map(|position| f64::from(position % 5) * 0.25 + 0.5)
}

/// The weighted sum of the outputs at `point`.
fn loss(ir: &Ir, function: Func, point: &[f64]) -> f64 {
    let mut data = Data { ir, machine: Interpreter::new(ir) };
    let types = function.function(ir).signature(ir).inputs;
    let arguments = data.make_all(types, &mut point.iter().copied());
    let results = data.call(function, &arguments);
    let buffers = arguments.iter().filter(|it| it.downcast::<Buffer>().is_some());
    let outputs = results.iter().chain(buffers).flat_map(|it| data.numbers(it));
    outputs.zip(weights()).map(|(output, weight)| output * weight).sum()
}

/// What the `added` functions give as the gradient of the loss, in the order of `point`.
fn gradient(ir: &Ir, function: Func, added: &[Func], point: &[f64]) -> Vec<f64> {
    let mut data = Data { ir, machine: Interpreter::new(ir) };
    let FunctionType { inputs, results } = function.function(ir).signature(ir);
    let mut arguments = data.make_all(inputs, &mut point.iter().copied());
    let tape = match *added {
        [forward, _] => data.call(forward, &arguments).split_off(results.len()),
        _ => Vec::new(),
    };
    let (floats, buffers): (Vec<Type>, Vec<Type>) = (
        results.iter().copied().filter(|ty| ty.is_float()).collect(),
        inputs.iter().copied().filter(|ty| ty.is_shaped(ir)).collect(),
    );
    let weights = &mut weights();
    let (seeds, shadows) = (data.make_all(&floats, weights), data.make_all(&buffers, weights));
    arguments.extend([seeds, shadows.clone(), tape].concat());
    let returned = data.call(added[added.len() - 1], &arguments);
    let (mut returned, mut shadows) = (returned.iter(), shadows.iter());
    let next = |ty: &Type| match ty.is_shaped(ir) {
        true => shadows.next(),
        false => ty.is_float().then(|| returned.next().unwrap()),
    };
    inputs.iter().filter_map(next).flat_map(|it| data.numbers(it)).collect()
}

/// Checks `@name` at `point`, under every way of saving, whole and split.
fn check(text: &str, name: &str, point: &[f64], (step, tolerance): (f64, f64)) {
    let mut expected = Vec::new();
    for save in [Save::Auto, Save::All, Save::Least] {
        for split in [false, true] {
            let (mut ir, module) = parse(text);
            let function: Func =
                module.lookup_symbol(&ir, ir.string(name)).unwrap().cast(&ir).unwrap();
            let options = GradOptions { save, split };
            let added = differentiate(&mut ir, function, options)
                .unwrap_or_else(|error| panic!("@{name}: {error}"));
            module.verify(&ir).unwrap_or_else(|error| panic!("@{name}: {error}"));
            let actual = gradient(&ir, function, &added, point);
            assert!(!actual.is_empty());
            for axis in expected.len()..actual.len() {
                let [above, below] = [step, -step].map(|step| {
                    let mut moved = point.to_vec();
                    moved[axis] += step;
                    loss(&ir, function, &moved)
                });
                expected.push((above - below) / (2.0 * step));
            }
            let is_close = |(a, e): (&f64, &f64)| (a - e).abs() <= tolerance * e.abs().max(1.0);
            assert!(
                actual.iter().zip(&expected).all(is_close),
                "@{name} with {options:?} gives {actual:?}, not {expected:?}\n{}",
                added[0].display(&ir),
            );
        }
    }
}

const DOUBLE: (f64, f64) = (1e-6, 1e-6);
const SINGLE: (f64, f64) = (1.0 / 128.0, 1e-3);

/// Checks each public function of a file in `tests/gradients`.
fn check_file(file: &str) {
    let text = read(&format!("tests/gradients/{file}.mlir"));
    let names = text.lines().filter_map(|line| line.strip_prefix("func.func @")?.split('(').next());
    let point: Vec<f64> = (1..200).map(|it| (f64::from(it) * 1.7).sin() * 0.9).collect();
    assert!(names.map(|name| check(&text, name, &point, DOUBLE)).count() > 0);
}

#[test]
fn control_flow() {
    check_file("control");
}

#[test]
fn buffers() {
    check_file("buffers");
}

#[test]
fn gradients_that_users_give() {
    check_file("custom");
}

#[test]
fn attention() {
    // The example's function takes its sizes from its buffers.
    let text = read("examples/attention/attention.mlir");
    let point: Vec<f64> = (1..200).map(|it| (f64::from(it) * 1.3).cos()).collect();
    check(&text.replace("constant 32 : index", "constant 1 : index"), "attention", &point, DOUBLE);
}

#[test]
fn every_rule() {
    let mut checked = BTreeSet::new();
    let mut rule = |body: &str, points: &[[f64; 3]], precision| {
        let text =
            format!("func.func @f(%x: f64, %y: f64, %z: f64) -> f64 {{ {body}\nreturn %r : f64 }}");
        points.iter().for_each(|point| check(&text, "f", point, precision));
        let (ir, module) = parse(&text);
        checked.extend(module.walk(&ir).map(|op| op.name(&ir).to_string()));
    };
    let signed = [[0.3, 0.7, 0.9], [-0.6, 0.25, 0.4], [0.8, -0.35, 0.1], [-0.2, -0.9, 0.6]];
    let positive = [[1.3, 0.7, 0.0], [2.6, -1.5, 0.0]];

    let anywhere = "absf cbrt exp exp2 expm1 log1p erf erfc sin cos tan asin acos atan sinh cosh \
                    tanh asinh atanh ceil floor round roundeven trunc";
    for name in anywhere.split_whitespace() {
        rule(&format!("%r = math.{name} %x : f64"), &signed, DOUBLE);
    }
    for name in ["sqrt", "rsqrt", "log", "log2", "log10", "acosh"] {
        rule(&format!("%r = math.{name} %x : f64"), &positive, DOUBLE);
    }
    for name in "addf subf mulf divf remf maximumf minimumf maxnumf minnumf".split(' ') {
        rule(&format!("%r = arith.{name} %x, %y : f64"), &signed, DOUBLE);
        rule(&format!("%r = arith.{name} %x, %x : f64"), &signed, DOUBLE);
    }
    for body in [
        "%r = arith.negf %x : f64",
        "%r = math.atan2 %x, %y : f64",
        "%r = math.copysign %x, %y : f64",
        "%r = math.fma %x, %y, %z : f64",
        "%r = math.clampf %x to [%y, %z] : f64",
        "%s, %c = math.sincos %x : f64  %r = arith.divf %s, %c : f64",
        "%n = arith.constant -3 : i32  %r = math.fpowi %x, %n : f64, i32",
        "%c = arith.cmpf olt, %x, %y : f64  %r = arith.select %c, %x, %z : f64",
        "%n = arith.fptosi %x : f64 to i32  %m = arith.sitofp %n : i32 to f64  %r = arith.addf %m, %y : f64",
        "%n = arith.fptoui %z : f64 to i32  %m = arith.uitofp %n : i32 to f64  %r = arith.addf %m, %y : f64",
    ] {
        rule(body, &signed, DOUBLE);
    }
    for name in ["isfinite", "isinf", "isnan", "isnormal"] {
        rule(
            &format!("%c = math.{name} %x : f64  %r = arith.select %c, %y, %z : f64"),
            &signed,
            DOUBLE,
        );
    }
    rule("%r = math.powf %x, %y : f64", &positive, DOUBLE);
    for power in ["0.0", "2.0"] {
        let body = format!("%n = arith.constant {power} : f64  %r = math.powf %x, %n : f64");
        rule(&body, &[[0.0; 3], [-1.5; 3]], DOUBLE);
    }
    let scale = "%k = arith.constant 4.0 : f8E8M0FNU";
    for body in [
        "%s = arith.truncf %x : f64 to f32  %t = math.sin %s : f32  %r = arith.extf %t : f32 to f64",
        "%s = arith.truncf %x : f64 to f32  %r = arith.scaling_extf %s, %k : f32, f8E8M0FNU to f64",
        "%s = arith.scaling_truncf %x, %k : f64, f8E8M0FNU to f32  %r = arith.extf %s : f32 to f64",
    ] {
        rule(&format!("{scale}  {body}"), &signed, SINGLE);
    }

    // No rule is left out.
    let (mut ir, module) = parse("");
    let block = module.region(&ir, 0).entry(&ir).unwrap();
    let cx = ir.context().clone();
    for info in cx.registry().ops() {
        let name = info.def().name;
        let op = ir.create(InsertPoint::End(block), &OpState::named(&cx, name));
        let has_rule = op.interface::<dyn Derivative>(&ir).is_some();
        assert!(!has_rule || checked.contains(name), "the derivative of '{name}' is not checked");
    }
}

#[test]
fn a_rule_from_outside_is_used() {
    use plica::dialects::arith::{AddF, MulF};

    #[op("cubic.cube")]
    #[traits(Pure)]
    struct Cube {
        input: Operand,
        output: Result,
    }

    impl Derivative for Cube {
        fn pull_back(&self, b: &mut Builder, _: usize, cotangents: &[Value]) -> Value {
            let x = self.input(b);
            let square = MulF::create(b, x, x).result(b);
            let once = MulF::create(b, square, cotangents[0]).result(b);
            let twice = AddF::create(b, once, once).result(b);
            AddF::create(b, twice, once).result(b)
        }
    }

    let registry = plica::dialects::registry().with(dialect!("cubic": Cube));
    let mut ir = Ir::new(&Context::new(registry));
    let text =
        r#"func.func @f(%x: f64) -> f64 { %y = "cubic.cube"(%x) : (f64) -> f64  return %y : f64 }"#;
    let function = ir.parse(text).unwrap().walk_of::<Func>(&ir).next().unwrap();
    let added = differentiate(&mut ir, function, GradOptions::default()).unwrap();
    let weight = weights().next().unwrap();
    assert_eq!(gradient(&ir, function, &added, &[2.0]), [12.0 * weight]);
}

/// Calls the gradient of `out[i] = x[i] * x[i]` on parts of one buffer that holds 2s, each given by
/// its offset and its stride. Gives the first element of the gradient of `x`, or the complaint.
fn square_gradient(
    ty: &str,
    flags: &str,
    parts: [(i64, i64); 4],
) -> std::result::Result<String, String> {
    let view = "memref<?xf64, strided<[?], offset: ?>>";
    let part = |(number, (offset, stride)): (usize, &(i64, i64))| {
        let layout = format!("memref<2xf64, strided<[{stride}], offset: {offset}>>");
        format!(
            "%s{number} = memref.reinterpret_cast %all to offset: [{offset}], sizes: [2], strides: [{stride}]
               : memref<16xf64> to {layout}
             %p{number} = memref.cast %s{number} : {layout} to {ty}\n"
        )
    };
    let (parts, two) =
        (parts.iter().enumerate().map(part).collect::<String>(), format!("{ty}, {ty}"));
    let call = match flags.contains("split") {
        true => format!(
            "call @f_forward(%p0, %p1) : ({two}) -> ()
             call @f_backward(%p0, %p1, %p2, %p3) : ({two}, {two}) -> ()"
        ),
        false => format!("call @f_grad(%p0, %p1, %p2, %p3) : ({two}, {two}) -> ()"),
    };
    let function = format!(
        "func.func @f(%in: {ty}, %to: {ty}) {{
           %x = memref.cast %in : {ty} to {view}
           %out = memref.cast %to : {ty} to {view}
           affine.for %i = 0 to 2 {{
             %a = memref.load %x[%i] : {view}
             %b = arith.mulf %a, %a : f64
             memref.store %b, %out[%i] : {view}
           }}
           return
         }}"
    );
    let caller = format!(
        "memref.global @all : memref<16xf64> = dense<2.0>
         func.func @main() -> f64 {{
           %all = memref.get_global @all : memref<16xf64>
           {parts} {call}
           %zero = arith.constant 0 : index
           %dx = memref.cast %p2 : {ty} to {view}
           %first = memref.load %dx[%zero] : {view}
           return %first : f64
         }}"
    );
    let module = plica::testing::opt(Opt::new(), &format!("--grad='func=f {flags}'"), &function);
    let outcome = Opt::new().interpret(["-"], module.replacen('{', &format!("{{ {caller}"), 1));
    if outcome.success {
        Ok(String::from_utf8(outcome.stdout).unwrap())
    } else {
        Err(outcome.stderr)
    }
}

#[test]
fn buffers_may_touch_and_interleave_but_not_overlap() {
    for ty in ["memref<2xf64, strided<[?], offset: ?>>", "memref<*xf64>"] {
        for flags in ["", "split"] {
            let run = |parts| square_gradient(ty, flags, parts);
            let right = Ok("10.0\n".to_string());
            assert_eq!(run([(0, 1), (2, 1), (4, 1), (6, 1)]), right);
            assert_eq!(run([(0, 4), (1, 4), (2, 4), (3, 4)]), right);
            assert_eq!(run([(3, -1), (1, -1), (7, -1), (5, -1)]), right);
            for (parts, culprit) in [
                ([(0, 1), (0, 1), (4, 1), (6, 1)], "argument 1"),
                ([(0, 1), (1, 1), (4, 1), (6, 1)], "argument 1"),
                ([(0, 4), (5, -1), (8, 1), (10, 1)], "argument 1"),
                ([(0, 1), (2, 1), (4, 1), (4, 1)], "the gradient buffer of argument 0"),
                ([(0, 1), (2, 1), (4, 1), (0, 1)], "the gradient buffer of argument 1"),
            ] {
                let complaint = run(parts).unwrap_err();
                assert!(
                    complaint.contains(&format!("{culprit} is written, and overlaps")),
                    "{complaint}"
                );
            }
        }
    }
}

#[test]
fn only_written_buffers_must_stand_apart() {
    let text = "
        memref.global @scale : memref<1xf64> = dense<3.0>
        func.func @f(%x: memref<?xf64>, %y: memref<?xf64>, %out: memref<?xf64>) {
          %scale = memref.get_global @scale : memref<1xf64>
          %k = affine.load %scale[0] : memref<1xf64>
          %a = affine.load %x[0] : memref<?xf64>
          %b = affine.load %y[0] : memref<?xf64>
          %c = math.fma %a, %b, %k : f64
          affine.store %c, %out[0] : memref<?xf64>
          return
        }";
    let (mut ir, module) = parse(text);
    let function = module.walk_of::<Func>(&ir).next().unwrap();
    let gradient = differentiate(&mut ir, function, GradOptions::default()).unwrap()[0];
    let (ty, global) = (ir.parse_type("memref<?xf64>").unwrap(), module.walk(&ir).nth(1).unwrap());
    let call = |choice: [usize; 6]| {
        let mut data = Data { ir: &ir, machine: Interpreter::new(&ir) };
        let mut buffers = data.make_all(&[ty; 6], &mut std::iter::repeat(1.0));
        let memory = data.machine.memory();
        buffers.push(memory.allocate(&[2], Lifetime::Static).unwrap().into());
        let scale = memory.define_global(global, &[1], Datum::Poison, Lifetime::Static).unwrap();
        buffers.push(scale.with_layout(0, [3][..].into(), [1][..].into()).into());
        let outcome = data.machine.call(*gradient, &choice.map(|it| buffers[it].clone()));
        outcome.err().map(|stop| stop.message().to_string()).unwrap_or_default()
    };
    assert_eq!(call([0, 0, 2, 3, 4, 5]), "");
    assert_eq!(call([7, 1, 2, 3, 4, 5]), "");
    assert!(call([0, 2, 2, 3, 4, 5]).contains("@f_grad: argument 2 is written, and overlaps"));
    assert!(call([0, 1, 7, 3, 4, 5]).contains("argument 2 is written, and overlaps"));
    assert!(call([0, 1, 2, 3, 6, 5]).contains("of argument 1 has another shape"));

    // The checks do not stand in the way of a second derivative.
    let twice = "func.func @f(%x: memref<2xf64>) -> f64 {
        %a = affine.load %x[0] : memref<2xf64>  %b = arith.mulf %a, %a : f64  return %b : f64 }";
    let once = plica::testing::opt(Opt::new(), "--grad=func=f", twice);
    check(&once, "f_grad", &[0.3, 0.5, 0.7, 0.2, 0.9], DOUBLE);
}
