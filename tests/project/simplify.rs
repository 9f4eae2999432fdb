//! The simplifying passes keep the results of random programs, as the interpreter computes them.

use plica::interpret::{Interpreter, find_function};
use plica::number::Int;
use plica::pass::Pipeline;
use plica::prelude::*;
use plica::semantics::Datum;

const PIPELINES: &[&str] = &[
    "simplify",
    "optimize",
    "affine-scalrep",
    "shrink-loops",
    "peel-loops",
    "loop-invariant-code-motion,hoist-ifs",
    "normalize-loops",
    "shrink-buffers",
    "sink-buffers,hoist-buffers,place-buffers{max-stack-bytes=100}",
    "make-reductions",
];
const ROW: &str = "memref<8xindex>";
const VIEW: &str = "memref<4xindex, strided<[1], offset: 3>>";

/// The values that a statement may use.
#[derive(Clone, Default)]
struct Scope {
    indices: Vec<String>,
    bytes: Vec<String>,
    counters: Vec<String>,
    dimensions: Vec<String>,
}

struct Generator {
    state: u64,
    text: String,
}

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % limit
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        words.split(' ').nth(self.below(words.split(' ').count())).unwrap()
    }

    /// One of `values`, and more often a late one.
    fn pick(&mut self, values: &[String]) -> String {
        values[self.below(values.len()).max(self.below(values.len()))].clone()
    }

    fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([line.as_ref(), "\n"]);
    }

    fn define(&mut self, op: String) -> String {
        let name = format!("%v{}", self.text.len());
        self.line(format!("{name} = {op}"));
        name
    }

    fn operands(&mut self, scope: &Scope) -> (String, String, &'static str) {
        let (values, ty, constants) = match self.below(4) {
            0 => (&scope.bytes, "i8", "-128 -1 0 1 2 4 7 100 127"),
            1 => (&scope.counters, "index", "0 1 3 4 7"),
            _ => (&scope.indices, "index", "-3 -1 0 1 2 3 4 7 8"),
        };
        let constant = self.word(constants);
        let y = match self.below(2) {
            0 => self.define(format!("arith.constant {constant} : {ty}")),
            _ => self.pick(values),
        };
        (self.pick(values), y, ty)
    }

    fn condition(&mut self, scope: &Scope) -> String {
        let ((x, y, ty), predicate) =
            (self.operands(scope), self.word("eq ne slt sle sgt sge ult ule ugt uge"));
        let test = self.define(format!("arith.cmpi {predicate}, {x}, {y} : {ty}"));
        if self.below(4) > 0 {
            return test;
        }
        let (other, op) = (self.condition(scope), self.word("andi andi ori xori"));
        self.define(format!("arith.{op} {test}, {other} : i1"))
    }

    fn expression(&mut self, scope: &mut Scope) {
        let (x, y, ty) = self.operands(scope);
        let op = match self.below(8) {
            0 => format!("select {}, {x}, {y}", self.condition(scope)),
            1..3 => {
                let (op, by) = (
                    self.word(
                        "divsi divui remsi remui floordivsi ceildivsi ceildivui shli shrsi shrui",
                    ),
                    self.word("1 2 3 4"),
                );
                format!("{op} {x}, {}", self.define(format!("arith.constant {by} : {ty}")))
            }
            _ => format!(
                "{} {x}, {y}",
                self.word("addi addi subi muli minsi maxsi minui maxui andi")
            ),
        };
        let mut value = self.define(format!("arith.{op} : {ty}"));
        if ty == "i8" {
            scope.bytes.push(value.clone());
            let cast = self.word("index_cast index_castui");
            value = self.define(format!("arith.{cast} {value} : i8 to index"));
        } else if self.below(4) == 0 {
            scope.bytes.push(self.define(format!("arith.index_cast {value} : index to i8")));
        }
        scope.indices.push(value);
    }

    /// The dialect of an access, and its element.
    fn element(&mut self, scope: &Scope) -> (&'static str, String) {
        let (buffer, number) = (self.word("%p %q %t %t"), self.below(4));
        match self.below(6) {
            0 => ("affine", format!("%view[{number}] : {VIEW}")),
            1 => ("affine", format!("{buffer}[{}] : {ROW}", number + 2)),
            2 => (
                "affine",
                format!("{buffer}[({} + {number}) mod 8] : {ROW}", self.pick(&scope.dimensions)),
            ),
            3 => {
                let any = self.pick(&scope.indices);
                (
                    "memref",
                    format!(
                        "{buffer}[{}] : {ROW}",
                        self.define(format!("arith.remui {any}, %c8 : index"))
                    ),
                )
            }
            _ => ("memref", format!("{buffer}[{}] : {ROW}", self.pick(&scope.counters[1..]))),
        }
    }

    fn observe(&mut self, value: &str) {
        let old = self.define("memref.load %sum[] : memref<index>".into());
        let scaled = self.define(format!("arith.muli {old}, %c3 : index"));
        let new = self.define(format!("arith.addi {scaled}, {value} : index"));
        self.line(format!("memref.store {new}, %sum[] : memref<index>"));
    }

    fn block(&mut self, mut scope: Scope, depth: usize) {
        for _ in 0..if depth == 0 { 12 } else { 1 + self.below(4) } {
            match self.below(if depth < 3 { 13 } else { 8 }) {
                0..4 => {
                    self.expression(&mut scope);
                    if self.below(2) == 0 {
                        self.observe(scope.indices.last().unwrap());
                    }
                }
                kind @ 4..8 => {
                    let ((dialect, element), mut value) =
                        (self.element(&scope), self.pick(&scope.indices));
                    if kind < 6 {
                        let old = self.define(format!("{dialect}.load {element}"));
                        value = self.define(format!("arith.addi {old}, {value} : index"));
                        self.observe(&value);
                    }
                    if kind > 4 {
                        self.line(format!("{dialect}.store {value}, {element}"));
                    }
                }
                8 => self.branch(&scope, depth),
                9 => self.scratch(&scope),
                _ => self.repetition(scope.clone(), depth),
            }
        }
    }

    /// A buffer of which one row is written and read.
    fn scratch(&mut self, scope: &Scope) {
        let (ty, value) = ("memref<8x8xi64>", self.pick(&scope.indices));
        let (buffer, row) =
            (self.define(format!("memref.alloc() : {ty}")), self.pick(&scope.counters[1..]));
        let wide = self.define(format!("arith.index_cast {value} : index to i64"));
        let (column, counter) = (self.word("%c1 %c3"), format!("%i{}", self.text.len()));
        self.line(format!("scf.for {counter} = %c1 to %c5 step %c1 {{"));
        let old = self.define(format!("arith.index_cast {counter} : index to i64"));
        let new = self.define(format!("arith.addi {old}, {wide} : i64"));
        self.line(format!("memref.store {new}, {buffer}[{row}, {counter}] : {ty} }}"));
        let read = self.define(format!("memref.load {buffer}[{row}, {column}] : {ty}"));
        let read = self.define(format!("arith.index_cast {read} : i64 to index"));
        self.observe(&read);
        self.line(format!("memref.dealloc {buffer} : {ty}"));
    }

    fn branch(&mut self, scope: &Scope, depth: usize) {
        let header = if self.below(3) == 0 {
            let constraint = self
                .word("i-n>=0 n-i-1>=0 n-2*i>=0 3*i-n>=0 i==0 i-7==0 i-n==0 i-1>=0,n-i>=0 n-3>=0");
            format!(
                "affine.if affine_set<(i)[n] : ({constraint})>({})[%b] {{",
                self.pick(&scope.dimensions)
            )
        } else {
            format!("scf.if {} {{", self.condition(scope))
        };
        self.line(header);
        self.block(scope.clone(), depth + 1);
        if self.below(3) == 0 {
            self.line("} else {");
            self.block(scope.clone(), depth + 1);
        }
        self.line("}");
    }

    /// A loop whose counter stays below 8.
    fn repetition(&mut self, mut scope: Scope, depth: usize) {
        let (counter, step) = (format!("%i{}", self.text.len()), self.word("1 1 1 1 2 3"));
        let (lower, upper) = (self.word("%c0 %c0 %c1 %a"), self.word("%c8 %c8 %c5 %b"));
        if self.below(2) == 0 {
            self.line(format!("affine.for {counter} = {lower} to {upper} step {step} {{"));
            scope.dimensions.push(counter.clone());
        } else {
            self.line(format!("scf.for {counter} = {lower} to {upper} step %c{step} {{"));
        }
        scope.indices.push(counter.clone());
        scope.counters.push(counter.clone());
        match self.below(5) {
            0 | 1 => self.branch(&scope, depth),
            2 => {
                let (buffer, value) = (self.word("%p %t"), self.pick(&scope.indices));
                self.line(format!("memref.store {value}, {buffer}[{counter}] : {ROW}"));
            }
            _ => self.block(scope, depth + 1),
        }
        self.line("}");
    }
}

