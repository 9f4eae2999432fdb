//! Every operation on ranges, against the same operation on their members.

use super::IntRange;
use crate::number::Int;

type Operation = (&'static str, fn(IntRange, IntRange) -> IntRange, fn(&Int, &Int) -> Option<Int>);

#[rustfmt::skip]
const OPERATIONS: &[Operation] = &[
    ("add", IntRange::wrapping_add, |a, b| Some(a + b)),
    ("sub", IntRange::wrapping_sub, |a, b| Some(a - b)),
    ("mul", IntRange::wrapping_mul, |a, b| Some(a * b)),
    ("divs", IntRange::div_signed, Int::checked_div_signed),
    ("floordivs", IntRange::floor_div_signed, Int::checked_floor_div_signed),
    ("ceildivs", IntRange::ceil_div_signed, Int::checked_ceil_div_signed),
    ("divu", IntRange::div_unsigned, Int::checked_div_unsigned),
    ("ceildivu", IntRange::ceil_div_unsigned, Int::checked_ceil_div_unsigned),
    ("rems", IntRange::rem_signed, Int::checked_rem_signed),
    ("remu", IntRange::rem_unsigned, Int::checked_rem_unsigned),
    ("shl", IntRange::wrapping_shl, Int::checked_shl),
    ("shrs", IntRange::shr_signed, Int::checked_shr_signed),
    ("shru", IntRange::shr_unsigned, Int::checked_shr_unsigned),
    ("and", IntRange::and, |a, b| Some(a & b)),
    ("or", IntRange::or, |a, b| Some(a | b)),
    ("xor", IntRange::xor, |a, b| Some(a ^ b)),
    ("mins", IntRange::min_signed, |a, b| Some(a.min_signed(b))),
    ("maxs", IntRange::max_signed, |a, b| Some(a.max_signed(b))),
    ("minu", IntRange::min_unsigned, |a, b| Some(a.min_unsigned(b))),
    ("maxu", IntRange::max_unsigned, |a, b| Some(a.max_unsigned(b))),
    ("slt", |a, b| a.compare(b, true, |it| it.is_lt()), |a, b| Some(Int::from_bool(a.cmp_signed(b).is_lt()))),
    ("uge", |a, b| a.compare(b, false, |it| it.is_ge()), |a, b| Some(Int::from_bool(a.cmp_unsigned(b).is_ge()))),
    ("eq", |a, b| a.compare(b, false, |it| it.is_eq()), |a, b| Some(Int::from_bool(a == b))),
    ("sext", |a, _| a.sign_extend(2), |a, _| Some(a.sign_extend(2))),
    ("zext", |a, _| a.zero_extend(40), |a, _| Some(a.zero_extend(40))),
    ("widen", IntRange::widen, |_, b| Some(b.clone())),
    ("intersection", IntRange::intersection, |a, b| (a == b).then(|| a.clone())),
];

/// Tries the least range around each two of `numbers`, with those of them that it holds.
fn check(width: u32, numbers: &[i64]) {
    let mut ranges: Vec<(IntRange, Vec<Int>)> = Vec::new();
    for (at, &a) in numbers.iter().enumerate() {
        for &b in &numbers[at..] {
            let range = IntRange::constant(width, a).union(IntRange::constant(width, b));
            let members = numbers.iter().filter(|&&number| range.contains(number));
            ranges.push((range, members.map(|&number| Int::new(width, number)).collect()));
        }
    }
    for (name, on_ranges, on_members) in OPERATIONS {
        for ((a, xs), (b, ys)) in ranges.iter().flat_map(|a| ranges.iter().map(move |b| (a, b))) {
            let range = on_ranges(*a, *b);
            for result in xs.iter().flat_map(|x| ys.iter().flat_map(move |y| on_members(x, y))) {
                let result = result.to_i64().unwrap();
                assert!(
                    range.contains(result),
                    "{name} of {a} and {b} is {range}, without {result}"
                );
                let is_exact = range.as_constant() == Some(result) || *name == "widen";
                assert!(
                    is_exact || a.as_constant().and(b.as_constant()).is_none(),
                    "{name} of {a}"
                );
            }
        }
    }
}

#[test]
fn results_hold_every_outcome_at_small_widths() {
    check(1, &[-1, 0]);
    check(3, &[-4, -3, -2, -1, 0, 1, 2, 3]);
}

#[test]
fn results_hold_every_outcome_at_the_edges_of_64_bits() {
    check(64, &[i64::MIN, i64::MIN + 1, -1, 0, 1, 63, 1 << 32, i64::MAX]);
}
