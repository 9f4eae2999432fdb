//! The checks that depend on nothing but an op's name, types and inherent attributes.

use smallvec::SmallVec;

use super::Verdict;
use crate::declare::groups::{read_sizes, shared_size};
use crate::declare::{Arity, Field, OpDef, ValueDef};
use crate::storage::Body;
use crate::{Diagnostic, Ir, Op, Type, Values};

pub(super) fn check(op: Op, ir: &Ir) -> Verdict {
    let (data, body) = ir.op_in_body(op);
    let operands = &body.operands[data.operands];
    if let Some(index) = operands.iter().position(|operand| operand.target == Body::DROPPED) {
        return Err(op.error(ir, format_args!("has lost the value of its operand #{index}")));
    }
    let Some(info) = data.name.info(ir) else { return may_be_unregistered(op, ir) };
    let def = info.def();
    attributes(op, ir, def)?;
    let mut shape = Shape { op, ir, def, types: SmallVec::new(), starts: SmallVec::new() };
    shape.add("operand", def.operands, def.operand_sizes, op.operands(ir))?;
    shape.add("result", def.results, def.result_sizes, op.results(ir))?;
    let operands = (0..def.operands.len() as u8).map(Field::Operand);
    let results = (0..def.results.len() as u8).map(Field::Result);
    operands.chain(results).try_for_each(|field| shape.type_rule(field))?;
    let about_types = def.traits.iter().filter(|declared| declared.is_about_types);
    about_types.filter_map(|declared| declared.verify).try_for_each(|check| check(op, ir))
}

fn may_be_unregistered(op: Op, ir: &Ir) -> Verdict {
    let dialect = op.dialect_name(ir);
    if ir.registry().has_dialect(dialect.as_bytes()) {
        return Err(op.error(ir, format_args!("is not part of the dialect '{dialect}'")));
    }
    let message = "belongs to no registered dialect, and unregistered ops are not allowed";
    op.require(ir, ir.registry().allows_unregistered(), message)
}

fn attributes(op: Op, ir: &Ir, def: &OpDef) -> Verdict {
    for (declared, &value) in def.attrs.iter().zip(op.properties(ir)) {
        let (name, wanted) = (declared.name, declared.syntax.summary);
        match value {
            None if !declared.is_optional => {
                return Err(op.error(ir, format_args!("needs the attribute '{name}'")));
            }
            Some(value) if !(declared.syntax.accepts)(ir, value) => {
                let value = value.display(ir);
                return Err(
                    op.error(ir, format_args!("needs '{name}' to be {wanted}, not {value}"))
                );
            }
            _ => {}
        }
    }
    Ok(())
}

/// The types of an op's operands and then its results, divided into the declared groups.
struct Shape<'a> {
    op: Op,
    ir: &'a Ir,
    def: &'static OpDef,
    types: SmallVec<[Type; 16]>,
    starts: SmallVec<[usize; 8]>,
}

