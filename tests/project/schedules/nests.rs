//! Seeded programs with labelled loops, whose results depend on every element that they write.

use std::fmt::Write;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

const SIDE: i64 = 12;
const BUFFER: &str = "memref<12x12xi64>";

pub struct Dice(TestRng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        let mut bytes = [7; 32];
        bytes[..8].copy_from_slice(&seed.to_le_bytes());
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &bytes))
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0.next_u32() as usize % count
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}

struct Writer<'a> {
    dice: &'a mut Dice,
    text: String,
    names: usize,
    is_affine: bool,
    /// The counters in scope. Each stays within -1 to 4.
    counters: Vec<String>,
    /// The bounds and step that most loops have, so that they can be fused.
    usual: (&'static str, &'static str, &'static str),
}

macro_rules! emit {
    ($writer:expr, $($format:tt)*) => { writeln!($writer.text, $($format)*).unwrap() };
}

impl Writer<'_> {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn range(&mut self) -> (&'static str, &'static str, &'static str) {
        let lower = self.dice.pick(&["0", "0", "0", "1", "-1"]);
        (
            lower,
            self.dice.pick(&["3", "4", "4", "5", "5", "n", "n", "0"]),
            self.dice.pick(&["1", "1", "1", "2"]),
        )
    }

    fn subscript(&mut self, axis: usize) -> String {
        let usual = self.counters[axis.min(self.counters.len() - 1)].clone();
        let (x, y) = (self.dice.pick(&self.counters), self.dice.pick(&self.counters));
        match self.dice.below(16) {
            0 => format!("%{x} + %{y} + 2"),
            1 => format!("%{x} - %{y} + 5"),
            2 => format!("(%{x} + 3) floordiv 2"),
            3 => format!("(%{x} * 2 + %{y}) mod 3"),
            4 => format!("%{x} + symbol(%cn) + 2"),
            5 => "3".into(),
            6 => format!("%{x} * 2 + 2"),
            _ => format!("%{usual} + {}", self.dice.pick(&[2, 2, 2, 1, 3])),
        }
    }

    /// An element, for the loads and stores of the program's dialect.
    fn element(&mut self, buffer: &str, subscripts: [String; 2]) -> String {
        if self.is_affine {
            return format!("%{buffer}[{}] : {BUFFER}", subscripts.join(", "));
        }
        let dims = self.counters.join(", ");
        let operands =
            self.counters.iter().map(|it| format!("%{it}")).collect::<Vec<_>>().join(", ");
        let [row, column] = subscripts.map(|subscript| {
            let (name, expr) =
                (self.name(), subscript.replace("symbol(%cn)", "n").replace('%', ""));
            emit!(
                self,
                "%{name} = affine.apply affine_map<({dims})[n] -> ({expr})>({operands})[%cn]"
            );
            name
        });
        format!("%{buffer}[%{row}, %{column}] : {BUFFER}")
    }

    fn any_element(&mut self, buffers: &[&str]) -> String {
        let (buffer, subscripts) =
            (self.dice.pick(buffers), [0, 1].map(|axis| self.subscript(axis)));
        self.element(buffer, subscripts)
    }

    fn dialect(&self) -> &'static str {
        if self.is_affine { "affine" } else { "memref" }
    }

    fn load(&mut self, element: &str) -> String {
        let (name, dialect) = (self.name(), self.dialect());
        emit!(self, "%{name} = {dialect}.load {element}");
        name
    }

    fn statement(&mut self) {
        let source = self.any_element(&["a", "b", "c", "t"]);
        let (term, new, dialect) = (self.load(&source), self.name(), self.dialect());
        let kind = self.dice.below(6);
        let target = match kind {
            0 => {
                let row = if self.counters.len() > 1 {
                    format!("%{} + 2", self.counters[0])
                } else {
                    "1".into()
                };
                let buffer = self.dice.pick(&["b", "c"]);
                self.element(buffer, [row, "0".into()])
            }
            _ => self.any_element(&["a", "b", "c"]),
        };
        if kind < 3 {
            let (old, operator) =
                (self.load(&target), self.dice.pick(&["addi", "addi", "xori", "maxsi"]));
            emit!(self, "%{new} = arith.{operator} %{old}, %{term} : i64");
        } else {
            let counter = self.dice.pick(&self.counters);
            emit!(self, "%{new}i = arith.index_cast %{counter} : index to i64");
            emit!(self, "%{new}m = arith.muli %{term}, %odd : i64");
            emit!(self, "%{new} = arith.subi %{new}m, %{new}i {{label = \"s{new}\"}} : i64");
        }
        emit!(
            self,
            "{dialect}.store %{new}, {}",
            target.replace("] :", &format!("] {{label = \"s{new}w\"}} :"))
        );
    }

    /// A statement that passes its value through a buffer of each round's own.
    fn private_buffer(&mut self) {
        let (source, target) = (self.any_element(&["a", "t"]), self.any_element(&["b", "c"]));
        let (value, own, dialect) = (self.load(&source), self.name(), self.dialect());
        emit!(self, "%{own} = memref.alloc() : memref<2xi64>");
        emit!(self, "memref.store %{value}, %{own}[%c1] : memref<2xi64>");
        emit!(self, "%{own}v = memref.load %{own}[%c1] {{label = \"s{own}\"}} : memref<2xi64>");
        emit!(self, "{dialect}.store %{own}v, {target}");
        emit!(self, "memref.dealloc %{own} : memref<2xi64>");
    }

    /// Writes a nest. It carries `init` through, if there is one, and returns the name of the result.
    fn nest(&mut self, depth: usize, init: Option<&str>) -> String {
        let counter = self.name();
        let (lower, upper, step) = if self.dice.below(4) == 0 { self.range() } else { self.usual };
        let outer = self.counters.last().cloned().filter(|_| self.dice.below(5) == 0);
        let (result, carried) = match init {
            Some(init) => {
                (format!("%{counter}r = "), format!("iter_args(%{counter}c = %{init}) -> (i64)"))
            }
            None => Default::default(),
        };
        if self.is_affine {
            let lower = outer.map_or(lower.into(), |it| format!("affine_map<(d) -> (d)>(%{it})"));
            let upper = upper.replace('n', "%cn");
            emit!(
                self,
                "{result}affine.for %{counter} = {lower} to {upper} step {step} {carried} {{"
            );
        } else {
            let lower = outer.unwrap_or(format!("c{lower}"));
            emit!(
                self,
                "{result}scf.for %{counter} = %{lower} to %c{upper} step %c{step} {carried} {{"
            );
        }
        self.counters.push(counter.clone());
        let carried = init.map(|_| format!("{counter}c"));
        let yielded = if depth > 1 {
            if self.dice.below(6) == 0 {
                self.statement();
            }
            self.nest(depth - 1, carried.as_deref())
        } else {
            self.body(carried.as_deref())
        };
        if init.is_some() {
            let dialect = if self.is_affine { "affine" } else { "scf" };
            emit!(self, "{dialect}.yield %{yielded} : i64");
        }
        self.counters.pop();
        emit!(self, "}} {{label = \"l{counter}\"}}");
        format!("{counter}r")
    }

    fn body(&mut self, carried: Option<&str>) -> String {
        for _ in 0..self.dice.pick(&[1, 1, 2]) {
            match self.dice.below(8) {
                0 => self.private_buffer(),
                1 => {
                    let (counter, test) = (self.dice.pick(&self.counters), self.name());
                    emit!(
                        self,
                        "%{test} = arith.cmpi slt, %{counter}, %c2 : index\nscf.if %{test} {{"
                    );
                    self.statement();
                    emit!(self, "}}");
                }
                _ => self.statement(),
            }
        }
        let new = self.name();
        if let Some(old) = carried {
            let element = self.any_element(&["a", "t"]);
            let (term, operator) =
                (self.load(&element), self.dice.pick(&["addi", "addi", "xori", "subi"]));
            emit!(self, "%{new} = arith.{operator} %{term}, %{old} : i64");
        }
        new
    }
}

