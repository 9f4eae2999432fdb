use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::AffineOp::{Add, CeilDiv, FloorDiv, Mod, Mul};
use super::*;

const MIN: i64 = i64::MIN;
const MAX: i64 = i64::MAX;

fn d(position: u32) -> AffineExpr {
    AffineExpr::dim(position)
}

fn s(position: u32) -> AffineExpr {
    AffineExpr::symbol(position)
}

#[track_caller]
fn check(value: impl ToString, text: &str) {
    assert_eq!(value.to_string(), text);
}

#[test]
fn construction_simplifies_locally() {
    check(d(1) + 2 + s(0) + 3, "d1 + s0 + 5");
    check(d(0) * 2 + d(0) * -2, "0");
    check(d(0) * 2 * s(0) * 3, "(d0 * s0) * 6");
    check((d(0) * 8 + d(1)).floor_div(4), "d0 * 2 + d1 floordiv 4");
    check((d(0) * 8 + d(1)).ceil_div(4), "(d0 * 8 + d1) ceildiv 4");
    check((d(0) * 8 + d(1).modulo(12)).modulo(4), "d1 mod 4");
    check(d(0) + d(1) - d(1).floor_div(4) * 4, "d0 + d1 mod 4");
    check(d(0) - d(0).floor_div(s(0)) * s(0), "d0 mod s0");
}

#[test]
fn only_a_subtracted_floor_makes_a_remainder() {
    check(d(0) - d(0).ceil_div(4) * 4, "d0 - (d0 ceildiv 4) * 4");
    check(s(0) + (s(0).floor_div(s(1)) * s(1) - 1), "s0 + (s0 floordiv s1) * s1 - 1");
}

#[test]
fn what_overflows_or_has_no_value_is_left_alone() {
    check(d(0) + MAX + 9, "d0 + 9223372036854775807 + 9");
    check((d(0) * (1 << 62) * 6).simplify(), "(d0 * 4611686018427387904) * 6");
    check(AffineExpr::constant(MIN).floor_div(-1), "(-9223372036854775807 - 1) floordiv -1");
    check(AffineExpr::constant(6).modulo(0).simplify(), "6 mod 0");
    assert_eq!(d(0).floor_div(s(0)).evaluate(&|_| Some(0)), None);
    assert_eq!((d(0) + 1).evaluate(&|_| Some(MAX)), None);
}

#[test]
fn signs_print_unambiguously() {
    check((-d(0)).floor_div(3), "(-d0) floordiv 3");
    check(-d(0).floor_div(3), "-(d0 floordiv 3)");
    check(d(0) - (d(1) + d(0).modulo(3)), "d0 - (d1 + d0 mod 3)");
    check(d(0) + MIN, "d0 + (-9223372036854775807 - 1)");
    check(d(0) + d(1) * MIN, "d0 + d1 * (-9223372036854775807 - 1)");
}

#[test]
fn simplification_collects_and_cancels() {
    check((d(1) + d(0) * 2 + s(0) - d(1)).simplify(), "d0 * 2 + s0");
    check((d(0) * 2 + 2).ceil_div(4).simplify(), "(d0 + 1) ceildiv 2");
    check((d(0) + d(1) - (d(1) + d(0) + 3)).floor_div(4).modulo(4).simplify(), "3");
    check((d(0) * s(0) + s(0)).floor_div(s(0)).simplify(), "d0 + 1");
    check((d(0) - d(0).modulo(s(0))).modulo(s(0)).simplify(), "0");
    check((d(1) * s(0) + s(1) + d(0) * s(1) + d(1)).simplify(), "d0 * s1 + d1 + d1 * s0 + s1");
}

#[test]
fn simplification_keeps_semi_affine_values() {
    check((s(0) * s(1)).floor_div(s(0)).floor_div(s(0)).simplify(), "s1 floordiv s0");
    check((d(0).modulo(s(0)) + d(0) * s(0)).simplify(), "d0 mod s0 + d0 * s0");
    let halves = (d(0) * s(0)).floor_div(2) + (d(1) * s(0)).floor_div(2);
    for expr in [halves.floor_div(s(0)), (d(0) - d(0).modulo(s(0))).floor_div(s(0))] {
        let value = |variable| Some(if variable == Variable::Symbol(0) { 2 } else { 7 });
        assert_eq!(expr.simplify().evaluate(&value), expr.evaluate(&value));
    }
}

