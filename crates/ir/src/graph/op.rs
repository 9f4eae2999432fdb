//! Reading an op.

use crate::storage::{Body, BodyId, RegionKey, Span};
use crate::{
    Block, Diagnostic, Handle, Ir, Location, Op, OpDef, OpInfo, OpName, OpTrait, OpType, Region,
    Severity, Terminator, Value, Values,
};

/// Whether an op must end its block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TerminatorStatus {
    /// It has the [`Terminator`] trait.
    Terminator,
    /// It is registered without that trait.
    NonTerminator,
    /// It is not registered.
    Unknown,
}

impl Op {
    /// Whether the op still exists.
    #[inline]
    pub fn is_live(self, ir: &Ir) -> bool {
        ir.try_body(self.body).is_some_and(|body| body.ops.get(self.slot()).is_some())
    }

    /// The op's kind, as a number that is quick to compare.
    #[inline]
    #[track_caller]
    pub fn kind(self, ir: &Ir) -> OpName {
        ir.op_data(self).name
    }

    /// The op's full name, such as `arith.addi`.
    #[track_caller]
    pub fn name(self, ir: &Ir) -> &str {
        self.kind(ir).as_str(ir)
    }

    /// The part of the name before the first dot.
    pub fn dialect_name(self, ir: &Ir) -> &str {
        let name = self.name(ir);
        name.split_once('.').map_or(name, |(dialect, _)| dialect)
    }

    /// What the context knows about this kind of op, if it is registered.
    #[inline]
    #[track_caller]
    pub fn info(self, ir: &Ir) -> Option<&OpInfo> {
        self.kind(ir).info(ir)
    }

