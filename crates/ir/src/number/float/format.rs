//! The floating-point formats and their bit layouts.

/// Which bit patterns of a format are not finite numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Specials {
    /// The top exponent holds the infinities and the NaNs.
    Ieee,
    /// No infinity; the largest magnitude is NaN.
    NanAtTop,
    /// No infinity; the pattern of negative zero is the only NaN.
    NanAtNegativeZero,
    /// Every pattern is finite.
    Absent,
}

struct Layout {
    name: &'static str,
    width: u32,
    precision: u32,
    /// The exponent of the smallest normal number.
    min_exponent: i32,
    specials: Specials,
}

macro_rules! formats {
    ($($(#[$doc:meta])* $Format:ident = $name:literal, $width:literal, $precision:literal,
        $min_exponent:literal, $specials:ident;)*) => {
        /// A floating-point format. `EnMm` stands for `n` exponent bits and `m` fraction bits.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        // A whole word, since copying the padding after a byte stalls every move of a float.
        #[repr(u64)]
        pub enum FloatFormat {
            $($(#[$doc])* $Format,)*
        }

        impl FloatFormat {
            /// Every format, in the order of the discriminants.
            pub const ALL: [FloatFormat; 18] = [$(FloatFormat::$Format),*];
        }

        static LAYOUTS: [Layout; 18] = [$(Layout {
            name: $name,
            width: $width,
            precision: $precision,
            min_exponent: $min_exponent,
            specials: Specials::$specials,
        }),*];
    };
}

// Name, width, precision, least normal exponent, special values.
formats! {
    /// Four bits, finite values only.
    F4E2M1FN = "f4E2M1FN", 4, 2, 0, Absent;
    /// Six bits, finite values only.
    F6E2M3FN = "f6E2M3FN", 6, 4, 0, Absent;
    /// Six bits, finite values only.
    F6E3M2FN = "f6E3M2FN", 6, 3, -2, Absent;
    /// Eight bits, by the rules of IEEE 754.
    F8E5M2 = "f8E5M2", 8, 3, -14, Ieee;
    /// Eight bits, by the rules of IEEE 754.
    F8E4M3 = "f8E4M3", 8, 4, -6, Ieee;
    /// Eight bits, without infinities.
    F8E4M3FN = "f8E4M3FN", 8, 4, -6, NanAtTop;
    /// Eight bits, without infinities or negative zero.
    F8E5M2FNUZ = "f8E5M2FNUZ", 8, 3, -15, NanAtNegativeZero;
    /// Eight bits, without infinities or negative zero.
    F8E4M3FNUZ = "f8E4M3FNUZ", 8, 4, -7, NanAtNegativeZero;
    /// Eight bits with an exponent bias of 11, without infinities or negative zero.
    F8E4M3B11FNUZ = "f8E4M3B11FNUZ", 8, 4, -10, NanAtNegativeZero;
    /// Eight bits, by the rules of IEEE 754.
    F8E3M4 = "f8E3M4", 8, 5, -2, Ieee;
    /// Eight bits that hold a positive power of two or NaN: no sign, zero or infinity.
    F8E8M0FNU = "f8E8M0FNU", 8, 1, -127, NanAtTop;
    /// The upper half of an `f32`.
    BF16 = "bf16", 16, 8, -126, Ieee;
    /// IEEE 754 half precision.
    F16 = "f16", 16, 11, -14, Ieee;
    /// The range of `f32` with the precision of `f16`.
    TF32 = "tf32", 19, 11, -126, Ieee;
    /// IEEE 754 single precision.
    F32 = "f32", 32, 24, -126, Ieee;
    /// IEEE 754 double precision.
    F64 = "f64", 64, 53, -1022, Ieee;
    /// The x87 extended format, which stores the leading bit of its significand.
    F80 = "f80", 80, 64, -16382, Ieee;
    /// IEEE 754 quadruple precision.
    F128 = "f128", 128, 113, -16382, Ieee;
}

impl FloatFormat {
    /// The name of the type in MLIR text.
    #[inline]
    pub fn name(self) -> &'static str {
        self.layout().name
    }

    /// The format whose type is spelled `name`.
    pub fn from_name(name: &[u8]) -> Option<FloatFormat> {
        // The common formats come last.
        FloatFormat::ALL.into_iter().rev().find(|format| format.name().as_bytes() == name)
    }

    /// The number of bits in a value.
    #[inline]
    pub fn width(self) -> u32 {
        self.layout().width
    }

    /// The number of bits in the significand, the leading one included.
    #[inline]
    pub fn precision(self) -> u32 {
        self.layout().precision
    }

    /// Whether the format has a NaN.
    pub fn has_nan(self) -> bool {
        self.specials() != Specials::Absent
    }

    /// Whether the format has infinities.
    pub fn has_infinity(self) -> bool {
        self.specials() == Specials::Ieee
    }

    /// Whether the format has zero and negative numbers, as all but `f8E8M0FNU` do.
    #[inline]
    pub fn is_signed(self) -> bool {
        self != FloatFormat::F8E8M0FNU
    }

    /// Whether the format has two zeros.
    pub fn has_negative_zero(self) -> bool {
        self.is_signed() && self.specials() != Specials::NanAtNegativeZero
    }

    #[inline]
    fn layout(self) -> &'static Layout {
        &LAYOUTS[self as usize]
    }

    #[inline]
    pub(super) fn specials(self) -> Specials {
        self.layout().specials
    }

    #[inline]
    pub(super) fn fraction_bits(self) -> u32 {
        self.precision() - 1
    }

    /// The exponent of the smallest positive value.
    #[inline]
    pub(super) fn least_exponent(self) -> i32 {
        self.layout().min_exponent - self.fraction_bits() as i32
    }

    /// The mask of the sign bit, empty if there is none.
    #[inline]
    pub(super) fn sign_mask(self) -> u128 {
        u128::from(self.is_signed()) << (self.width() - 1)
    }

    /// The rank of infinity, or of the value that would follow the largest finite one.
    ///
    /// A rank counts magnitudes upward from zero. It is the exponent field followed by the
    /// fraction field.
    #[inline]
    pub(super) fn overflow_rank(self) -> u128 {
        let stored_one = self == FloatFormat::F80;
        let ranks = 1 << (self.width() - u32::from(self.is_signed()) - u32::from(stored_one));
        match self.specials() {
            Specials::Ieee => ranks - (1 << self.fraction_bits()),
            Specials::NanAtTop => ranks - 1,
            Specials::NanAtNegativeZero | Specials::Absent => ranks,
        }
    }
}
