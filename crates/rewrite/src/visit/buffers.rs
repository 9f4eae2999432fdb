//! Where buffers are defined and used.

use plica_ir::interfaces::{Effect, EffectKind, Effects};
use plica_ir::{Ir, Op, Type, TypeKind, Value};
use smallvec::SmallVec;

#[inline]
pub(super) fn is_buffer(ir: &Ir, ty: Type) -> bool {
    !ty.is_scalar() && matches!(ty.kind(ir), TypeKind::MemRef(_))
}

/// A buffer, at the place where it comes into scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferDefinition {
    /// The buffer. Its type has the static parts of its shape, strides and offset.
    pub buffer: Value,
    /// Where its memory comes from.
    pub origin: BufferOrigin,
}

/// Where the memory of a buffer comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferOrigin {
    /// It is new.
    Allocation,
    /// It is that of this other buffer.
    View(Value),
    /// It is passed in, as to a block argument, or the op does not say.
    Elsewhere,
}

impl BufferDefinition {
    pub(super) fn of(ir: &Ir, buffer: Value) -> Option<Self> {
        is_buffer(ir, buffer.ty(ir)).then_some(())?;
        let origin = match buffer.is_allocated(ir) {
            true => BufferOrigin::Allocation,
            false => buffer.viewed(ir).map_or(BufferOrigin::Elsewhere, BufferOrigin::View),
        };
        Some(Self { buffer, origin })
    }

    /// The values from which an allocation or a view gets the dynamic parts of its shape, strides
    /// and offset. As [trees](super::Order::Trees), they have been visited by now.
    pub fn layout_operands(self, ir: &Ir) -> impl Iterator<Item = Value> {
        let op = self.buffer.defining_op(ir).filter(|_| self.origin != BufferOrigin::Elsewhere);
        op.into_iter().flat_map(|op| op.operands(ir)).filter(|it| !is_buffer(ir, it.ty(ir)))
    }
}

/// One access to a buffer. An op that could do anything reads and writes each that it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferUse {
    /// The op that makes the access.
    pub op: Op,
    /// The buffer, as the op names it.
    pub buffer: Value,
    /// Whether it is read, written or freed.
    pub kind: EffectKind,
}

impl BufferUse {
    pub(super) fn all_of(ir: &Ir, op: Op) -> SmallVec<[Self; 4]> {
        let anywhere = |kind| Effect { kind, on: None };
        let anything = || Effects::from_iter([EffectKind::Read, EffectKind::Write].map(anywhere));
        let mut uses = SmallVec::new();
        for Effect { kind, on } in op.effects(ir).unwrap_or_else(anything) {
            let touched = on.into_iter().chain(op.operands(ir).filter(|_| on.is_none()));
            let buffers =
                touched.filter(|it| kind != EffectKind::Allocate && is_buffer(ir, it.ty(ir)));
            uses.extend(buffers.map(|buffer| Self { op, buffer, kind }));
        }
        uses
    }
}
