//! Integer sets: conjunctions of affine constraints.

use std::sync::Arc;

use super::{AffineExpr, AffineMap};

/// The condition `expr == 0` or `expr >= 0`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    /// What is compared with zero.
    pub expr: AffineExpr,
    /// Whether the comparison is `==`.
    pub is_equality: bool,
}

impl Constraint {
    /// Whether the condition holds where its expression has `value`.
    pub fn accepts(&self, value: i64) -> bool {
        if self.is_equality { value == 0 } else { value >= 0 }
    }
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

    /// The map whose results are the constraints' expressions. With [`with_map`](Self::with_map),
    /// it lends sets all the algebra of maps.
    pub fn to_map(&self) -> AffineMap {
        let exprs = self.constraints.iter().map(|constraint| constraint.expr.clone());
        AffineMap::new(self.dims, self.symbols, exprs)
    }

    /// The set that makes the same comparisons, of the results of `map`.
    ///
    /// # Panics
    /// Unless `map` has a result for each constraint.
    pub fn with_map(&self, map: &AffineMap) -> Self {
        assert_eq!(map.results().len(), self.constraints.len(), "one result for each constraint");
        let pairs = map.results().iter().zip(self.constraints());
        let constraints = pairs.map(|(expr, old)| Constraint { expr: expr.clone(), ..*old });
        Self::new(map.dims(), map.symbols(), constraints)
    }
}
