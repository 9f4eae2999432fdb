//! `stmt.block`.

use plica_ir::affine::AffineExpr;
use plica_ir::constraint::{I1, Index, MemRef};
use plica_ir::interfaces::{Fact, Facts};
use plica_ir::*;

use super::Yield;
use crate::structured::{block_of, require_block};

/// One point of a named computation over a space of iteration variables.
///
/// The body's arguments are the variables, each equal to its binding, and then any buffers, which
/// are new each time. If the predicate holds, `init` runs where all reduction variables are zero,
/// and then the body does. Both get the same arguments.
///
/// It promises that each variable is from zero to below its extent, and that of the memory from
/// outside it touches only what `reads` and `writes` show, which are usually subviews.
#[op(
    "stmt.block",
    format = "$label `bind` `(` $bindings `)` `in` `(` $extents `)` (`reduce` $reductions^)?
        (`where` $predicate^)? (`reads` `(` $reads^ `:` type($reads) `)`)?
        (`writes` `(` $writes^ `:` type($writes) `)`)? (`init` $init^)? $body attr-dict"
)]
#[traits(RecursiveEffects, ImplicitTerminator<Yield>)]
#[patterns(decide_predicate)]
pub struct IterBlock {
    /// The block's name.
    label: Attr<&str>,
    /// The value of each variable.
    bindings: Operands<Index>,
    /// The size of each variable's domain.
    extents: Operands<Index>,
    /// The positions of the reduction variables, rising. The others are spatial.
    reductions: OptionalAttr<DenseArray<i64>>,
    /// Whether the block runs.
    predicate: OptionalOperand<I1>,
    /// The regions of memory that it may read.
    #[read]
    reads: Operands<MemRef>,
    /// The regions of memory that it may write.
    #[write]
    writes: Operands<MemRef>,
    /// What starts a reduction. It may have no block.
    init: Region,
    body: Region,
}

impl IterBlock {
    /// The bindings of the reduction variables.
    pub fn reduction_bindings(self, ir: &Ir) -> Vec<Value> {
        let positions = self.reductions(ir).map(|it| it.0).unwrap_or_default();
        positions.iter().filter_map(|&position| self.bindings(ir).get(position as usize)).collect()
    }

    /// The types of the buffers that the block allocates.
    pub fn allocations(self, ir: &Ir) -> impl Iterator<Item = Type> {
        block_of(ir, self.body(ir)).arguments(ir).types().skip(self.bindings(ir).len())
    }
}

impl Verify for IterBlock {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let (types, count) =
            (require_block(ir, self.body(ir))?.arguments(ir).types(), self.bindings(ir).len());
        self.require(ir, self.extents(ir).len() == count, "needs an extent for each binding")?;
        let variables = types.clone().take(count).filter(|ty| ty.is_index()).count();
        self.require(ir, variables == count, "needs an index argument for each binding")?;
        let is_plain = |ty: Type| {
            ty.static_shape(ir).is_some() && ty.as_memref(ir).is_some_and(|it| it.layout.is_none())
        };
        let message = "can only allocate memrefs with a static shape and no layout";
        self.require(ir, self.allocations(ir).all(is_plain), message)?;

        let positions = self.reductions(ir).map(|it| it.0).unwrap_or_default();
        let are_valid = positions.is_sorted_by(|a, b| a < b)
            && positions.iter().all(|position| (0..count as i64).contains(position));
        self.require(ir, are_valid, "needs to reduce over rising positions of its bindings")?;
        let Some(init) = self.init(ir).entry(ir) else { return Ok(()) };
        self.require(ir, !positions.is_empty(), "has an init part, but no reduction variable")?;
        let is_alike = init.arguments(ir).types().eq(types);
        self.require(ir, is_alike, "needs the same arguments in its init part and its body")
    }

    fn verify_regions(self, ir: &Ir) -> Result<(), Diagnostic> {
        let mut exits = self.regions(ir).filter_map(|region| region.entry(ir)?.last_op(ir));
        self.require(ir, exits.all(|exit| exit.operands(ir).is_empty()), "has no results to yield")
    }
}

impl Facts for IterBlock {
    fn inside(&self, ir: &Ir, region: Region) -> Vec<Fact> {
        let mut facts = Vec::from_iter(self.predicate(ir).map(|it| Fact::Is(it, true)));
        let variables = block_of(ir, region).arguments(ir).zip(self.bindings(ir));
        for ((variable, binding), extent) in variables.zip(self.extents(ir)) {
            facts.push(Fact::zero(AffineExpr::dim(0) - AffineExpr::dim(1), &[variable, binding]));
            facts.push(Fact::nonnegative(AffineExpr::dim(0), &[variable]));
            facts.push(Fact::ordered(variable, 1, extent));
        }
        facts
    }
}

fn decide_predicate(op: IterBlock, b: &mut Builder) -> Option<()> {
    match op.predicate(b)?.constant::<bool>(b)? {
        true => op.set_predicate(b, None),
        false => b.erase(op),
    }
    Some(())
}
