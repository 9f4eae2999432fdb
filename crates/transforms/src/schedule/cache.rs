//! Steps that let a loop work on a small copy of part of a buffer.

use plica_analysis::dependence::{
    Access, Element, ForLoop, Model, Reduction, has_distinct_elements, is_defined_in,
};
use plica_analysis::sets::Budget;
use plica_dialect::arith::{self, AtomicRMWKind, CmpIPredicate, constant_index};
use plica_dialect::{affine, memref, scf};
use plica_ir::affine::{AffineExpr, Flattener, LinearForm};
use plica_ir::number::Float;
use plica_ir::{AttrValue, Attribute, Builder, DYNAMIC, InsertPoint, Ir, Op, Value};

use super::band::inline_body;
use super::buffer::{allocate, free, memref_like};
use super::labels::VECTORIZE;
use super::reduction::combine_like;
use super::space::{Range, Space, gap, is_valid, retire};
use super::{Schedule, Step};

/// A box in a buffer that holds every element which one run of a loop touches.
struct Window {
    looped: ForLoop,
    buffer: Value,
    accesses: Vec<Access>,
    space: Space,
    /// The lowest corner, which the loop does not change. It may lie outside the buffer.
    origin: Vec<AffineExpr>,
    sizes: Vec<i64>,
}

/// How a window is accumulated into.
struct Accumulation {
    neutral: Attribute,
    combine: Op,
}

