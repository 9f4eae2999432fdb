//! Immediate dominators of a numbered graph, by Lengauer and Tarjan's method, in O(E log V).

/// The vertex where every path starts.
pub(super) const ROOT: u32 = 0;
pub(super) const NONE: u32 = u32::MAX;

/// The neighbours of each vertex, packed into one list.
struct Adjacency {
    starts: Vec<u32>,
    neighbours: Vec<u32>,
}

impl Adjacency {
    fn new(count: usize, edges: impl DoubleEndedIterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0; count + 1];
        edges.clone().for_each(|(from, _)| starts[from as usize] += 1);
        (0..count).for_each(|vertex| starts[vertex + 1] += starts[vertex]);
        let mut neighbours = vec![0; starts[count] as usize];
        for (from, to) in edges.rev() {
            starts[from as usize] -= 1;
            neighbours[starts[from as usize] as usize] = to;
        }
        Self { starts, neighbours }
    }

    fn of(&self, vertex: u32) -> &[u32] {
        let vertex = vertex as usize;
        &self.neighbours[self.starts[vertex] as usize..self.starts[vertex + 1] as usize]
    }
}

/// What is known about a vertex. It is stored at, and refers to others by, depth-first number.
#[derive(Clone, Copy)]
struct State {
    parent: u32,
    semidominator: u32,
    /// A shortcut up the depth-first tree, over vertices that are done.
    ancestor: u32,
    /// The vertex with the least semidominator among those that the shortcut passes.
    best: u32,
    /// The list of vertices that wait because this one is their semidominator.
    first_waiting: u32,
    next_waiting: u32,
}

pub(super) struct Solution {
    /// The vertices that the root reaches, in depth-first order.
    pub vertices: Vec<u32>,
    /// For each of those, the position in `vertices` of its immediate dominator.
    pub dominators: Vec<u32>,
}

impl Solution {
    /// With `adopts_rest`, the root gets an edge to the last unreached vertex until there is none.
    pub fn new(count: usize, edges: &[(u32, u32)], adopts_rest: bool) -> Self {
        let forward = Adjacency::new(count, edges.iter().copied());
        let backward = Adjacency::new(count, edges.iter().map(|&(from, to)| (to, from)));

        let mut numbers = vec![NONE; count];
        let (mut vertices, mut states) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let adopted = if adopts_rest { 1..count as u32 } else { 0..0 };
        let mut pending: Vec<(u32, u32)> =
            adopted.chain([ROOT]).map(|vertex| (vertex, 0)).collect();
        while let Some((vertex, parent)) = pending.pop() {
            if numbers[vertex as usize] == NONE {
                let number = vertices.len() as u32;
                numbers[vertex as usize] = number;
                vertices.push(vertex);
                states.push(State {
                    parent,
                    semidominator: number,
                    ancestor: NONE,
                    best: number,
                    first_waiting: NONE,
                    next_waiting: NONE,
                });
                pending.extend(forward.of(vertex).iter().rev().map(|&next| (next, number)));
            }
        }

        let mut forest = Forest { states, path: Vec::new() };
        let mut dominators = vec![0; vertices.len()];
        for at in (1..vertices.len()).rev() {
            let parent = forest.states[at].parent;
            let sources = backward.of(vertices[at]).iter().map(|&from| numbers[from as usize]);
            let candidates = sources.filter(|&from| from != NONE).map(|from| forest.least(from).1);
            let semidominator = candidates.fold(parent, u32::min);
            let head = &mut forest.states[semidominator as usize].first_waiting;
            let next_waiting = std::mem::replace(head, at as u32);
            let state = &mut forest.states[at];
            *state = State { semidominator, ancestor: parent, next_waiting, ..*state };

            let mut waiting =
                std::mem::replace(&mut forest.states[parent as usize].first_waiting, NONE);
            while waiting != NONE {
                let (best, least) = forest.least(waiting);
                dominators[waiting as usize] = if least < parent { best } else { parent };
                waiting = forest.states[waiting as usize].next_waiting;
            }
        }
        for at in 1..vertices.len() {
            if dominators[at] != forest.states[at].semidominator {
                dominators[at] = dominators[dominators[at] as usize];
            }
        }
        Self { vertices, dominators }
    }
}

struct Forest {
    states: Vec<State>,
    path: Vec<u32>,
}

impl Forest {
    /// Among `vertex` and the finished vertices above it, the one with the least semidominator,
    /// and that semidominator. The path is shortened for next time.
    fn least(&mut self, vertex: u32) -> (u32, u32) {
        let states = &mut self.states;
        let mut at = vertex;
        while let Some(above) = states.get(states[at as usize].ancestor as usize)
            && above.ancestor != NONE
        {
            self.path.push(at);
            at = states[at as usize].ancestor;
        }
        while let Some(below) = self.path.pop() {
            let (upper, lower) = (states[at as usize], states[below as usize]);
            let rank = |state: State| states[state.best as usize].semidominator;
            let best = if rank(upper) < rank(lower) { upper.best } else { lower.best };
            states[below as usize] = State { best, ancestor: upper.ancestor, ..lower };
            at = below;
        }
        let best = states[vertex as usize].best;
        (best, states[best as usize].semidominator)
    }
}
