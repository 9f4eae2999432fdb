//! Making buffers and freeing them.

use plica_ir::constraint::{AnyMemRef, Index, MemRef};
use plica_ir::*;
use smallvec::SmallVec;

use super::cast::{replace_refined, verify_alignment};
use super::layout::*;
use super::{Cast, Store};
use crate::mixed::{Mixed, MixedList};

#[family(format = "`(` $dynamic_sizes `)` (`` `[` $symbols^ `]`)? attr-dict `:` type($memref)")]
#[patterns(make_sizes_static, erase_unread)]
struct Allocation {
    /// A size for each `?` in the type's shape.
    dynamic_sizes: Operands<Index>,
    /// A value for each symbol of the type's layout.
    symbols: Operands<Index>,
    /// The buffer's address is a multiple of this many bytes.
    alignment: OptionalAttr<i64>,
    #[allocate]
    memref: Result<MemRef>,
}

/// Makes a buffer on the heap. Its elements are undefined until they are written.
#[op("memref.alloc", family = Allocation)]
pub struct Alloc;

/// Makes a buffer on the stack, which lasts as long as the nearest [`AllocationScope`].
#[op("memref.alloca", family = Allocation)]
pub struct Alloca;

impl NameValues for Alloc {
    fn name_value(self, _: &Ir, _: Value, name: &mut Vec<u8>) {
        name.extend(b"alloc");
    }
}

impl NameValues for Alloca {
    fn name_value(self, _: &Ir, _: Value, name: &mut Vec<u8>) {
        name.extend(b"alloca");
    }
}

impl Verify for Alloc {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        verify_allocation(ir, *self, self.alignment(ir))
    }
}

impl Verify for Alloca {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let has_scope = self.ancestors(ir).any(|op| op.has_trait::<AllocationScope>(ir));
        self.require(
            ir,
            has_scope,
            "must be inside an op that ends stack allocations, such as a function",
        )?;
        verify_allocation(ir, *self, self.alignment(ir))
    }
}

fn verify_allocation(ir: &Ir, op: Op, alignment: Option<i64>) -> Result<(), Diagnostic> {
    verify_alignment(ir, op, alignment)?;
    verify_dynamic_sizes(ir, op, op.group(ir, Alloc::DYNAMIC_SIZES).len())?;
    let wanted = match parts(ir, op.result(ir, 0).ty(ir)).layout.map(|layout| layout.kind(ir)) {
        Some(AttrKind::AffineMap(map)) => map.symbols() as usize,
        Some(AttrKind::Strided { strides, offset }) => {
            dynamic_count(strides) + dynamic_count(&[offset])
        }
        Some(_) => return Ok(()),
        None => 0,
    };
    let given = op.group(ir, Alloc::SYMBOLS).len();
    op.require(
        ir,
        given == wanted,
        format_args!("has {given} symbols, but its layout takes {wanted}"),
    )
}

/// Checks that `op` is `given` one size for each `?` in the shape of its result.
pub(super) fn verify_dynamic_sizes(ir: &Ir, op: Op, given: usize) -> Result<(), Diagnostic> {
    let wanted = dynamic_count(sizes(ir, op.result(ir, 0)));
    op.require(
        ir,
        given == wanted,
        format_args!("is given {given} sizes, but its type leaves {wanted} open"),
    )
}

/// For an `op` whose group `field` has the dynamic sizes of its result: the result type with those
/// that are constant written in, and the others. It is `None` if there is nothing to write in.
pub(super) fn with_constant_sizes(
    ir: &Ir,
    op: Op,
    field: Field,
) -> Option<(Type, SmallVec<[Value; 4]>)> {
    let (result, mut values) = (op.result(ir, 0), op.group(ir, field));
    let count = values.len();
    let fold = |&size: &i64| match size {
        DYNAMIC => Some(Mixed::Dynamic(values.next()?).folded(ir, |size| size >= 0)),
        _ => Some(Mixed::Static(size)),
    };
    let (rest, shape) =
        Mixed::split(&sizes(ir, result).iter().map(fold).collect::<Option<MixedList>>()?);
    (rest.len() < count).then(|| (with_sizes(ir, result.ty(ir), &shape), rest))
}

fn make_sizes_static(op: Op, b: &mut Builder) -> Option<()> {
    let (ty, rest) = with_constant_sizes(b, op, Alloc::DYNAMIC_SIZES)?;
    let create = if op.is::<Alloc>(b) { Alloc::state } else { Alloca::state };
    let mut state = create(b, rest, op.group(b, Alloc::SYMBOLS).to_vec(), ty);
    if let Some(alignment) = op.attr(b, "alignment") {
        state = state.with_attr(b, "alignment", alignment);
    }
    replace_refined(b, op, state)
}

/// A buffer that is only written and freed need not exist.
fn erase_unread(op: Op, b: &mut Builder) -> Option<()> {
    let buffer = op.result(b, 0);
    let is_blind = |user: Op| {
        user.is::<Dealloc>(b) || user.cast::<Store>(b).is_some_and(|store| store.value(b) != buffer)
    };
    buffer.users(b).all(is_blind).then_some(())?;
    for user in buffer.users(b).collect::<Vec<_>>() {
        b.erase(user);
    }
    b.erase(op);
    Some(())
}

/// Frees a buffer of rank 1, and gives one of another size that begins with the same elements.
#[op(
    "memref.realloc",
    format = "$source (`(` $dynamic_size^ `)`)? attr-dict `:` type($source) `to` type($memref)"
)]
#[patterns(erase_unread)]
pub struct Realloc {
    #[free]
    source: Operand<MemRef>,
    /// The new size, if the type leaves it open.
    dynamic_size: OptionalOperand<Index>,
    /// The new buffer's address is a multiple of this many bytes.
    alignment: OptionalAttr<i64>,
    #[allocate]
    memref: Result<MemRef>,
}

impl interfaces::MemoryEffects for Realloc {
    fn memory_effects(&self, ir: &Ir) -> interfaces::Effects {
        use interfaces::{Effect, EffectKind};
        let effects = [(EffectKind::Read, self.source(ir)), (EffectKind::Write, self.memref(ir))];
        effects.into_iter().map(|(kind, on)| Effect { kind, on: Some(on) }).collect()
    }
}

impl Verify for Realloc {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        verify_alignment(ir, *self, self.alignment(ir))?;
        let is_line = |memref| sizes(ir, memref).len() == 1 && is_plain(ir, memref);
        let are_lines = is_line(self.source(ir)) && is_line(self.memref(ir));
        self.require(ir, are_lines, "needs buffers of rank 1 with the default layout")?;
        verify_same_space(ir, *self)?;
        verify_same_element(ir, *self)?;
        verify_dynamic_sizes(ir, *self, self.dynamic_size(ir).into_iter().len())
    }
}

/// Frees a buffer that is on the heap.
#[op("memref.dealloc", format = "$memref attr-dict `:` type($memref)")]
pub struct Dealloc {
    #[free]
    memref: Operand<AnyMemRef>,
}

impl Fold for Dealloc {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        Cast::skip_in(cx, *self, 0)
    }
}

/// Whether `op` is an [`Alloc`] or an [`Alloca`].
pub fn is_allocation(ir: &Ir, op: Op) -> bool {
    op.is::<Alloc>(ir) || op.is::<Alloca>(ir)
}