fn program(seed: u64) -> String {
    let mut it = Generator { state: seed, text: String::new() };
    let arguments = "%a: index, %b: index, %w: index, %x: i8";
    it.line(format!("func.func @f({arguments}, %p: {ROW}, %q: {ROW}) -> index {{"));
    for number in 0..9 {
        it.line(format!("%c{number} = arith.constant {number} : index"));
    }
    it.line(format!(
        "%sum = memref.alloca() : memref<index>
        memref.store %c0, %sum[] : memref<index>
        %t = memref.alloca() : {ROW}
        memref.copy %p, %t : {ROW} to {ROW}
        %view = memref.subview %t[3] [4] [1] : {ROW} to {VIEW}"
    ));
    let [indices, bytes, counters, dimensions] =
        ["%a %b %w", "%x", "%b %a", "%a"].map(|names| names.split(' ').map(String::from).collect());
    it.block(Scope { indices, bytes, counters, dimensions }, 0);
    it.line(format!(
        "%result = memref.load %sum[] : memref<index>
        return %result : index }}
        func.func @main({arguments}) -> index {{
          %p = memref.alloca() : {ROW}
          %q = memref.alloca() : {ROW}
          affine.for %i = 0 to 8 {{
            affine.store %i, %p[%i] : {ROW}
            affine.store %i, %q[7 - %i] : {ROW}
          }}
          %apart = call @f(%a, %b, %w, %x, %p, %q) : (index, index, index, i8, {ROW}, {ROW}) -> index
          %same = call @f(%a, %b, %w, %x, %q, %q) : (index, index, index, i8, {ROW}, {ROW}) -> index
          %both = arith.subi %apart, %same : index
          %all = affine.for %i = 0 to 8 iter_args(%s = %both) -> index {{
            %u = affine.load %p[%i] : {ROW}
            %v = affine.load %q[%i] : {ROW}
            %three = arith.constant 3 : index
            %0 = arith.muli %s, %three : index
            %1 = arith.addi %0, %u : index
            %2 = arith.xori %1, %v : index
            affine.yield %2 : index
          }}
          %total = arith.addi %all, %same : index
          return %total : index
        }}"
    ));
    it.text
}

