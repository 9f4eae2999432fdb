//! `affine.linearize_index`.

use std::ops::Range;

use plica_ir::affine::AffineExpr;
use plica_ir::text::{OpParser, OpPrinter, ParseResult, Syntax};
use plica_ir::{constraint::Index, *};
use smallvec::SmallVec;

use super::delinearize::{Basis, Radices, digits_of};
use super::roles::is_only_dimension;
use super::{AppliedMap, Apply, DelinearizeIndex, Role, applied_map, is_independent};
use crate::mixed::{IndexList, Mixed};

/// Whether each digit is promised to be below its radix and, but for the first, not negative. It is
/// stored as `unit` or `false`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Disjoint(pub bool);

impl AttrValue<'_> for Disjoint {
    const SYNTAX: AttrSyntax =
        AttrSyntax::full("`unit` or `false`", |cx, attr| attr.get::<Self>(cx).is_some());

    fn from_attr(cx: &Context, attr: Attribute) -> Option<Self> {
        if attr == Attribute::UNIT { Some(true) } else { attr.get(cx) }.map(Self)
    }

    fn to_attr(&self, _: &Context) -> Attribute {
        if self.0 { Attribute::UNIT } else { Attribute::bool(false) }
    }
}

/// Puts an index together from its digits in a mixed radix, most significant first.
///
/// The radix of the first digit may be left out: it takes no part in the computation, and only
/// promises that the digit is below it. Overflow is undefined.
#[op("affine.linearize_index")]
#[traits(Pure)]
#[patterns(rejoin_digits, drop_leading_zero, drop_unit_radices)]
pub struct LinearizeIndex {
    digits: Operands<Index>,
    dynamic_basis: Operands<Index>,
    static_basis: Attr<DenseArray<i64>>,
    #[default]
    #[native]
    disjoint: Attr<Disjoint>,
    index: Result<Index>,
}

impl LinearizeIndex {
    const BASIS: Basis = Basis(IndexList(Self::DYNAMIC_BASIS, Self::STATIC_BASIS));

    /// Creates an op with one of `radices` for each digit. Only the first may be unknown.
    pub fn build(
        b: &mut Builder,
        digits: &[Value],
        radices: &[Option<Mixed>],
        disjoint: Disjoint,
    ) -> Self {
        let (values, numbers) = Basis::split(radices);
        let op = Self::create(b, digits.iter().copied(), values, numbers);
        op.set_disjoint(b, disjoint);
        op
    }

    /// The radix of each digit. That of the first may be unknown.
    pub fn radices(self, ir: &Ir) -> Radices {
        Self::BASIS.radices(ir, *self, self.digits(ir).len())
    }

    fn rebuild(self, b: &mut Builder, digits: &[Value], radices: &[Option<Mixed>]) {
        let index = Self::build(b, digits, radices, self.disjoint(b)).index(b);
        b.replace(self, [index]);
    }
}

impl Syntax for LinearizeIndex {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        let disjoint = Disjoint(p.eat("disjoint"));
        p.set_attribute(Self::DISJOINT, disjoint);
        p.each_between("[", "]", |p| p.operand(Self::DIGITS))?;
        p.expect("by")?;
        Self::BASIS.0.parse_between(p, "(", ")")?;
        p.attributes()?;
        p.expect(":")?;
        p.type_of(Self::INDEX).map(drop)
    }

    fn print(self, p: &mut OpPrinter) {
        let ir = p.ir();
        p.text(if self.disjoint(ir).0 { " disjoint [" } else { " [" });
        p.values(self.digits(ir));
        Self::BASIS.0.print_between(p, *self, "] by (", ")");
        p.attributes(*self, &[Self::STATIC_BASIS, Self::DISJOINT]);
        p.text(" : index");
    }
}

impl Verify for LinearizeIndex {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        Self::BASIS.verify(ir, *self, self.static_basis(ir).len(), self.digits(ir).len())
    }
}

impl Fold for LinearizeIndex {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        if self.digits(cx).len() == 1 {
            return Folded::value(self.operand(cx, 0));
        }
        Self::BASIS.fold(cx, *self, |_| true).or_else(|| {
            self.dynamic_basis(cx).is_empty().then_some(())?;
            let append = |sum: i64, (digit, radix): (Value, Option<Mixed>)| {
                let (IndexValue(digit), radix) =
                    (cx.constant(digit)?, radix.unwrap_or(Mixed::Static(1)));
                sum.checked_mul(radix.constant(cx)?)?.checked_add(digit)
            };
            let index = self.digits(cx).zip(self.radices(cx)).try_fold(0, append)?;
            Folded::constant(cx, IndexValue(index))
        })
    }
}

fn is_zero(ir: &Ir, value: Value) -> bool {
    value.constant(ir) == Some(IndexValue(0))
}

fn drop_leading_zero(op: LinearizeIndex, b: &mut Builder) -> Option<()> {
    op.digits(b).next().filter(|&first| is_zero(b, first))?;
    let (digits, radices) = (op.digits(b).to_vec(), op.radices(b));
    op.rebuild(b, &digits[1..], &radices[1..]);
    Some(())
}

/// A digit in radix 1 changes nothing if it is known or promised to be zero.
fn drop_unit_radices(op: LinearizeIndex, b: &mut Builder) -> Option<()> {
    let counts = |&(digit, radix): &(Value, _)| {
        radix != Some(Mixed::Static(1)) || !(op.disjoint(b).0 || is_zero(b, digit))
    };
    let (digits, radices): (SmallVec<[_; 4]>, Radices) =
        op.digits(b).zip(op.radices(b)).filter(counts).unzip();
    (digits.len() < op.digits(b).len()).then(|| op.rebuild(b, &digits, &radices))
}

