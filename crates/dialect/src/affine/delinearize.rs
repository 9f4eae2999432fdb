//! `affine.delinearize_index`, and the basis that it shares with `affine.linearize_index`.

use plica_ir::text::{Directive, OpParser, OpPrinter, ParseResult};
use plica_ir::{constraint::Index, *};
use smallvec::SmallVec;

use super::{Disjoint, LinearizeIndex, is_independent};
use crate::arith::constant_index;
use crate::mixed::{IndexList, Mixed, MixedList};

/// The radix of each digit, most significant first. Only the first may be unknown.
pub(super) type Radices = SmallVec<[Option<Mixed>; 4]>;

/// `(4, %n)`: a radix for each digit, or for each but the first.
#[derive(Clone, Copy)]
pub(super) struct Basis(pub IndexList);

impl Basis {
    pub fn radices(self, ir: &Ir, op: Op, digits: usize) -> Radices {
        let given = self.0.get(ir, op);
        let unknown = (given.len() < digits).then_some(None);
        unknown.into_iter().chain(given.into_iter().map(Some)).collect()
    }

    /// The two forms in which an op stores `radices`.
    pub fn split(radices: &[Option<Mixed>]) -> (SmallVec<[Value; 4]>, DenseArray<i64>) {
        Mixed::split(&radices.iter().flatten().copied().collect::<MixedList>())
    }

    pub fn verify(self, ir: &Ir, op: Op, len: usize, digits: usize) -> Result<(), Diagnostic> {
        let message = format_args!("has {digits} digits, but a basis of {len}");
        op.require(ir, len == digits || len + 1 == digits, message)?;
        self.0.verify(ir, op, len)
    }

    /// Writes into the op the radices that are constants of which `allows` approves.
    pub fn fold(self, cx: &FoldContext, op: Op, allows: fn(i64) -> bool) -> Option<Folded> {
        let old = self.0.get(cx, op);
        let new: MixedList = old.iter().map(|radix| radix.folded(cx, allows)).collect();
        (new != old).then_some(())?;
        let (IndexList(operands, attr), (values, numbers)) = (self.0, Mixed::split(&new));
        Edit::new().group(operands, values).attr(attr, numbers.to_attr(cx)).done()
    }
}

impl Directive for Basis {
    fn parse(p: &mut OpParser, fields: &[Field]) -> ParseResult<()> {
        IndexList(fields[0], fields[1]).parse_between(p, "(", ")").map(drop)
    }

    fn print(p: &mut OpPrinter, op: Op, fields: &[Field]) {
        IndexList(fields[0], fields[1]).print_between(p, op, "(", ")");
    }
}

/// Splits an index into its digits in a mixed radix, most significant first.
///
/// Each radix is positive. That of the first digit may be left out: it takes no part in the
/// computation, and only promises that the digit is below it.
#[op(
    "affine.delinearize_index",
    format = "$index `into` custom<Basis>($dynamic_basis, $static_basis) attr-dict `:` type($digits)"
)]
#[traits(NoEffects)]
#[patterns(drop_unit_radices, reuse_last_digits, split_last_digit)]
pub struct DelinearizeIndex {
    index: Operand<Index>,
    dynamic_basis: Operands<Index>,
    static_basis: Attr<DenseArray<i64>>,
    digits: Results<Index>,
}

impl DelinearizeIndex {
    const BASIS: Basis = Basis(IndexList(Self::DYNAMIC_BASIS, Self::STATIC_BASIS));

    /// Creates an op with a digit for each of `radices`, of which only the first may be unknown.
    pub fn build(b: &mut Builder, index: Value, radices: &[Option<Mixed>]) -> Self {
        let (values, numbers) = Basis::split(radices);
        Self::create(b, index, values, numbers, radices.iter().map(|_| Type::INDEX))
    }

    /// The radix of each digit. That of the first may be unknown.
    pub fn radices(self, ir: &Ir) -> Radices {
        Self::BASIS.radices(ir, *self, self.digits(ir).len())
    }
}

/// Creates the digits of `index`, if any are asked for.
pub(super) fn digits_of(
    b: &mut Builder,
    index: Value,
    radices: &[Option<Mixed>],
) -> SmallVec<[Value; 4]> {
    match radices {
        [] => SmallVec::new(),
        _ => DelinearizeIndex::build(b, index, radices).digits(b).to_vec(),
    }
}