impl Schedule<'_> {
    /// Copies the part of `buffer` that a loop touches into a new buffer before the loop, lets the
    /// loop use that, and copies it back afterwards if the loop writes. Returns the new buffer,
    /// which has the buffer's label and `.cache`.
    pub fn cache(&mut self, op: Op, buffer: Value) -> Step<Value> {
        let mut window = self.window(op, buffer)?;
        let (cache, release) = self.open(&window, &[]);
        let copy = |from_cache: bool| {
            move |b: &mut Builder, space: &Space, inside: &[AffineExpr], outside: &[AffineExpr]| {
                let mut places = [(buffer, outside), (cache, inside)];
                places.rotate_left(from_cache.into());
                let value = space.access(b, places[0].0, places[0].1, None, true).result(b, 0);
                space.access(b, places[1].0, places[1].1, Some(value), true);
            }
        };
        window.for_each(self.ir, op, None, copy(false));
        if window.accesses.iter().any(|it| it.writes) {
            window.for_each(self.ir, release, None, copy(true));
        }
        self.look_through(&window, cache, &[]);
        Ok(cache)
    }

    /// Lets a loop that only reduces into `buffer` reduce into a new buffer, which starts neutral
    /// and is combined into `buffer` afterwards. Returns the new buffer.
    pub fn cache_reduction(&mut self, op: Op, buffer: Value) -> Step<Value> {
        let window = self.window(op, buffer)?;
        let accumulation = self.accumulation(&window)?;
        Ok(self.accumulate(window, &accumulation, None))
    }

    /// Like [`parallelize`](Self::parallelize), but each round gets its own partial results for the
    /// reductions into memory that rounds share, and those are combined after the loop.
    pub fn parallelize_with_partials(&mut self, op: Op) -> Step<Op> {
        const MOST_PARTS: u64 = 1 << 12;
        let looped = self.as_loop(op)?;
        let (shared, carried) =
            (self.shared_reductions(looped)?, self.parallel_reductions(looped)?);
        let mut plans: Vec<(Window, Accumulation)> = Vec::new();
        for Reduction { store, .. } in shared.into_iter().filter(|it| !it.is_atomic) {
            let element = Element::of(self.ir, store).ok_or_else(|| {
                self.refusal(store, "partial results need a plain load and store")
            })?;
            if plans.iter().all(|it| it.0.buffer != element.buffer) {
                let window = self.window(op, element.buffer)?;
                let accumulation = self.accumulation(&window)?;
                plans.push((window, accumulation));
            }
        }
        let mut parts = Vec::new();
        for (window, _) in &mut plans {
            let range = window.space.range(self.ir, looped, &|_| false);
            let count = range.as_ref().and_then(Range::trip_count).filter(|&it| it <= MOST_PARTS);
            let reason = format_args!(
                "partial results need a constant number of rounds, at most {MOST_PARTS}"
            );
            let (range, count) = range.zip(count).ok_or_else(|| self.refusal(op, reason))?;
            let counter = window.space.leaf(self.ir, looped.counter(self.ir));
            parts.push(((counter - &range.lower[0]).floor_div(&range.step), count.cast_signed()));
        }
        for ((window, accumulation), part) in plans.into_iter().zip(parts) {
            self.accumulate(window, &accumulation, Some(part));
        }
        Ok(self.make_parallel(looped, &carried))
    }

    /// Keeps the one element of `buffer` that each round loads and then stores in a carried value.
    /// A loop that may not run is put in an `scf.if`. Returns the new loop.
    pub fn carry(&mut self, op: Op, buffer: Value) -> Step<Op> {
        let (ir, looped) = (&*self.ir, self.as_loop(op)?);
        let (accesses, mut space) = (self.accesses_to(op, buffer)?, Space::default());
        let is_inner = |value| is_defined_in(ir, op, value);
        let mut subscripts = |access: &Access| {
            let exprs = space.results(ir, access.subscripts.as_ref()?, &is_inner)?;
            let is_fixed = !exprs.iter().any(|it| space.uses(it, is_inner));
            (is_fixed && access.op.parent(ir) == Some(op)).then_some(exprs)
        };
        let found = match &accesses[..] {
            [load, store] if !load.writes && store.writes => {
                let place = subscripts(load).filter(|it| Some(it) == subscripts(store).as_ref());
                place.map(|place| (load.op, store.op, place))
            }
            _ => None,
        };
        let reason = "each round must load one fixed element of the buffer, and then store it";
        let (load, store, place) = found.ok_or_else(|| self.refusal(op, reason))?;
        let always_runs = looped.trip_count(ir).is_some_and(|trips| trips > 0);
        let can_guard = op.results(ir).is_empty() && looped.counter(ir).ty(ir).is_index();
        let range = space.range(ir, looped, &|_| false).filter(|_| always_runs || can_guard);
        let range = range.ok_or_else(|| self.refusal(op, "the loop is not known to run"))?;

        let b = &mut Builder::before(self.ir, op);
        if !always_runs {
            let (lower, upper) = (space.max(b, &range.lower), space.min(b, &range.upper));
            let runs = arith::CmpI::create(b, CmpIPredicate::Slt, lower, upper).result(b);
            let block = scf::If::create(b, runs, []).then_region(b).add_block(b, []);
            let end = *scf::Yield::create(&mut b.at_end(block), []);
            b.set_point(InsertPoint::Before(end));
        }
        let mut inits = looped.inits(b).to_vec();
        let (own, counter) = (inits.len(), space.counter());
        inits.push(space.access(b, buffer, &place, None, looped.is_affine()).result(b, 0));
        let new = space.nest(b, &[(counter, range)], &inits)[0];
        let (arguments, results) =
            (new.body(b).arguments(b).to_vec(), new.op().results(b).to_vec());
        space.access(b, buffer, &place, Some(results[own]), looped.is_affine());
        let end = new.terminator(b);
        let yielded = inline_body(b, looped, end, &arguments[..=own]);
        let stored = store.operand(b, 0);
        end.set_operands(b, yielded.into_iter().chain([stored]));
        store.erase(b);
        load.replace(b, [arguments[own + 1]]);
        self.inherit(op, new.op(), self.derived_label(op, ""));
        retire(self.ir, op, &results[..own]);
        Ok(new.op())
    }

    /// The accesses in `op` that may touch `buffer`, which must all be plain loads and stores of it.
    fn accesses_to(&self, op: Op, buffer: Value) -> Step<Vec<Access>> {
        self.home(buffer)?;
        self.require(op, !is_defined_in(self.ir, op, buffer), "the buffer is defined in the loop")?;
        let (scope, mut accesses) = ([op], Access::all_in(self.ir, &[op]));
        accesses.retain(|it| self.query(&scope).may_overlap(it.buffer, Some(buffer)));
        accesses.iter().try_for_each(|it| self.require_element(it.op, buffer))?;
        self.require(op, !accesses.is_empty(), "the loop does not use the buffer")?;
        let reason = "two subscripts of the buffer may name one element";
        self.require(op, has_distinct_elements(self.ir, buffer), reason)?;
        Ok(accesses)
    }

    fn window(&self, op: Op, buffer: Value) -> Step<Window> {
        let (ir, looped) = (&*self.ir, self.as_loop(op)?);
        let accesses = self.accesses_to(op, buffer)?;
        // The box may hold elements that belong to other threads.
        let mut sharing =
            op.ancestors(ir).take_while(|&it| !is_defined_in(ir, it, buffer.underlying_buffer(ir)));
        let is_parallel = |it: &Op| {
            it.is::<affine::Parallel>(ir)
                || it.is::<scf::Parallel>(ir)
                || it.is::<scf::Forall>(ir)
                || it.attr(ir, VECTORIZE).is_some()
        };
        if let Some(parallel) = sharing.find(is_parallel) {
            return Err(self.refusal(
                parallel,
                "the rounds of this loop share the buffer: cache first, then parallelize",
            ));
        }
        let mut window = Window {
            looped,
            buffer,
            accesses,
            space: Space::default(),
            origin: vec![],
            sizes: vec![],
        };
        for (axis, &whole) in buffer.ty(ir).shape(ir).unwrap_or_default().iter().enumerate() {
            let part = window.extent(ir, axis).filter(|it| whole == DYNAMIC || it.1 < whole);
            let reason = "the loop touches no part of the buffer that has a constant size";
            let (origin, size) = part
                .or((whole != DYNAMIC).then(|| (0.into(), whole)))
                .ok_or_else(|| self.refusal(op, reason))?;
            window.origin.push(origin);
            window.sizes.push(size);
        }
        Ok(window)
    }

    fn accumulation(&self, window: &Window) -> Step<Accumulation> {
        let (ir, first) = (&*self.ir, window.accesses[0].reduction);
        let reason = "this access is no part of one reduction that may be reordered";
        let fits = |it: &Reduction| {
            first.is_some_and(|first| first.kind == it.kind)
                && self.liberties.may_regroup(ir, it.combine)
        };
        for access in &window.accesses {
            self.require(access.op, access.reduction.as_ref().is_some_and(fits), reason)?;
        }
        let Reduction { kind, combine, .. } = first.expect("each access is a reduction");
        let ty = window.buffer.ty(ir).element(ir);
        let neutral = match ty.float_format() {
            // Adding a positive zero would lose the sign of a negative one.
            Some(format) if kind == AtomicRMWKind::Addf => Some((-Float::zero(format)).to_attr(ir)),
            _ => kind
                .neutral(ty)
                .filter(|_| ty.is_float() || ty.is_signless_int())
                .and_then(|it| it.to_attr(ir, ty)),
        };
        let neutral = neutral
            .ok_or_else(|| self.refusal(combine, "this reduction has no neutral constant"))?;
        Ok(Accumulation { neutral, combine })
    }

    /// Redirects the reductions of `window`. `part` is an index and a size for one more dimension.
    fn accumulate(
        &mut self,
        mut window: Window,
        how: &Accumulation,
        part: Option<(AffineExpr, i64)>,
    ) -> Value {
        let (op, buffer, (index, parts)) = (window.looped.op(), window.buffer, part.unzip());
        self.regroup(window.accesses.iter().filter_map(|it| Some(it.reduction?.combine)));
        let (cache, release) = self.open(&window, parts.as_slice());
        let ty = buffer.ty(self.ir).element(self.ir);
        let neutral = Builder::before(self.ir, op).constant(how.neutral, ty);
        window.for_each(self.ir, op, parts, |b, space, inside, _| {
            space.access(b, cache, inside, Some(neutral), true);
        });
        window.for_each(self.ir, release, parts, |b, space, inside, outside| {
            let old = space.access(b, buffer, outside, None, true).result(b, 0);
            let partial = space.access(b, cache, inside, None, true).result(b, 0);
            let new = combine_like(b, how.combine, old, partial);
            space.access(b, buffer, outside, Some(new), true);
        });
        self.look_through(&window, cache, index.as_slice());
        cache
    }

    /// Allocates a buffer for `window` that lives around the loop, with `leading` dimensions first.
    /// Returns it, and the op that frees it.
    fn open(&mut self, window: &Window, leading: &[i64]) -> (Value, Op) {
        let (op, element) = (window.looped.op(), window.buffer.ty(self.ir).element(self.ir));
        let b = &mut Builder::before(self.ir, op);
        let ty = memref_like(b, &[leading, &window.sizes].concat(), element);
        let cache = allocate(b, ty, None);
        let release = free(&mut b.at(InsertPoint::After(op)), cache);
        let name =
            window.buffer.defining_op(self.ir).and_then(|it| self.derived_label(it, ".cache"));
        self.set_label(cache.defining_op(self.ir).expect("an allocation"), name);
        (cache, release)
    }

    fn look_through(&mut self, window: &Window, cache: Value, leading: &[AffineExpr]) {
        let ops: Vec<Op> = window.accesses.iter().map(|it| it.op).collect();
        self.move_accesses(&window.space, &ops, cache, |old| {
            let offsets = old.iter().zip(&window.origin).map(|(old, origin)| old - origin);
            leading.iter().cloned().chain(offsets).collect()
        });
    }
}

