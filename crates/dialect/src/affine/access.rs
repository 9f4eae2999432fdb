//! Reading and writing buffers at affine subscripts.

use plica_ir::affine::AffineMap;
use plica_ir::constraint::{Index, MemRef, Vector};
use plica_ir::text::{Directive, OpParser, OpPrinter, ParseResult};
use plica_ir::*;

use super::applied_map::MapFields;
use super::roles::{verify_count, verify_operands};
use super::syntax::{parse_subscripts, print_subscripts};
use super::{AppliedMap, Role};
use crate::memref::{Cast, GetGlobal, Hints, element_of};

/// `[%i + 1, symbol(%n)]`, as `custom<Subscripts>($map, $operands)`.
struct Subscripts;

impl Directive for Subscripts {
    fn parse(p: &mut OpParser, fields: &[Field]) -> ParseResult<()> {
        parse_subscripts(p, fields[1]).map(|map| p.set_attribute(fields[0], map))
    }

    fn print(p: &mut OpPrinter, op: Op, fields: &[Field]) {
        let ir = p.ir();
        print_subscripts(p, MapFields(fields[0], fields[1]).map(ir, op), &op.group(ir, fields[1]));
    }
}

/// Reads one element. A subscript that is out of bounds is undefined.
#[op(
    "affine.load",
    format = "$memref `` custom<Subscripts>($map, $indices) attr-dict `:` type($memref)"
)]
#[patterns(simplify_map)]
pub struct Load {
    #[read]
    memref: Operand<MemRef>,
    indices: Operands<Index>,
    map: Attr<&AffineMap>,
    #[type_from(memref, element_of)]
    value: Result,
}

/// Writes one element. A subscript that is out of bounds is undefined.
#[op(
    "affine.store",
    format = "$value `,` $memref `` custom<Subscripts>($map, $indices) attr-dict `:` type($memref)"
)]
#[patterns(simplify_map)]
pub struct Store {
    #[type_from(memref, element_of)]
    value: Operand,
    #[write]
    memref: Operand<MemRef>,
    indices: Operands<Index>,
    map: Attr<&AffineMap>,
}

/// Reads the slice that begins at an element and has the shape of the result.
#[op(
    "affine.vector_load",
    format = "$memref `` custom<Subscripts>($map, $indices) attr-dict `:` type($memref) `,` type($value)"
)]
#[patterns(simplify_map)]
pub struct VectorLoad {
    #[read]
    memref: Operand<MemRef>,
    indices: Operands<Index>,
    map: Attr<&AffineMap>,
    value: Result<Vector>,
}

/// Writes the slice that begins at an element and has the shape of the value.
#[op(
    "affine.vector_store",
    format = "$value `,` $memref `` custom<Subscripts>($map, $indices) attr-dict `:` type($memref) `,` type($value)"
)]
#[patterns(simplify_map)]
pub struct VectorStore {
    value: Operand<Vector>,
    #[write]
    memref: Operand<MemRef>,
    indices: Operands<Index>,
    map: Attr<&AffineMap>,
}

/// Hints that an element will soon be needed.
#[op(
    "affine.prefetch",
    format = "$memref `` custom<Subscripts>($map, $indices) `,` custom<Hints>($is_write, $locality, $is_data) attr-dict `:` type($memref)"
)]
#[patterns(simplify_map)]
pub struct Prefetch {
    memref: Operand<MemRef>,
    indices: Operands<Index>,
    map: Attr<&AffineMap>,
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

macro_rules! accesses {
    ($($op:ident $(: $check:ident)?),*) => {$(
        impl $op {
            /// The map from the indices to the subscripts, with its operands.
            pub fn subscripts(self, ir: &Ir) -> AppliedMap {
                AppliedMap::new(self.map(ir), self.indices(ir))
            }
        }

        impl Verify for $op {
            fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
                verify_access(ir, *self, self.memref(ir), self.map(ir), self.indices(ir))
                    $(.and_then(|()| $check(ir, self)))?
            }
        }
    )*};
}

accesses!(Load, Store, VectorLoad: verify_loaded, VectorStore: verify_stored, Prefetch: verify_hint);

fn verify_access(
    ir: &Ir,
    op: Op,
    memref: Value,
    map: &AffineMap,
    indices: Values,
) -> Result<(), Diagnostic> {
    let (rank, given) = (memref.ty(ir).shape(ir).map_or(0, <[i64]>::len), map.results().len());
    op.require(ir, rank == given, format_args!("needs {rank} subscripts, not {given}"))?;
    if op.is::<Prefetch>(ir) {
        // As for a transfer, MLIR lets any dimension stand for a symbol here.
        verify_count(ir, op, map.inputs(), indices.len())?;
        return Role::Dimension.verify(ir, op, indices);
    }
    verify_operands(ir, op, map, indices)
}

fn verify_slice(ir: &Ir, op: Op, memref: Value, vector: Value) -> Result<(), Diagnostic> {
    op.require(ir, vector.ty(ir).shape(ir) != Some(&[]), "needs a vector with a dimension")?;
    let fits = memref.ty(ir).element(ir) == vector.ty(ir).element(ir);
    op.require(ir, fits, "needs a vector of the elements of its memref")
}

fn verify_loaded(ir: &Ir, op: VectorLoad) -> Result<(), Diagnostic> {
    verify_slice(ir, *op, op.memref(ir), op.value(ir))
}

fn verify_stored(ir: &Ir, op: VectorStore) -> Result<(), Diagnostic> {
    verify_slice(ir, *op, op.memref(ir), op.value(ir))
}

fn verify_hint(ir: &Ir, op: Prefetch) -> Result<(), Diagnostic> {
    op.require(ir, (0..=3).contains(&op.locality(ir)), "needs a locality from 0 to 3")
}

/// In each of these ops the map is the first attribute, and its operands are the last group.
fn simplify_map(op: Op, b: &mut Builder) -> Option<()> {
    let indices = Field::Operand(op.def(b)?.operands.len() as u8 - 1);
    MapFields(Load::MAP, indices).simplify(b, op)
}

impl Load {
    /// The element, if it is one of a global that never changes.
    fn constant_element(self, ir: &Ir) -> Option<Attribute> {
        let global = self.memref(ir).defined_by::<GetGlobal>(ir)?.global(ir)?;
        let elements = global.constant_value(ir)?.as_dense(ir).filter(|it| !it.is_empty())?;
        if elements.is_splat() {
            return elements.get(ir, 0);
        }
        let mut subscripts = self.map(ir).results().iter().zip(elements.ty().shape(ir)?);
        let position = subscripts.try_fold(0i64, |position, (subscript, &size)| {
            let subscript = subscript.as_constant().filter(|it| (0..size).contains(it))?;
            position.checked_mul(size)?.checked_add(subscript)
        })?;
        elements.get(ir, position.try_into().ok()?)
    }
}

impl Fold for Load {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let is_plain = |ty: Type| ty.is_signless_int() || ty.is_index() || ty.is_float();
        Cast::skip_in(cx, *self, 0).or_else(|| {
            // No stock op makes a constant of any other type.
            is_plain(self.value(cx).ty(cx)).then_some(())?;
            Folded::constant(cx, self.constant_element(cx)?)
        })
    }
}

impl Fold for Store {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        Cast::skip_in(cx, *self, 1)
    }
}

impl Fold for Prefetch {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        Cast::skip_in(cx, *self, 0)
    }
}
