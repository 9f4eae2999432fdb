//! Computing the elements of a buffer where they are read.

use hashbrown::HashSet;
use plica_analysis::dependence::{Access, Conflict, Element, ForLoop, is_defined_in};
use plica_dialect::affine::{self, AppliedMap, Role};

use plica_ir::{Builder, Ir, Mapping, Op, Value};

use super::buffer::{Owned, is_affine_access};
use super::labels::LABEL;
use super::space::{Space, fits, is_valid, sweep};
use super::unroll::MOST_COPIES;
use super::{Schedule, Step};

impl Schedule<'_> {
    /// Replaces each load of a buffer by the computation of the element, and erases the buffer.
    ///
    /// One store must fill all of it, with the counters of the loops around it as subscripts, before
    /// any load. What that computation reads must not change up to the last load.
    pub fn inline(&mut self, buffer: Value) -> Step {
        let (ir, owned) = (&*self.ir, self.owned(buffer)?);
        let (stores, loads): (Vec<Op>, Vec<Op>) =
            owned.accesses.iter().partition(|it| it.results(ir).is_empty());
        let [store] = stores[..] else {
            return Err(self.refusal(owned.allocation, "the buffer must have exactly one store"));
        };
        let reason = "the store must fill the whole buffer, with one loop for each subscript";
        let (producer, counters) =
            producer(ir, &owned, store).ok_or_else(|| self.refusal(store, reason))?;
        let reason =
            "the stored value must come from the counters by loads and ops without effects";
        let recipe =
            recipe(ir, producer, store, &counters).ok_or_else(|| self.refusal(store, reason))?;
        let fits = (recipe.len() as u64).saturating_mul(loads.len() as u64) <= MOST_COPIES;
        self.require(store, fits, format_args!("inlining would make more than {MOST_COPIES} ops"))?;

        let (block, mut last) = (producer.block(ir), producer);
        let needs_dimensions = recipe.iter().any(|&op| is_affine_access(ir, op));
        for &load in &loads {
            let holder = block.and_then(|it| it.ancestor_of(ir, load));
            let holder = holder.filter(|&it| it != producer && producer.is_before(ir, it));
            let holder = holder.ok_or_else(|| {
                self.refusal(load, "this load does not come after the buffer is filled")
            })?;
            last = if last != holder && last.is_before(ir, holder) { holder } else { last };
            let fits = Element::of(ir, load)
                .is_some_and(|it| !needs_dimensions || is_valid(ir, &it.subscripts));
            let reason = "an 'affine.load' cannot be moved to subscripts that are not affine";
            self.require(load, fits, reason)?;
        }
        let span: Vec<Op> =
            std::iter::successors(Some(producer), |&op| op.next(ir).filter(|_| op != last))
                .collect();
        let reads = Access::all_in(ir, &recipe);
        for write in Access::all_in(ir, &span).iter().filter(|it| it.writes) {
            if let Some(read) =
                reads.iter().find(|it| self.query(&span).may_overlap(it.buffer, write.buffer))
            {
                let conflict = Conflict { source: read.op, sink: write.op };
                return Err(self.conflict(
                    store,
                    conflict,
                    "what the stored value is computed from may change",
                ));
            }
        }

        for load in loads {
            let b = &mut Builder::before(self.ir, load);
            // One load may give the subscript of another, so each is read as it is now.
            let indices = Element::of(b, load).expect("a load").subscripts;
            let indices: Vec<Value> =
                (0..counters.len()).map(|axis| subscript(b, &indices, axis)).collect();

            let mut mapping: Mapping =
                counters.iter().copied().zip(indices.iter().copied()).collect();
            for &op in &recipe {
                b.clone_op(op, &mut mapping).remove_attr(b, LABEL);
            }
            let value = mapping.value(store.operand(b, 0));
            b.replace(load, [value]);
            sweep(b, indices);
        }
        store.erase(self.ir);
        for &op in recipe.iter().rev() {
            if !op.is_used(self.ir) {
                op.erase(self.ir);
            }
        }
        if producer != store && producer.is_dead(self.ir) {
            producer.erase(self.ir);
        }
        self.discard(owned, None);
        Ok(())
    }
}

/// The result of `applied` at `axis`, as a value.
fn subscript(b: &mut Builder, applied: &AppliedMap, axis: usize) -> Value {
    let expr = &applied.map.results()[axis];
    match expr.as_variable() {
        Some(variable) => applied.operand(variable),
        None => affine::Apply::create(
            b,
            &applied.map.with_results([expr.clone()]),
            applied.operands.clone(),
        )
        .result(b),
    }
}

/// The op beside the allocation that holds `store`, and the counter for each dimension.
fn producer(ir: &Ir, owned: &Owned, store: Op) -> Option<(Op, Vec<Value>)> {
    let top = owned.allocation.block(ir)?.ancestor_of(ir, store)?;
    let around = store.ancestors(ir).take_while(|&op| top.is_ancestor_of(ir, op));
    let mut loops: Vec<ForLoop> = around.map(|op| ForLoop::of(ir, op)).collect::<Option<_>>()?;
    let (mut space, mut counters) = (Space::default(), Vec::new());
    let subscripts = space.results(ir, &Element::of(ir, store)?.subscripts, &|_| false)?;
    for (subscript, &size) in subscripts.iter().zip(&owned.shape) {
        let level = loops.iter().position(|it| space.leaf(ir, it.counter(ir)) == *subscript)?;
        let looped = loops.swap_remove(level);
        space.range(ir, looped, &|_| false)?.length().filter(|&it| it == size)?;
        counters.push(looped.counter(ir));
    }
    loops.is_empty().then_some((top, counters))
}

/// The ops in `producer` that the stored value comes from, in order.
fn recipe(ir: &Ir, producer: Op, store: Op, counters: &[Value]) -> Option<Vec<Op>> {
    let (mut ops, mut pending) = (HashSet::new(), vec![store.operand(ir, 0)]);
    while let Some(value) = pending.pop() {
        if is_defined_in(ir, producer, value) && !counters.contains(&value) {
            let op = value.defining_op(ir).filter(|op| !op.has_regions(ir))?;
            // In the copy, what is a symbol here may come from the counter of an affine loop.
            let is_lasting = |&it: &Value| fits(ir, Role::Symbol, it);
            let keeps_roles = op
                .cast::<affine::Apply>(ir)
                .is_none_or(|it| it.applied_map(ir).symbols().iter().all(is_lasting));
            (keeps_roles && (op.has_no_effects(ir) || Element::of(ir, op).is_some()))
                .then_some(())?;
            if ops.insert(op) {
                pending.extend(op.operands(ir));
            }
        }
    }
    Some(producer.walk(ir).filter(|op| ops.contains(op)).collect())
}