impl Shape<'_> {
    fn add(
        &mut self,
        what: &str,
        groups: &[ValueDef],
        sizes: Option<u8>,
        values: Values,
    ) -> Verdict {
        let Self { op, ir, .. } = *self;
        let total = values.len();
        let mut recorded =
            sizes.map(|at| self.recorded_sizes(what, groups, at, total)).transpose()?;
        let shared = match recorded {
            Some(_) => 0,
            None => shared_size(groups, total).ok_or_else(|| self.miscount(what, groups, total))?,
        };
        let mut types = values.types();
        for group in groups {
            let unrecorded = if group.arity == Arity::One { 1 } else { shared };
            let size = recorded.as_mut().and_then(Iterator::next).unwrap_or(unrecorded);
            let name = group.name;
            let wanted = match group.arity {
                Arity::One if size != 1 => Some("one"),
                Arity::Optional if size > 1 => Some("at most one"),
                _ => None,
            };
            if let Some(wanted) = wanted {
                return Err(
                    op.error(ir, format_args!("needs {wanted} {what} for '{name}', not {size}"))
                );
            }
            self.starts.push(self.types.len());
            for ty in types.by_ref().take(size) {
                if !(group.accepts)(ir, ty) {
                    let (wanted, ty) = ((group.summary)(), ty.display(ir));
                    let message =
                        format_args!("needs its {what} '{name}' to be {wanted}, not {ty}");
                    return Err(op.error(ir, message));
                }
                self.types.push(ty);
            }
        }
        Ok(())
    }

    fn recorded_sizes(
        &self,
        what: &str,
        groups: &[ValueDef],
        at: u8,
        total: usize,
    ) -> Result<smallvec::IntoIter<[usize; 8]>, Diagnostic> {
        let Self { op, ir, def, .. } = *self;
        let (name, count) = (def.attrs[at as usize].name, groups.len());
        let sizes = op.properties(ir)[at as usize].and_then(|attr| read_sizes(ir, attr));
        let sizes = sizes.and_then(|sizes| sizes.map(|size| usize::try_from(size).ok()).collect());
        let Some(sizes) = sizes.filter(|sizes: &SmallVec<[usize; 8]>| sizes.len() == count) else {
            return Err(
                op.error(ir, format_args!("needs '{name}' to be {count} sizes, none negative"))
            );
        };
        let sum: u64 = sizes.iter().map(|&size| size as u64).sum();
        let message = format_args!("has {}, but '{name}' adds up to {sum}", Count(total, what));
        op.require(ir, sum == total as u64, message)?;
        Ok(sizes.into_iter())
    }

    #[cold]
    fn miscount(&self, what: &str, groups: &[ValueDef], total: usize) -> Diagnostic {
        let singles = groups.iter().filter(|group| group.arity == Arity::One).count();
        let wanted = Count(singles, what);
        let message = match singles == groups.len() {
            true => format!("needs {wanted}, not {total}"),
            false if total < singles => format!("needs at least {wanted}, not {total}"),
            false => format!("needs its variadic groups of {what}s to have one size"),
        };
        self.op.error(self.ir, message)
    }

    fn group(&self, field: Field) -> &[Type] {
        let at = match field {
            Field::Operand(index) => index as usize,
            Field::Result(index) => self.def.operands.len() + index as usize,
            _ => return &[],
        };
        &self.types[self.starts[at]..self.starts.get(at + 1).copied().unwrap_or(self.types.len())]
    }

    fn type_of(&self, field: Field) -> Option<Type> {
        match field {
            Field::Attr(_) => self.op.field_type(self.ir, field),
            _ => self.group(field).first().copied(),
        }
    }

    fn type_rule(&self, field: Field) -> Verdict {
        let rule = &self.def.values(field).rule;
        for &peer in rule.peers {
            self.type_of(peer).map_or(Ok(()), |wanted| self.follows(field, peer, Some(wanted)))?;
        }
        let Some((source, derive)) = rule.derived else { return Ok(()) };
        self.type_of(source).map_or(Ok(()), |ty| self.follows(field, source, derive(self.ir, ty)))
    }

    /// Checks that each value of `field` has the type that `source` calls for, if one can.
    fn follows(&self, field: Field, source: Field, wanted: Option<Type>) -> Verdict {
        let Some(ty) = self.group(field).iter().find(|&&ty| Some(ty) != wanted) else {
            return Ok(());
        };
        let Self { op, ir, def, .. } = *self;
        let (name, source, ty) = (def.field_name(field), def.field_name(source), ty.display(ir));
        Err(op.error(
            ir,
            match wanted.map(|wanted| wanted.display(ir)) {
                Some(wanted) => {
                    format!("needs '{name}' to be {wanted} to go with '{source}', not {ty}")
                }
                None => format!("has a '{source}' with which no type of '{name}' goes"),
            },
        ))
    }
}

/// A number with its noun, as in "1 operand" and "2 operands".
pub(super) struct Count<'a>(pub usize, pub &'a str);

impl std::fmt::Display for Count<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}{}", self.0, self.1, if self.0 == 1 { "" } else { "s" })
    }
}