#[test]
fn what_is_plainly_simplified_comes_out_of_its_linear_form_as_it_is() {
    let terms = [d(0), d(0) * 4, d(1) * -1, d(1) * 6, s(0), s(0) * 2, 3.into(), 8.into(), 0.into()];
    let mut plain = 0;
    for pick in 0..terms.len().pow(3) {
        let sum: AffineExpr = [1, 9, 81].map(|at| terms[pick / at % 9].clone()).into_iter().sum();
        let divisions = [2, 4, 6].map(|by| [sum.floor_div(by), sum.ceil_div(by), sum.modulo(by)]);
        for expr in
            divisions.as_flattened().iter().chain([&sum]).filter(|it| it.is_plainly_simplified())
        {
            let mut flattener = Flattener::default();
            let form = flattener.flatten(expr).unwrap();
            assert_eq!(flattener.to_expr(&form).to_string(), expr.to_string());
            plain += usize::from(expr.divides());
        }
    }
    assert!(plain > 1000, "{plain}");
}

#[test]
fn locals_describe_their_quotients() {
    let mut flattener = Flattener::default();
    let form = flattener.flatten(&(d(0).ceil_div(4) * 2 + d(0).ceil_div(4) + 1)).unwrap();
    assert_eq!((&form.terms[..], form.constant), (&[(Column::Local(0), 3)][..], 1));
    let (numerator, denominator) = flattener.locals()[0].quotient.clone().unwrap();
    check(flattener.to_expr(&numerator).floor_div(denominator), "(d0 + 3) floordiv 4");
}

#[test]
fn maps_compose_and_drop_inputs() {
    let outer = AffineMap::new(2, 1, [d(0) + d(1) * s(0)]);
    let inner = AffineMap::new(2, 1, [d(1) + 1, s(0)]);
    let composed = outer.compose(&inner);
    check(&composed, "(d0, d1)[s0, s1] -> (d1 + s0 * s1 + 1)");
    check(composed.retain_inputs(&composed.used_inputs()), "(d0)[s0, s1] -> (d0 + s0 * s1 + 1)");
    check(inner.fold_constants(&[None, Some(4), None]), "(d0, d1)[s0] -> (5, s0)");
}

#[test]
fn permutations_invert() {
    let map = AffineMap::permutation(&[2, 0, 1]).unwrap();
    assert!(!map.is_identity() && map.compose(&map.inverse_permutation().unwrap()).is_identity());
    assert_eq!(AffineMap::permutation(&[0, 0]), None);
    assert_eq!(AffineMap::permutation(&[0, 2]), None);
    assert_eq!(AffineMap::new(2, 0, [d(1)]).inverse_permutation(), None);
}

#[test]
fn sets_borrow_the_algebra_of_maps() {
    let constraint = |expr, is_equality| Constraint { expr, is_equality };
    let set = IntegerSet::new(1, 0, [constraint(d(0) - 2, false), constraint(d(0), true)]);
    check(set.with_map(&set.to_map().shift(1, 1)), "(d0, d1)[s0] : (d1 - 2 >= 0, d1 == 0)");
    check(IntegerSet::new(0, 0, []), "() : (0 == 0)");
}

#[test]
fn bounds_follow_signs_and_periods() {
    let of = |_| Bounds::between(0, 3);
    assert_eq!((d(0) * 2 - d(1)).bounds(&of), Bounds::between(-3, 6));
    assert_eq!((d(0) + 9).modulo(8).bounds(&of), Bounds::between(1, 4));
    assert_eq!((d(0) + 6).modulo(8).bounds(&of), Bounds::between(0, 7));
    assert_eq!((d(0) * MAX).bounds(&of), Bounds { lower: Some(0), upper: None });
}

#[test]
fn strides_come_from_linear_layouts() {
    let shape = [Some(2), None, Some(5)];
    let strided = Strides { offset: None, strides: [None, Some(5), Some(1)][..].into() };
    check(strided.to_map(), "(d0, d1, d2)[s0, s1] -> (d0 * s1 + s0 + d1 * 5 + d2)");
    assert_eq!(Strides::from_map(&strided.to_map(), &shape).as_ref(), Some(&strided));
    let contiguous = Strides { offset: Some(0), ..strided };
    assert_eq!(Strides::from_map(&AffineMap::identity(3), &shape), Some(contiguous));
    assert_eq!(Strides::from_map(&AffineMap::new(1, 0, [d(0).modulo(2)]), &[None]), None);
}

#[test]
fn long_sums_need_no_stack() {
    const TERMS: u32 = 100_000;
    let build = |scale: i64| (0..TERMS).map(|i| d(i) * scale).sum::<AffineExpr>();
    let sum = build(4);
    assert_eq!(sum.depth(), 2);
    assert!(HashSet::from([build(4)]).contains(&sum));
    assert!(sum.to_string().ends_with(" + d99999 * 4"));
    assert!(sum.floor_div(4) == build(1) && sum.simplify() == sum);
    assert!(sum.shift(1, 0).uses(Variable::Dim(TERMS)));
    assert_eq!(sum.evaluate(&|_| Some(1)), Some(400_000));
}

