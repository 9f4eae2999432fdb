use proptest::prelude::*;

use super::FloatFormat::{self, *};
use super::exact::Exact;
use super::{Float, Rounding};
use crate::number::{Int, seeded};

fn parse(format: FloatFormat, text: &str) -> Float {
    Float::parse(format, text.as_bytes()).unwrap()
}

fn assert_reads_back(value: Float) {
    let text = value.to_string();
    match text.strip_prefix("0x") {
        Some(hex) => assert_eq!(u128::from_str_radix(hex, 16), Ok(value.bits())),
        None => assert_eq!(parse(value.format(), &text), value),
    }
}

#[test]
fn formats_have_their_names_and_ranges() {
    let largest = [6.0, 7.5, 28.0, 57344.0, 240.0, 448.0, 57344.0, 240.0, 30.0, 15.5];
    for (format, largest) in FloatFormat::ALL.into_iter().zip(largest) {
        assert_eq!(Float::largest(format).to_f64(), largest);
    }
    for format in FloatFormat::ALL {
        assert_eq!(FloatFormat::from_name(format.name().as_bytes()), Some(format));
        assert_eq!(Float::nan(format).is_nan(), format.has_nan());
        assert_eq!(Float::infinity(format).is_infinite(), format.has_infinity());
    }
}

#[test]
fn each_notation_is_chosen_as_in_mlir() {
    for (format, literal, text) in [
        (F32, "-0.0", "-0.000000e+00"),
        (F32, "0.1", "1.000000e-01"),
        (F32, "0.7", "0.699999988"),
        (F32, "1e39", "0x7F800000"),
        (F64, "1e23", "9.9999999999999991E+22"),
        (F64, "1234567.5", "1234567.5"),
        (F64, "0.0012345678", "0.0012345678000000001"),
        (F64, "0.00012345678", "1.2345678000000001E-4"),
        (F64, "1234567800", "0x41D265809E000000"),
        (F64, "1234567800000", "1.2345678E+12"),
        (F4E2M1FN, "1000", "6.000000e+00"),
        (F8E4M3FN, "-1000", "0xFF"),
        (F8E5M2FNUZ, "-0.0", "0.000000e+00"),
        (F8E8M0FNU, "-0.0", "5.877470e-39"),
    ] {
        assert_eq!(parse(format, literal).to_string(), text);
    }
}

#[test]
fn literals_round_once() {
    assert_eq!(parse(F32, "1.000000059604644775390625").bits(), 0x3F80_0000);
    assert_eq!(parse(F32, "1.000000059604644775390626").bits(), 0x3F80_0001);
    let far_past_a_tie = format!("1.000000059604644775390625{}1", "0".repeat(20_000));
    assert_eq!(parse(F32, &far_past_a_tie).bits(), 0x3F80_0001);
    assert_eq!(parse(F80, "0.1").bits(), 0x3FFB_CCCC_CCCC_CCCC_CCCD);
    assert!(parse(F64, &format!("0.{}1e1000001", "0".repeat(1_000_000))).is_one());
    assert!(parse(F128, "1e99999999999999999999999").is_infinite());
    assert!(parse(F128, "1e-99999999999999999999999").is_zero());
}

#[test]
fn other_text_is_refused() {
    for text in ["", "-", ".5", "1e", "1e+", "1.0.0", "inf", "+1", "1 "] {
        assert_eq!(Float::parse(F32, text.as_bytes()), None, "{text}");
    }
    assert_eq!(Float::parse(F8E8M0FNU, b"-2.0"), None);
}

#[test]
fn every_small_value_reads_back() {
    for format in FloatFormat::ALL.into_iter().filter(|format| format.width() <= 8) {
        (0..1 << format.width()).for_each(|bits| assert_reads_back(Float::from_bits(format, bits)));
    }
}

#[test]
fn nans_do_not_depend_on_the_host() {
    let (zero, one) = (Float::zero(F32), Float::one(F32));
    let signaling = Float::from_bits(F32, 0xFF80_0001);
    assert_eq!((zero / zero).bits(), 0x7FC0_0000);
    assert_eq!((one - signaling).bits(), 0xFFC0_0001);
    assert_eq!(one.minnum(Float::nan(F32)), one);
    assert_eq!(one.minimum(Float::nan(F32)), Float::nan(F32));
    assert_eq!((zero.minimum(-zero), (-zero).maximum(zero)), (-zero, zero));
}