    /// The op's declaration, if it is registered.
    #[inline]
    #[track_caller]
    pub fn def(self, ir: &Ir) -> Option<&'static OpDef> {
        Some(self.info(ir)?.def())
    }

    /// Whether the op is a `T`.
    #[inline]
    #[track_caller]
    pub fn is<T: OpType>(self, ir: &Ir) -> bool {
        self.def(ir).is_some_and(|def| std::ptr::eq(def, T::def()))
    }

    /// The op as a `T`, if it is one.
    #[inline]
    #[track_caller]
    pub fn cast<T: OpType>(self, ir: &Ir) -> Option<T> {
        self.is::<T>(ir).then(|| T::wrap(self))
    }

    /// Whether the op is known to have the trait. An unregistered op has none.
    #[inline]
    #[track_caller]
    pub fn has_trait<T: OpTrait>(self, ir: &Ir) -> bool {
        let told = ir.op_data(self).outline.tells::<T>();
        told.unwrap_or_else(|| self.info(ir).is_some_and(OpInfo::has_trait::<T>))
    }

    /// Whether the op has the trait or is unregistered.
    #[inline]
    #[track_caller]
    pub fn might_have_trait<T: OpTrait>(self, ir: &Ir) -> bool {
        !ir.op_data(self).outline.is_registered() || self.has_trait::<T>(ir)
    }

    /// The op as an implementation of an interface, as in `op.interface::<dyn Branch>(ir)`.
    #[inline]
    pub fn interface<I: ?Sized + 'static>(self, ir: &Ir) -> Option<Box<I>> {
        Some(self.info(ir)?.slots().get::<fn(Op) -> Box<I>>()?(self))
    }

    /// Whether the op must end its block.
    pub fn terminator_status(self, ir: &Ir) -> TerminatorStatus {
        match self.info(ir) {
            Some(info) if info.has_trait::<Terminator>() => TerminatorStatus::Terminator,
            Some(_) => TerminatorStatus::NonTerminator,
            None => TerminatorStatus::Unknown,
        }
    }

    /// Where the op came from.
    #[inline]
    #[track_caller]
    pub fn location(self, ir: &Ir) -> Location {
        ir.op_location(self)
    }

    /// The operands.
    #[inline]
    #[track_caller]
    pub fn operands(self, ir: &Ir) -> Values<'_> {
        let (data, body) = ir.op_in_body(self);
        Values::operands(body, data.operands)
    }

    /// The operand at `index`, which must exist.
    #[inline(always)]
    #[track_caller]
    pub fn operand(self, ir: &Ir, index: usize) -> Value {
        let (data, body) = ir.op_in_body(self);
        body.value(
            body.operands[self.expect(ir, data.operands.get(index), "operand", index)].target,
        )
    }

    /// The first `N` operands, which must exist.
    #[inline(always)]
    #[track_caller]
    pub fn first_operands<const N: usize>(self, ir: &Ir) -> [Value; N] {
        let (data, body) = ir.op_in_body(self);
        let links = self.expect(
            ir,
            body.operands[data.operands].first_chunk::<N>(),
            "operand",
            N.wrapping_sub(1),
        );
        let mut values = [Value::new(self.body, 0, 0); N];
        for (value, link) in values.iter_mut().zip(links) {
            *value = body.value(link.target);
        }
        values
    }

    /// The results.
    #[inline]
    #[track_caller]
    pub fn results(self, ir: &Ir) -> Values<'_> {
        let (data, body) = ir.op_in_body(self);
        Values::results(body, data.results)
    }

    /// The result at `index`, which must exist.
    #[inline(always)]
    #[track_caller]
    pub fn result(self, ir: &Ir, index: usize) -> Value {
        let (data, body) = ir.op_in_body(self);
        body.value(self.expect(ir, data.results.get(index), "result", index))
    }

    /// Whether any result is used.
    #[inline(always)]
    #[track_caller]
    pub fn is_used(self, ir: &Ir) -> bool {
        let (data, body) = ir.op_in_body(self);
        body.is_used(data)
    }

    /// Whether an operand is one of the op's own results, as it may be in a graph region or in code
    /// that never runs.
    #[inline]
    #[track_caller]
    pub fn uses_itself(self, ir: &Ir) -> bool {
        let (data, body) = ir.op_in_body(self);
        body.operands[data.operands]
            .iter()
            .any(|operand| data.results.range().contains(&operand.target))
    }

    /// The op of each use of each result.
    pub fn users(self, ir: &Ir) -> impl Iterator<Item = Op> {
        self.results(ir).flat_map(|result| result.users(ir))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn successor_span(self, ir: &Ir) -> Span {
        let (data, body) = ir.op_in_body(self);
        body.structure(data).map(|structure| structure.successors).unwrap_or_default()
    }

    /// The blocks that the op may branch to.
    #[inline]
    #[track_caller]
    pub fn successors(
        self,
        ir: &Ir,
    ) -> impl ExactSizeIterator<Item = Block> + DoubleEndedIterator + Clone {
        let body = ir.body(self.body);
        body.edges[self.successor_span(ir)].iter().map(move |edge| body.target(edge))
    }

    /// The successor at `index`, which must exist.
    #[inline]
    #[track_caller]
    pub fn successor(self, ir: &Ir, index: usize) -> Block {
        let at = self.expect(ir, self.successor_span(ir).get(index), "successor", index);
        let body = ir.body(self.body);
        body.target(&body.edges[at])
    }

    #[inline]
    #[track_caller]
    fn region_keys(self, ir: &Ir) -> (&[RegionKey], Option<&Body>) {
        let (data, body) = ir.op_in_body(self);
        match body.structure(data) {
            Some(structure) => (&structure.regions, structure.inner.is_none().then_some(body)),
            None => (&[], None),
        }
    }

    /// The handle for one of [`region_keys`](Self::region_keys). The regions of an isolated op are
    /// the first occupants of their slots, so naming one needs no look at a body that may be lent.
    #[inline]
    fn region_handle(self, ir: &Ir, key: RegionKey, body: Option<&Body>) -> Region {
        match body {
            Some(body) => body.region(key),
            None => Region::new(self.inner_body(ir).unwrap_or(self.body), key.number(), 1),
        }
    }

    /// The regions.
    #[inline]
    #[track_caller]
    pub fn regions(
        self,
        ir: &Ir,
    ) -> impl ExactSizeIterator<Item = Region> + DoubleEndedIterator + Clone {
        let (keys, body) = self.region_keys(ir);
        keys.iter().map(move |&key| self.region_handle(ir, key, body))
    }

    /// How many regions the op has.
    #[inline]
    #[track_caller]
    pub fn region_count(self, ir: &Ir) -> usize {
        self.region_keys(ir).0.len()
    }

    /// Whether the op has any region.
    #[inline]
    #[track_caller]
    pub fn has_regions(self, ir: &Ir) -> bool {
        !self.region_keys(ir).0.is_empty()
    }

    #[inline]
    #[track_caller]
    pub(crate) fn try_region(self, ir: &Ir, index: usize) -> Option<Region> {
        let (keys, body) = self.region_keys(ir);
        Some(self.region_handle(ir, *keys.get(index)?, body))
    }

    /// The region at `index`, which must exist.
    #[inline]
    #[track_caller]
    pub fn region(self, ir: &Ir, index: usize) -> Region {
        self.expect(ir, self.try_region(ir, index), "region", index)
    }

    /// The body that holds the op's regions, if it has some and is isolated from above.
    #[inline]
    #[track_caller]
    pub fn inner_body(self, ir: &Ir) -> Option<BodyId> {
        let (data, body) = ir.op_in_body(self);
        body.structure(data)?.inner
    }

    /// The regions of an isolated op and all those in them, short of other isolated ops, in no
    /// particular order. It takes no walk over the ops.
    #[doc(hidden)]
    pub fn body_regions(self, ir: &Ir) -> impl Iterator<Item = Region> {
        let body = self.inner_body(ir).into_iter().map(|body| ir.body(body));
        body.flat_map(|body| body.regions.keys().map(|key| body.region(key)))
    }

    /// How many ops an isolated op holds, not counting those inside other isolated ops. This is a
    /// constant-time measure for sharing out work, and zero for an op that is not isolated.
    #[doc(hidden)]
    pub fn body_size(self, ir: &Ir) -> usize {
        self.inner_body(ir).map_or(0, |inner| ir.body(inner).ops.len())
    }

    /// Brings what is inside an isolated op into the cache, ahead of a walk over all of it.
    #[doc(hidden)]
    pub fn warm_body(self, ir: &Ir) {
        self.inner_body(ir).inspect(|&inner| ir.body(inner).warm());
    }

    /// Whether the [`body_size`](Self::body_size) of `ops` adds up to `count`. It stops counting then.
    pub(crate) fn hold_at_least(ir: &Ir, ops: &[Op], count: usize) -> bool {
        let short_by = |missing: usize, op: &Op| missing.checked_sub(op.body_size(ir));
        ops.iter().try_fold(count - 1, short_by).is_none()
    }

    /// The block that holds the op.
    #[inline]
    #[track_caller]
    pub fn block(self, ir: &Ir) -> Option<Block> {
        let (data, body) = ir.op_in_body(self);
        Some(body.block(data.block?))
    }

    /// The region that holds the op.
    #[inline]
    #[track_caller]
    pub fn parent_region(self, ir: &Ir) -> Option<Region> {
        let (data, body) = ir.op_in_body(self);
        Some(body.region(body.blocks[data.block?].region))
    }

    /// The op that holds this one.
    #[inline]
    #[track_caller]
    pub fn parent(self, ir: &Ir) -> Option<Op> {
        let (data, body) = ir.op_in_body(self);
        Some(body.regions[body.blocks[data.block?].region].owner)
    }

    /// The ops that hold this one, innermost first.
    pub fn ancestors(self, ir: &Ir) -> impl Iterator<Item = Op> {
        // Lazily, since a step out of a worker's body is slow.
        let mut inner = self;
        std::iter::from_fn(move || inner.parent(ir).inspect(|&parent| inner = parent))
    }

    /// The nearest `T` that holds this op.
    pub fn parent_of_type<T: OpType>(self, ir: &Ir) -> Option<T> {
        self.ancestors(ir).find_map(|op| op.cast(ir))
    }

    /// Whether `other` is this op or is inside it.
    pub fn is_ancestor_of(self, ir: &Ir, other: Op) -> bool {
        self == other || self.is_proper_ancestor_of(ir, other)
    }

    /// Whether `other` is inside this op.
    pub fn is_proper_ancestor_of(self, ir: &Ir, other: Op) -> bool {
        self.has_regions(ir) && other.ancestors(ir).any(|op| op == self)
    }

    /// The op after this one in its block.
    #[inline]
    #[track_caller]
    pub fn next(self, ir: &Ir) -> Option<Op> {
        let (data, body) = ir.op_in_body(self);
        Some(body.op(data.next?))
    }

    /// The op before this one in its block.
    #[inline]
    #[track_caller]
    pub fn previous(self, ir: &Ir) -> Option<Op> {
        let (data, body) = ir.op_in_body(self);
        Some(body.op(data.previous?))
    }

    /// Whether this op comes before `other`, which must be in the same block. It takes O(1).
    #[inline]
    #[track_caller]
    pub fn is_before(self, ir: &Ir, other: Op) -> bool {
        let (first, second) = (ir.op_data(self), ir.op_data(other));
        assert!(
            self.body == other.body && first.block.is_some() && first.block == second.block,
            "'{}' and '{}' are not in the same block",
            self.name(ir),
            other.name(ir)
        );
        first.order < second.order
    }

    /// An error at the op's location that begins with its name.
    pub fn error(self, ir: &Ir, message: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error(ir, self.location(ir), format!("'{}' op {message}", self.name(ir)))
    }

    /// `Ok` if `condition` holds, and otherwise an [`error`](Self::error).
    #[inline]
    pub fn require(
        self,
        ir: &Ir,
        condition: bool,
        message: impl std::fmt::Display,
    ) -> Result<(), Diagnostic> {
        if condition { Ok(()) } else { Err(self.error(ir, message)) }
    }

    /// A warning at the op's location.
    pub fn warning(self, ir: &Ir, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(ir, Severity::Warning, self.location(ir), message)
    }

    /// A remark at the op's location.
    pub fn remark(self, ir: &Ir, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(ir, Severity::Remark, self.location(ir), message)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn expect<T>(self, ir: &Ir, found: Option<T>, what: &str, index: usize) -> T {
        #[cold]
        #[track_caller]
        fn missing(op: Op, ir: &Ir, what: &str, index: usize) -> ! {
            panic!("'{}' has no {what} #{index}", op.name(ir))
        }
        match found {
            Some(found) => found,
            None => missing(self, ir, what, index),
        }
    }
}
