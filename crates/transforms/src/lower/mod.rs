//! The passes that take one stock dialect down to others.

#[cfg(feature = "affine")]
mod affine;
mod reconcile;
#[cfg(feature = "scf")]
mod scf;
#[cfg(feature = "stmt")]
mod stmt;

#[cfg(feature = "affine")]
pub use affine::LowerAffine;
use plica_rewrite::pass::PassRegistry;
pub use reconcile::ReconcileUnrealizedCasts;
#[cfg(feature = "scf")]
pub use scf::ConvertScfToCf;
#[cfg(feature = "stmt")]
pub use stmt::LowerStmt;
#[cfg(feature = "grad")]
pub(crate) use {affine::lower_affine, scf::make_sequential, stmt::lower_statements};

/// Adds the lowerings whose Cargo features are on.
pub(crate) fn add_passes(passes: PassRegistry) -> PassRegistry {
    let passes = passes.with(ReconcileUnrealizedCasts);
    #[cfg(feature = "affine")]
    let passes = passes.with(LowerAffine);
    #[cfg(feature = "scf")]
    let passes = passes.with(ConvertScfToCf::default());
    #[cfg(feature = "stmt")]
    let passes = passes.with(LowerStmt);
    passes
}

/// The last op of a block of a valid structured op.
#[cfg(feature = "scf")]
fn terminator(ir: &plica_ir::Ir, block: plica_ir::Block) -> plica_ir::Op {
    block.last_op(ir).expect("the block has a terminator")
}