#[test]
fn conversions_follow_the_rounding_mode() {
    for (rounding, tie, overflow) in [
        (Rounding::NearestEven, -2048.0, f64::INFINITY),
        (Rounding::NearestAway, -2050.0, f64::INFINITY),
        (Rounding::Down, -2050.0, 65504.0),
        (Rounding::Up, -2048.0, f64::INFINITY),
        (Rounding::TowardZero, -2048.0, 65504.0),
    ] {
        for (value, expected) in [(-2049.0, tie), (1e9, overflow), (0.5, 0.5)] {
            let converted = Float::from_f64(F64, value).convert(F16, rounding).unwrap();
            assert_eq!(converted.value.to_f64(), expected);
            assert_eq!(converted.inexact, value != expected);
        }
    }
    assert_eq!(Float::nan(F32).convert(F4E2M1FN, Rounding::Up), None);
    assert_eq!(Float::zero(F32).convert(F8E8M0FNU, Rounding::Up), None);
}

#[test]
fn conversions_to_integers_check_the_range() {
    assert_eq!(parse(F32, "-128.9").to_signed(8), Some(Int::new(8, -128)));
    assert_eq!(parse(F32, "-129").to_signed(8), None);
    assert_eq!(parse(F32, "128").to_signed(8), None);
    assert_eq!(parse(F32, "-0.9").to_unsigned(8), Some(Int::zero(8)));
    assert_eq!(parse(F32, "-1").to_unsigned(8), None);
    assert_eq!(Float::nan(F32).to_signed(8), None);
    assert!(Float::from_unsigned(F128, &Int::all_ones(100_000)).is_infinite());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_value_reads_back(format in prop::sample::select(&FloatFormat::ALL[11..]), bits: u128) {
        assert_reads_back(Float::from_bits(format, bits));
    }

    #[test]
    fn exact_arithmetic_matches_the_host(a: f32, b: f32, c: f32) {
        let [x, y, z] = [a, b, c].map(Float::from);
        prop_assert_eq!(Exact::of(x).plus(Exact::of(y)).nearest(F32), (a + b).into());
        prop_assert_eq!(Exact::of(x).times(Exact::of(y)).nearest(F32), (a * b).into());
        if b != 0.0 {
            prop_assert_eq!(Exact::of(x).over(Exact::of(y)).nearest(F32), (a / b).into());
            prop_assert_eq!(Exact::of(x).modulo(Exact::of(y)).nearest(F32), (a % b).into());
        }
        prop_assert_eq!(x.fma(y, z), a.mul_add(b, c).into());
        prop_assert_eq!(x.compare(y), a.partial_cmp(&b));
        prop_assert_eq!(x.is_subnormal(), a.is_subnormal());
    }

    #[test]
    fn rounding_matches_the_host(eighths in -99..99i32, double: f64, int: i64) {
        for value in [f64::from(eighths) / 8.0, double] {
            for (rounding, expected) in [
                (Rounding::NearestEven, value.round_ties_even()),
                (Rounding::NearestAway, value.round()),
                (Rounding::Down, value.floor()),
                (Rounding::Up, value.ceil()),
                (Rounding::TowardZero, value.trunc()),
            ] {
                prop_assert_eq!(Float::from(value).round_to_integral(rounding), expected.into());
            }
        }
        prop_assert_eq!(Float::from_signed(F32, &Int::new(64, int)), (int as f32).into());
        prop_assert_eq!(Float::from_unsigned(F64, &Int::new(64, int)), (int as u64 as f64).into());
    }

    #[test]
    fn parsing_matches_the_host(text in "-?[0-9]{1,12}\\.[0-9]{0,12}(e-?[0-9]{1,2})?") {
        prop_assert_eq!(parse(F32, &text), text.parse::<f32>().unwrap().into());
        prop_assert_eq!(parse(F64, &text), text.parse::<f64>().unwrap().into());
    }
}
