use super::*;

/// A seeded stream of numbers from `-limit` to `limit`.
fn numbers(mut state: u64) -> impl FnMut(i64) -> i64 {
    move |limit| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as i64 % (2 * limit + 1) - limit
    }
}

fn at(form: &Linear, point: [i64; 3]) -> i128 {
    form.offset()
        + form.terms().iter().map(|&(var, by)| i128::from(by * point[var.0 as usize])).sum::<i128>()
}

#[test]
fn answers_agree_with_enumeration() {
    let mut next = numbers(1);
    let mut inhabited = 0;
    for _ in 0..300 {
        let mut set = Set::with_vars(3);
        let mut points: Vec<_> = (0..343).map(|n| [n % 7 - 3, n / 7 % 7 - 3, n / 49 - 3]).collect();
        for var in (0..3).map(Var) {
            set.require_le(-3, var);
            set.require_le(var, 3);
        }
        let mut form =
            || (0..3).fold(Linear::from(next(9)), |sum, var| sum.plus(next(5), &Var(var).into()));
        let (goal, forms) = (form(), [form(), form(), form(), form()]);
        for form in forms {
            match next(3) {
                0 => {
                    set.require_eq(&form, 0);
                    points.retain(|&point| at(&form, point) == 0);
                }
                1 => {
                    let remainder = set.modulo(&form, 3);
                    set.require_eq(remainder, 1);
                    points.retain(|&point| at(&form, point).rem_euclid(3) == 1);
                }
                2 => {
                    let quotient = set.ceil_div(&form, 4);
                    set.require_le(quotient, Var(0));
                    points.retain(|&point| (at(&form, point) + 3).div_euclid(4) <= point[0].into());
                }
                _ => {
                    points.retain(|&point| at(&form, point) >= 0);
                    set.require_nonnegative(form);
                }
            }
        }
        let budget = &mut Budget(500_000);
        inhabited += usize::from(!points.is_empty());
        assert_eq!(set.is_empty(budget), Some(points.is_empty()), "{set:?}");
        assert_eq!(
            set.minimum(&goal, budget),
            points.iter().map(|&point| at(&goal, point)).min(),
            "{set:?}"
        );
        let exact = set.project(|var| var == Var(0), budget).unwrap();
        let shadow = set.shadow(|var| var == Var(0), budget).unwrap();
        for x in -4..=4 {
            let mut holds = |set: &Set| {
                let mut slice = set.clone();
                slice.require_eq(Var(0), x);
                !slice.is_empty(budget).unwrap()
            };
            let expected = points.iter().any(|point| point[0] == x);
            assert_eq!(holds(&exact), expected, "{set:?}");
            assert!(holds(&shadow) || !expected, "{set:?}");
        }
    }
    assert!((50..250).contains(&inhabited), "{inhabited}");
}

#[test]
fn overflow_and_an_empty_budget_give_no_answer() {
    let mut set = Set::default();
    let x = Linear::from(set.var());
    set.require_le(0, &x);
    assert_eq!(set.is_empty(&mut Budget(0)), None);
    assert_eq!(set.maximum(&x, &mut Budget::default()), None);
    set.require_lt(&x * i64::MAX * 2, 0);
    assert_eq!(set.is_empty(&mut Budget::default()), None);
    set.require_lt(&x, 0);
    assert_eq!(set.is_empty(&mut Budget::default()), Some(true));
}

#[test]
fn an_intersection_has_the_limits_of_both() {
    let (mut low, mut high) = (Set::with_vars(1), Set::with_vars(1));
    low.require_le(Var(0), 7);
    high.require_le(3, Var(0));
    low.intersect(&high);
    let (form, budget) = (Linear::from(Var(0)), &mut Budget::default());
    assert_eq!((low.minimum(&form, budget), low.maximum(&form, budget)), (Some(3), Some(7)));
}
