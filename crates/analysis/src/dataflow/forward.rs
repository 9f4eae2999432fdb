//! Facts that flow from operands to results, along with which blocks can run.

use std::collections::VecDeque;

use hashbrown::HashMap;
use plica_ir::interfaces::{Branch, Call, Point, RegionBranch, RegionExit};
use plica_ir::{
    Attribute, Block, FoldContext, Ir, IsolatedFromAbove, Op, Region, SideTable, Type, Value,
    Values,
};
use smallvec::{SmallVec, smallvec};

use super::{Cell, Facts, Lattice};
use crate::CallGraph;

/// An analysis of what values may be, given what the operands of their ops may be.
pub trait Forward {
    /// What is known about one value.
    type Fact: Lattice;

    /// The fact that holds of `value` wherever it comes from.
    fn unknown(&self, ir: &Ir, value: Value) -> Self::Fact;

    /// The fact about `result` of `op`, given one for each operand. It is not asked of the results
    /// that the solver can trace through regions or calls.
    fn transfer(&self, ir: &Ir, op: Op, operands: &[Self::Fact], result: Value) -> Self::Fact;

    /// The fact about an argument that `op` itself gives to a region, such as a loop's counter.
    fn supplied(&self, ir: &Ir, _op: Op, _operands: &[Self::Fact], argument: Value) -> Self::Fact {
        self.unknown(ir, argument)
    }

    /// The constant that a value of type `ty` must be, if `fact` says so. Such constants decide
    /// branches, as those of constant ops always do.
    fn constant(&self, _ir: &Ir, _fact: &Self::Fact, _ty: Type) -> Option<Attribute> {
        None
    }
}

/// Runs `analysis` on everything in `root`. It is optimistic: code counts only once it is found to
/// run, and a private function gets only the arguments that its callers pass.
pub fn forward<A: Forward>(ir: &Ir, root: Op, analysis: &A) -> Facts<A::Fact> {
    solve(ir, root, analysis, &CallGraph::new(ir, root), &|_| false)
}

/// Runs `analysis` as [`forward`] does and hands the facts to `act`, but in parts: each function
/// that is independent of all others is a part, and those are worked on in parallel.
///
/// `act` may edit the blocks that its facts [reach](Facts::reached_blocks).
pub fn forward_then<A: Forward + Sync, R: Send>(
    ir: &mut Ir,
    root: Op,
    analysis: &A,
    act: impl Fn(&mut Ir, &Facts<A::Fact>) -> R + Sync,
) -> Vec<R> {
    let calls = CallGraph::new(ir, root);
    let is_part = |ir: &Ir, op: Op| {
        op.parent(ir) == Some(root)
            && op.has_trait::<IsolatedFromAbove>(ir)
            && calls.stands_alone(op)
    };
    let parts: Vec<Op> = calls.callables().filter(|&op| is_part(ir, op)).collect();
    let mut outcomes = ir.for_each_isolated(&parts, |ir, part| {
        let facts = solve(ir, part, analysis, &CallGraph::default(), &|_| false);
        act(ir, &facts)
    });
    let rest = solve(ir, root, analysis, &calls, &|op| is_part(ir, op));
    outcomes.push(act(ir, &rest));
    outcomes
}

fn solve<A: Forward>(
    ir: &Ir,
    root: Op,
    analysis: &A,
    calls: &CallGraph,
    is_skipped: &dyn Fn(Op) -> bool,
) -> Facts<A::Fact> {
    let mut solver = Solver {
        ir,
        analysis,
        calls,
        is_skipped,
        root,
        facts: Facts::new(),
        visited: SideTable::default(),
        revisits: VecDeque::new(),
        tasks: Vec::new(),
        is_passed: SideTable::default(),
        returns: HashMap::new(),
    };
    solver.run();
    solver.facts
}

/// The facts that a callable has returned so far, and the calls that wait for them.
struct Returns<L> {
    facts: Option<Vec<Cell<L>>>,
    is_unknown: bool,
    calls: Vec<Op>,
}

