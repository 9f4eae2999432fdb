//! Affine maps: lists of expressions over the same inputs.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{AffineExpr, Variable};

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

    /// Whether each result [is well formed](AffineExpr::is_well_formed).
    pub fn is_well_formed(&self) -> bool {
        self.results.iter().all(AffineExpr::is_well_formed)
    }

    /// The map from no inputs to `value`.
    pub fn constant(value: i64) -> Self {
        Self::new(0, 0, [value.into()])
    }

    /// The integer, if it is the map's only result.
    pub fn as_constant(&self) -> Option<i64> {
        if let [only] = self.results() { only.as_constant() } else { None }
    }

    /// A map with the same inputs and other results.
    pub fn with_results(&self, results: impl IntoIterator<Item = AffineExpr>) -> Self {
        Self::new(self.dims, self.symbols, results)
    }

    /// The inputs, in the order of the operands.
    pub fn variables(&self) -> impl Iterator<Item = Variable> + use<> {
        (0..self.dims).map(Variable::Dim).chain((0..self.symbols).map(Variable::Symbol))
    }

    /// Replaces each variable by an expression over `dims` dimensions and `symbols` symbols.
    pub fn substitute(
        &self,
        dims: u32,
        symbols: u32,
        mut replacement: impl FnMut(Variable) -> AffineExpr,
    ) -> Self {
        Self::new(dims, symbols, self.results.iter().map(|expr| expr.substitute(&mut replacement)))
    }

    /// Inserts `dims` unused dimensions and `symbols` unused symbols before the present ones.
    pub fn shift(&self, dims: u32, symbols: u32) -> Self {
        let results = self.results.iter().map(|expr| expr.shift(dims, symbols));
        Self::new(self.dims + dims, self.symbols + symbols, results)
    }

    /// The map that applies `inner` and then `self`. It takes the dimensions of `inner`, the
    /// symbols of `self`, and then the symbols of `inner`.
    ///
    /// # Panics
    /// Unless `inner` has a result for each dimension of `self`.
    pub fn compose(&self, inner: &Self) -> Self {
        assert_eq!(inner.results.len(), self.dims as usize, "one result for each dimension");
        let inner = inner.shift(0, self.symbols);
        self.substitute(inner.dims, inner.symbols, |variable| match variable {
            Variable::Dim(position) => inner.results[position as usize].clone(),
            symbol => symbol.into(),
        })
    }

    /// For each operand, whether a result mentions it.
    pub fn used_inputs(&self) -> SmallVec<[bool; 16]> {
        let mut used = smallvec![false; self.inputs()];
        for expr in self.results() {
            expr.for_each_variable(&mut |variable| used[variable.operand_index(self.dims)] = true);
        }
        used
    }

    /// Keeps the operands marked in `keep`, renumbered in order, and reads the others as zero.
    /// With [`used_inputs`](Self::used_inputs), it drops the unused ones.
    ///
    /// # Panics
    /// Unless there is a mark for each operand.
    pub fn retain_inputs(&self, keep: &[bool]) -> Self {
        assert_eq!(keep.len(), self.inputs(), "one mark for each operand");
        let (mut dims, mut symbols) = (0, 0);
        let next = |count: &mut u32| std::mem::replace(count, *count + 1);
        let renumber = |(variable, &kept): (Variable, &bool)| match variable {
            _ if !kept => AffineExpr::constant(0),
            Variable::Dim(_) => AffineExpr::dim(next(&mut dims)),
            Variable::Symbol(_) => AffineExpr::symbol(next(&mut symbols)),
        };
        let new: SmallVec<[_; 8]> = self.variables().zip(keep).map(renumber).collect();
        self.substitute(dims, symbols, |variable| new[variable.operand_index(self.dims)].clone())
    }

    /// The value of each result, given what is known of each operand.
    /// See [`AffineExpr::evaluate`] for when there is none.
    pub fn evaluate(&self, operands: &[Option<i64>]) -> impl Iterator<Item = Option<i64>> {
        let value = |variable: Variable| *operands.get(variable.operand_index(self.dims))?;
        self.results.iter().map(move |expr| expr.evaluate(&value))
    }

    /// Replaces by its value each result that [`evaluate`](Self::evaluate) finds one for.
    pub fn fold_constants(&self, operands: &[Option<i64>]) -> Self {
        let pairs = self.evaluate(operands).zip(self.results());
        self.with_results(pairs.map(|(value, expr)| value.map_or_else(|| expr.clone(), Into::into)))
    }

    /// Applies [`AffineExpr::simplify`] to each result.
    pub fn simplify(&self) -> Self {
        self.with_results(self.results.iter().map(AffineExpr::simplify))
    }

    /// The map whose result `i` is dimension `order[i]`, unless `order` is no permutation.
    pub fn permutation(order: &[u32]) -> Option<Self> {
        let dims = u32::try_from(order.len()).ok()?;
        Some(Self::new(dims, 0, order.iter().copied().map(AffineExpr::dim)))
            .filter(Self::is_permutation)
    }

    /// Whether the results are the dimensions, each once, in any order.
    pub fn is_permutation(&self) -> bool {
        self.results.len() == self.dims as usize && self.is_projected_permutation()
    }

    /// Whether the results are distinct dimensions, and there are no symbols.
    pub fn is_projected_permutation(&self) -> bool {
        let mut seen: SmallVec<[bool; 16]> = smallvec![false; self.dims as usize];
        let mut is_new = |dim: u32| {
            seen.get_mut(dim as usize).is_some_and(|seen| !std::mem::replace(seen, true))
        };
        self.symbols == 0 && self.results.iter().all(|expr| expr.as_dim().is_some_and(&mut is_new))
    }

    /// The map from the results back to the dimensions, if each dimension is itself a result.
    /// Where it is several, the first counts.
    pub fn inverse_permutation(&self) -> Option<Self> {
        let count = u32::try_from(self.results.len()).ok()?;
        let mut sources: SmallVec<[Option<u32>; 8]> = smallvec![None; self.dims as usize];
        for (index, expr) in (0..count).zip(self.results()) {
            if let Some(dim) = expr.as_dim() {
                sources[dim as usize].get_or_insert(index);
            }
        }
        let results = sources.iter().flatten().copied().map(AffineExpr::dim);
        (!sources.contains(&None)).then(|| Self::new(count, 0, results))
    }
}
