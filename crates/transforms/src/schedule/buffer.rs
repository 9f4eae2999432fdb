//! Steps that change how a buffer is laid out, and where it lives.

use plica_analysis::dependence::{Element, Model, is_defined_in};
use plica_analysis::sets::Budget;
use plica_dialect::memref::is_allocation;
use plica_dialect::{affine, memref};
use plica_ir::affine::AffineExpr;
use plica_ir::{Attribute, Builder, DYNAMIC, Ir, MemRefType, Op, Type, TypeKind, Value};

use super::space::{Space, retire};
use super::{Schedule, Step};

/// A buffer of fixed size that is allocated here, and only loaded from, stored to and freed.
pub struct Owned {
    pub buffer: Value,
    pub allocation: Op,
    pub shape: Vec<i64>,
    pub accesses: Vec<Op>,
    pub frees: Vec<Op>,
}

pub fn allocate(b: &mut Builder, ty: Type, size: Option<Value>) -> Value {
    memref::Alloc::create(b, size, [], ty).memref(b)
}

pub fn free(b: &mut Builder, buffer: Value) -> Op {
    *memref::Dealloc::create(b, buffer)
}

/// A memref type. `like` is its element, or a memref with its element and memory space.
pub fn memref_like(ir: &Ir, shape: &[i64], like: Type) -> Type {
    let (element, memory_space) =
        like.as_memref(ir).map_or((like, None), |it| (it.element, it.memory_space));
    ir.ty(TypeKind::MemRef(MemRefType { shape: Some(shape), element, layout: None, memory_space }))
}

pub fn is_affine_access(ir: &Ir, op: Op) -> bool {
    op.is::<affine::Load>(ir) || op.is::<affine::Store>(ir)
}