#[test]
fn awkward_sums_stay_shallow() {
    let constants = (0..20_000).fold(d(0), |sum, i| sum + MAX + d(i));
    let quotients = (0..2_000).fold(d(0) + s(0), |sum, i| sum + d(i).floor_div(2) * 3);
    assert!(constants.depth() < 50 && quotients.depth() < 50);
}

#[test]
fn nested_remainders_do_not_explode() {
    let nest = (0..100).fold(d(0), |inner, i| (inner * 3 + d(1)).modulo(101 + i));
    assert!(nest.simplify().size() < 100_000);
}

/// An expression as written, before any simplification.
#[derive(Clone, Debug)]
enum Tree {
    Leaf(AffineExpr),
    Node(AffineOp, Box<Tree>, Box<Tree>),
}

impl Tree {
    fn build(&self) -> AffineExpr {
        match self {
            Self::Leaf(leaf) => leaf.clone(),
            Self::Node(op, lhs, rhs) => AffineExpr::binary(*op, lhs.build(), rhs.build()),
        }
    }
}

/// Arithmetic wide enough to show an overflow in the code under test.
fn wide(op: AffineOp, a: i128, b: i128) -> Option<i128> {
    let floor = |a: i128| a.checked_mul(b.signum())?.checked_div_euclid(b.checked_abs()?);
    match op {
        Add => a.checked_add(b),
        Mul => a.checked_mul(b),
        FloorDiv => floor(a),
        CeilDiv => floor(a.checked_neg()?)?.checked_neg(),
        Mod => (b > 0).then(|| a.rem_euclid(b)),
    }
}

fn value_of(expr: &AffineExpr, point: &[i64; 4]) -> Option<i128> {
    match expr.kind() {
        AffineKind::Binary(op, a, b) => wide(op, value_of(a, point)?, value_of(b, point)?),
        AffineKind::Constant(value) => Some(value.into()),
        _ => Some(point[expr.as_variable()?.operand_index(2)].into()),
    }
}

fn written_value(tree: &Tree, point: &[i64; 4]) -> Option<i128> {
    match tree {
        Tree::Leaf(leaf) => value_of(leaf, point),
        Tree::Node(op, a, b) => wide(*op, written_value(a, point)?, written_value(b, point)?),
    }
}

fn trees() -> impl Strategy<Value = Tree> {
    let number = prop_oneof![
        12 => -4i64..9,
        1 => prop::sample::select(vec![MIN, MIN + 1, MAX, 1 << 62]),
    ];
    let factor =
        prop_oneof![2 => number.prop_map(AffineExpr::constant), 1 => (0u32..2).prop_map(s)];
    let leaf = prop_oneof![(0u32..2).prop_map(d), factor.clone()].prop_map(Tree::Leaf);
    let op = prop::sample::select(vec![Mul, Mul, FloorDiv, CeilDiv, Mod]);
    leaf.prop_recursive(5, 32, 2, move |inner| {
        prop_oneof![
            (Just(Add), inner.clone(), inner.clone()),
            (op.clone(), inner, factor.clone().prop_map(Tree::Leaf)),
        ]
        .prop_map(|(op, lhs, rhs)| Tree::Node(op, lhs.into(), rhs.into()))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_algebra_agrees_with_arithmetic(
        tree in trees(),
        point in [-20i64..20, -20i64..20, 1i64..7, 1i64..7],
    ) {
        let Some(value) = written_value(&tree, &point) else { return Ok(()) };
        let expr = tree.build();
        let at = |variable: Variable| point[variable.operand_index(2)];
        prop_assert_eq!(value_of(&expr, &point), Some(value));
        prop_assert_eq!(value_of(&expr.simplify(), &point), Some(value));
        prop_assert_eq!(value_of(&expr.substitute(|v| at(v).into()), &[0; 4]), Some(value));
        prop_assert!(expr.evaluate(&|v| Some(at(v))).is_none_or(|v| i128::from(v) == value));
        prop_assert!(value.unsigned_abs().is_multiple_of(expr.largest_known_divisor().into()));
        let skew = AffineMap::new(2, 0, [d(1) - 1, d(0) + d(1)]);
        let composed = AffineMap::new(2, 2, [expr.clone()]).compose(&skew);
        let moved = [point[1] - point[0] - 1, point[0] + 1, point[2], point[3]];
        prop_assert_eq!(value_of(&composed.results()[0], &moved), Some(value));
        prop_assert!(expr.is_well_formed() && expr.simplify().is_well_formed());
        let bounds = expr.bounds(&|v| Bounds::between(at(v) - 1, at(v) + 2));
        prop_assert!(bounds.lower.is_none_or(|lower| i128::from(lower) <= value));
        prop_assert!(bounds.upper.is_none_or(|upper| i128::from(upper) >= value));
    }
}
