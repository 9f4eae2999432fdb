//! What is known about integers at one place of a function.
//!
//! Each integer that is asked about gets a linear form over unknowns, which equals its signed value
//! unless it is poison. Everything is learned within a scope, and forgotten when that is left.

mod conditions;
mod forms;
mod prove;

use hashbrown::HashMap;
use plica_analysis::dependence::ForLoop;
use plica_analysis::sets::{Linear, Var};
use plica_dialect::arith::int_value;
use plica_ir::interfaces::Facts;
use plica_ir::{Block, Ir, Op, Value};

/// The largest `index`. It is an unknown, so that a proof holds for 32 and for 64 bits.
const INDEX_MAX: Var = Var(0);

/// The least and the greatest value of something.
pub type Range = (i128, i128);

#[derive(Default)]
struct Unknown {
    range: Range,
    /// The value that it stands for, if it is a whole one.
    value: Option<Value>,
    /// Whether it is an `index` of unknown origin.
    is_index: bool,
    /// Whether it is a part of several values, and so never stands for one.
    is_part: bool,
    /// Forms that are at least zero by its definition. They never restrict other unknowns, for
    /// the value may be poison.
    definition: Vec<Linear>,
    /// If there are any, it equals one of them.
    choices: Vec<Linear>,
    /// For a counter with a stride, its start plus a multiple of that.
    strided: Option<Linear>,
    /// The positions of the rows that mention it.
    rows: Vec<usize>,
}

/// How to take back one thing that was learned.
enum Undo {
    Form(Value),
    Pin(Value),
    Quotient(Linear, i64),
    Range(Var, Range),
    Stride(Var),
    Row,
    Unknown,
}

/// The facts at one place, which can move through a function at a cost in proportion to the way.
pub struct Known {
    unknowns: Vec<Unknown>,
    /// Forms that are at least zero here.
    rows: Vec<Linear>,
    forms: HashMap<Value, Linear>,
    /// Values that a condition has shown to be constant.
    pins: HashMap<Value, i64>,
    quotients: HashMap<(Linear, i64), Var>,
    trail: Vec<Undo>,
    /// The blocks around the place, outermost first, each with the length of the trail before it.
    scopes: Vec<(Block, usize)>,
    depths: HashMap<Block, usize>,
    /// How many more definitions the present question may look at.
    fuel: u32,
}

impl Known {
    pub fn new() -> Self {
        let range = (i32::MAX.into(), i64::MAX.into());
        let (rows, forms, pins, quotients, trail, scopes, depths, fuel) = Default::default();
        let unknowns = vec![Unknown { range, ..Unknown::default() }];
        Self { unknowns, rows, forms, pins, quotients, trail, scopes, depths, fuel }
    }

    /// Moves to the block of `op`. Forms that were made in the blocks that stay open remain valid.
    pub fn move_to(&mut self, ir: &Ir, op: Op) {
        let mut block = op.block(ir);
        if block == self.scopes.last().map(|scope| scope.0) {
            return;
        }
        let mut way = Vec::new();
        while let Some(new) = block.filter(|block| !self.depths.contains_key(block)) {
            way.push(new);
            block = Some(new.parent(ir))
                .filter(|op| op.inner_body(ir).is_none())
                .and_then(|op| op.block(ir));
        }
        let depth = block.map_or(0, |block| self.depths[&block] + 1);
        for (left, mark) in self.scopes.split_off(depth).into_iter().rev() {
            self.depths.remove(&left);
            self.rewind(mark);
        }
        for block in way.into_iter().rev() {
            self.depths.insert(block, self.scopes.len());
            self.scopes.push((block, self.trail.len()));
            self.enter(ir, block);
        }
    }

    /// Learns what holds after `op`. No later question may be about an earlier op of its block.
    pub fn pass(&mut self, ir: &Ir, op: Op, facts: &dyn Facts) {
        let facts = facts.after(ir);
        if !facts.is_empty() {
            self.move_to(ir, op);
            self.assume_all(ir, facts);
        }
    }

    /// Asks a question as if `form >= 0` held. The answer must not contain new forms.
    pub fn supposing<T>(&mut self, form: Linear, ask: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.trail.len();
        self.assume(form);
        let answer = ask(self);
        self.rewind(mark);
        answer
    }

    /// The constant that a condition has shown `value` to be.
    pub fn pinned(&self, value: Value) -> Option<i64> {
        self.pins.get(&value).copied()
    }

    /// The value that an unknown stands for.
    pub fn value_of(&self, ir: &Ir, var: Var) -> Option<Value> {
        self.unknown(var).value.filter(|value| value.is_live(ir))
    }

