use dashu_int::IBig;
use proptest::prelude::*;

use super::Int;
use crate::number::seeded;

/// Two integers of one width, often small or at an end of the range.
fn pairs() -> impl Strategy<Value = (Int, Int)> {
    let widths = prop::sample::select(vec![1, 2, 7, 32, 63, 64, 65, 127, 128, 129, 200]);
    widths.prop_flat_map(|width| {
        let int = prop_oneof![
            (-3..70i64).prop_map(move |n| Int::new(width, n)),
            (-2..2i64).prop_map(move |n| Int::signed_min(width) + Int::new(width, n)),
            (0..width, -1..2i64).prop_map(move |(shift, n)| Int::new(width, n) << shift),
            any::<[u8; 25]>().prop_map(move |bytes| Int::from_le_bytes(width, &bytes)),
        ];
        (int.clone(), int)
    })
}

fn unsigned(value: &Int) -> IBig {
    value.unsigned().into()
}

fn power_of_two(exponent: u32) -> IBig {
    IBig::ONE << exponent as usize
}

fn floor_div(a: &IBig, b: &IBig) -> IBig {
    (a - (a % b + b) % b) / b
}

fn decimal(value: &Int, signed: bool) -> String {
    let mut text = Vec::new();
    value.write_decimal(signed, &mut text);
    String::from_utf8(text).unwrap()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn results_wrap_and_overflow_says_when((a, b) in pairs()) {
        let (sa, sb, ua, ub) = (a.signed(), b.signed(), unsigned(&a), unsigned(&b));
        let modulus = power_of_two(a.width());
        for (result, signed, exact, overflows) in [
            (&a + &b, &sa + &sb, &ua + &ub, (a.add_overflows_signed(&b), a.add_overflows_unsigned(&b))),
            (&a - &b, &sa - &sb, &ua - &ub, (a.sub_overflows_signed(&b), a.sub_overflows_unsigned(&b))),
            (&a * &b, &sa * &sb, &ua * &ub, (a.mul_overflows_signed(&b), a.mul_overflows_unsigned(&b))),
        ] {
            prop_assert_eq!(unsigned(&result), (&exact % &modulus + &modulus) % &modulus);
            prop_assert_eq!(overflows, (result.signed() != signed, unsigned(&result) != exact));
        }
        prop_assert_eq!(a.mul_high_signed(&b).signed(), floor_div(&(&sa * &sb), &modulus));
        prop_assert_eq!(unsigned(&a.mul_high_unsigned(&b)), &ua * &ub / modulus);
        prop_assert_eq!((a.cmp_signed(&b), a.cmp_unsigned(&b)), (sa.cmp(&sb), ua.cmp(&ub)));
        prop_assert_eq!(unsigned(&(&a & &b)), &ua & &ub);
        prop_assert_eq!(unsigned(&(&a | &b)), &ua | &ub);
        prop_assert_eq!(unsigned(&(&a ^ &b)), ua ^ ub);
    }

    #[test]
    fn division_matches_unbounded_integers((a, b) in pairs()) {
        prop_assume!(!b.is_zero());
        let (sa, sb, ua, ub) = (a.signed(), b.signed(), unsigned(&a), unsigned(&b));
        let fit = |value| Some(Int::wrap(a.width(), value));
        let checked = |value: IBig| fit(value.clone()).filter(|int| int.signed() == value);
        prop_assert_eq!(a.checked_div_signed(&b), checked(&sa / &sb));
        prop_assert_eq!(a.checked_rem_signed(&b), checked(&sa % &sb));
        prop_assert_eq!(a.checked_floor_div_signed(&b), checked(floor_div(&sa, &sb)));
        prop_assert_eq!(a.checked_ceil_div_signed(&b), checked(-floor_div(&-sa, &sb)));
        prop_assert_eq!(a.checked_div_unsigned(&b), fit(&ua / &ub));
        prop_assert_eq!(a.checked_rem_unsigned(&b), fit(&ua % &ub));
        prop_assert_eq!(a.checked_ceil_div_unsigned(&b), fit(-floor_div(&-ua, &ub)));
    }

    #[test]
    fn shifts_scale_by_powers_of_two((a, b) in pairs()) {
        let Some(amount) = b.to_shift_amount() else {
            prop_assert!(unsigned(&b) >= a.width().into() && a.shl_overflows_signed(&b));
            return Ok(());
        };
        let (scale, shifted) = (power_of_two(amount), &a << amount);
        prop_assert_eq!(a.shr_signed(amount).signed(), floor_div(&a.signed(), &scale));
        prop_assert_eq!(unsigned(&a.shr_unsigned(amount)), unsigned(&a) / &scale);
        prop_assert_eq!(a.shl_overflows_signed(&b), shifted.signed() != a.signed() * &scale);
        prop_assert_eq!(a.shl_overflows_unsigned(&b), unsigned(&shifted) != unsigned(&a) * scale);
    }

    #[test]
    fn bit_queries_agree_with_the_binary_digits((a, _) in pairs()) {
        let bits = format!("{:01$b}", a.unsigned(), a.width() as usize);
        prop_assert_eq!(a.count_ones() as usize, bits.matches('1').count());
        prop_assert_eq!(a.leading_zeros() as usize, bits.find('1').unwrap_or(bits.len()));
        prop_assert_eq!(a.trailing_zeros() as usize, bits.len() - bits.trim_end_matches('0').len());
        prop_assert_eq!(a.is_signed_min(), bits.rfind('1') == Some(0));
        prop_assert_eq!(a.is_signed_max(), bits.rfind('0') == Some(0));
    }

    #[test]
    fn encodings_and_extensions_keep_the_value((a, _) in pairs(), extra in 0..100u32) {
        let width = a.width();
        let mut bytes = Vec::new();
        a.write_le_bytes(&mut bytes);
        prop_assert_eq!(bytes.len() as u32, width.div_ceil(8));
        prop_assert_eq!(&Int::from_le_bytes(width, &bytes), &a);
        let parsed = Int::parse_magnitude(width, decimal(&a, false).as_bytes(), 10);
        prop_assert_eq!(parsed.as_ref(), Some(&a));
        prop_assert_eq!(a.sign_extend(width + extra).signed(), a.signed());
        prop_assert_eq!(a.zero_extend(width + extra).unsigned(), a.unsigned());
        prop_assert_eq!(a.zero_extend(width + extra).truncate(width), a);
    }

    #[test]
    fn powers_match_the_host(base: u64, exponent: u32) {
        let power = Int::from_u64(64, base).pow(&Int::from_u64(32, exponent.into()));
        prop_assert_eq!(power.to_u64(), Some(base.wrapping_pow(exponent)));
    }
}