impl Verify for DelinearizeIndex {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let basis = self.static_basis(ir);
        Self::BASIS.verify(ir, *self, basis.len(), self.digits(ir).len())?;
        let are_positive = basis.iter().all(|&radix| radix > 0 || radix == DYNAMIC);
        self.require(ir, are_positive, "needs a basis of positive numbers")
    }
}

impl Fold for DelinearizeIndex {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        if self.digits(cx).len() == 1 {
            return Folded::value(self.index(cx));
        }
        Self::BASIS.fold(cx, *self, |radix| radix > 0).or_else(|| {
            let IndexValue(mut rest) = cx.constant(self.index(cx))?;
            self.dynamic_basis(cx).is_empty().then_some(())?;
            let mut digits = SmallVec::<[i64; 4]>::new();
            for radix in self.radices(cx).get(1..)?.iter().rev() {
                let radix = (*radix)?.constant(cx)?;
                digits.push(rest.rem_euclid(radix));
                rest = rest.div_euclid(radix);
            }
            digits.push(rest);
            Folded::results(digits.into_iter().rev().map(|digit| IndexValue(digit).to_attr(cx)))
        })
    }
}

/// A digit in radix 1 is zero.
fn drop_unit_radices(op: DelinearizeIndex, b: &mut Builder) -> Option<()> {
    let is_unit = |radix: &Option<Mixed>| *radix == Some(Mixed::Static(1));
    let (radices, index) = (op.radices(b), op.index(b));
    radices.iter().any(is_unit).then_some(())?;
    let zero = constant_index(b, 0);
    let others: Radices = radices.iter().copied().filter(|radix| !is_unit(radix)).collect();
    let mut digits = digits_of(b, index, &others).into_iter();
    let digit = |radix| if is_unit(radix) { Some(zero) } else { digits.next() };
    b.replace(op, radices.iter().filter_map(digit));
    Some(())
}

/// The op that put the index together, if it promises that its digits do not overlap.
fn disjoint_source(ir: &Ir, op: DelinearizeIndex) -> Option<LinearizeIndex> {
    let source = op.index(ir).defined_by::<LinearizeIndex>(ir).filter(|it| it.disjoint(ir).0)?;
    is_independent(ir, *source, *op).then_some(source)
}

/// The digits in `radices` of the index that `source` gives without its last `dropped` digits.
fn leading_digits(
    b: &mut Builder,
    source: LinearizeIndex,
    dropped: usize,
    radices: &[Option<Mixed>],
) -> SmallVec<[Value; 4]> {
    let (digits, basis) = (source.digits(b).to_vec(), source.radices(b));
    let kept = digits.len() - dropped;
    let index = LinearizeIndex::build(b, &digits[..kept], &basis[..kept], Disjoint(true)).index(b);
    digits_of(b, index, radices)
}

/// Where both ops end in the same radices, the last digits come out as they went in.
fn reuse_last_digits(op: DelinearizeIndex, b: &mut Builder) -> Option<()> {
    let (source, radices) = (disjoint_source(b, op)?, op.radices(b));
    let (given, basis) = (source.digits(b).to_vec(), source.radices(b));
    let pairs = radices.iter().rev().zip(basis.iter().rev());
    let shared = pairs.take_while(|(ours, theirs)| ours.is_some() && ours == theirs).count();
    (shared > 0).then_some(())?;
    let mut digits = leading_digits(b, source, shared, &radices[..radices.len() - shared]);
    digits.extend_from_slice(&given[given.len() - shared..]);
    b.replace(op, digits);
    Some(())
}

/// If the last radices multiply to that of the last digit that went in, they split only that digit.
fn split_last_digit(op: DelinearizeIndex, b: &mut Builder) -> Option<()> {
    let (source, radices) = (disjoint_source(b, op)?, op.radices(b));
    let Mixed::Static(wanted) = (*source.radices(b).last()?)? else { return None };
    let (mut product, mut start) = (1i64, radices.len());
    while product < wanted {
        start = start.checked_sub(1)?;
        let Mixed::Static(radix) = radices[start]? else { return None };
        product = product.checked_mul(radix)?;
    }
    (product == wanted && radices.len() - start > 1).then_some(())?;
    let last = source.digits(b).next_back()?;
    let mut digits = leading_digits(b, source, 1, &radices[..start]);
    digits.extend(digits_of(b, last, &radices[start..]));
    b.replace(op, digits);
    Some(())
}
