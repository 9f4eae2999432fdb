//! States that flow through the places between ops, such as what memory holds.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use plica_ir::interfaces::{Point, RegionBranch};
use plica_ir::{Block, Ir, Op, Region};
use smallvec::SmallVec;

use super::{Cell, Lattice};
use crate::CallGraph;

/// Which way states flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// With control: a state is about what has happened.
    Forward,
    /// Against control: a state is about what will happen.
    Backward,
}

/// An analysis that has one state for each place between ops.
pub trait Dense {
    /// What is known at one place.
    type State: Lattice;

    /// Which way states flow.
    const DIRECTION: Direction;

    /// The state at the boundary with code that cannot be seen, such as where a public function
    /// starts, or going backward, where it ends.
    fn unknown(&self) -> Self::State;

    /// Turns the state on one side of `op` into that on its other side. It is not asked of an op
    /// whose regions or callee the solver can follow.
    fn transfer(&self, ir: &Ir, op: Op, state: &mut Self::State);
}

/// What [`dense`] found. A place that no state flows to has none.
#[derive(Debug)]
pub struct States<L> {
    places: HashMap<Place, usize>,
    cells: Vec<Option<Cell<L>>>,
}

impl<L> States<L> {
    /// The state just before `op` runs.
    pub fn before(&self, op: Op) -> Option<&L> {
        self.at(Place::Before(op))
    }

    /// The state just after `op` has run.
    pub fn after(&self, op: Op) -> Option<&L> {
        self.at(Place::After(op))
    }

    fn at(&self, place: Place) -> Option<&L> {
        Some(&self.cells[*self.places.get(&place)?].as_ref()?.fact)
    }
}

/// Runs `analysis` on everything in `root`. Every branch is taken to be possible.
pub fn dense<A: Dense>(ir: &Ir, root: Op, analysis: &A) -> States<A::State> {
    let mut graph = Graph { direction: A::DIRECTION, places: HashMap::new(), edges: Vec::new() };
    graph.number(Place::Unseen);
    let calls = CallGraph::new(ir, root);
    root.walk(ir).for_each(|op| graph.add(ir, op, op == root, &calls));

    let mut cells = vec![None; graph.edges.len()];
    cells[0] = Some(Cell::new(analysis.unknown()));
    // Places are numbered in the order of the text, so this follows the flow.
    let mut pending = BTreeSet::from([0]);
    let is_forward = A::DIRECTION == Direction::Forward;
    while let Some(from) = if is_forward { pending.pop_first() } else { pending.pop_last() } {
        for &(to, through) in &graph.edges[from] {
            let Some(Cell { fact: mut state, .. }) = cells[from].clone() else { continue };
            if let Some(op) = through {
                analysis.transfer(ir, op, &mut state);
            }
            let changed = match &mut cells[to] {
                Some(cell) => cell.absorb(&state),
                empty => empty.replace(Cell::new(state)).is_none(),
            };
            if changed {
                pending.insert(to);
            }
        }
    }
    States { places: graph.places, cells }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Place {
    /// Code outside the analysis.
    Unseen,
    Start(Block),
    Before(Op),
    After(Op),
    /// Where all ways out of a region meet.
    Exit(Region),
}

/// Where a state flows next, and the op that changes it on the way.
type Step = (usize, Option<Op>);

/// The control flow, turned round if the analysis goes backward.
struct Graph {
    direction: Direction,
    places: HashMap<Place, usize>,
    edges: Vec<SmallVec<[Step; 1]>>,
}

impl Graph {
    fn number(&mut self, place: Place) -> usize {
        *self.places.entry(place).or_insert_with(|| {
            self.edges.push(SmallVec::new());
            self.edges.len() - 1
        })
    }

    fn step(&mut self, from: Place, to: Place, through: Option<Op>) {
        let ends = (self.number(from), self.number(to));
        let (from, to) = if self.direction == Direction::Forward { ends } else { (ends.1, ends.0) };
        if to != 0 {
            self.edges[from].push((to, through));
        }
    }

    /// Control comes from `from`, runs `region`, and goes to `to`.
    fn visit(&mut self, ir: &Ir, from: Place, region: Region, to: Place) {
        self.step(from, start(ir, region), None);
        self.step(Place::Exit(region), to, None);
    }

    fn add(&mut self, ir: &Ir, op: Op, is_root: bool, calls: &CallGraph) {
        let (before, after) = (Place::Before(op), Place::After(op));
        if let Some(branch) = op.interface::<dyn RegionBranch>(ir).filter(|_| !is_root) {
            let exits = op.regions(ir).map(|region| (Point::Inside(region), Place::Exit(region)));
            for (point, from) in [(Point::Outside, before)].into_iter().chain(exits) {
                for next in branch.next_points(ir, point) {
                    let to =
                        if let Point::Inside(region) = next { start(ir, region) } else { after };
                    self.step(from, to, None);
                }
            }
        } else {
            match calls.callee(op).and_then(|callee| calls.body(callee)) {
                Some(body) => self.visit(ir, before, body, after),
                None => self.step(before, after, Some(op)),
            }
            let is_closed = |region| calls.body(op) == Some(region) && !calls.is_open(op);
            for region in op.regions(ir).filter(|&region| !is_closed(region)) {
                self.visit(ir, Place::Unseen, region, Place::Unseen);
            }
        }

        for block in op.regions(ir).flat_map(|region| region.blocks(ir)) {
            let mut place = Place::Start(block);
            for op in block.ops(ir) {
                self.step(place, Place::Before(op), None);
                place = Place::After(op);
            }
            block.successors(ir).for_each(|next| self.step(place, Place::Start(next), None));
            if block.successors(ir).len() == 0 {
                self.step(place, Place::Exit(block.region(ir)), None);
            }
        }
    }
}

fn start(ir: &Ir, region: Region) -> Place {
    region.entry(ir).map_or(Place::Exit(region), Place::Start)
}
