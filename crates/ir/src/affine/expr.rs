//! The expression tree and the facts that its nodes cache.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;

/// An input of an affine expression. Dimensions sort before symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Variable {
    /// The dimension at this position, such as `d0`.
    Dim(u32),
    /// The symbol at this position, such as `s0`.
    Symbol(u32),
}

impl Variable {
    /// The variable's place in a list of `dims` dimensions followed by the symbols.
    pub fn operand_index(self, dims: u32) -> usize {
        match self {
            Self::Dim(position) => position as usize,
            Self::Symbol(position) => dims as usize + position as usize,
        }
    }
}

/// An operator of affine expressions. Subtraction and negation multiply by -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOp {
    /// The sum.
    Add,
    /// The product.
    Mul,
    /// The quotient, rounded down.
    FloorDiv,
    /// The quotient, rounded up.
    CeilDiv,
    /// The remainder, never negative, of a division by a positive number.
    Mod,
}

impl AffineOp {
    /// The operator's value, or `None` if it has none or it does not fit.
    pub fn evaluate(self, lhs: i64, rhs: i64) -> Option<i64> {
        let rounded = |up: bool| {
            let quotient = lhs.checked_div(rhs)?;
            let adjust = lhs % rhs != 0 && ((lhs < 0) == (rhs < 0)) == up;
            Some(quotient + i64::from(adjust) * if up { 1 } else { -1 })
        };
        match self {
            Self::Add => lhs.checked_add(rhs),
            Self::Mul => lhs.checked_mul(rhs),
            Self::FloorDiv => rounded(false),
            Self::CeilDiv => rounded(true),
            Self::Mod => (rhs > 0).then(|| lhs.rem_euclid(rhs)),
        }
    }
}

/// The root of an [`AffineExpr`], to match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AffineKind<'a> {
    /// The dimension at this position.
    Dim(u32),
    /// The symbol at this position.
    Symbol(u32),
    /// An integer.
    Constant(i64),
    /// An operator with its left and right operands.
    Binary(AffineOp, &'a AffineExpr, &'a AffineExpr),
}

/// An immutable expression over dimensions and symbols, cheap to clone and to hash.
///
/// The constructors simplify locally, as MLIR's do. Equality compares structure.
///
/// A sum that leans left may be of any length: nothing recurses far along it. All other nesting is
/// recursed into, so whoever builds expressions from input keeps [`depth`](Self::depth) within a
/// few hundred. Walks visit a shared operand once for each use, so whoever substitutes repeatedly
/// also watches [`size`](Self::size).
#[derive(Clone)]
pub struct AffineExpr(Repr);

#[derive(Clone)]
enum Repr {
    Dim(u32),
    Symbol(u32),
    Constant(i64),
    Binary(Arc<Node>),
}

struct Node {
    lhs: AffineExpr,
    rhs: AffineExpr,
    hash: u64,
    divisor: u64,
    depth: u32,
    size: u32,
    op: AffineOp,
    symbolic: bool,
    pure: bool,
    well_formed: bool,
    divides: bool,
    standard: bool,
}

const _: () = assert!(size_of::<AffineExpr>() == 16 && size_of::<Node>() == 64);

impl AffineExpr {
    /// The dimension at `position`.
    pub const fn dim(position: u32) -> Self {
        Self(Repr::Dim(position))
    }

    /// The symbol at `position`.
    pub const fn symbol(position: u32) -> Self {
        Self(Repr::Symbol(position))
    }

    /// The integer `value`.
    pub const fn constant(value: i64) -> Self {
        Self(Repr::Constant(value))
    }

