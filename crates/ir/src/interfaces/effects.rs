//! What an op does besides computing its results, and what passes may conclude from that.

use smallvec::SmallVec;

use crate::{
    Field, Ir, NoEffects, Op, RecursiveEffects, RecursivelySpeculatable, Speculatable, Symbol,
    Terminator, Value, Walker,
};

/// Something that an op does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EffectKind {
    /// It makes a new buffer.
    Allocate,
    /// It ends a buffer's life.
    Free,
    /// It reads.
    Read,
    /// It writes.
    Write,
}

/// One effect of one op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    /// What is done.
    pub kind: EffectKind,
    /// The buffer that it is done to, if that is known.
    pub on: Option<Value>,
}

/// All effects of one op.
pub type Effects = SmallVec<[Effect; 4]>;

/// Effects that `#[read]`, `#[write]`, `#[allocate]` and `#[free]` on fields cannot express.
pub trait MemoryEffects {
    /// The op's effects, besides those marked on its fields.
    fn memory_effects(&self, ir: &Ir) -> Effects;
}

/// For an op that is [`Speculatable`] only in some cases, such as division by a constant.
pub trait Speculation {
    /// Whether running the op where it would not have run is harmless. For an op with regions, the
    /// ops in them are asked too.
    fn can_speculate(&self, ir: &Ir) -> bool;
}

impl Value {
    /// Whether the value is a new buffer, which the op that defines it allocates.
    #[inline]
    pub fn is_allocated(self, ir: &Ir) -> bool {
        let allocation = Effect { kind: EffectKind::Allocate, on: Some(self) };
        self.defining_op(ir)
            .and_then(|op| op.effects(ir))
            .is_some_and(|all| all.contains(&allocation))
    }
}

/// Whether nothing is lost if an `effect` of `op` goes along with its results.
pub(super) fn goes_with(ir: &Ir, op: Op, effect: Effect) -> bool {
    let is_allocated_here =
        |buffer: Value| buffer.defining_op(ir) == Some(op) && buffer.is_allocated(ir);
    effect.kind == EffectKind::Read || effect.on.is_some_and(is_allocated_here)
}

impl Op {
    /// The effects of the op itself, or `None` if it could do anything. An op with
    /// [`RecursiveEffects`] also has those of the ops in it; see [`all_effects`](Self::all_effects).
    #[inline]
    pub fn effects(self, ir: &Ir) -> Option<Effects> {
        let info = self.info(ir)?;
        if info.has_trait::<NoEffects>() {
            return Some(Effects::new());
        }
        let by_interface = self.interface::<dyn MemoryEffects>(ir).map(|op| op.memory_effects(ir));
        let mut effects =
            by_interface.or_else(|| info.has_trait::<RecursiveEffects>().then(Effects::new));
        let operands = (0..).map(Field::Operand).zip(info.def().operands);
        for (field, declared) in operands.chain((0..).map(Field::Result).zip(info.def().results)) {
            for &kind in declared.effects {
                let on_each = self.group(ir, field).map(|value| Effect { kind, on: Some(value) });
                effects.get_or_insert_default().extend(on_each);
            }
        }
        effects
    }

    /// Whether the effects of the op, and of the ops that it runs, are known and all pass `test`,
    /// which also gets the op that has the effect.
    #[inline]
    pub fn all_effects(self, ir: &Ir, mut test: impl FnMut(Op, Effect) -> bool) -> bool {
        if !self.runs_others(ir) {
            return self.own_effects_pass(ir, &mut test);
        }
        let mut walker = Walker::pre_order(self);
        while let Some(op) = walker.next(ir) {
            if !op.own_effects_pass(ir, &mut test) {
                return false;
            }
            if !op.runs_others(ir) {
                walker.skip_regions();
            }
        }
        true
    }

    /// Whether the op has the effects of ops in its regions.
    #[inline]
    pub(super) fn runs_others(self, ir: &Ir) -> bool {
        self.has_trait::<RecursiveEffects>(ir) && !self.has_trait::<NoEffects>(ir)
    }

    #[inline]
    pub(super) fn own_effects_pass(
        self,
        ir: &Ir,
        mut test: impl FnMut(Op, Effect) -> bool,
    ) -> bool {
        self.has_trait::<NoEffects>(ir)
            || self.effects(ir).is_some_and(|all| all.iter().all(|&effect| test(self, effect)))
    }

    /// Whether the op is known to leave memory alone.
    #[inline]
    pub fn has_no_effects(self, ir: &Ir) -> bool {
        self.all_effects(ir, |_, _| false)
    }

    /// Whether running the op where it would not have run is never undefined and always ends.
    pub fn is_speculatable(self, ir: &Ir) -> bool {
        let mut walker = Walker::pre_order(self);
        while let Some(op) = walker.next(ir) {
            if op.has_trait::<Speculatable>(ir) {
                walker.skip_regions();
            } else if !op.has_trait::<RecursivelySpeculatable>(ir)
                && !op.interface::<dyn Speculation>(ir).is_some_and(|op| op.can_speculate(ir))
            {
                return false;
            }
        }
        true
    }

    /// Whether the op has no effects and is speculatable.
    pub fn is_pure(self, ir: &Ir) -> bool {
        self.has_no_effects(ir) && self.is_speculatable(ir)
    }

    /// Whether the op could be erased if its results were unused: it is no terminator or symbol,
    /// and at most reads memory and allocates its own results.
    #[inline]
    pub fn is_removable(self, ir: &Ir) -> bool {
        self.is_optional(ir) && self.all_effects(ir, |op, effect| goes_with(ir, op, effect))
    }

    /// Whether the op is no terminator or symbol.
    #[inline]
    pub(super) fn is_optional(self, ir: &Ir) -> bool {
        !(self.has_trait::<Terminator>(ir)
            || self.has_trait::<Symbol>(ir) && self.symbol_name(ir).is_some())
    }

    /// Whether the op is unused and [removable](Self::is_removable).
    #[inline]
    pub fn is_dead(self, ir: &Ir) -> bool {
        let kind = ir.op_data(self).outline;
        !self.is_used(ir)
            && !kind.has::<Terminator>()
            && (kind.has::<NoEffects>() && !kind.has::<Symbol>() || self.is_removable(ir))
    }
}
