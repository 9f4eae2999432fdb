//! What ops read and write, and which of them only accumulate.

use hashbrown::{HashMap, HashSet};
use plica_dialect::affine::{self, AppliedMap};
use plica_dialect::arith::{self, AtomicRMWKind, FastMath};
use plica_dialect::memref;
use plica_ir::affine::AffineMap;
use plica_ir::interfaces::EffectKind;
use plica_ir::{Ir, Op, RecursiveEffects, Value, Values, Walker};

use super::Model;

/// The one element that a load, a store or an atomic update names.
#[derive(Clone, Debug)]
pub struct Element {
    /// The buffer.
    pub buffer: Value,
    /// A result for each of its dimensions.
    pub subscripts: AppliedMap,
    /// The value that a store writes.
    pub stored: Option<Value>,
}

impl Element {
    /// The element of a load or a store.
    pub fn of(ir: &Ir, op: Op) -> Option<Self> {
        let (buffer, subscripts, stored) = if let Some(op) = op.cast::<affine::Load>(ir) {
            (op.memref(ir), op.subscripts(ir), None)
        } else if let Some(op) = op.cast::<affine::Store>(ir) {
            (op.memref(ir), op.subscripts(ir), Some(op.value(ir)))
        } else if let Some(op) = op.cast::<memref::Load>(ir) {
            (op.memref(ir), plain(op.indices(ir)), None)
        } else {
            let op = op.cast::<memref::Store>(ir)?;
            (op.memref(ir), plain(op.indices(ir)), Some(op.value(ir)))
        };
        Some(Self { buffer, subscripts, stored })
    }

    fn is_same(&self, ir: &Ir, other: &Self) -> bool {
        let mut model = Model::default();
        self.buffer == other.buffer
            && (self.subscripts == other.subscripts
                || model.results(ir, &self.subscripts) == model.results(ir, &other.subscripts))
    }
}

fn plain(indices: Values) -> AppliedMap {
    AppliedMap::new(&AffineMap::identity(indices.len() as u32), indices)
}

/// An update `element = element op value`, where `op` is associative and commutative, and nothing
/// else sees the old or the new content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reduction {
    /// The operator.
    pub kind: AtomicRMWKind,
    /// The op that reads the element. One op may play all three parts.
    pub load: Op,
    /// The op that applies the operator.
    pub combine: Op,
    /// The op that writes the element.
    pub store: Op,
    /// Whether other threads may update the element at the same time.
    pub is_atomic: bool,
}

impl Reduction {
    fn ending_in(ir: &Ir, store: Op, element: &Element) -> Option<Self> {
        let combine = element.stored.filter(|it| it.has_one_use(ir))?.defining_op(ir)?;
        let kind = reduction_kind(ir, combine)?;
        let is_old = |&load: &Op| {
            load.block(ir) == store.block(ir)
                && Element::of(ir, load).is_some_and(|it| it.is_same(ir, element))
                && only_reads_between(ir, load, store)
        };
        let operands = combine.operands(ir).filter(|it| it.has_one_use(ir));
        let load = operands.filter_map(|it| it.defining_op(ir)).find(is_old)?;
        Some(Self { kind, load, combine, store, is_atomic: false })
    }
}

/// Whether nothing from `load` up to `store` may write the element or anything else.
fn only_reads_between(ir: &Ir, load: Op, store: Op) -> bool {
    const MOST_OPS: usize = 256;
    std::iter::successors(Some(load), |op| op.next(ir))
        .take(MOST_OPS)
        .find(|op| !op.all_effects(ir, |_, effect| effect.kind == EffectKind::Read))
        == Some(store)
}

/// The operator of `op`, if it is associative and commutative, or would be without rounding.
pub fn reduction_kind(ir: &Ir, op: Op) -> Option<AtomicRMWKind> {
    macro_rules! kinds {
        ($($op:ident $kind:ident),*) => {
            $(if op.is::<arith::$op>(ir) { Some(AtomicRMWKind::$kind) } else)* { None }
        };
    }
    kinds!(
        AddI Addi, MulI Muli, AndI Andi, OrI Ori, XOrI Xori, MaxSI Maxs, MaxUI Maxu, MinSI Mins,
        MinUI Minu, AddF Addf, MulF Mulf, MaximumF Maximumf, MinimumF Minimumf, MaxNumF Maxnumf,
        MinNumF Minnumf
    )
}