    /// A node with exactly these operands.
    pub(super) fn node(op: AffineOp, lhs: Self, rhs: Self) -> Self {
        let (left, right) = (lhs.largest_known_divisor(), rhs.largest_known_divisor());
        let by_constant = rhs.as_constant().is_some();
        let divisor = match op {
            AffineOp::Add | AffineOp::Mod => gcd(left, right),
            AffineOp::Mul => left.checked_mul(right).unwrap_or(left.max(right)),
            _ if by_constant && right != 0 && left.is_multiple_of(right) => left / right,
            _ => 1,
        };
        let linear = op == AffineOp::Add
            || by_constant
            || (op == AffineOp::Mul && lhs.as_constant().is_some());
        let scales =
            rhs.is_symbolic_or_constant() || (op == AffineOp::Mul && lhs.is_symbolic_or_constant());
        let extends_sum = op == AffineOp::Add && lhs.operands_of(AffineOp::Add).is_some();
        let standard = match op {
            AffineOp::Mul => {
                lhs.as_variable().is_some()
                    && rhs.as_constant().is_some_and(|it| it != 0 && it != 1)
            }
            AffineOp::Add => lhs.is_standard_sum() && rhs.may_follow(&lhs),
            _ => false,
        };
        Self(Repr::Binary(Arc::new(Node {
            hash: mix(mix(op as u64 + 4, lhs.fingerprint()), rhs.fingerprint()),
            divisor,
            depth: (lhs.depth() + u32::from(!extends_sum)).max(rhs.depth() + 1),
            size: lhs.size().saturating_add(rhs.size()).saturating_add(1),
            symbolic: lhs.is_symbolic_or_constant() && rhs.is_symbolic_or_constant(),
            pure: linear && lhs.is_pure_affine() && rhs.is_pure_affine(),
            well_formed: (linear || scales) && lhs.is_well_formed() && rhs.is_well_formed(),
            divides: !matches!(op, AffineOp::Add | AffineOp::Mul) || lhs.divides() || rhs.divides(),
            standard,
            op,
            lhs,
            rhs,
        })))
    }

    /// Whether this term may come after the last one of `sum`, in a standard sum.
    pub(super) fn may_follow(&self, sum: &Self) -> bool {
        sum.last_variable().is_some_and(|last| match self.as_constant() {
            Some(constant) => constant != 0,
            None => self.term_variable() > Some(last),
        })
    }

    /// The variable that the last term of a sum is a multiple of.
    pub(super) fn last_variable(&self) -> Option<Variable> {
        self.operands_of(AffineOp::Add).map_or(self, |(_, last)| last).term_variable()
    }

    fn term_variable(&self) -> Option<Variable> {
        let factor = self.operands_of(AffineOp::Mul).map_or(self, |(factor, _)| factor);
        factor.as_variable().filter(|_| self.is_standard_sum())
    }

    /// The root of the expression.
    #[inline]
    pub fn kind(&self) -> AffineKind<'_> {
        match &self.0 {
            Repr::Dim(position) => AffineKind::Dim(*position),
            Repr::Symbol(position) => AffineKind::Symbol(*position),
            Repr::Constant(value) => AffineKind::Constant(*value),
            Repr::Binary(node) => AffineKind::Binary(node.op, &node.lhs, &node.rhs),
        }
    }

    /// The integer, if the expression is one.
    #[inline]
    pub fn as_constant(&self) -> Option<i64> {
        if let Repr::Constant(value) = self.0 { Some(value) } else { None }
    }

    /// The variable, if the expression is one.
    pub fn as_variable(&self) -> Option<Variable> {
        match self.0 {
            Repr::Dim(position) => Some(Variable::Dim(position)),
            Repr::Symbol(position) => Some(Variable::Symbol(position)),
            _ => None,
        }
    }

    /// The position, if the expression is a dimension.
    pub fn as_dim(&self) -> Option<u32> {
        if let Repr::Dim(position) = self.0 { Some(position) } else { None }
    }

    /// The two operands, if the root is `op`.
    #[inline]
    pub fn operands_of(&self, op: AffineOp) -> Option<(&Self, &Self)> {
        self.as_node().filter(|node| node.op == op).map(|node| (&node.lhs, &node.rhs))
    }

    /// The left operand and the integer, if the root is `op` with an integer on its right.
    #[inline]
    pub fn by_constant(&self, op: AffineOp) -> Option<(&Self, i64)> {
        let (lhs, rhs) = self.operands_of(op)?;
        Some((lhs, rhs.as_constant()?))
    }

    /// The terms of a sum that leans left, from left to right. Any other expression is its own
    /// only term. Recursing into these, and not into a sum's operands, is safe for the stack.
    pub fn terms(&self) -> impl DoubleEndedIterator<Item = &Self> + ExactSizeIterator {
        let mut terms = SmallVec::<[&Self; 8]>::new();
        let mut rest = self;
        while let Some((lhs, rhs)) = rest.operands_of(AffineOp::Add) {
            terms.push(rhs);
            rest = lhs;
        }
        terms.push(rest);
        terms.into_iter().rev()
    }

    /// Whether no dimension occurs in the expression.
    pub fn is_symbolic_or_constant(&self) -> bool {
        self.as_node().map_or(self.as_dim().is_none(), |node| node.symbolic)
    }

    /// Whether every product has a constant factor and every divisor is a constant.
    pub fn is_pure_affine(&self) -> bool {
        self.as_node().is_none_or(|node| node.pure)
    }

    /// Whether a quotient or a remainder occurs in the expression.
    #[inline]
    pub fn divides(&self) -> bool {
        self.as_node().is_some_and(|node| node.divides)
    }

    /// Whether the expression adds multiples of variables in ascending order, and then a constant.
    /// [Simplifying](Self::simplify) leaves such a sum as it is.
    #[inline]
    pub fn is_standard_sum(&self) -> bool {
        self.as_node().is_none_or(|node| node.standard)
    }

    /// Along a shorter sum it is safe to recurse, which is quicker than listing its terms.
    #[inline]
    pub(super) fn is_long(&self) -> bool {
        self.size() > 128
    }

    /// Whether no divisor, and at most one factor of each product, depends on a dimension. Text can
    /// express only such expressions.
    pub fn is_well_formed(&self) -> bool {
        self.as_node().is_none_or(|node| node.well_formed)
    }

    /// A number that divides every value of the expression. It is 0 for the constant 0.
    pub fn largest_known_divisor(&self) -> u64 {
        match &self.0 {
            Repr::Constant(value) => value.unsigned_abs(),
            Repr::Binary(node) => node.divisor,
            _ => 1,
        }
    }

    /// Whether every value of the expression is known to be a multiple of `factor`.
    pub fn is_multiple_of(&self, factor: i64) -> bool {
        self.largest_known_divisor().is_multiple_of(factor.unsigned_abs())
    }

    /// How deep operators nest: 0 for a leaf. A sum that leans left is one level at any length.
    pub fn depth(&self) -> u32 {
        self.as_node().map_or(0, |node| node.depth)
    }

    /// The number of leaves and operators that printing would visit, saturating.
    pub fn size(&self) -> u32 {
        self.as_node().map_or(1, |node| node.size)
    }

    #[inline]
    fn as_node(&self) -> Option<&Node> {
        if let Repr::Binary(node) = &self.0 { Some(node) } else { None }
    }

    fn fingerprint(&self) -> u64 {
        match &self.0 {
            Repr::Dim(position) => mix(1, u64::from(*position)),
            Repr::Symbol(position) => mix(2, u64::from(*position)),
            Repr::Constant(value) => mix(3, value.cast_unsigned()),
            Repr::Binary(node) => node.hash,
        }
    }
}

