//! Remembers which combinations of name, types and attributes have passed. Programs repeat a few
//! of them over and over, so most ops cost one comparison.

use std::sync::{Mutex, PoisonError};

use super::{declaration, structure};
use crate::mixer::mix;
use crate::storage::{Body, END, OpData};
use crate::{Attribute, ConstantLike, Context, Diagnostic, Ir, Op, OpName, TraitCheck, Type};

const SLOTS: usize = 512;

/// Everything that [`declaration::check`] looks at, for an op that is small enough.
#[derive(Clone, Copy, PartialEq)]
struct Signature {
    name: OpName,
    counts: (u16, u16),
    types: [Type; 6],
    properties: [Option<Attribute>; 4],
}

impl Signature {
    #[inline(always)]
    fn of(ir: &Ir, data: &OpData, body: &Body) -> Option<Self> {
        let (mut types, mut properties) = ([Type::NONE; 6], [None; 4]);
        let (operands, results) = (&body.operands[data.operands], &body.values[data.results]);
        if operands.len() + results.len() > types.len() {
            return None;
        }
        for (at, operand) in operands.iter().enumerate() {
            if operand.target == Body::DROPPED {
                return None;
            }
            types[at] = body.values[operand.target].ty;
        }
        for (at, result) in results.iter().enumerate() {
            types[operands.len() + at] = result.ty;
        }
        let info = data.name.info(ir);
        let stored = if info.is_some() { body.properties(data) } else { &[] };
        if stored.len() > properties.len() {
            return None;
        }
        for (at, property) in properties.iter_mut().enumerate() {
            *property = stored.get(at).copied().flatten();
        }
        // Every constant has another value. What its declaration asks of that is asked apart.
        if let (Some(info), Some(value)) =
            (info.filter(|info| info.has_trait::<ConstantLike>()), properties[0])
        {
            ((info.def().attrs[0].syntax.accepts)(ir, value) && value.ty(ir) == Some(types[0]))
                .then_some(())?;
            properties[0] = Some(Attribute::UNIT);
        }
        let counts = (operands.len() as u16, results.len() as u16);
        Some(Self { name: data.name, counts, types, properties })
    }

    #[inline(always)]
    fn slot(&self) -> usize {
        let first = self.properties[0].unwrap_or(Attribute::UNIT);
        mix((self.name, self.types[0], self.types[1], self.types[2], first)) as usize % SLOTS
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
        let signature = Signature::of(ir, data, body);
        let remaining = match signature.as_ref().map(|new| (new, self.passed.get(new.slot()))) {
            Some((new, Some(Some((known, remaining))))) if new == known => *remaining,
            _ => self.check(ir, op, signature)?,
        };
        Ok(if data.structure == END { remaining } else { Remaining::Structure })
    }

    #[inline(never)]
    fn check(
        &mut self,
        ir: &Ir,
        op: Op,
        signature: Option<Signature>,
    ) -> Result<Remaining, Diagnostic> {
        declaration::check(op, ir)?;
        let remaining = match op.info(ir) {
            Some(info) if structure::has_rules(info) => Remaining::Structure,
            info => info
                .and_then(|info| info.def().hooks.verify.as_ref())
                .map_or(Remaining::Nothing, Remaining::Hooks),
        };
        if let Some(signature) = signature {
            self.passed[signature.slot()] = Some((signature, remaining));
        }
        Ok(remaining)
    }
}