/// Neighbouring digits that come, in order and in the same radices, from one delinearization.
struct Run {
    source: DelinearizeIndex,
    /// The positions among the results of `source`.
    produced: Range<usize>,
}

impl Run {
    /// The run of several digits that begins at the position `start` of `op`.
    fn at(ir: &Ir, op: LinearizeIndex, radices: &[Option<Mixed>], start: usize) -> Option<Self> {
        let Definition::Result(source, first) = op.operand(ir, start).definition(ir) else {
            return None;
        };
        let source = source.cast::<DelinearizeIndex>(ir)?;
        let digits = op.digits(ir).slice(start..radices.len());
        (digits.get(1)? == source.digits(ir).get(first + 1)?).then_some(())?;
        let theirs = source.radices(ir);
        let is_promised = op.disjoint(ir).0 && theirs[first].is_none();
        (radices[start] == theirs[first] || start + first == 0 || is_promised).then_some(())?;
        let given = source.digits(ir).zip(&theirs).skip(first);
        let same = digits.zip(&radices[start..]).zip(given).skip(1).take_while(|(a, b)| a == b);
        let produced = first..first + 1 + same.count();
        (produced.len() > 1).then_some(Self { source, produced })
    }

    /// The one digit that stands for the run, and its radix. `radices` are those of `user`.
    fn join(self, b: &mut Builder, user: Op, radices: &[Option<Mixed>]) -> (Value, Option<Mixed>) {
        let Self { source, produced } = self;
        let (mut basis, index) = (source.radices(b), source.index(b));
        // The user's bound on the first digit may become that of the source only if the user
        // promises it, both always run, and a broken promise poisons nothing else.
        let is_promised = user.cast::<LinearizeIndex>(b).is_some_and(|it| it.disjoint(b).0)
            && source.users(b).all(|other| other == user);
        let is_early = |value: Value| match value.defining_op(b) {
            Some(op) => op.block(b) != source.block(b) || op.is_before(b, *source),
            None => true,
        };
        let is_shared = radices[0] == basis[produced.start]
            || radices[0].is_none()
            || ((is_promised || produced.len() == basis.len())
                && user.block(b) == source.block(b)
                && !matches!(radices[0], Some(Mixed::Dynamic(value)) if !is_early(value)));
        let own_radix = (!is_shared).then(|| product(b, user, radices));
        let inner: Radices = if is_shared { radices } else { &basis[produced.clone()] }.into();
        let b = &mut b.at(InsertPoint::Before(*source));
        let radix = product(b, *source, &inner);
        let mut digit = index;
        if produced.len() < basis.len() {
            basis.drain(produced.start + 1..produced.end);
            basis[produced.start] = radix;
            let mut digits = digits_of(b, index, &basis);
            digit = digits.remove(produced.start);
            digits.insert_many(produced.start, digits_of(b, digit, &inner));
            b.replace(source, digits);
        }
        (digit, own_radix.unwrap_or(radix))
    }
}

/// The product of the numbers among `radices`, if it is one that a basis can have.
fn static_product(radices: &[Option<Mixed>]) -> Option<i64> {
    radices.iter().try_fold(1i64, |product, radix| match *radix {
        Some(Mixed::Static(radix)) => product.checked_mul(radix).filter(|_| radix > 0),
        _ => Some(product),
    })
}

/// The product of `radices`, unless one is unknown. Any op that it needs is made before `next`.
fn product(b: &mut Builder, next: Op, radices: &[Option<Mixed>]) -> Option<Mixed> {
    let mut operands = applied_map::Operands::default();
    let factors = radices.iter().map(|radix| match (*radix)? {
        Mixed::Static(number) => Some(AffineExpr::constant(number)),
        Mixed::Dynamic(value) => Some(operands.push(Role::Symbol, value)),
    });
    let expr = factors.reduce(|a, b| Some(a? * b?))??;
    if let Some(number) = expr.as_constant() {
        return Some(Mixed::Static(number));
    }
    let AppliedMap { map, operands } = operands.apply([expr]).normalized(b, next);
    Some(Mixed::Dynamic(Apply::create(b, &map, operands).result(b)))
}

/// Whether an `affine.apply` before `user` can multiply `radices`.
fn can_multiply(ir: &Ir, user: Op, radices: &[Option<Mixed>]) -> bool {
    let varies = |radix: &&Option<Mixed>| matches!(**radix, Some(Mixed::Dynamic(value)) if is_only_dimension(ir, user, value));
    static_product(radices).is_some() && radices.iter().filter(varies).count() < 2
}

/// Digits that were only split off to be put together again become one.
fn rejoin_digits(op: LinearizeIndex, b: &mut Builder) -> Option<()> {
    let radices = op.radices(b);
    let (start, run) = (0..radices.len()).find_map(|start| {
        let run = Run::at(b, op, &radices, start)?;
        let is_usable = is_independent(b, *run.source, *run.source)
            && is_independent(b, *run.source, *op)
            && can_multiply(b, *op, &radices[start..][..run.produced.len()])
            && can_multiply(b, *op, &run.source.radices(b)[run.produced.clone()]);
        is_usable.then_some((start, run))
    })?;
    let span = start..start + run.produced.len();
    let (digit, radix) = run.join(b, *op, &radices[span.clone()]);
    let (mut digits, mut radices) = (op.digits(b).to_vec(), op.radices(b));
    (digits[start], radices[start]) = (digit, radix);
    digits.drain(start + 1..span.end);
    radices.drain(start + 1..span.end);
    op.rebuild(b, &digits, &radices);
    Some(())
}