impl Window {
    /// Where the subscripts along `axis` start, and how many there are.
    fn extent(&mut self, ir: &Ir, axis: usize) -> Option<(AffineExpr, i64)> {
        let is_inner = |value| is_defined_in(ir, self.looped.op(), value);
        let (mut base, mut low, mut high) = (None, i128::MAX, i128::MIN);
        for access in &self.accesses {
            let subscript =
                self.space.results(ir, access.subscripts.as_ref()?, &is_inner)?.swap_remove(axis);
            let mut flattener = Flattener::default();
            let mut fixed = flattener.flatten(&subscript)?;
            let term = |&term: &_| {
                flattener.to_expr(&LinearForm { terms: [term].into_iter().collect(), constant: 0 })
            };
            fixed.terms.retain(|it| !self.space.uses(&term(it), is_inner));
            let fixed = flattener.to_expr(&fixed);
            let base = base.get_or_insert_with(|| fixed.clone());
            gap(&fixed, base)?;
            let mut model = Model::default();
            model.reach(ir, access.op);
            let offset = model.results(ir, &self.space.applied(&[subscript - &*base])).pop()?;
            model.rule_out_wraps();
            low = low.min(model.set.minimum(&offset, &mut Budget::default())?);
            high = high.max(model.set.maximum(&offset, &mut Budget::default())?);
        }
        let size = i32::try_from(high.checked_sub(low)?.checked_add(1)?).ok()?;
        Some((base? + i64::from(i32::try_from(low).ok()?), size.into()))
    }