#[test]
fn a_width_of_zero_has_one_value() {
    let only = Int::new(0, -1);
    assert!(only.is_zero() && only.is_all_ones() && !only.is_one() && !only.is_negative());
    assert_eq!([Int::signed_min(0), !&only, only.mul_high_signed(&only)], [0; 3].map(Int::zero));
    assert_eq!(only.checked_div_signed(&only), None);
    assert_eq!(decimal(&only, true), "0");
}

#[test]
fn small_values_in_a_huge_width_compute_as_usual() {
    let int = |value| Int::new(Int::MAX_WIDTH, value);
    assert_eq!((int(-7) * int(3)).checked_floor_div_signed(&int(2)), Some(int(-11)));
    assert_eq!(int(-2).count_ones(), Int::MAX_WIDTH - 1);
    assert_eq!(int(-1).to_u64(), None);
}

#[test]
fn bad_and_oversized_literals_are_refused() {
    assert_eq!(Int::parse_magnitude(8, b"00fF", 16), Some(Int::new(8, -1)));
    for digits in ["", "256", "1a", "+1"] {
        assert_eq!(Int::parse_magnitude(8, digits.as_bytes(), 10), None);
    }
    assert_eq!(Int::parse_magnitude(65, b"20000000000000000", 16), None);
    assert_eq!(Int::parse_magnitude(200, b"99999999999999999999999_9", 10), None);
    assert_eq!(Int::parse_magnitude(1000, &vec![b'9'; 3_000_000], 10), None);
}
