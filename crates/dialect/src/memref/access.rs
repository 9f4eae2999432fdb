//! Reading and writing the elements of a buffer.

use plica_ir::constraint::{AnyMemRef, Index, MemRef};
use plica_ir::text::{Directive, OpParser, OpPrinter, ParseResult};
use plica_ir::*;

use super::Cast;
use super::cast::verify_alignment;
use super::layout::sizes;

/// The type of the elements of a memref type.
#[inline]
pub(crate) fn element_of(cx: &Context, ty: Type) -> Option<Type> {
    ty.as_memref(cx).map(|memref| memref.element)
}

/// Checks that `op` has as many `indices` as `memref` has dimensions.
#[inline]
pub(crate) fn verify_indices(
    ir: &Ir,
    op: Op,
    memref: Value,
    indices: Values,
) -> Result<(), Diagnostic> {
    let (rank, count) = (sizes(ir, memref).len(), indices.len());
    op.require(ir, rank == count, format_args!("has {count} indices for a memref of rank {rank}"))
}

/// Reads one element. An index that is out of bounds is undefined.
#[op("memref.load", format = "$memref `[` $indices `]` attr-dict `:` type($memref)")]
pub struct Load {
    #[read]
    memref: Operand<MemRef>,
    indices: Operands<Index>,
    /// A hint that the element is not worth keeping in a cache.
    #[default]
    nontemporal: OptionalAttr<bool>,
    /// A promise that the element's address is a multiple of this many bytes.
    alignment: OptionalAttr<i64>,
    #[type_from(memref, element_of)]
    value: Result,
}

impl Verify for Load {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        verify_alignment(ir, *self, self.alignment(ir))?;
        verify_indices(ir, *self, self.memref(ir), self.indices(ir))
    }
}

impl Fold for Load {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        Cast::skip_in(cx, *self, 0)
    }
}

/// Writes one element. An index that is out of bounds is undefined.
#[op("memref.store", format = "$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)")]
pub struct Store {
    #[type_from(memref, element_of)]
    value: Operand,
    #[write]
    memref: Operand<MemRef>,
    indices: Operands<Index>,
    /// A hint that the element is not worth keeping in a cache.
    #[default]
    nontemporal: OptionalAttr<bool>,
    /// A promise that the element's address is a multiple of this many bytes.
    alignment: OptionalAttr<i64>,
}

impl Verify for Store {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        verify_alignment(ir, *self, self.alignment(ir))?;
        verify_indices(ir, *self, self.memref(ir), self.indices(ir))
    }
}

impl Fold for Store {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        Cast::skip_in(cx, *self, 1)
    }
}

/// Copies every element to a buffer of the same shape, whose layout may differ.
#[op("memref.copy", format = "$source `,` $target attr-dict `:` type($source) `to` type($target)")]
#[patterns(erase_idle_copy)]
pub struct Copy {
    #[read]
    source: Operand<AnyMemRef>,
    #[write]
    target: Operand<AnyMemRef>,
}

impl Verify for Copy {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let (from, to) = (self.source(ir).ty(ir), self.target(ir).ty(ir));
        self.require(ir, from.element(ir) == to.element(ir), "needs buffers of one element type")?;
        self.require(ir, from.compatible_shape(ir, to), "needs buffers of one shape")
    }
}

impl Fold for Copy {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        (0..2).find_map(|index| {
            let source = Cast::more_static_source(cx, self.operand(cx, index))?;
            let fits = source.ty(cx).compatible_shape(cx, self.operand(cx, 1 - index).ty(cx));
            fits.then(|| Edit::new().operand(index, source).done())?
        })
    }
}

fn erase_idle_copy(op: Copy, b: &mut Builder) -> Option<()> {
    let is_empty = |value: Value| value.ty(b).shape(b).is_some_and(|sizes| sizes.contains(&0));
    (op.source(b) == op.target(b) || op.operands(b).any(is_empty)).then(|| b.erase(op))
}

/// Hints that an element will be needed soon.
#[op(
    "memref.prefetch",
    format = "$memref `[` $indices `]` `,` custom<Hints>($is_write, $locality, $is_data) attr-dict `:` type($memref)"
)]
pub struct Prefetch {
    // It counts as a write, or it would be erased for having no results.
    #[write]
    memref: Operand<MemRef>,
    indices: Operands<Index>,
    /// Whether the element will be written rather than read.
    #[name("isWrite")]
    is_write: Attr<bool>,
    /// How long to keep it cached, from 0 for not at all to 3.
    #[name("localityHint")]
    locality: Attr<i32>,
    /// Whether it is data rather than instructions.
    #[name("isDataCache")]
    is_data: Attr<bool>,
}

impl Verify for Prefetch {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.require(ir, (0..=3).contains(&self.locality(ir)), "needs a locality from 0 to 3")?;
        verify_indices(ir, *self, self.memref(ir), self.indices(ir))
    }
}

impl Fold for Prefetch {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        Cast::skip_in(cx, *self, 0)
    }
}

/// `read, locality<3>, data`: the hints of a prefetch, given its three attributes in that order.
pub(crate) struct Hints;

impl Hints {
    const ACCESS: [&str; 2] = ["read", "write"];
    const CACHE: [&str; 2] = ["instr", "data"];

    fn parse_choice(p: &mut OpParser, field: Field, [no, yes]: [&str; 2]) -> ParseResult<()> {
        let choice = p.eat(yes);
        if !choice && !p.eat(no) {
            return Err(p.expected(format_args!("'{no}' or '{yes}'")));
        }
        p.set_attribute(field, choice);
        Ok(())
    }
}

impl Directive for Hints {
    fn parse(p: &mut OpParser, fields: &[Field]) -> ParseResult<()> {
        Self::parse_choice(p, fields[0], Self::ACCESS)?;
        [",", "locality", "<"].into_iter().try_for_each(|token| p.expect(token))?;
        p.attribute(fields[1])?;
        [">", ","].into_iter().try_for_each(|token| p.expect(token))?;
        Self::parse_choice(p, fields[2], Self::CACHE)
    }

    fn print(p: &mut OpPrinter, op: Op, fields: &[Field]) {
        let (properties, yes) = (op.properties(p.ir()), Some(Attribute::bool(true)));
        let choice =
            |field| matches!(field, Field::Attr(index) if properties[index as usize] == yes);
        p.text(Self::ACCESS[usize::from(choice(fields[0]))]);
        p.text(", locality<");
        p.attribute(op, fields[1]);
        p.text(">, ");
        p.text(Self::CACHE[usize::from(choice(fields[2]))]);
    }
}
