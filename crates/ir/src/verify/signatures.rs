//! Remembers which combinations of name, types and attributes have passed. Programs repeat a few
//! of them over and over, so most ops cost one comparison.

use std::sync::{Mutex, PoisonError};

use super::{declaration, structure};
use crate::mixer::mix;
use crate::storage::{Body, END, OpData};
use crate::{Attribute, Context, Diagnostic, Ir, Op, OpName, TraitCheck, Type};

const SLOTS: usize = 1024;

const MOST_TYPES: usize = 8;

/// Everything that [`declaration::check`] looks at, for an op that is small enough.
#[derive(Clone, Copy)]
struct Signature {
    name: OpName,
    /// How many operands, results and properties there are.
    counts: (u32, u32, u32),
    /// Those of the operands, then those of the results.
    types: [Type; MOST_TYPES],
    properties: [Option<Attribute>; 4],
}

/// The parts of an op that make up its signature.
#[derive(Clone, Copy)]
struct Parts<'a> {
    data: &'a OpData,
    body: &'a Body,
    properties: &'a [Option<Attribute>],
}

impl<'a> Parts<'a> {
    #[inline(always)]
    fn of(ir: &Ir, data: &'a OpData, body: &'a Body) -> Self {
        let mut properties = body.properties(data);
        // Every constant has another value. What its declaration asks of that is asked apart.
        let is_fitting = |value: Attribute| {
            value.ty(ir) == body.values[data.results].first().map(|result| result.ty)
                && data
                    .name
                    .info(ir)
                    .is_some_and(|it| (it.def().attrs[0].syntax.accepts)(ir, value))
        };
        if !data.outline.is_registered()
            || properties.len() == 1 && body.constant(data).is_some_and(is_fitting)
        {
            properties = &[];
        }
        Self { data, body, properties }
    }

    /// Whether `test` holds for the position and the type of each operand and then of each result.
    /// It never does for a value that was dropped.
    #[inline(always)]
    fn all_types(self, mut test: impl FnMut(usize, Type) -> bool) -> bool {
        let (operands, values) = (&self.body.operands[self.data.operands], &self.body.values);
        for (at, operand) in operands.iter().enumerate() {
            if operand.target == Body::DROPPED || !test(at, values[operand.target].ty) {
                return false;
            }
        }
        for (at, result) in values[self.data.results].iter().enumerate() {
            if !test(operands.len() + at, result.ty) {
                return false;
            }
        }
        true
    }

    /// Ops of one kind mostly differ in their first attribute, last operand or first result.
    #[inline(always)]
    fn slot(self) -> usize {
        let Self { data, body, properties } = self;
        // The slot of a dropped value always exists, and stands in for one that is missing.
        let last = (data.operands.start + data.operands.len).wrapping_sub(1);
        let operand =
            if data.operands.len > 0 { body.operands[last].target } else { Body::DROPPED };
        let [operand, result] = [operand, data.results.start].map(|value| body.values[value].ty);
        let first = Attribute::to_bits(properties.first().copied().flatten());
        mix((data.name, first, operand, result)) as usize % SLOTS
    }

    #[inline(always)]
    fn are(self, known: &Signature) -> bool {
        known.name == self.data.name
            && known.counts == self.counts()
            && self.properties.iter().zip(&known.properties).all(|(own, known)| own == known)
            && self.all_types(|at, ty| known.types[at % MOST_TYPES] == ty)
    }

    #[inline(always)]
    fn counts(self) -> (u32, u32, u32) {
        (self.data.operands.len, self.data.results.len, self.properties.len() as u32)
    }

    fn to_signature(self) -> Option<Signature> {
        let (mut types, mut properties) = ([Type::NONE; MOST_TYPES], [None; 4]);
        self.all_types(|at, ty| types.get_mut(at).map(|slot| *slot = ty).is_some()).then_some(())?;
        properties.get_mut(..self.properties.len())?.copy_from_slice(self.properties);
        Some(Signature { name: self.data.name, counts: self.counts(), types, properties })
    }
}

/// What is left to check of an op that fits its declaration.
#[derive(Clone, Copy)]
pub(super) enum Remaining {
    Nothing,
    /// Only the rules that its author wrote.
    Hooks(&'static [TraitCheck; 3]),
    Structure,
}

type Table = Vec<Option<(Signature, Remaining)>>;

/// The tables that no verifier has at the moment. A context keeps them, so that the check of one
/// small function gains from those before it.
#[derive(Default)]
pub(crate) struct SpareTables(Mutex<Vec<Table>>);

pub(super) struct Signatures<'a> {
    passed: Table,
    home: &'a SpareTables,
}

impl Drop for Signatures<'_> {
    fn drop(&mut self) {
        self.home
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(std::mem::take(&mut self.passed));
    }
}

impl<'a> Signatures<'a> {
    pub fn new(cx: &'a Context) -> Self {
        let home = &cx.0.verifier_tables;
        let spare = home.0.lock().unwrap_or_else(PoisonError::into_inner).pop();
        Self { passed: spare.unwrap_or_else(|| vec![None; SLOTS]), home }
    }

    /// Checks an op against its declaration, and says what that leaves to check.
    #[inline(always)]
    pub fn settle(
        &mut self,
        ir: &Ir,
        op: Op,
        data: &OpData,
        body: &Body,
    ) -> Result<Remaining, Diagnostic> {
        let parts = Parts::of(ir, data, body);
        let remaining = match self.passed.get(parts.slot()) {
            Some(Some((known, remaining))) if parts.are(known) => *remaining,
            _ => self.check(ir, op, parts)?,
        };
        Ok(if data.structure == END { remaining } else { Remaining::Structure })
    }

    #[inline(never)]
    fn check(&mut self, ir: &Ir, op: Op, parts: Parts) -> Result<Remaining, Diagnostic> {
        declaration::check(op, ir)?;
        let remaining = match op.info(ir) {
            Some(info) if structure::has_rules(info) => Remaining::Structure,
            info => info
                .and_then(|info| info.def().hooks.verify.as_ref())
                .map_or(Remaining::Nothing, Remaining::Hooks),
        };
        if let Some(signature) = parts.to_signature() {
            self.passed[parts.slot()] = Some((signature, remaining));
        }
        Ok(remaining)
    }
}
