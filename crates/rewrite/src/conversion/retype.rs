//! The pattern that keeps an op and converts its types.

use plica_ir::declare::Arity;
use plica_ir::interfaces::Call;
use plica_ir::{Attribute, Block, Field, InsertPoint, Op, Type};
use smallvec::SmallVec;

use super::{Converted, Converter};

/// Converts the operands, results and block arguments of any op, and the signature of a function.
///
/// It suits the ops that only pass values on: functions, calls, returns, branches, loops and
/// conditionals. With [`Legality::IfTyped`](super::Legality::IfTyped) it is all that they need.
pub fn retype(op: Op, c: &mut Converter) -> Converted {
    c.unconverted(op).ok_or("none of its types changes")?;
    check_counts(op, c)?;

    if let Some(function) = op.as_function(c) {
        let signature = function.signature(c);
        let (inputs, results) = (signature.inputs.to_vec(), signature.results.to_vec());
        spread_signature_attrs(op, c, &inputs, &results);
        let (inputs, results) = (c.types(inputs), c.types(results));
        let ty = c.type_attr(c.function_type(&inputs, &results));
        op.set_attr(c, "function_type", ty);
    } else if let Some(call) = op.interface::<dyn Call>(c) {
        let inputs: Vec<Type> = call.passed(c).types().collect();
        let results: Vec<Type> = op.results(c).types().collect();
        spread_signature_attrs(op, c, &inputs, &results);
    }
    for index in 0..op.region_count(c) {
        c.convert_region(op.region(c, index));
    }
    for block in op.successors(c).collect::<SmallVec<[Block; 2]>>() {
        c.convert_block(block);
    }
    convert_operands(op, c);
    convert_results(op, c);
    Ok(())
}

/// A value can only become several, or none, in a group that may have any size.
fn check_counts(op: Op, c: &mut Converter) -> Converted {
    let Some(def) = op.def(c) else { return Ok(()) };
    let result_groups = def.results.iter().filter(|group| group.arity != Arity::One).count();
    let operands = (0..).map(Field::Operand).zip(def.operands).map(|group| (group, true));
    let results = (0..).map(Field::Result).zip(def.results).map(|it| (it, result_groups == 1));
    for ((field, group), can_resize) in operands.chain(results) {
        if group.arity != Arity::Many || !can_resize {
            for value in op.group(c, field).to_vec() {
                let ty = value.ty(c);
                c.ty(ty).map_err(|why| format!("{why}, which '{}' cannot hold", group.name))?;
            }
        }
    }
    Ok(())
}

fn convert_operands(op: Op, c: &mut Converter) {
    let Some(def) = op.def(c) else {
        let values = c.values(op.operands(c).to_vec());
        return op.set_operands(c, values);
    };
    for (field, _) in (0..).map(Field::Operand).zip(def.operands) {
        let old = op.group(c, field).to_vec();
        let new = c.values(old.iter().copied());
        if new != old {
            op.set_operand_group(c, field, new);
        }
    }
}

fn convert_results(op: Op, c: &mut Converter) {
    let (types, count) = (c.result_types(op), op.results(c).len());
    if op.results(c).types().ne(types.iter().copied()) {
        op.add_results(c, &types);
        let all = op.results(c).to_vec();
        c.redirect_all(InsertPoint::After(op), &all[..count], &all[count..]);
        op.retain_results(c, |position| position >= count);
    }
}

/// Gives the attributes of each argument and result to everything that it becomes.
fn spread_signature_attrs(op: Op, c: &mut Converter, inputs: &[Type], results: &[Type]) {
    for (name, types) in [("arg_attrs", inputs), ("res_attrs", results)] {
        let Some(old) = op.attr(c, name).and_then(|attr| attr.as_array(c)) else { continue };
        let old: Vec<Attribute> = old.to_vec();
        let spread = |(attrs, &ty)| std::iter::repeat_n(attrs, c.types([ty]).len());
        let new: Vec<Attribute> = old.into_iter().zip(types).flat_map(spread).collect();
        let new = c.array(&new);
        op.set_attr(c, name, new);
    }
}
