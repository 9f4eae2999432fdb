//! `memref.alloca_scope`.

use plica_ir::interfaces::{EffectKind, Effects, Point, Points, RegionBranch};
use plica_ir::text::{OpParser, OpPrinter, ParseResult, RegionStyle, Syntax};
use plica_ir::*;
use smallvec::smallvec;

use super::{Alloc, Alloca, Realloc};
use crate::structured::*;

/// Runs its region once, and then frees the stack allocations that were made in it.
#[op("memref.alloca_scope")]
#[traits(AllocationScope, RecursiveEffects, NoRegionArguments, ImplicitTerminator<AllocaScopeReturn>)]
#[patterns(inline_needless_scope, hoist_allocations)]
pub struct AllocaScope {
    outputs: Results,
    body: Region,
}

/// Ends an [`AllocaScope`], and gives its results.
#[op("memref.alloca_scope.return", format = "attr-dict ($values^ `:` type($values))?")]
#[traits(Pure, ReturnLike, HasParent<AllocaScope>)]
pub struct AllocaScopeReturn {
    values: Operands,
}

impl Syntax for AllocaScope {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        parse_results(p, Self::OUTPUTS)?;
        p.region(&[])?;
        p.attributes()
    }

    fn print(self, p: &mut OpPrinter) {
        // The second space is there in MLIR's output too.
        p.text(" ");
        print_results_in_parentheses(p, *self);
        p.text(" ");
        p.region(self.body(p.ir()), RegionStyle::default());
        p.attributes(*self, &[]);
    }
}

impl Verify for AllocaScope {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        require_block(ir, self.body(ir)).map(drop)
    }

    fn verify_regions(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.verify_region_edges(ir)
    }
}

impl RegionBranch for AllocaScope {
    fn next_points(&self, ir: &Ir, from: Point) -> Points {
        smallvec![if from == Point::Outside {
            Point::Inside(self.body(ir))
        } else {
            Point::Outside
        }]
    }
}

/// Whether `scope` could have anything to free.
fn may_allocate(ir: &Ir, scope: AllocaScope) -> bool {
    let mut walker = Walker::pre_order_in(ir, scope.body(ir));
    while let Some(op) = walker.next(ir) {
        let is_on_heap = op.is::<Alloc>(ir) || op.is::<Realloc>(ir);
        let allocates =
            |effects: Effects| effects.iter().any(|effect| effect.kind == EffectKind::Allocate);
        if !is_on_heap && op.effects(ir).is_none_or(allocates) {
            return true;
        }
        if op.has_trait::<AllocationScope>(ir) {
            walker.skip_regions();
        }
    }
    false
}

/// The op around `op`, if nothing but a terminator runs between the end of `op` and of its region.
fn parent_ending_with(ir: &Ir, op: Op) -> Option<Op> {
    let block = op.parent_region(ir)?.only_block(ir)?;
    (op.next(ir)? == block.terminator(ir)?).then(|| block.parent(ir))
}

fn inline_needless_scope(op: AllocaScope, b: &mut Builder) -> Option<()> {
    let ends_scope =
        parent_ending_with(b, *op).is_some_and(|parent| parent.has_trait::<AllocationScope>(b));
    (ends_scope || !may_allocate(b, op)).then_some(())?;
    let block = block_of(b, op.body(b));
    replace_by_block(b, *op, block, []);
    Some(())
}

/// Moves allocations out to the next scope, if that ends right after this one.
fn hoist_allocations(op: AllocaScope, b: &mut Builder) -> Option<()> {
    let (mut outermost, mut parent) = (*op, parent_ending_with(b, *op)?);
    let mut is_guarded = false;
    while !parent.has_trait::<AllocationScope>(b) {
        is_guarded |= parent.interface::<dyn plica_ir::interfaces::RegionBranch>(b).is_some();
        (!parent.has_trait::<IsolatedFromAbove>(b)).then_some(())?;
        (outermost, parent) = (parent, parent_ending_with(b, parent)?);
    }
    (outermost != *op).then_some(())?;

    // Allocations in nested regions stay: each run of such a region makes a separate buffer.
    // A branch may be all that keeps an unknown size from being negative.
    let is_safe = |size: Value| !is_guarded || matches!(size.constant(b), Some(IndexValue(0..)));
    let is_movable = |inner: &Op| {
        inner.is::<Alloca>(b)
            && inner.operands(b).all(|size| is_defined_outside(b, outermost, size) && is_safe(size))
    };
    let movable: Vec<Op> = op.body(b).ops(b).filter(is_movable).collect();
    for &allocation in &movable {
        allocation.move_to(b, InsertPoint::Before(outermost));
    }
    (!movable.is_empty()).then_some(())
}