/// Whether the combining op of a reduction works on integers, or has the `reassoc` flag.
pub(super) fn may_regroup(ir: &Ir, combine: Op) -> bool {
    !combine.operand(ir, 0).ty(ir).element(ir).is_float()
        || combine
            .attr_as::<FastMath>(ir, "fastmath")
            .is_some_and(|it| it.contains(FastMath::REASSOC))
}

/// The element, the operator and the atomicity of an op that both reads and writes one element.
fn update(ir: &Ir, op: Op) -> Option<(Value, Values<'_>, AtomicRMWKind, bool)> {
    #[cfg(feature = "stmt")]
    if let Some(op) = op.cast::<plica_dialect::stmt::ReduceTo>(ir) {
        return Some((op.memref(ir), op.indices(ir), op.kind(ir), op.atomic(ir)));
    }
    let op = op.cast::<memref::AtomicRmw>(ir)?;
    Some((op.memref(ir), op.indices(ir), op.kind(ir), true))
}

/// Memory that an op reads or writes. Freeing a buffer counts as writing all of it.
#[derive(Clone, Debug)]
pub struct Access {
    /// The op.
    pub op: Op,
    /// The buffer, or `None` if it could be any.
    pub buffer: Option<Value>,
    /// The element, or `None` if it could be any.
    pub subscripts: Option<AppliedMap>,
    /// Whether it may write.
    pub writes: bool,
    /// The reduction that it is part of.
    pub reduction: Option<Reduction>,
}

impl Access {
    /// The accesses in `statements`, in order. A reduction counts only if all of it is among them.
    pub fn all_in(ir: &Ir, statements: &[Op]) -> Vec<Self> {
        let mut accesses = Vec::new();
        for &statement in statements {
            let mut walker = Walker::pre_order(statement);
            while let Some(op) = walker.next(ir) {
                Self::add(ir, op, &mut accesses);
                if !op.has_trait::<RecursiveEffects>(ir) {
                    walker.skip_regions();
                }
            }
        }
        let present: HashSet<Op> = accesses.iter().map(|it| it.op).collect();
        let whole =
            accesses.iter().filter_map(|it| it.reduction.filter(|it| present.contains(&it.load)));
        let parts: HashMap<Op, Reduction> =
            whole.flat_map(|it| [(it.load, it), (it.store, it)]).collect();
        accesses.iter_mut().for_each(|it| it.reduction = parts.get(&it.op).copied());
        accesses
    }

    fn add(ir: &Ir, op: Op, accesses: &mut Vec<Self>) {
        let anything = Self { op, buffer: None, subscripts: None, writes: true, reduction: None };
        if let Some(element) = Element::of(ir, op) {
            accesses.push(Self {
                op,
                buffer: Some(element.buffer),
                writes: element.stored.is_some(),
                reduction: Reduction::ending_in(ir, op, &element),
                subscripts: Some(element.subscripts),
            });
        } else if let Some((buffer, indices, kind, is_atomic)) = update(ir, op) {
            let accumulates = kind != AtomicRMWKind::Assign && !op.is_used(ir);
            accesses.push(Self {
                buffer: Some(buffer),
                subscripts: Some(plain(indices)),
                reduction: accumulates.then_some(Reduction {
                    kind,
                    load: op,
                    combine: op,
                    store: op,
                    is_atomic,
                }),
                ..anything
            });
        } else if let Some(effects) = op.effects(ir) {
            let effects = effects.into_iter().filter(|it| it.kind != EffectKind::Allocate);
            accesses.extend(effects.map(|effect| Self {
                buffer: effect.on,
                writes: effect.kind != EffectKind::Read,
                ..anything.clone()
            }));
        } else {
            accesses.push(anything);
        }
    }
}
