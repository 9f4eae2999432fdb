//! Steps that let the rounds of a loop run at once.

use plica_analysis::dependence::{Access, Conflict, Element, ForLoop, Reduction};
use plica_dialect::arith::AtomicRMWKind;
use plica_dialect::{affine, memref, scf};
use plica_ir::{AttrValue, Builder, Ir, Op, TensorType, Type, TypeKind, Unit, Value};

use super::band::inline_body;
use super::labels::VECTORIZE;
use super::reduction::{Carried, combine_like};
use super::space::{Space, retire};
use super::{Schedule, Step};

impl Schedule<'_> {
    /// Makes a loop an `affine.parallel` or an `scf.parallel`. Carried values must be reductions,
    /// and become those of the new loop.
    pub fn parallelize(&mut self, op: Op) -> Step<Op> {
        let looped = self.as_loop(op)?;
        self.require_atomic(op, &self.shared_reductions(looped)?)?;
        let carried = self.parallel_reductions(looped)?;
        Ok(self.make_parallel(looped, &carried))
    }

    /// Like [`parallelize`](Self::parallelize), but a reduction into memory that rounds share
    /// becomes a `memref.atomic_rmw`, and a `stmt.reduce_to` becomes atomic.
    pub fn parallelize_atomically(&mut self, op: Op) -> Step<Op> {
        let looped = self.as_loop(op)?;
        let (mut shared, carried) =
            (self.shared_reductions(looped)?, self.parallel_reductions(looped)?);
        shared.retain(|it| !it.is_atomic);
        // An op that does the whole update only needs its flag.
        let whole: Vec<_> = shared.extract_if(.., |it| it.load == it.store).collect();
        let (mut space, mut updates) = (Space::default(), Vec::new());
        for reduction in shared {
            let ty = reduction.load.result(self.ir, 0).ty(self.ir);
            let is_word = !ty.is_index()
                && ty.is_scalar()
                && matches!(ty.bit_width(), Some(8 | 16 | 32 | 64));
            let element = Element::of(self.ir, reduction.store).filter(|_| is_word);
            let place = element.and_then(|it| {
                Some((it.buffer, space.results(self.ir, &it.subscripts, &|_| false)?))
            });
            let reason = "this element cannot be updated atomically";
            updates.push((reduction, place.ok_or_else(|| self.refusal(reduction.store, reason))?));
        }
        for reduction in whole {
            reduction.store.set_attr(self.ir, "atomic", Unit.to_attr(self.ir));
        }
        for (Reduction { kind, load, combine, store, .. }, (buffer, subscripts)) in updates {
            let b = &mut Builder::before(self.ir, store);
            let term = combine.operand(b, usize::from(combine.operand(b, 0) == load.result(b, 0)));
            let indices: Vec<Value> = subscripts.iter().map(|it| space.value(b, it)).collect();
            memref::AtomicRmw::create(b, kind, term, buffer, indices);
            [store, combine, load].into_iter().for_each(|op| b.erase(op));
        }
        Ok(self.make_parallel(looped, &carried))
    }

    /// Checks that the rounds of a loop are independent, and gives it the attribute `vectorize`.
    /// A later step that rebuilds the loop drops the mark.
    pub fn vectorize(&mut self, op: Op) -> Step {
        let looped = self.as_loop(op)?;
        self.require_atomic(op, &self.shared_reductions(looped)?)?;
        let carried = self.carried_reductions(looped)?;
        self.regroup(carried.iter().map(|it| it.combine));
        op.set_attr(self.ir, VECTORIZE, Unit.to_attr(self.ir));
        Ok(())
    }

    /// Checks that rounds share memory only in reductions, and returns those.
    pub(super) fn shared_reductions(&self, looped: ForLoop) -> Step<Vec<Reduction>> {
        let (scope, counter) = ([looped.op()], [looped.counter(self.ir)]);
        let accesses = Access::all_in(self.ir, &scope);
        self.check_order(&scope, [&accesses; 2], [&counter; 2], |a, b| {
            vec![vec![&b[0] - &a[0] - 1]]
        })
    }

    fn require_atomic(&self, at: Op, shared: &[Reduction]) -> Step {
        let Some(plain) = shared.iter().find(|it| !it.is_atomic) else { return Ok(()) };
        let reason =
            "rounds reduce into the same element, which needs atomic updates or partial results";
        Err(self.conflict(at, Conflict { source: plain.store, sink: plain.load }, reason))
    }

    /// The carried values, if the parallel loop of the dialect can reduce them.
    pub(super) fn parallel_reductions(&self, looped: ForLoop) -> Step<Vec<Carried>> {
        use AtomicRMWKind::*;
        let (ir, carried) = (&*self.ir, self.carried_reductions(looped)?);
        self.require(
            looped.op(),
            looped.counter(ir).ty(ir).is_index(),
            "the counter is not an index",
        )?;
        for Carried { kind, combine, .. } in carried.iter().filter(|_| looped.is_affine()) {
            let ty = combine.result(ir, 0).ty(ir);
            // MLIR takes no others for signless integers and floats.
            let is_known =
                matches!(kind, Addi | Muli | Andi | Ori | Addf | Mulf | Maximumf | Minimumf);
            let fits = is_known && (ty.is_int() || ty.is_float());
            self.require(*combine, fits, "'affine.parallel' has no such reduction")?;
        }
        Ok(carried)
    }

    pub(super) fn make_parallel(&mut self, looped: ForLoop, carried: &[Carried]) -> Op {
        let b = &mut Builder::before(self.ir, looped.op());
        let inits = looped.inits(b).to_vec();
        let (new, results) = match looped {
            ForLoop::Affine(op) => affine_parallel(b, op, carried),
            ForLoop::Scf(op) => scf_parallel(b, op, carried),
        };
        let body = new.region(b, 0).entry(b).expect("the loop has a body");
        let end = body.last_op(b).expect("the body has a terminator");
        let arguments: Vec<Value> = body.arguments(b).chain(inits).collect();
        inline_body(b, looped, end, &arguments);
        let terms: Vec<Value> = carried.iter().map(|it| it.combine.operand(b, it.term)).collect();
        end.set_operands(b, terms);
        carried.iter().for_each(|it| it.combine.erase(b));
        self.inherit(looped.op(), new, self.derived_label(looped.op(), ""));
        retire(self.ir, looped.op(), &results);
        new
    }
}

