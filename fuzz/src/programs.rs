//! Valid programs that are rich in control flow: loops that may never run, guarded divisions,
//! cycles of blocks, and unreachable blocks in which an op may use itself.

use std::fmt::Write;

const BUFFER: &str = "memref<8xi8>";

/// Bytes as a series of decisions. When they run out, each decision takes its first option.
pub struct Choices<'a>(std::slice::Iter<'a, u8>);

impl<'a> Choices<'a> {
    /// The decisions that `bytes` spell.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.iter())
    }

    fn below(&mut self, limit: usize) -> usize {
        self.0.next().map_or(0, |&byte| usize::from(byte) % limit)
    }

    /// One of `options`.
    pub fn pick<'o, T>(&mut self, options: &'o [T]) -> &'o T {
        &options[self.below(options.len())]
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        self.pick::<&str>(&words.split(' ').collect::<Vec<_>>())
    }
}

/// A few schedule steps on the labels of a [`program`].
pub fn steps(choices: &mut Choices) -> String {
    const FORMS: &str = "split L 3;merge L L;reorder L L;tile L 2 L 3;fuse L L;fission L S;swap S S;\
        blend L;unroll L;unroll L 2;separate_tail L.0;parallelize L;parallelize L atomic;\
        parallelize L partial;cache L m;cache_reduction L m;carry L m;inline m;\
        split_dimension m 0 2;permute L L (i, j) -> (i + j, j)";
    let (forms, mut steps) = (FORMS.split(';').collect::<Vec<_>>(), String::new());
    for _ in 0..4 {
        for letter in choices.pick(&forms).chars() {
            match letter {
                'L' => steps += choices.word("l0 l1 l2 l3"),
                'S' => steps += choices.word("s0 s1 s2 l1 l2"),
                _ => steps.push(letter),
            }
        }
        steps.push('\n');
    }
    steps
}

/// A public function `@f`, and a private one that it may call.
pub fn program(choices: &mut Choices) -> String {
    let mut writer =
        Writer { choices, text: String::new(), names: 0, loops: 0, stores: 0, calls: false };
    writer.function("@f", true);
    writer.function("private @g", false);
    writer.text
}

/// What may be used at some place.
#[derive(Clone)]
struct Scope {
    values: Vec<String>,
    /// Values of type `index` that are affine dimensions.
    indices: Vec<String>,
    depth: usize,
}

struct Writer<'w, 'a> {
    choices: &'w mut Choices<'a>,
    text: String,
    names: usize,
    loops: usize,
    stores: usize,
    calls: bool,
}

macro_rules! line {
    ($writer:ident, $($format:tt)*) => {{
        let line = format!($($format)*);
        writeln!($writer.text, "{line}").unwrap()
    }};
}

/// Writes an op with one result, and gives its name.
macro_rules! op {
    ($writer:ident, $($format:tt)*) => {{
        let (op, name) = (format!($($format)*), $writer.name());
        line!($writer, "{name} = {op}");
        name
    }};
}

impl Writer<'_, '_> {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn constant(&mut self, options: &'static str, ty: &str) -> String {
        op!(self, "arith.constant {} : {ty}", self.choices.word(options))
    }

    fn value(&mut self, scope: &Scope) -> String {
        match scope.values.iter().rev().nth(self.choices.below(8)) {
            Some(value) if self.choices.below(5) < 4 => value.clone(),
            _ => self.constant("0 1 2 3 7 -1 -128 127 100", "i8"),
        }
    }

    fn condition(&mut self, scope: &Scope) -> String {
        let predicate = self.choices.word("eq ne slt sge ult ugt");
        op!(self, "arith.cmpi {predicate}, {}, {} : i8", self.value(scope), self.value(scope))
    }

    fn index(&mut self, scope: &Scope) -> String {
        scope.indices.iter().rev().cycle().nth(self.choices.below(3)).unwrap().clone()
    }

    fn element(&mut self, scope: &Scope) -> String {
        let (buffer, i, j) =
            (self.choices.word("%m %m %out"), self.index(scope), self.index(scope));
        match self.choices.below(6) {
            0 => format!("{buffer}[{}]", self.choices.below(8)),
            1 => format!("{buffer}[({i} + {j}) mod 8]"),
            2 => format!("{buffer}[({i} floordiv 2 - {j}) mod 8]"),
            3 => format!("{buffer}[{i} + 1]"),
            _ => format!("{buffer}[{i}]"),
        }
    }