    /// Builds a nest over the elements of the window that are in the buffer, once for each of `parts`.
    /// `fill` gets the subscripts of an element in the cache and in the buffer.
    fn for_each(
        &mut self,
        ir: &mut Ir,
        before: Op,
        parts: Option<i64>,
        fill: impl FnOnce(&mut Builder, &Space, &[AffineExpr], &[AffineExpr]),
    ) {
        let mut model = Model::default();
        model.reach(ir, self.looped.op());
        let b = &mut Builder::before(ir, before);
        let mut ranges: Vec<_> =
            parts.iter().map(|&it| (vec![0.into()], vec![it.into()])).collect();
        for (axis, (origin, &size)) in self.origin.iter().zip(&self.sizes).enumerate() {
            let whole = match self.buffer.ty(b).shape(b).expect("a ranked buffer")[axis] {
                DYNAMIC => {
                    let axis = constant_index(b, axis as i64);
                    let size = memref::Dim::create(b, self.buffer, axis).results(b).next();
                    self.space.leaf(b, size.expect("a size"))
                }
                size => size.into(),
            };
            let mut unless_known = |margin: AffineExpr, bound: AffineExpr| {
                let margin = model.results(b, &self.space.applied(&[margin])).remove(0);
                model.rule_out_wraps();
                (model.set.implies(&margin, &mut Budget::default()) != Some(true)).then_some(bound)
            };
            let lower =
                [0.into()].into_iter().chain(unless_known(origin.clone(), -origin)).collect();
            let upper = [size.into()]
                .into_iter()
                .chain(unless_known(&whole - origin - size, &whole - origin));
            ranges.push((lower, upper.collect()));
        }
        let fits = |bounds: &[AffineExpr]| is_valid(b, &self.space.applied(bounds));
        let is_affine =
            self.looped.is_affine() && ranges.iter().all(|it| fits(&it.0) && fits(&it.1));
        let level = |(lower, upper)| (self.space.counter(), Range::new(lower, upper, is_affine));
        let levels: Vec<_> = ranges.into_iter().map(level).collect();
        if let Some(innermost) = self.space.nest(b, &levels, &[]).last() {
            b.set_point(InsertPoint::Before(innermost.terminator(b)));
        }
        let inside: Vec<AffineExpr> = levels.into_iter().map(|it| it.0).collect();
        let offsets = &inside[inside.len() - self.origin.len()..];
        let outside: Vec<_> =
            offsets.iter().zip(&self.origin).map(|(offset, origin)| offset + origin).collect();
        fill(b, &self.space, &inside, &outside);
    }
}
