//! Polynomials with a fixed number of wrapping 64-bit coefficients, the constant term first.

pub mod lower;

use plica::prelude::*;

type Coefficients = DenseArray<i64>;

/// A polynomial with `terms` coefficients. Higher powers are cut off.
#[ty("poly.poly")]
pub struct Poly {
    terms: u32,
}

/// A polynomial that is known.
#[op("poly.constant", format = "$coefficients attr-dict `:` qualified(type($result))")]
#[traits(ConstantLike)]
pub struct Constant {
    coefficients: Attr<Coefficients>,
    result: Result<Poly>,
}

impl Verify for Constant {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let given = Poly { terms: self.coefficients(ir).len() as u32 }.to_type(ir);
        self.require(ir, given == self.result(ir).ty(ir), "needs a coefficient for each term")
    }
}

#[family(format = "$lhs `,` $rhs attr-dict `:` qualified(type($result))")]
#[traits(Pure, Commutative, SameOperandsAndResultType)]
struct Binary {
    lhs: Operand<Poly>,
    rhs: Operand<Poly>,
    result: Result<Poly>,
}

/// The sum of two polynomials.
#[op("poly.add", family = Binary)]
#[patterns(factor)]
pub struct Add;

/// The product of two polynomials.
#[op("poly.mul", family = Binary)]
pub struct Mul;

/// The value of a polynomial at a point.
#[op("poly.eval", format = "$poly `at` $point attr-dict `:` qualified(type($poly))")]
#[traits(Pure)]
pub struct Eval {
    poly: Operand<Poly>,
    point: Operand<I64>,
    result: Result<I64>,
}

semantics! {
    Add => |p: Coefficients, q: Coefficients| -> Coefficients {
        p.iter().zip(q.iter()).map(|(a, b)| a.wrapping_add(*b)).collect()
    };
    Mul => |p: Coefficients, q: Coefficients| -> Coefficients {
        let term = |n| (0..=n).fold(0, |sum, i| p[i].wrapping_mul(q[n - i]).wrapping_add(sum));
        (0..p.len()).map(term).collect()
    };
    Eval => |p: Coefficients, x: i64| {
        p.iter().rfold(0, |sum, c| c.wrapping_add(x.wrapping_mul(sum)))
    };
}

impl Fold for Add {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let rhs: Coefficients = cx.constant(self.rhs(cx))?;
        rhs.iter().all(|&c| c == 0).then(|| Folded::value(self.lhs(cx)))?
    }
}

rules! {
    factor: Add(Mul(x, y), Mul(x, z)) => Mul(x, Add(y, z));
}

/// The `poly` dialect.
pub fn poly() -> Dialect {
    dialect!("poly": Poly, Constant, Add, Mul, Eval)
}
