//! The strongly connected components of a directed graph.

/// Groups the vertices `0..count` into sets that can all reach each other. A set comes after every
/// other set that it has an edge to.
pub fn strong_components<I: Iterator<Item = usize>>(
    count: usize,
    successors: impl Fn(usize) -> I,
) -> Vec<Vec<usize>> {
    const UNSEEN: usize = usize::MAX - 1;
    const DONE: usize = usize::MAX;
    // For a vertex in `open`, the lowest position there that it is known to reach.
    let mut lowest = vec![UNSEEN; count];
    let (mut open, mut path, mut components) = (Vec::new(), Vec::new(), Vec::new());
    for start in 0..count {
        let mut next = Some(start);
        loop {
            if let Some(vertex) = next.filter(|&vertex| lowest[vertex] == UNSEEN) {
                lowest[vertex] = open.len();
                path.push((vertex, open.len(), successors(vertex)));
                open.push(vertex);
            }
            let Some((vertex, position, edges)) = path.last_mut() else { break };
            if let Some(reached) = next {
                lowest[*vertex] = lowest[*vertex].min(lowest[reached]);
            }
            next = edges.next();
            if next.is_none() {
                if lowest[*vertex] == *position {
                    let component = open.split_off(*position);
                    component.iter().for_each(|&member| lowest[member] = DONE);
                    components.push(component);
                }
                next = path.pop().map(|(finished, ..)| finished);
            }
        }
    }
    components
}

#[test]
fn rings_are_grouped_and_come_after_what_they_reach() {
    let edges: [&[usize]; 6] = [&[1], &[2, 4], &[0, 3], &[3], &[3, 1], &[0]];
    let components = strong_components(6, |vertex| edges[vertex].iter().copied());
    assert_eq!(components, [vec![3], vec![0, 1, 2, 4], vec![5]]);
}