    fn function(&mut self, name: &str, is_public: bool) {
        line!(self, "func.func {name}(%a: i8, %b: i8, %out: {BUFFER}) -> i8 {{");
        line!(
            self,
            "%m = memref.alloca() {} : {BUFFER}",
            if is_public { "{label = \"m\"}" } else { "" }
        );
        line!(self, "memref.copy %out, %m : {BUFFER} to {BUFFER}");
        line!(self, "%slot = memref.alloca() : memref<i8>\nmemref.store %a, %slot[] : memref<i8>");
        line!(self, "%three = arith.constant 3 : i8\n%few = arith.andi %b, %three : i8");
        line!(self, "%n = arith.index_cast %few : i8 to index");
        self.calls = is_public;
        let start =
            Scope { values: vec!["%a".into(), "%b".into()], indices: vec!["%n".into()], depth: 0 };
        let entry = self.statements(&start, 5);
        let (blocks, mut scope) = (self.choices.below(5), entry.clone());
        for block in 1..=blocks {
            self.branch(&scope, block, blocks);
            let argument = self.name();
            line!(self, "^b{block}({argument}: i8):");
            scope = entry.clone();
            scope.values.push(argument);
            scope = self.statements(&scope, 3);
        }
        let kept = op!(self, "affine.load %m[%n] : {BUFFER}");
        let result = op!(self, "arith.xori {kept}, {} : i8", self.value(&scope));
        line!(self, "return {result} : i8");
        if self.choices.below(3) == 1 {
            let (mut scope, name) = (entry, self.choices.word("addi subi muli andi xori maxsi"));
            line!(self, "^unreachable(%u: i8):\n%own = arith.{name} %own, %late : i8");
            scope.values.extend(["%u", "%own"].map(String::from));
            let scope = self.statements(&scope, 3);
            line!(self, "%late = arith.{name} {}, {} : i8", self.value(&scope), self.value(&scope));
            let target =
                if blocks > 0 { self.choices.word("unreachable b1") } else { "unreachable" };
            line!(self, "cf.br ^{target}({} : i8)", self.value(&scope));
        }
        line!(self, "}}");
    }

    /// Ends the block before `next`. Blocks that every branch skips are unreachable.
    fn branch(&mut self, scope: &Scope, next: usize, last: usize) {
        let mut target = |first: usize| {
            let block = first + self.choices.below(last + 1 - first);
            format!("^b{block}({} : i8)", self.value(scope))
        };
        let (ahead, other, anywhere) = (target(next), target(next), target(1));
        match self.choices.below(5) {
            0 => line!(self, "cf.br {ahead}"),
            1 => line!(self, "cf.cond_br {}, {anywhere}, {ahead}", self.condition(scope)),
            2 => {
                line!(self, "cf.switch {} : i8, [default: {ahead}, 1: {other}]", self.value(scope))
            }
            _ => line!(self, "cf.cond_br {}, {ahead}, {other}", self.condition(scope)),
        }
    }

    fn statements(&mut self, scope: &Scope, most: usize) -> Scope {
        let mut scope = scope.clone();
        for _ in 0..=self.choices.below(most) {
            let result = self.statement(&scope);
            scope.values.extend(result);
        }
        scope
    }