fn mix(state: u64, word: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let product = (state.wrapping_mul(ODD) ^ word).wrapping_mul(ODD);
    product ^ (product >> 32)
}

/// The greatest common divisor.
pub fn gcd(mut a: u64, mut b: u64) -> u64 {
    if a == 1 || b == 1 {
        return 1;
    }
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

impl From<Variable> for AffineExpr {
    fn from(variable: Variable) -> Self {
        match variable {
            Variable::Dim(position) => Self::dim(position),
            Variable::Symbol(position) => Self::symbol(position),
        }
    }
}

impl From<i64> for AffineExpr {
    fn from(value: i64) -> Self {
        Self::constant(value)
    }
}

impl From<&AffineExpr> for AffineExpr {
    fn from(expr: &AffineExpr) -> Self {
        expr.clone()
    }
}

impl PartialEq for AffineExpr {
    fn eq(&self, other: &Self) -> bool {
        let (mut left, mut right) = (self, other);
        loop {
            match (&left.0, &right.0) {
                (Repr::Binary(a), Repr::Binary(b)) => {
                    if Arc::ptr_eq(a, b) {
                        return true;
                    }
                    if a.hash != b.hash || a.op != b.op || a.rhs != b.rhs {
                        return false;
                    }
                    (left, right) = (&a.lhs, &b.lhs);
                }
                (Repr::Dim(a), Repr::Dim(b)) | (Repr::Symbol(a), Repr::Symbol(b)) => return a == b,
                (Repr::Constant(a), Repr::Constant(b)) => return a == b,
                _ => return false,
            }
        }
    }
}

impl Eq for AffineExpr {}

impl Hash for AffineExpr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.fingerprint());
    }
}

impl Drop for Node {
    /// Unlinks the left operands one by one, which keeps a long sum off the stack.
    fn drop(&mut self) {
        if !self.lhs.is_long() {
            return;
        }
        let detach = |node: &mut Node| std::mem::replace(&mut node.lhs.0, Repr::Constant(0));
        let mut next = detach(self);
        while let Repr::Binary(shared) = next {
            let Some(mut node) = Arc::into_inner(shared) else { break };
            next = detach(&mut node);
        }
    }
}
