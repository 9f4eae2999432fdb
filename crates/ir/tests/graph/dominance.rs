//! Dominance, against its definition.

use plica::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{find, new_ir, parse};

/// A region with a block for each list of successors.
fn region_of(ir: &mut Ir, graph: &[Vec<usize>]) -> (Region, Vec<Block>) {
    let state = OpState::named(ir, "x.cfg").with_regions(1);
    let region = ir.create(InsertPoint::TopLevel, &state).region(ir, 0);
    let blocks: Vec<_> = graph.iter().map(|_| region.add_block(ir, [])).collect();
    for (&block, targets) in blocks.iter().zip(graph) {
        let state =
            OpState::named(ir, "x.go").with_successors(targets.iter().map(|&at| blocks[at]));
        ir.create(InsertPoint::End(block), &state);
    }
    (region, blocks)
}

/// The vertices on the paths from `start` that avoid `banned`.
fn reach(graph: &[Vec<usize>], start: usize, banned: Option<usize>) -> Vec<bool> {
    let (mut seen, mut pending) = (vec![false; graph.len()], vec![start]);
    while let Some(at) = pending.pop() {
        if Some(at) != banned && !std::mem::replace(&mut seen[at], true) {
            pending.extend(&graph[at]);
        }
    }
    seen
}

fn graphs() -> impl Strategy<Value = Vec<Vec<usize>>> {
    use prop::collection::vec;
    let targets = |count| prop_oneof![1 => vec(0..count, 0), 8 => vec(0..count, 1..4)];
    (1..20_usize).prop_flat_map(move |count| vec(targets(count), count))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 500, ..ProptestConfig::default()
    })]

    #[test]
    fn a_dominator_is_on_every_path_from_the_entry(graph in graphs()) {
        let (mut ir, mut dominance) = (new_ir(), Dominance::new());
        let (region, blocks) = region_of(&mut ir, &graph);
        let tree = dominance.tree(&ir, region);
        let reachable = reach(&graph, 0, None);
        for (a, &block) in blocks.iter().enumerate() {
            assert_eq!(tree.is_reachable(block), reachable[a]);
            for (&other, avoids) in blocks.iter().zip(reach(&graph, 0, Some(a))) {
                assert_eq!(tree.dominates(block, other), !avoids);
            }
        }

        let (mut pending, mut order) = (vec![blocks[0]], Vec::new());
        while let Some(block) = pending.pop() {
            order.push(block);
            for child in tree.children(block).collect::<Vec<_>>().into_iter().rev() {
                assert_eq!(tree.immediate_dominator(child), Some(block));
                assert_eq!(tree.common_dominator(child, block), Some(block));
                assert!(tree.dominates(block, child));
                pending.push(child);
            }
        }
        assert_eq!(order.len(), reachable.iter().filter(|&&it| it).count());
        assert!(tree.pre_order().eq(order));
    }

    #[test]
    fn a_post_dominator_is_on_every_path_to_an_exit(graph in graphs()) {
        let (mut ir, mut dominance) = (new_ir(), Dominance::post());
        let (_, blocks) = region_of(&mut ir, &graph);
        let count = graph.len();
        let exits = |from, banned| {
            reach(&graph, from, banned).iter().zip(&graph).any(|(&seen, next)| seen && next.is_empty())
        };
        let always_ends = (0..count).all(|from| exits(from, None));
        for (a, b) in (0..count).flat_map(|a| (0..count).map(move |b| (a, b))) {
            let claimed = dominance.block_dominates(&ir, blocks[a], blocks[b]);
            let is_so = !exits(b, Some(a));
            assert!(if always_ends { claimed == is_so } else { !claimed || is_so });
        }
    }
}

#[test]
fn a_long_ladder_takes_little_time_and_no_stack() {
    let count = 50_000;
    let graph: Vec<_> = (0..count).map(|at| vec![(at + 1) % count, at / 2]).collect();
    let (mut ir, mut dominance) = (new_ir(), Dominance::new());
    let (region, blocks) = region_of(&mut ir, &graph);
    assert!(dominance.tree(&ir, region).pre_order().eq(blocks));
}

#[test]
fn ops_and_values_across_regions() {
    let (ir, module) = parse(
        r#"t.func @f(%x: i1) {
          %a = "x.a"() : () -> i1
          %outer = "x.outer"() ({ %b = "x.b"() : () -> i1  "x.c"() : () -> () }) : () -> i1
          "x.go"() [^left, ^join] : () -> ()
        ^left:
          "x.left"() [^join] : () -> ()
        ^join:
          t.ret
        }"#,
    );
    let [a, outer, b, c, left, ret] =
        find(&ir, module, ["x.a", "x.outer", "x.b", "x.c", "x.left", "t.ret"]);
    let (mut before, mut after) = (Dominance::new(), Dominance::post());
    for (first, second) in [(a, b), (outer, b), (a, ret), (c, b), (b, b)] {
        assert!(before.properly_dominates(&ir, first, second));
    }
    for (first, second) in [(a, a), (b, outer), (b, ret), (left, ret), (ret, a)] {
        assert!(!before.properly_dominates(&ir, first, second));
    }
    assert!(before.dominates(&ir, a, a));
    assert!(before.value_dominates(&ir, a.block(&ir).unwrap().argument(&ir, 0), c));
    assert!(before.value_dominates(&ir, outer.result(&ir, 0), ret));
    assert!(!before.value_dominates(&ir, outer.result(&ir, 0), c));
    assert!(after.properly_dominates(&ir, ret, b) && after.properly_dominates(&ir, outer, a));
    assert!(!after.properly_dominates(&ir, left, a) && !after.properly_dominates(&ir, a, outer));
}
