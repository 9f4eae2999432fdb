//! Changing an element in one indivisible step.

use plica_ir::constraint::{AnyFloat, Index, MemRef, Or, SignlessInt};
use plica_ir::text::{OpParser, OpPrinter, ParseResult, RegionStyle, Syntax};
use plica_ir::*;

use super::Cast;
use super::access::{element_of, verify_indices};
use crate::arith::AtomicRMWKind;
use crate::structured::require_block;

type Number = Or<SignlessInt, AnyFloat>;

/// Combines an element with `value` atomically, and gives what the element was before.
#[op(
    "memref.atomic_rmw",
    format = "$kind $value `,` $memref `[` $indices `]` attr-dict `:` `(` type($value) `,` type($memref) `)` `->` type($old)"
)]
pub struct AtomicRmw {
    /// How the two are combined.
    kind: Attr<AtomicRMWKind>,
    #[type_from(memref, element_of)]
    value: Operand<Number>,
    #[read]
    #[write]
    memref: Operand<MemRef<Number>>,
    indices: Operands<Index>,
    #[same_as(value)]
    old: Result<Number>,
}

impl Verify for AtomicRmw {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        verify_indices(ir, *self, self.memref(ir), self.indices(ir))?;
        verify_kind(ir, *self, self.kind(ir), self.value(ir).ty(ir))
    }
}

pub(crate) fn verify_kind(
    ir: &Ir,
    op: Op,
    kind: AtomicRMWKind,
    ty: Type,
) -> Result<(), Diagnostic> {
    use AtomicRMWKind::*;
    let is_for_floats = matches!(kind, Addf | Mulf | Maximumf | Maxnumf | Minimumf | Minnumf);
    let fits = kind == Assign || is_for_floats == ty.is_float();
    op.require(ir, fits, format_args!("cannot apply '{}' to {}", kind.keyword(), ty.display(ir)))
}

impl Fold for AtomicRmw {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        Cast::skip_in(cx, *self, 1)
    }
}

/// Replaces an element atomically by what its region computes from it. The region may run several
/// times, so it must leave memory alone.
#[op("memref.generic_atomic_rmw")]
#[traits(ImplicitTerminator<AtomicYield>)]
pub struct GenericAtomicRmw {
    #[read]
    #[write]
    memref: Operand<MemRef<Number>>,
    indices: Operands<Index>,
    #[type_from(memref, element_of)]
    value: Result<Number>,
    body: Region,
}

impl Syntax for GenericAtomicRmw {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        p.operand(Self::MEMREF)?;
        p.each_between("[", "]", |p| p.operand(Self::INDICES))?;
        p.expect(":")?;
        p.type_of(Self::MEMREF)?;
        p.region(&[])?;
        p.attributes()
    }

    fn print(self, p: &mut OpPrinter) {
        let ir = p.ir();
        p.text(" ");
        p.value(self.memref(ir));
        p.text("[");
        p.values(self.indices(ir));
        p.text("] : ");
        p.ty(self.memref(ir).ty(ir));
        p.text(" ");
        p.region(self.body(ir), RegionStyle::default());
        p.attributes(*self, &[]);
    }
}

impl Verify for GenericAtomicRmw {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        verify_indices(ir, *self, self.memref(ir), self.indices(ir))?;
        let arguments = require_block(ir, self.body(ir))?.arguments(ir);
        let takes_element = arguments.types().eq([self.value(ir).ty(ir)]);
        self.require(ir, takes_element, "needs a region whose one argument is of the element type")
    }

    fn verify_regions(self, ir: &Ir) -> Result<(), Diagnostic> {
        match self.body(ir).ops(ir).find(|op| !op.has_no_effects(ir)) {
            Some(op) => {
                Err(op.error(ir, "may touch memory, so it cannot be part of an atomic update"))
            }
            None => Ok(()),
        }
    }
}

/// Ends a [`GenericAtomicRmw`] with the new value of the element.
#[op("memref.atomic_yield", format = "$value attr-dict `:` type($value)")]
#[traits(Pure, ReturnLike, HasParent<GenericAtomicRmw>)]
pub struct AtomicYield {
    value: Operand,
}

impl Verify for AtomicYield {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let fits = self
            .parent(ir)
            .is_some_and(|parent| parent.results(ir).types().eq(self.operands(ir).types()));
        self.require(ir, fits, "must yield a value of the element type")
    }
}