/// An empty parallel loop with the range of `op`, and what stands for the results of `op`.
fn affine_parallel(b: &mut Builder, op: affine::For, carried: &[Carried]) -> (Op, Vec<Value>) {
    let (inits, bounds, step) = (op.inits(b).to_vec(), [op.lower(b), op.upper(b)], op.step(b).0);
    let sizes = bounds.each_ref().map(|it| it.map.results().len());
    let reductions: Vec<_> =
        carried.iter().zip(&inits).map(|(it, init)| (it.kind, init.ty(b))).collect();
    let new = affine::Parallel::build(b, bounds, &[step], &reductions, |_, _| inits.clone());
    for (name, size) in ["lowerBoundsGroups", "upperBoundsGroups"].into_iter().zip(sizes) {
        set_one_group(b, *new, name, size);
    }
    // The reductions of this op start from the neutral value.
    let finish = |(index, it): (usize, &Carried)| {
        let total = new.outputs(b).get(index).expect("a result for each reduction");
        combine_like(b, it.combine, inits[index], total)
    };
    (*new, carried.iter().enumerate().map(finish).collect())
}

fn set_one_group(ir: &mut Ir, op: Op, name: &str, size: usize) {
    let ty = ir.ty(TypeKind::Tensor(TensorType {
        shape: Some(&[1]),
        element: Type::I32,
        encoding: None,
    }));
    op.set_attr(ir, name, ir.dense_from(ty, [ir.int(Type::I32, size as i64)]));
}

fn scf_parallel(b: &mut Builder, op: scf::For, carried: &[Carried]) -> (Op, Vec<Value>) {
    let inits = op.inits(b).to_vec();
    let (lower, upper, step) = ([op.lower(b)], [op.upper(b)], [op.step(b)]);
    let state = scf::Parallel::state(b, lower, upper, step, inits.clone(), op.inits(b).types());
    let new = b.create(state);
    let body = new.region(b, 0).add_block(b, [Type::INDEX]);
    let reduce = *scf::Reduce::create(&mut b.at_end(body), inits.clone(), carried.len());
    for (index, it) in carried.iter().enumerate() {
        let ty = inits[index].ty(b);
        let block = reduce.region(b, index).add_block(b, [ty; 2]);
        let (lhs, rhs, b) = (block.argument(b, 0), block.argument(b, 1), &mut b.at_end(block));
        let combined = combine_like(b, it.combine, lhs, rhs);
        scf::ReduceReturn::create(b, combined);
    }
    (new, new.results(b).collect())
}
