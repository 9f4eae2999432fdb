//! Lends the bodies of isolated ops to threads, with no locks on the IR.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use smallvec::SmallVec;

use super::{Body, BodyId, Change, Ir, Op};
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

/// What a worker gets for one op, and gives back. It is small, since there is one for each function.
struct Loan {
    op: Op,
    body: Option<(BodyId, Box<Body>)>,
    is_changed: bool,
    rare: Option<Box<Rare>>,
}

#[derive(Default)]
struct Rare {
    nested: Vec<(BodyId, Box<Body>)>,
    header: Option<Header>,
}

impl Loan {
    /// Has `worker`, which has no bodies, hold the loan while `work` runs.
    fn during(&mut self, worker: &mut Ir, work: impl FnOnce(&mut Ir)) -> std::thread::Result<()> {
        if let Some((_, body)) = &mut self.body {
            body.warm();
            mem::swap(&mut worker.bodies.focus, body);
        }
        let nested = self.rare.take().into_iter().flat_map(|rare| rare.nested);
        nested.for_each(|(id, body)| worker.bodies.insert_as(id, body));
        worker.header = Some(Header { op: self.op, edited: None, location: None });
        (worker.top, worker.journal) = Default::default();

        let result = catch_unwind(AssertUnwindSafe(|| work(worker)));

        self.is_changed = worker.revision() > 0;
        match &mut self.body {
            Some((id, body)) if *id == worker.bodies.focus.id => {
                mem::swap(&mut worker.bodies.focus, body);
            }
            body => *body = None,
        }
        let header = worker.header.take().filter(|it| it.edited.is_some() || it.location.is_some());
        if header.is_some() || !worker.bodies.is_empty() {
            self.rare = Some(Box::new(Rare { nested: worker.bodies.drain().collect(), header }));
        }
        result
    }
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
        let worth_threads = Op::hold_at_least(self, ops, WORTH_THREADS);
        let jobs = ops.iter().map(|&op| (op, op)).collect();
        self.lend(jobs, worth_threads, work)
    }

    /// Like [`for_each_isolated`](Self::for_each_isolated), with a job of any type for each op. It
    /// uses other threads only if that is `worth_threads`.
    #[doc(hidden)]
    pub fn lend<J: Send, R: Send>(
        &mut self,
        jobs: Vec<(Op, J)>,
        worth_threads: bool,
        work: impl Fn(&mut Ir, J) -> R + Sync,
    ) -> Vec<R> {
        let (ops, slots): (Vec<_>, Vec<_>) =
            jobs.into_iter().map(|(op, job)| (op, Mutex::new((Some(job), None)))).unzip();
        self.lend_each(&ops, worth_threads, &|ir, position| {
            let (job, result) = &mut *slots[position].lock().expect("each job is run once");
            *result = job.take().map(|job| work(ir, job));
        });
        slots.into_iter().filter_map(|slot| slot.into_inner().ok()?.1).collect()
    }

    /// This is not generic, so that the machinery of threads is compiled once. If work panics, the
    /// bodies come back all the same, and the panic of the first op goes on.
    fn lend_each(
        &mut self,
        ops: &[Op],
        worth_threads: bool,
        work: &(dyn Fn(&mut Ir, usize) + Sync),
    ) {
        let mut loans: Vec<_> = ops.iter().map(|&op| self.loan(op)).collect();
        let in_parallel = worth_threads && ops.len() > 1 && self.registry().uses_threads();
        let outer = Arc::new(mem::replace(self, Ir::new(&self.context.clone())));
        let worker = || Ir { outer: Some(Arc::clone(&outer)), ..Ir::new(&outer.context) };
        let run = |ir: &mut Ir, (position, loan): (usize, &mut Loan)| {
            loan.during(ir, |ir| work(ir, position)).err()
        };
        let first_panic = if in_parallel {
            let outcomes = loans.par_iter_mut().enumerate().map_init(worker, run);
            outcomes.reduce(|| None, Option::or)
        } else {
            let mut ir = worker();
            loans.iter_mut().enumerate().map(|job| run(&mut ir, job)).fold(None, Option::or)
        };
        *self = Arc::into_inner(outer).expect("a worker's `Ir` must not outlive its work");
        loans.into_iter().for_each(|loan| self.take_back(loan));
        if let Some(panic) = first_panic {
            resume_unwind(panic);
        }
    }

    fn loan(&mut self, op: Op) -> Loan {
        assert!(
            op.has_trait::<IsolatedFromAbove>(self),
            "'{}' is not isolated from above",
            op.name(self)
        );
        let mut rare = Rare::default();
        let body = op.inner_body(self).map(|inner| {
            (inner, self.bodies.remove_tree(inner, |body| rare.nested.push((body.id, body))))
        });
        Loan { op, body, is_changed: false, rare: (!rare.nested.is_empty()).then(|| rare.into()) }
    }

    fn take_back(&mut self, Loan { op, body, is_changed, rare }: Loan) {
        let Rare { nested, header } = rare.map(|rare| *rare).unwrap_or_default();
        body.into_iter().chain(nested).for_each(|(id, body)| self.bodies.insert_as(id, body));
        let (edited, location) = header.map_or((None, None), |it| (it.edited, it.location));
        if let Some(location) = location {
            op.set_location(self, location);
        }
        if let Some(edited) = edited {
            self.edit_attributes(op, |properties, discardable| {
                properties.copy_from_slice(&edited.properties);
                *discardable = edited.discardable;
            });
        } else if is_changed {
            self.note(Change::Modified(op));
        }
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
        match self.bodies.get(op.body) {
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

    /// An op's inherent attributes, in the order of its declaration, and its other attributes.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn attributes(&self, op: Op) -> (&[Option<Attribute>], Option<Attribute>) {
        let Some(body) = self.bodies.get(op.body) else { return self.outer_attributes(op) };
        let data = body.live_op(op);
        (body.properties(data), data.discardable)
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn outer_attributes(&self, op: Op) -> (&[Option<Attribute>], Option<Attribute>) {
        if let Some(edited) = self.headers(op).find_map(|header| header.edited.as_ref()) {
            return (&edited.properties, edited.discardable);
        }
        let (data, body) = self.op_in_body(op);
        (body.properties(data), data.discardable)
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
            self.op_data(op);
            let (properties, discardable) = self.body_mut(op.body).attributes_mut(op.key());
            edit(properties, discardable);
            self.index_symbol(op);
        }
        self.note(Change::Modified(op));
    }
}
