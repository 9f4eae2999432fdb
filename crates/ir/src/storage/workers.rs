//! Lends the bodies of isolated ops to threads, with no locks on the IR.

use std::sync::Arc;

use rayon::prelude::*;
use smallvec::SmallVec;

use super::bodies::Bodies;
use super::{Change, Ir, Op, OpData, Span};
use crate::{Attribute, IsolatedFromAbove, Location};

/// With fewer ops than this, waking other threads costs more than it saves.
const WORTH_THREADS: usize = 2_000;

/// A worker's private copy of what it edits of its op, whose original other workers may read.
pub(super) struct Header {
    op: Op,
    edited: Option<Attributes>,
    location: Option<Location>,
}

struct Attributes {
    properties: SmallVec<[Option<Attribute>; 6]>,
    discardable: Option<Attribute>,
}

impl Ir {
    /// Runs `work` on each of `ops`, on all cores, and returns the results in order.
    ///
    /// The ops must be isolated from above, and none may contain another. `work` gets an `Ir` in
    /// which it can edit its op's regions, attributes and location, and read everything outside the
    /// regions of the other `ops`, as it was before the call. The outcome is the same on one thread.
    pub fn for_each_isolated<R: Send>(
        &mut self,
        ops: &[Op],
        work: impl Fn(&mut Ir, Op) -> R + Sync,
    ) -> Vec<R> {
        let size: usize = ops.iter().map(|op| op.body_size(self)).sum();
        let jobs = ops.iter().map(|&op| (op, op)).collect();
        self.lend(jobs, size >= WORTH_THREADS, work)
    }

    /// Like [`for_each_isolated`](Self::for_each_isolated), with a job of any type for each op. It
    /// uses other threads only if that is `worth_threads`.
    pub fn lend<J: Send, R: Send>(
        &mut self,
        jobs: Vec<(Op, J)>,
        worth_threads: bool,
        work: impl Fn(&mut Ir, J) -> R + Sync,
    ) -> Vec<R> {
        let jobs: Vec<_> =
            jobs.into_iter().map(|(op, job)| (op, self.take_inside(op), job)).collect();
        let in_parallel = worth_threads && jobs.len() > 1 && self.registry().uses_threads();
        let outer = Arc::new(std::mem::replace(self, Ir::new(&self.context.clone())));
        let run = |(op, bodies, job)| {
            let mut ir = Ir::new(&outer.context);
            (ir.bodies, ir.outer) = (bodies, Some(Arc::clone(&outer)));
            ir.header = Some(Header { op, edited: None, location: None });
            let result = work(&mut ir, job);
            (ir.revision(), ir.bodies, ir.header, result)
        };
        let done: Vec<_> = match in_parallel {
            true => jobs.into_par_iter().map(run).collect(),
            false => jobs.into_iter().map(run).collect(),
        };
        *self = Arc::into_inner(outer).expect("a worker's `Ir` must not outlive its work");

        let rejoin = |(revision, bodies, header, result): (_, Bodies, Option<Header>, _)| {
            self.bodies.extend(bodies.into_bodies());
            // A panic that the worker caught may have cost it its header.
            let Some(Header { op, edited, location }) = header else { return result };
            if let Some(location) = location {
                op.set_location(self, location);
            }
            if let Some(edited) = edited {
                self.edit_attributes(op, |properties, discardable| {
                    properties.copy_from_slice(&edited.properties);
                    *discardable = edited.discardable;
                });
            } else if revision > 0 {
                self.note(Change::Modified(op));
            }
            result
        };
        done.into_iter().map(rejoin).collect()
    }

    fn take_inside(&mut self, op: Op) -> Bodies {
        assert!(
            op.has_trait::<IsolatedFromAbove>(self),
            "'{}' is not isolated from above",
            op.name(self)
        );
        let mut taken = Bodies::default();
        if let Some(inner) = op.inner_body(self) {
            self.bodies.remove_tree(inner, |body| _ = taken.insert(body));
        }
        taken
    }

    /// The copies of `op` that this worker and those around it hold, innermost first.
    fn headers(&self, op: Op) -> impl Iterator<Item = &Header> {
        let workers = std::iter::successors(Some(self), |ir| ir.outer.as_deref());
        workers.filter_map(|ir| ir.header.as_ref()).filter(move |header| header.op == op)
    }

    fn own_header(&mut self, op: Op) -> Option<&mut Header> {
        self.header.as_mut().filter(|header| header.op == op)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn op_location(&self, op: Op) -> Location {
        match self.bodies.get_direct(op.body) {
            Some(body) => body.live_op(op).location,
            None => self.outer_location(op),
        }
    }

    #[inline(never)]
    #[track_caller]
    fn outer_location(&self, op: Op) -> Location {
        self.headers(op).find_map(|header| header.location).unwrap_or(self.op_data(op).location)
    }

    #[track_caller]
    pub(crate) fn store_location(&mut self, op: Op, location: Location) {
        match self.own_header(op) {
            Some(header) => header.location = Some(location),
            None => self.body_mut(op.body).ops[op.key()].location = location,
        }
    }

    #[inline]
    fn property_span(&self, data: &OpData) -> Span {
        Span { start: data.properties, len: data.name.property_count(self) as u32 }
    }

    /// An op's inherent attributes, in the order of its declaration, and its other attributes.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn attributes(&self, op: Op) -> (&[Option<Attribute>], Option<Attribute>) {
        let Some(body) = self.bodies.get_direct(op.body) else { return self.outer_attributes(op) };
        let data = body.live_op(op);
        (&body.properties[self.property_span(data)], data.discardable)
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn outer_attributes(&self, op: Op) -> (&[Option<Attribute>], Option<Attribute>) {
        if let Some(edited) = self.headers(op).find_map(|header| header.edited.as_ref()) {
            return (&edited.properties, edited.discardable);
        }
        let (data, body) = self.op_in_body(op);
        (&body.properties[self.property_span(data)], data.discardable)
    }

    #[track_caller]
    pub(crate) fn edit_attributes(
        &mut self,
        op: Op,
        edit: impl FnOnce(&mut [Option<Attribute>], &mut Option<Attribute>),
    ) {
        if let Some(location) = self.own_header(op).map(|header| header.location) {
            let (properties, discardable) = self.attributes(op);
            let mut copy = Attributes { properties: properties.into(), discardable };
            edit(&mut copy.properties, &mut copy.discardable);
            self.header = Some(Header { op, edited: Some(copy), location });
        } else {
            let span = self.property_span(self.op_data(op));
            let body = self.body_mut(op.body);
            edit(&mut body.properties[span], &mut body.ops[op.key()].discardable);
            self.index_symbol(op);
        }
        self.note(Change::Modified(op));
    }
}