fn results(ir: &Ir, module: Op) -> Vec<Option<Int>> {
    let inputs =
        [(0, 8, i64::MAX, 127), (3, 5, i64::MIN, -128), (7, 0, 3, 0), (1, 2, -1, 5), (2, 7, 6, -3)];
    let (main, mut interpreter) =
        (find_function(ir, module, "main").unwrap(), Interpreter::new(ir));
    let run = |(a, b, w, x): (i64, i64, i64, i64)| {
        let arguments = [Int::new(64, a), Int::new(64, b), Int::new(64, w), Int::new(8, x)];
        interpreter.call(main, &arguments.map(Datum::Int)).ok()?[0].as_int().cloned()
    };
    inputs.into_iter().map(run).collect()
}

#[test]
fn random_programs_keep_their_results() {
    let (context, passes) =
        (Context::new(plica::dialects::registry()), plica::transforms::passes());
    let count = std::env::var("PLICA_PROGRAMS").map_or(12, |it| it.parse().unwrap());
    for seed in 0..count {
        let (text, mut ir) = (program(seed), Ir::new(&context));
        let original = ir.parse(&text).unwrap();
        let expected = results(&ir, original);
        assert!(!expected.contains(&None), "program {seed} is undefined:\n{text}");
        for pipeline in PIPELINES {
            let module = ir.parse(&text).unwrap();
            let parsed =
                Pipeline::parse(&format!("builtin.module(func.func({pipeline}))"), &passes);
            parsed.unwrap().run(&mut ir, module).unwrap();
            let (actual, output) = (results(&ir, module), module.display(&ir));
            assert_eq!(actual, expected, "{pipeline} on program {seed}:\n{text}\n{output}");
        }
    }
}

#[test]
fn z3_decides_what_is_not_linear_or_is_missed_clearly() {
    let text = "func.func @f(%x: i8, %y: i8) -> (i1, i1) {
      %both = arith.andi %x, %y : i8
      %either = arith.ori %x, %y : i8
      %always = arith.cmpi ule, %both, %either : i8
      %sometimes = arith.cmpi sle, %both, %either : i8
      return %always, %sometimes : i1, i1
    }";
    if std::process::Command::new("z3").arg("--version").output().is_ok() {
        let output = plica::testing::opt(plica::Opt::new(), "--simplify=z3", text);
        assert!(output.contains("return %true, %2") && output.contains("cmpi sle"), "{output}");
    } else {
        let output = plica::testing::diagnostics(plica::Opt::new(), "--simplify=z3", text);
        assert!(output.contains("z3, which does not start"), "{output}");
    }
}