    fn enter(&mut self, ir: &Ir, block: Block) {
        const MOST_EDGES: usize = 8;
        let owner = block.parent(ir);
        if let Some(facts) = owner.interface::<dyn Facts>(ir) {
            self.assume_all(ir, facts.inside(ir, block.region(ir)));
        }
        if let Some(looped) = ForLoop::of(ir, owner) {
            self.assume_stride(ir, looped);
        }
        let only_edge = |block: Block| {
            let mut edges = block.edges(ir);
            edges.next().filter(|_| edges.next().is_none())
        };
        let edges = std::iter::successors(only_edge(block), |edge| only_edge(edge.op.block(ir)?));
        for edge in edges.take(MOST_EDGES).collect::<Vec<_>>().into_iter().rev() {
            if let Some(facts) = edge.op.interface::<dyn Facts>(ir) {
                self.assume_all(ir, facts.on_edge(ir, edge.index));
            }
        }
    }

    fn assume_stride(&mut self, ir: &Ir, looped: ForLoop) -> Option<()> {
        let step = constant_step(ir, looped).filter(|step| (2..1 << 31).contains(step))?;
        let [start, _] = self.loop_bounds(ir, looped)?;
        let [start] = <[Linear; 1]>::try_from(start).ok()?;
        let counter = self.form(ir, looped.counter(ir));
        let (&(var, _), rounds) = (counter.terms().first()?, self.ranged((0, u64::MAX.into())));
        let strided = Some(start.plus(step, &rounds.into())).filter(|it| !it.is_lost())?;
        self.assume(&counter - &strided);
        self.assume(&strided - &counter);
        self.unknowns[var.0 as usize].strided = Some(strided);
        self.trail.push(Undo::Stride(var));
        Some(())
    }

    /// The forms that the counter starts at the greatest of, and those that it stays below.
    pub fn loop_bounds(&mut self, ir: &Ir, looped: ForLoop) -> Option<[Vec<Linear>; 2]> {
        match looped {
            ForLoop::Affine(op) => {
                Some([op.lower(ir), op.upper(ir)].map(|it| self.results(ir, &it)))
            }
            ForLoop::Scf(op) if op.is_unsigned(ir) => None,
            ForLoop::Scf(op) => {
                Some([op.lower(ir), op.upper(ir)].map(|it| vec![self.form(ir, it)]))
            }
        }
    }

    /// Learns that `form >= 0`.
    fn assume(&mut self, form: Linear) {
        if form.is_lost() {
            return;
        }
        for &(var, factor) in form.terms() {
            let Some((_, slack)) = self.range(&form.plus(-factor, &var.into())) else { continue };
            let (limit, old) = (slack.div_euclid(factor.abs().into()), self.unknown(var).range);
            let new =
                if factor > 0 { (old.0.max(-limit), old.1) } else { (old.0, old.1.min(limit)) };
            if new != old && new.0 <= new.1 {
                self.unknowns[var.0 as usize].range = new;
                self.trail.push(Undo::Range(var, old));
            }
        }
        if form.terms().len() > 1 {
            for term in form.terms() {
                self.unknowns[term.0.0 as usize].rows.push(self.rows.len());
            }
            self.rows.push(form);
            self.trail.push(Undo::Row);
        }
    }

    fn unknown(&self, var: Var) -> &Unknown {
        &self.unknowns[var.0 as usize]
    }

    fn add(&mut self, unknown: Unknown) -> Var {
        self.unknowns.push(unknown);
        self.trail.push(Undo::Unknown);
        Var(self.unknowns.len() as u32 - 1)
    }

    fn ranged(&mut self, range: Range) -> Var {
        self.add(Unknown { range, ..Unknown::default() })
    }

    fn rewind(&mut self, mark: usize) {
        for undo in self.trail.drain(mark..).rev() {
            match undo {
                Undo::Form(value) => drop(self.forms.remove(&value)),
                Undo::Pin(value) => drop(self.pins.remove(&value)),
                Undo::Quotient(form, divisor) => drop(self.quotients.remove(&(form, divisor))),
                Undo::Range(var, range) => self.unknowns[var.0 as usize].range = range,
                Undo::Stride(var) => self.unknowns[var.0 as usize].strided = None,
                Undo::Unknown => drop(self.unknowns.pop()),
                Undo::Row => {
                    for term in self.rows.pop().unwrap_or_default().terms() {
                        self.unknowns[term.0.0 as usize].rows.pop();
                    }
                }
            }
        }
    }
}

/// The step of a loop, if it is a constant.
pub fn constant_step(ir: &Ir, looped: ForLoop) -> Option<i64> {
    match looped {
        ForLoop::Affine(op) => Some(op.step(ir).0),
        ForLoop::Scf(op) => int_value(ir, op.step(ir)),
    }
}
