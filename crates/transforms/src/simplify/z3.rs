//! Deciding conditions with a `z3` process, over bit vectors, so that wrapping is modelled.

use std::fmt::Write as _;
use std::io::{self, BufRead, BufReader, Write as _};
use std::process::{Child, Command, Stdio};

use hashbrown::HashMap;
use plica_dialect::arith::{self, CmpIPredicate, int_value};
use plica_ir::affine::{Column, Flattener};
use plica_ir::interfaces::Fact;
use plica_ir::{Ir, Op, Type, Value};

/// A limit on steps, not on time, so that answers do not depend on the machine.
const STEPS: u32 = 2_000_000;
const MOST_VALUES: usize = 96;
/// Wide enough for a linear constraint over 64-bit numbers not to wrap.
const EXACT_WIDTH: u32 = 160;

/// A running solver.
pub struct Z3(Child);

impl Z3 {
    pub fn start() -> io::Result<Self> {
        Command::new("z3").arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map(Self)
    }

    /// The value of `condition` given `facts`, if it is the same for both widths of `index`.
    pub fn decide(
        &mut self,
        ir: &Ir,
        condition: Value,
        facts: &[Fact],
    ) -> io::Result<Option<bool>> {
        let problems = [64, 32].map(|index_width| {
            let mut problem =
                Problem { ir, index_width, names: HashMap::new(), text: String::new() };
            let goal = problem.name(condition)?;
            for fact in facts.iter().rev().take(MOST_VALUES) {
                problem.assume(fact);
            }
            Some((problem.text, goal))
        });
        let [Some(wide), Some(narrow)] = &problems else { return Ok(None) };
        for truth in [true, false] {
            if self.refutes(wide, !truth)? && self.refutes(narrow, !truth)? {
                return Ok(Some(truth));
            }
        }
        Ok(None)
    }

    fn refutes(&mut self, (text, goal): &(String, String), truth: bool) -> io::Result<bool> {
        let pipes = self.0.stdin.as_mut().zip(self.0.stdout.as_mut());
        let (input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let start = format!("(reset)(set-option :rlimit {STEPS})(set-logic QF_BV)");
        input.write_all(
            format!("{start}{text}(assert (= {goal} #b{}))(check-sat)\n", u8::from(truth))
                .as_bytes(),
        )?;
        let mut answer = String::new();
        BufReader::new(output).read_line(&mut answer)?;
        match answer.trim() {
            "unsat" => Ok(true),
            "sat" | "unknown" => Ok(false),
            other => Err(io::Error::other(format!("it said {other:?}"))),
        }
    }
}

impl Drop for Z3 {
    fn drop(&mut self) {
        // An error means that it has ended already.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Declarations and assertions in SMT-LIB.
struct Problem<'a> {
    ir: &'a Ir,
    index_width: u32,
    names: HashMap<Value, usize>,
    text: String,
}

fn literal(number: i64, width: u32) -> String {
    resize(&format!("#x{number:016x}"), 64, width, "sign")
}

fn resize(term: &str, from: u32, to: u32, fill: &str) -> String {
    match to.checked_sub(from) {
        Some(more) => format!("((_ {fill}_extend {more}) {term})"),
        None => format!("((_ extract {} 0) {term})", to - 1),
    }
}

impl Problem<'_> {
    fn width(&self, ty: Type) -> Option<u32> {
        if ty.is_index() {
            Some(self.index_width)
        } else {
            ty.int_width().filter(|it| (1..=64).contains(it))
        }
    }

    fn assert(&mut self, term: &str) {
        let _ = write!(self.text, "(assert {term})");
    }

    fn name(&mut self, value: Value) -> Option<String> {
        let (width, next) = (self.width(value.ty(self.ir))?, self.names.len());
        let number = *self.names.entry(value).or_insert(next);
        if number == next {
            let _ = write!(self.text, "(declare-const v{number} (_ BitVec {width}))");
            let op = value.defining_op(self.ir).filter(|_| next < MOST_VALUES);
            let constant = int_value(self.ir, value).map(|it| literal(it, width));
            if let Some(term) = constant.or_else(|| self.term(op?, width)) {
                self.assert(&format!("(= v{number} {term})"));
            }
        }
        Some(format!("v{number}"))
    }

    /// What `op` computes. Where that is poison or undefined, any value will do.
    fn term(&mut self, op: Op, width: u32) -> Option<String> {
        let ir = self.ir;
        macro_rules! lookup {
            ($($op:ident $text:literal),*) => { $(if op.is::<arith::$op>(ir) { Some($text) } else)* { None } };
        }
        let mut operand = |index| self.name(op.operand(ir, index));
        if let Some(name) = lookup!(AddI "add", SubI "sub", MulI "mul", AndI "and", OrI "or", XOrI "xor", ShLI "shl",
            ShRSI "ashr", ShRUI "lshr", DivSI "sdiv", DivUI "udiv", RemSI "srem", RemUI "urem")
        {
            Some(format!("(bv{name} {} {})", operand(0)?, operand(1)?))
        } else if let Some(order) = lookup!(MinSI "slt", MaxSI "sgt", MinUI "ult", MaxUI "ugt") {
            Some(format!("(ite (bv{order} {0} {1}) {0} {1})", operand(0)?, operand(1)?))
        } else if op.is::<arith::Select>(ir) {
            Some(format!("(ite (= {} #b1) {} {})", operand(0)?, operand(1)?, operand(2)?))
        } else if let Some(compare) = op.cast::<arith::CmpI>(ir) {
            let test = match compare.predicate(ir) {
                CmpIPredicate::Eq => "=".into(),
                CmpIPredicate::Ne => "distinct".into(),
                order => format!("bv{order:?}").to_lowercase(),
            };
            Some(format!("(ite ({test} {} {}) #b1 #b0)", operand(0)?, operand(1)?))
        } else {
            let fill = lookup!(ExtSI "sign", IndexCast "sign", TruncI "sign", ExtUI "zero", IndexCastUI "zero")?;
            Some(resize(&operand(0)?, self.width(op.operand(ir, 0).ty(ir))?, width, fill))
        }
    }

    fn assume(&mut self, fact: &Fact) -> Option<()> {
        let term = match fact {
            Fact::Is(value, truth) => format!("(= {} #b{})", self.name(*value)?, u8::from(*truth)),
            Fact::Meets { constraint, dims, operands } => {
                let form = Flattener::default().flatten(&constraint.expr)?;
                let mut sum = literal(form.constant, EXACT_WIDTH);
                for &(column, factor) in &form.terms {
                    let Column::Input(variable) = column else { return None };
                    let value = operands[variable.operand_index(*dims)];
                    let wide = resize(
                        &self.name(value)?,
                        self.width(value.ty(self.ir))?,
                        EXACT_WIDTH,
                        "sign",
                    );
                    let sign = if factor < 0 { "sub" } else { "add" };
                    sum = format!(
                        "(bv{sign} {sum} (bvmul {} {wide}))",
                        literal(factor.checked_abs()?, EXACT_WIDTH)
                    );
                }
                format!(
                    "({} {sum} {})",
                    if constraint.is_equality { "=" } else { "bvsge" },
                    literal(0, EXACT_WIDTH)
                )
            }
        };
        self.assert(&term);
        Some(())
    }
}