impl<L> Default for Returns<L> {
    fn default() -> Self {
        Self { facts: None, is_unknown: false, calls: Vec::new() }
    }
}

/// What is kept of an op that has had a visit.
#[derive(Clone, Copy, Default)]
struct Visits {
    /// At the greatest count, the operands are taken to be unknown. Facts that pass from each of
    /// many operands to the next would otherwise cost a visit of all for each.
    count: u8,
    is_queued: bool,
}

enum Task {
    /// Start on a block, if it is reached by then.
    Block(Block),
    /// Visit this op for the first time, and then those after it.
    From(Op),
}

/// Ops get their first visit in the order of the text, with regions and callees before whatever
/// follows. Most facts are then final when they are first used.
struct Solver<'a, A: Forward> {
    ir: &'a Ir,
    analysis: &'a A,
    calls: &'a CallGraph,
    is_skipped: &'a dyn Fn(Op) -> bool,
    root: Op,
    facts: Facts<A::Fact>,
    visited: SideTable<Op, Visits>,
    revisits: VecDeque<Op>,
    tasks: Vec<Task>,
    /// The blocks whose turn came before they were reached.
    is_passed: SideTable<Block, ()>,
    returns: HashMap<Op, Returns<A::Fact>>,
}

impl<A: Forward> Solver<'_, A> {
    fn run(&mut self) {
        let (ir, root) = (self.ir, self.root);
        if !root.has_trait::<IsolatedFromAbove>(ir) {
            let is_inside = |block: Block| root.is_ancestor_of(ir, block.parent(ir));
            let operands = root.walk(ir).flat_map(|op| op.operands(ir));
            self.give_up(operands.filter(|value| !value.block(ir).is_some_and(is_inside)));
        }
        root.regions(ir).rev().for_each(|region| self.enter_blindly(region));

        let mut operands = Vec::new();
        loop {
            let op = match self.revisits.pop_front() {
                Some(op) => op,
                None => match self.tasks.pop() {
                    Some(Task::From(op)) => {
                        self.tasks.extend(op.next(ir).map(Task::From));
                        op
                    }
                    Some(Task::Block(block)) => {
                        self.start(block);
                        continue;
                    }
                    None => return,
                },
            };
            let count = self.visited.get(op).map_or(0, |it| it.count.saturating_add(1));
            self.visited.insert(op, Visits { count, is_queued: false });
            operands.clear();
            operands.extend(op.operands(ir).map_while(|value| match count {
                u8::MAX => Some(self.analysis.unknown(ir, value)),
                _ => self.facts.get(value).cloned(),
            }));
            if operands.len() == op.operands(ir).len() {
                self.visit(op, &operands);
            }
        }
    }

    fn start(&mut self, block: Block) {
        let ir = self.ir;
        if !self.facts.is_reached(block) {
            self.is_passed.insert(block, ());
            return;
        }
        self.facts.reached.push(block);
        if block.region(ir).is_graph(ir) {
            // Ops that wait for each other would never get a fact.
            for op in block.ops(ir) {
                let is_early =
                    |user| block.ancestor_of(ir, user).is_none_or(|at| !op.is_before(ir, at));
                self.give_up(op.results(ir).filter(|result| result.users(ir).any(is_early)));
            }
        }
        match block.first_op(ir) {
            Some(op) => self.tasks.push(Task::From(op)),
            None => self.leave(block, None, &[]),
        }
    }

    fn visit(&mut self, op: Op, operands: &[A::Fact]) {
        let ir = self.ir;
        if let Some(callee) = self.calls.callee(op) {
            self.call(op, callee);
        } else if !op.has_regions(ir) {
            self.transfer(op, operands);
        } else if let Some(body) = self.calls.body(op) {
            self.give_up(op.results(ir));
            for region in op.regions(ir).filter(|_| !(self.is_skipped)(op)) {
                if region != body || self.calls.is_open(op) {
                    self.enter_blindly(region);
                }
            }
        } else if let Some(branch) = op.interface::<dyn RegionBranch>(ir) {
            let decided = self.decide(op, operands, |cx| branch.first_point(cx));
            let points =
                decided.map_or_else(|| branch.next_points(ir, Point::Outside), |it| smallvec![it]);
            for &point in points.iter().rev() {
                self.pass_to(op, &*branch, point, Some(&operands[branch.entry_operands(ir)]));
            }
            // The operands may have changed since these regions were entered from others.
            for region in op.regions(ir) {
                self.supply(op, operands, region, branch.supplied_arguments(ir, region));
            }
        } else {
            self.transfer(op, operands);
            for region in op.regions(ir).rev() {
                self.enter(region);
                self.supply(op, operands, region, usize::MAX);
            }
        }

        if op.successors(ir).len() > 0 {
            self.branch(op, operands);
        } else if op.next(ir).is_none() {
            self.leave(op.block(ir).expect("only ops in blocks are visited"), Some(op), operands);
        }
    }

    fn transfer(&mut self, op: Op, operands: &[A::Fact]) {
        for result in op.results(self.ir) {
            self.learn(result, self.analysis.transfer(self.ir, op, operands, result));
        }
    }

    fn supply(&mut self, op: Op, operands: &[A::Fact], region: Region, count: usize) {
        for argument in Point::Inside(region).values(self.ir, op).take(count) {
            self.learn(argument, self.analysis.supplied(self.ir, op, operands, argument));
        }
    }

    /// Asks `question` of `op`, with the constants that the facts about its operands imply.
    fn decide<T>(
        &self,
        op: Op,
        operands: &[A::Fact],
        question: impl FnOnce(&FoldContext) -> T,
    ) -> T {
        let types = op.operands(self.ir).types();
        let constants: SmallVec<[_; 8]> = operands
            .iter()
            .zip(types)
            .map(|(fact, ty)| self.analysis.constant(self.ir, fact, ty))
            .collect();
        question(&FoldContext::assuming(self.ir, op, &constants))
    }

    fn branch(&mut self, op: Op, operands: &[A::Fact]) {
        let (ir, branch) = (self.ir, op.interface::<dyn Branch>(self.ir));
        let taken =
            branch.as_ref().and_then(|it| self.decide(op, operands, |cx| it.taken_successor(cx)));
        for index in taken.map_or(0..op.successors(ir).len(), |taken| taken..taken + 1) {
            let block = op.successor(ir, index);
            let passed = branch.as_ref().map(|it| &operands[it.successor_operands(ir, index)]);
            self.receive(block.arguments(ir), passed);
            self.reach(block);
        }
    }

    /// Control goes to `point` of `op`, with these facts about what it carries, if they are known.
    fn pass_to(
        &mut self,
        op: Op,
        branch: &dyn RegionBranch,
        point: Point,
        carried: Option<&[A::Fact]>,
    ) {
        let values = point.values(self.ir, op);
        match point {
            Point::Outside => self.receive(values, carried),
            Point::Inside(region) if region.is_empty(self.ir) => self.give_up(op.results(self.ir)),
            Point::Inside(region) => {
                let (supplied, count) = (branch.supplied_arguments(self.ir, region), values.len());
                self.receive(values.slice(supplied.min(count)..count), carried);
                self.enter(region);
            }
        }
    }

    /// Control leaves the region of `block`, through its `last` op.
    fn leave(&mut self, block: Block, last: Option<Op>, operands: &[A::Fact]) {
        let (ir, parent) = (self.ir, block.parent(self.ir));
        let carried = last.and_then(|op| op.exit_operands(ir)).map(|range| &operands[range]);
        if self.calls.body(parent) == Some(block.region(ir)) {
            self.give_back(parent, carried);
        } else if parent != self.root
            && let Some(branch) = parent.interface::<dyn RegionBranch>(ir)
        {
            let exit = last.and_then(|op| Some((op, op.interface::<dyn RegionExit>(ir)?)));
            let decided =
                exit.and_then(|(op, exit)| self.decide(op, operands, |cx| exit.next_point(cx)));
            let all = || branch.next_points(ir, Point::Inside(block.region(ir)));
            for point in decided.map_or_else(all, |point| smallvec![point]) {
                self.pass_to(parent, &*branch, point, carried);
            }
        }
    }

    fn call(&mut self, op: Op, callee: Op) {
        let (ir, body) = (self.ir, self.calls.body(callee).expect("a callee has a body"));
        let passed = op.interface::<dyn Call>(ir).expect("the op is a call").passed(ir);
        let passed: Option<SmallVec<[_; 4]>> =
            passed.map(|it| self.facts.get(it).cloned()).collect();
        let passed = passed.filter(|_| !self.calls.is_open(callee));
        self.receive(Point::Inside(body).values(ir, callee), passed.as_deref());
        self.enter(body);
        self.returns.entry(callee).or_default().calls.push(op);
        self.hand_results(op, callee);
    }

    fn hand_results(&mut self, call: Op, callee: Op) {
        let returns = &self.returns[&callee];
        if returns.is_unknown {
            self.give_up(call.results(self.ir));
        } else if let Some(cells) = &returns.facts {
            let facts: SmallVec<[_; 4]> = cells.iter().map(|cell| cell.fact.clone()).collect();
            self.receive(call.results(self.ir), Some(&facts));
        }
    }

    fn give_back(&mut self, callee: Op, returned: Option<&[A::Fact]>) {
        let returns = self.returns.entry(callee).or_default();
        let changed = match (&mut returns.facts, returned) {
            (None, Some(facts)) => {
                returns.facts.replace(facts.iter().cloned().map(Cell::new).collect()).is_none()
            }
            (Some(cells), Some(facts)) if cells.len() == facts.len() => {
                cells.iter_mut().zip(facts).fold(false, |any, (cell, fact)| cell.absorb(fact) | any)
            }
            _ => !std::mem::replace(&mut returns.is_unknown, true),
        };
        if changed {
            returns.calls.clone().into_iter().for_each(|call| self.hand_results(call, callee));
        }
    }

    fn enter_blindly(&mut self, region: Region) {
        self.give_up(region.entry(self.ir).into_iter().flat_map(|entry| entry.arguments(self.ir)));
        self.enter(region);
    }

    fn enter(&mut self, region: Region) {
        let Some(entry) = region.entry(self.ir) else { return };
        if self.facts.blocks.insert(entry, ()).is_none() {
            let first = self.tasks.len();
            self.tasks.extend(region.blocks(self.ir).map(Task::Block));
            self.tasks[first..].reverse();
        }
    }

    fn reach(&mut self, block: Block) {
        if self.facts.blocks.insert(block, ()).is_none() && self.is_passed.contains(block) {
            self.tasks.push(Task::Block(block));
        }
    }

    fn receive(&mut self, values: Values, facts: Option<&[A::Fact]>) {
        match facts.filter(|facts| facts.len() == values.len()) {
            Some(facts) => {
                values.zip(facts).for_each(|(value, fact)| self.learn(value, fact.clone()))
            }
            None => self.give_up(values),
        }
    }

    fn give_up(&mut self, values: impl Iterator<Item = Value>) {
        values.for_each(|value| self.learn(value, self.analysis.unknown(self.ir, value)));
    }

    fn learn(&mut self, value: Value, fact: A::Fact) {
        if self.facts.absorb(value, fact) {
            for user in value.users(self.ir) {
                if let Some(Visits { is_queued: is_queued @ false, .. }) =
                    self.visited.get_mut(user)
                {
                    *is_queued = true;
                    self.revisits.push_back(user);
                }
            }
        }
    }
}
