//! Integer sets: conjunctions of affine constraints.

use std::sync::Arc;

use super::AffineExpr;

/// The condition `expr == 0` or `expr >= 0`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    /// What is compared with zero.
    pub expr: AffineExpr,
    /// Whether the comparison is `==`.
    pub is_equality: bool,
}

/// The points that meet all of a list of constraints, cheap to clone.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct IntegerSet {
    dims: u32,
    symbols: u32,
    constraints: Arc<[Constraint]>,
}

impl IntegerSet {
    /// A set over `dims` dimensions and `symbols` symbols. An empty list stands for `0 == 0`.
    pub fn new(dims: u32, symbols: u32, constraints: impl IntoIterator<Item = Constraint>) -> Self {
        let mut constraints: Arc<[Constraint]> = constraints.into_iter().collect();
        if constraints.is_empty() {
            constraints = Arc::new([Constraint { expr: 0.into(), is_equality: true }]);
        }
        Self { dims, symbols, constraints }
    }

    /// The number of dimensions.
    pub fn dims(&self) -> u32 {
        self.dims
    }

    /// The number of symbols.
    pub fn symbols(&self) -> u32 {
        self.symbols
    }

    /// The number of operands: dimensions and symbols together.
    pub fn inputs(&self) -> usize {
        self.dims as usize + self.symbols as usize
    }

    /// The constraints, of which there is at least one.
    pub fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }
}