impl Schedule<'_> {
    /// Makes dimension `axis` of a buffer into two, of which the second has `factor` indices.
    pub fn split_dimension(&mut self, buffer: Value, axis: usize, factor: u32) -> Step<Value> {
        let owned = self.owned(buffer)?;
        let fits = axis < owned.shape.len() && (1..1 << 31).contains(&factor);
        self.require(
            owned.allocation,
            fits,
            "the step needs a dimension of the buffer and a positive factor",
        )?;
        let (mut shape, factor) = (owned.shape.clone(), i64::from(factor));
        let groups = shape[axis].cast_unsigned().div_ceil(factor.cast_unsigned()).cast_signed();
        shape.splice(axis..=axis, [groups, factor]);
        Ok(self.reshape(owned, &shape, |old| {
            [
                &old[..axis],
                &[old[axis].floor_div(factor), old[axis].modulo(factor)],
                &old[axis + 1..],
            ]
            .concat()
        }))
    }

    /// Makes dimension `axis` of a buffer and the next into one.
    pub fn merge_dimensions(&mut self, buffer: Value, axis: usize) -> Step<Value> {
        let owned = self.owned(buffer)?;
        let mut shape = owned.shape.clone();
        let pair =
            shape.get(axis..).and_then(|it| Some((it.first()?.checked_mul(*it.get(1)?)?, it[1])));
        let reason = "the step needs a dimension of the buffer that has another after it";
        let (size, width) = pair.ok_or_else(|| self.refusal(owned.allocation, reason))?;
        shape.splice(axis..=axis + 1, [size]);
        Ok(self.reshape(owned, &shape, |old| {
            [&old[..axis], &[&old[axis] * width + &old[axis + 1]], &old[axis + 2..]].concat()
        }))
    }

    /// Makes the dimensions of a buffer those that were at the positions in `order`.
    pub fn reorder_dimensions(&mut self, buffer: Value, order: &[usize]) -> Step<Value> {
        let owned = self.owned(buffer)?;
        let rank = owned.shape.len();
        let is_permutation = order.len() == rank && (0..rank).all(|axis| order.contains(&axis));
        self.require(owned.allocation, is_permutation, "the order must name each dimension once")?;
        let shape: Vec<i64> = order.iter().map(|&axis| owned.shape[axis]).collect();
        Ok(self.reshape(owned, &shape, |old| order.iter().map(|&axis| old[axis].clone()).collect()))
    }

    /// Puts a buffer in a numbered memory space. The default is 0.
    pub fn set_memory_space(&mut self, buffer: Value, space: u32) -> Step {
        self.users_of_allocation(buffer)?;
        let memory_space: Option<Attribute> =
            (space != 0).then(|| self.ir.int(Type::I64, space.into()));
        let old = buffer.ty(self.ir).as_memref(self.ir).expect("an allocation gives a memref");
        let ty = self.ir.ty(TypeKind::MemRef(MemRefType { memory_space, ..old }));
        buffer.set_type(self.ir, ty);
        Ok(())
    }

    /// Gives each buffer that is allocated in `kernel`, with sizes that are computed there, the
    /// greatest sizes that any round needs. They must be constants. Returns how many it changed.
    pub fn bound_buffers(&mut self, kernel: Op) -> Step<usize> {
        self.require_present(kernel)?;
        let (ir, mut plans) = (&*self.ir, Vec::new());
        let varies = |op: Op| op.operands(ir).any(|it| is_defined_in(ir, kernel, it));
        for op in kernel.walk(ir).filter(|&op| is_allocation(ir, op) && varies(op)) {
            let (buffer, mut model) = (op.result(ir, 0), Model::default());
            self.users_of_allocation(buffer)?;
            model.reach(ir, op);
            let mut sizes = op.operands(ir);
            let bound = |&size: &i64| {
                if size != DYNAMIC {
                    return Some(size);
                }
                let size = model.form(ir, sizes.next()?);
                model.rule_out_wraps();
                Some(
                    i32::try_from(model.set.maximum(&size, &mut Budget::default())?)
                        .ok()?
                        .max(0)
                        .into(),
                )
            };
            let ty = buffer.ty(ir).as_memref(ir).filter(|it| it.layout.is_none());
            let shape: Option<Vec<i64>> = ty.and_then(|it| it.shape?.iter().map(bound).collect());
            let reason = "the buffer must have the default layout, and sizes with constant bounds";
            plans.push((
                op,
                memref_like(ir, &shape.ok_or_else(|| self.refusal(op, reason))?, buffer.ty(ir)),
            ));
        }
        for &(op, ty) in &plans {
            let b = &mut Builder::before(self.ir, op);
            let state = if op.is::<memref::Alloc>(b) {
                memref::Alloc::state
            } else {
                memref::Alloca::state
            };
            let state = state(b, [], [], ty);
            let new = b.create(state);
            if let Some(alignment) = op.attr(b, "alignment") {
                new.set_attr(b, "alignment", alignment);
            }
            self.inherit(op, new, self.derived_label(op, ""));
            let buffer = new.result(self.ir, 0);
            retire(self.ir, op, &[buffer]);
        }
        Ok(plans.len())
    }

    /// The op that defines `buffer`, or else the op whose region does.
    pub(super) fn home(&self, buffer: Value) -> Step<Op> {
        let ir = &*self.ir;
        let is_buffer =
            buffer.is_live(ir) && buffer.ty(ir).as_memref(ir).is_some_and(|it| it.shape.is_some());
        let home = || buffer.defining_op(ir).or_else(|| Some(buffer.block(ir)?.parent(ir)));
        let home = is_buffer.then(home).flatten().filter(|&op| self.root.is_ancestor_of(ir, op));
        home.ok_or_else(|| {
            self.refusal(self.root, "the value is no ranked buffer of the scheduled code")
        })
    }

    /// The allocation of `buffer`, its accesses, and the ops that free it, which must be all its users.
    pub(super) fn users_of_allocation(&self, buffer: Value) -> Step<(Op, Vec<Op>, Vec<Op>)> {
        let (ir, home) = (&*self.ir, self.home(buffer)?);

        self.require(
            home,
            is_allocation(ir, home),
            "the buffer must come straight from an allocation",
        )?;
        let (frees, accesses): (Vec<Op>, Vec<Op>) =
            buffer.users(ir).partition(|it| it.is::<memref::Dealloc>(ir));
        for &op in &accesses {
            self.require_element(op, buffer)?;
        }
        Ok((home, accesses, frees))
    }

    /// Refuses `op` unless it is a load or a store that can be pointed at another buffer.
    pub(super) fn require_element(&self, op: Op, buffer: Value) -> Step {
        let ir = &*self.ir;
        let element =
            Element::of(ir, op).filter(|it| it.buffer == buffer && it.stored != Some(buffer));
        let is_plain = element
            .is_some_and(|it| Space::default().results(ir, &it.subscripts, &|_| false).is_some());
        self.require(
            op,
            is_plain,
            "this op may use the buffer, and is not a plain load or store of it",
        )
    }

    pub(super) fn owned(&self, buffer: Value) -> Step<Owned> {
        let (allocation, accesses, frees) = self.users_of_allocation(buffer)?;
        let ty = buffer.ty(self.ir).as_memref(self.ir).filter(|it| it.layout.is_none());
        let shape = ty.and_then(|it| it.shape).filter(|it| !it.contains(&DYNAMIC));
        let reason = "the buffer must have a fixed size and the default layout";
        let shape = shape.ok_or_else(|| self.refusal(allocation, reason))?.to_vec();
        Ok(Owned { buffer, allocation, shape, accesses, frees })
    }

    fn reshape(
        &mut self,
        owned: Owned,
        shape: &[i64],
        subscripts: impl Fn(&[AffineExpr]) -> Vec<AffineExpr>,
    ) -> Value {
        let ty = memref_like(self.ir, shape, owned.buffer.ty(self.ir));
        owned.buffer.set_type(self.ir, ty);
        self.move_accesses(&Space::default(), &owned.accesses, owned.buffer, subscripts);
        owned.buffer
    }

    /// Points `accesses` at `buffer`, with new subscripts that are made from the old.
    pub(super) fn move_accesses(
        &mut self,
        space: &Space,
        accesses: &[Op],
        buffer: Value,
        subscripts: impl Fn(&[AffineExpr]) -> Vec<AffineExpr>,
    ) {
        for &op in accesses {
            let b = &mut Builder::before(self.ir, op);
            let element = Element::of(b, op).expect("a load or a store");
            // A space of its own for each access keeps the lookups short.
            let mut space = space.clone();
            let old = space.results(b, &element.subscripts, &|_| false).expect("plain subscripts");
            let is_affine = is_affine_access(b, op);
            let new = space.access(b, buffer, &subscripts(&old), element.stored, is_affine);
            self.inherit(op, new, self.derived_label(op, ""));
            let results = new.results(self.ir).to_vec();
            op.replace(self.ir, results);
        }
    }

    /// Erases a buffer that has no accesses left. Its label goes to `heir`.
    pub(super) fn discard(&mut self, owned: Owned, heir: Option<Op>) {
        if let Some(heir) = heir {
            self.inherit(owned.allocation, heir, self.derived_label(owned.allocation, ""));
        }
        owned.frees.into_iter().for_each(|op| op.erase(self.ir));
        owned.allocation.erase(self.ir);
    }
}