    fn statement(&mut self, scope: &Scope) -> Option<String> {
        let kind = self.choices.below(if scope.depth < 3 { 20 } else { 12 });
        Some(match kind {
            0..=2 => {
                let name = self.choices.word("addi subi muli andi ori xori minui maxsi shli shrsi");
                op!(self, "arith.{name} {}, {} : i8", self.value(scope), self.value(scope))
            }
            3 => {
                let name = self.choices.word("divsi divui remsi remui floordivsi ceildivsi");
                op!(self, "arith.{name} {}, {} : i8", self.value(scope), self.value(scope))
            }
            4 => {
                let condition = self.condition(scope);
                op!(
                    self,
                    "arith.select {condition}, {}, {} : i8",
                    self.value(scope),
                    self.value(scope)
                )
            }
            5 if self.calls => {
                let (a, b) = (self.value(scope), self.value(scope));
                op!(self, "func.call @g({a}, {b}, %m) : (i8, i8, {BUFFER}) -> i8")
            }
            5 | 6 => op!(self, "arith.index_cast {} : index to i8", self.index(scope)),
            7 => {
                let old = op!(self, "memref.load %slot[] : memref<i8>");
                line!(self, "memref.store {}, %slot[] : memref<i8>", self.value(scope));
                old
            }
            8 => op!(self, "affine.load {} : {BUFFER}", self.element(scope)),
            9..=11 => {
                let (mut value, element) = (self.value(scope), self.element(scope));
                if kind == 11 {
                    let old = op!(self, "affine.load {element} : {BUFFER}");
                    value = op!(self, "arith.addi {old}, {value} : i8");
                }
                self.stores += 1;
                line!(
                    self,
                    "affine.store {value}, {element} {{label = \"s{}\"}} : {BUFFER}",
                    self.stores - 1
                );
                return None;
            }
            _ => return self.nest(kind - 12, Scope { depth: scope.depth + 1, ..scope.clone() }),
        })
    }

    /// Writes an op with regions.
    fn nest(&mut self, kind: usize, mut inner: Scope) -> Option<String> {
        let (counter, carried, initial) = (self.name(), self.name(), self.value(&inner));
        let label = format!("{{label = \"l{}\"}}", self.loops);
        match kind {
            0 | 1 => {
                let (dialect, test) = match kind {
                    0 => ("scf", self.condition(&inner)),
                    _ => {
                        let (i, j) = (self.index(&inner), self.index(&inner));
                        let test = self.choices.word("i-j>=0 i-2==0 j-i-1>=0 i*2-j-3>=0");
                        (
                            "affine",
                            format!(
                                "affine_set<(i, j) : ({})>({i}, {j})",
                                test.replace('-', " - ")
                            ),
                        )
                    }
                };
                let result = op!(self, "{dialect}.if {test} -> i8 {{");
                self.body(&inner, dialect, "} else {");
                self.body(&inner, dialect, "}");
                Some(result)
            }
            2 => {
                let (from, to) = (self.constant("0 2 -2 120 -128", "i8"), self.value(&inner));
                let step = self.constant("1 2 5 100", "i8");
                let head = format!(
                    "{counter} = {from} to {to} step {step} iter_args({carried} = {initial})"
                );
                let result = op!(self, "scf.for {head} -> i8 : i8 {{");
                inner.values.extend([counter, carried]);
                self.loops += 1;
                self.body(&inner, "scf", &format!("}} {label}"));
                Some(result)
            }
            3 => {
                let result = op!(self, "scf.while ({carried} = {initial}) : (i8) -> i8 {{");
                inner.values.push(carried);
                let before = self.statements(&inner, 2);
                line!(
                    self,
                    "scf.condition({}) {} : i8",
                    self.condition(&before),
                    self.value(&before)
                );
                line!(self, "}} do {{\n^body({counter}: i8):");
                inner.values.pop();
                inner.values.push(counter);
                self.body(&inner, "scf", "}");
                Some(result)
            }
            _ => {
                let from = self.choices.word("0 0 0 1 3 %n");
                let to = match self.choices.word("4 7 0 1 %n outer") {
                    "outer" => format!("affine_map<(i) -> (i + 1)>({})", self.index(&inner)),
                    to => to.into(),
                };
                let head = format!(
                    "affine.for {counter} = {from} to {to} step {}",
                    self.choices.word("1 1 1 2 3")
                );
                inner.indices.push(counter);
                self.loops += 1;
                if kind > 4 {
                    line!(self, "{head} {{");
                    self.statements(&inner, 3);
                    line!(self, "}} {label}");
                    return None;
                }
                let result = op!(self, "{head} iter_args({carried} = {initial}) -> i8 {{");
                inner.values.push(carried);
                self.body(&inner, "affine", &format!("}} {label}"));
                Some(result)
            }
        }
    }

    fn body(&mut self, scope: &Scope, dialect: &str, end: &str) {
        let scope = self.statements(scope, 3);
        line!(self, "{dialect}.yield {} : i8\n{end}", self.value(&scope));
    }
}
