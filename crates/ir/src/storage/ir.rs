//! The owner of all operations, and the checked way from a handle to its data.

use std::fmt::Debug;
use std::ops::Deref;
use std::sync::Arc;

use super::bodies::Bodies;
use super::data::ValueData;
use super::workers::Header;
use super::{
    Block, BlockData, Body, BodyId, Handle, Journal, Op, OpData, Region, RegionData, Value,
    ValueIndex,
};
use crate::Context;
use crate::text::Metadata;

/// Owns operations, with their blocks, regions and values.
///
/// Handles such as [`Op`] are plain keys, and their methods take the `Ir`: `op.operand(&ir, 0)` to
/// read and `op.erase(&mut ir)` to edit. An `Ir` dereferences to its [`Context`].
pub struct Ir {
    pub(super) context: Context,
    pub(crate) bodies: Bodies,
    /// The body of the ops that have no parent.
    pub(super) top: Option<BodyId>,
    /// For a worker, the rest of the IR, which it may read.
    pub(super) outer: Option<Arc<Ir>>,
    /// For a worker, its own op's attributes, which are written back when it ends.
    pub(super) header: Option<Header>,
    pub(super) journal: Journal,
    pub(super) metadata: Option<Box<Metadata>>,
}

impl Ir {
    /// An `Ir` with no ops.
    pub fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            bodies: Bodies::default(),
            top: None,
            outer: None,
            header: None,
            journal: Journal::default(),
            metadata: None,
        }
    }

    /// The dialects, types and attributes that the ops draw on.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The file metadata that was read with the ops and is written with them.
    pub fn metadata(&self) -> Option<&Metadata> {
        self.metadata.as_deref().or_else(|| self.outer.as_ref()?.metadata())
    }

    /// The file metadata, to edit. A worker has none of its own.
    pub fn metadata_mut(&mut self) -> Option<&mut Metadata> {
        self.metadata.as_deref_mut()
    }

    /// Replaces the file metadata.
    pub fn set_metadata(&mut self, metadata: Metadata) {
        self.metadata = Some(Box::new(metadata));
    }

    /// Takes over the ops of `other`, whose handles stay valid, and its metadata.
    #[doc(hidden)]
    pub fn absorb(&mut self, other: Ir) {
        self.bodies.absorb(other.bodies);
        self.metadata = other.metadata;
        self.journal.revision += 1;
    }

    /// Makes the only op of a top-level module a top-level op itself, and discards the module.
    pub(crate) fn unwrap_op(&mut self, op: Op) -> Op {
        let block = op.block(self).expect("the op is in a module");
        let (region, module) = (block.region(self), block.parent(self));
        let body = self.body_mut(op.body);
        body.unlink_op(op.key());
        body.remove_block(block.key());
        body.regions.remove(region.key());
        let outer = self.body_mut(module.body);
        *outer.structure_mut(module.key()) = Default::default();
        outer.inner_count -= 1;
        module.erase(self);
        op
    }

    pub(crate) fn top_body(&mut self) -> BodyId {
        *self.top.get_or_insert_with(|| self.bodies.insert(Body::new()))
    }

    #[inline(always)]
    pub(crate) fn try_body(&self, id: BodyId) -> Option<&Body> {
        let mut ir = self;
        loop {
            if let Some(body) = ir.bodies.get(id) {
                return Some(body);
            }
            std::hint::cold_path();
            ir = ir.outer.as_deref()?;
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn body(&self, id: BodyId) -> &Body {
        match self.try_body(id) {
            Some(body) => body,
            None => unreachable_body(self.outer.is_some()),
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn body_mut(&mut self, id: BodyId) -> &mut Body {
        match self.bodies.get_mut(id) {
            Some(body) => body,
            None => unreachable_body(self.outer.is_some()),
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn value_data(&self, value: Value) -> &ValueData {
        self.body(value.body).live_value(value)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn op_data(&self, op: Op) -> &OpData {
        self.body(op.body).live_op(op)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn block_data(&self, block: Block) -> &BlockData {
        self.block_in_body(block).0
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn block_in_body(&self, block: Block) -> (&BlockData, &Body) {
        let body = self.body(block.body);
        (body.live_block(block), body)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn region_data(&self, region: Region) -> &RegionData {
        self.region_in_body(region).0
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn region_in_body(&self, region: Region) -> (&RegionData, &Body) {
        let body = self.body(region.body);
        (live(body.regions.get(region.slot()), region), body)
    }

    /// An op's data, with the body that its spans point into.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn op_in_body(&self, op: Op) -> (&OpData, &Body) {
        let body = self.body(op.body);
        (body.live_op(op), body)
    }
}

impl Body {
    #[inline(always)]
    #[track_caller]
    pub fn live_op(&self, op: Op) -> &OpData {
        live(self.ops.get(op.slot()), op)
    }

    #[inline(always)]
    #[track_caller]
    pub fn live_block(&self, block: Block) -> &BlockData {
        live(self.blocks.get(block.slot()), block)
    }

    /// The pool position of `value`, which something in this body is about to name.
    #[inline(always)]
    #[track_caller]
    pub fn index_for_use(&self, value: Value) -> ValueIndex {
        #[cold]
        #[track_caller]
        fn crosses(value: Value) -> ! {
            panic!(
                "{value:?} is stale or foreign, or cannot be used across the boundary of an op \
                 that is isolated from above"
            )
        }
        if value.body != self.id {
            crosses(value);
        }
        self.live_value(value);
        value.index()
    }

    #[inline(always)]
    #[track_caller]
    pub fn live_value(&self, value: Value) -> &ValueData {
        let data = self.values.slots().get(value.index() as usize);
        live(data.filter(|data| data.stamp == value.stamp()), value)
    }
}

impl Deref for Ir {
    type Target = Context;

    #[inline]
    fn deref(&self) -> &Context {
        &self.context
    }
}

#[inline(always)]
#[track_caller]
fn live<T>(data: Option<T>, handle: impl Debug) -> T {
    #[cold]
    #[track_caller]
    fn stale(handle: impl Debug) -> ! {
        panic!("stale handle: {handle:?} was erased")
    }
    match data {
        Some(data) => data,
        None => stale(handle),
    }
}

#[cold]
#[track_caller]
pub(super) fn unreachable_body(is_worker: bool) -> ! {
    assert!(
        !is_worker,
        "out of reach: work on an isolated op may edit only that op's regions and attributes, \
         and cannot see inside its siblings"
    );
    panic!("stale or foreign handle: it belongs to another `Ir`, or to an op that was erased")
}