/// A function `@main` of one index from -1 to 5. Loops have labels that begin with `l`, statements
/// with `s` and buffers with `m`.
pub fn program(dice: &mut Dice) -> String {
    let is_affine = dice.below(2) == 0;
    let mut w = Writer {
        dice,
        text: String::new(),
        names: 0,
        is_affine,
        counters: vec![],
        usual: ("", "", ""),
    };
    w.usual = w.range();
    emit!(w, "func.func @main(%cn: index) -> i64 {{\n%odd = arith.constant 1000003 : i64");
    (-1..=5).for_each(|number| emit!(w, "%c{number} = arith.constant {number} : index"));
    let everywhere = format!("affine.for %i = 0 to {SIDE} {{ affine.for %j = 0 to {SIDE} {{");
    for (number, buffer) in ["a", "b", "c", "t"].into_iter().enumerate() {
        emit!(w, "%{buffer} = memref.alloc() {{label = \"m{buffer}\"}} : {BUFFER}\n{everywhere}");
        emit!(w, "%k = affine.apply affine_map<(i, j) -> (i * 37 + j * 101 + {number})>(%i, %j)");
        emit!(w, "%w = arith.index_cast %k : index to i64");
        let factor = if buffer == "t" && w.dice.below(2) == 0 {
            w.load(&format!("%a[%j, %i] : {BUFFER}"))
        } else {
            "w".into()
        };
        emit!(
            w,
            "%v = arith.muli %w, %{factor} : i64\naffine.store %v, %{buffer}[%i, %j] : {BUFFER}\n}} }}"
        );
    }
    let mut total = "odd".to_owned();
    for _ in 0..2 {
        let depth = w.dice.pick(&[1, 2, 2, 3]);
        match w.dice.below(4) {
            0 => total = w.nest(depth, Some(&total)),
            _ => drop(w.nest(depth, None)),
        }
    }
    emit!(w, "%sum = affine.for %k = 0 to {} iter_args(%h = %{total}) -> i64 {{", SIDE * SIDE);
    for (old, buffer) in [("h", "a"), ("ah", "b"), ("bh", "c")] {
        emit!(
            w,
            "%{buffer}v = affine.load %{buffer}[%k floordiv {SIDE}, %k mod {SIDE}] : {BUFFER}"
        );
        emit!(w, "%{buffer}m = arith.muli %{old}, %odd : i64");
        emit!(w, "%{buffer}h = arith.addi %{buffer}m, %{buffer}v : i64");
    }
    emit!(w, "affine.yield %ch : i64\n}}\nreturn %sum : i64\n}}");
    w.text
}
