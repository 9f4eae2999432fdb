//! Affine maps: lists of expressions over the same inputs.

use std::sync::Arc;

use super::AffineExpr;

/// A function from dimensions and symbols to a list of results, cheap to clone.
///
/// Its operands are the dimensions followed by the symbols.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct AffineMap {
    dims: u32,
    symbols: u32,
    results: Arc<[AffineExpr]>,
}

impl AffineMap {
    /// A map whose results use only the first `dims` dimensions and `symbols` symbols.
    pub fn new(dims: u32, symbols: u32, results: impl IntoIterator<Item = AffineExpr>) -> Self {
        Self { dims, symbols, results: results.into_iter().collect() }
    }

    /// The map that returns its `dims` dimensions in order.
    pub fn identity(dims: u32) -> Self {
        Self::new(dims, 0, (0..dims).map(AffineExpr::dim))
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

    /// The expression of each result.
    pub fn results(&self) -> &[AffineExpr] {
        &self.results
    }

    /// Whether the map returns its dimensions in order. It may have unused symbols.
    pub fn is_identity(&self) -> bool {
        self.results.iter().map(AffineExpr::as_dim).eq((0..self.dims).map(Some))
    }
}
