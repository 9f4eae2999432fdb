//! The text of a function: `private @f(%x: i32 {a.b}) -> i1 attributes {c} { ... }`.

use smallvec::SmallVec;

use super::{ARGUMENT_ATTRS, Function, RESULT_ATTRS, Side, Slot, TYPE, dictionaries, dictionary};
use crate::text::{OpParser, OpPrinter, ParseResult, RegionArgument, RegionStyle};
use crate::{Field, Op, OpDef, Type, Visibility};

type Slots = SmallVec<[Slot; 8]>;

/// The attributes that have a place of their own in the text.
fn fields(def: &OpDef) -> [Field; 5] {
    ["sym_name", Visibility::ATTR, TYPE, ARGUMENT_ATTRS, RESULT_ATTRS].map(|name| {
        let missing = || panic!("'{}' is a function, so it must declare '{name}'", def.name);
        Field::Attr(def.attr_index(name.as_bytes()).unwrap_or_else(missing) as u8)
    })
}

/// Parses what follows the name of a [`FunctionLike`](super::FunctionLike) op.
pub fn parse(p: &mut OpParser) -> ParseResult<()> {
    let cx = p.context();
    let visibility = Visibility::ALL.map(Visibility::keyword).into_iter().find(|word| p.eat(word));
    let name = p.symbol_name()?;
    let (inputs, arguments) = parse_arguments(p)?;
    let results = parse_results(p)?;
    let types = |slots: &Slots| slots.iter().map(|&(ty, _)| ty).collect::<SmallVec<[Type; 8]>>();
    let ty = cx.type_attr(cx.function_type(&types(&inputs), &types(&results)));

    let place = p.here();
    p.attributes_with_keyword()?;
    let visibility = visibility.map(|word| cx.string(word));
    let values =
        [Some(name), visibility, Some(ty), dictionaries(cx, &inputs), dictionaries(cx, &results)];
    for (field, value) in fields(p.def()).into_iter().zip(values) {
        let name = p.def().field_name(field);
        if p.given_attribute(field).is_some() && (value.is_some() || name == Visibility::ATTR) {
            return Err(p.error_at(place, format!("'{name}' belongs in the signature, not here")));
        }
        value.into_iter().for_each(|value| p.set_attribute(field, value));
    }

    if !p.at("{") {
        return Ok(());
    }
    if arguments.is_empty() && p.at_empty_region() {
        return Err(p.error("a function's body cannot be empty; a declaration has no braces"));
    }
    p.region(&arguments)
}

/// Parses the arguments, which either all have names or all lack them.
fn parse_arguments<'a>(
    p: &mut OpParser<'a>,
) -> ParseResult<(Slots, SmallVec<[RegionArgument<'a>; 4]>)> {
    let (mut slots, mut named) = (Slots::new(), SmallVec::new());
    p.each_between("(", ")", |p| {
        let has_name = p.at_operand();
        if !slots.is_empty() && has_name == named.is_empty() {
            return Err(p.error("either every argument has a name, or none has"));
        }
        if has_name {
            let argument = p.argument(true)?;
            slots.push((argument.ty, argument.attrs));
            named.push(argument);
        } else {
            slots.push(parse_slot(p)?);
            p.trailing_location()?;
        }
        Ok(())
    })?;
    Ok((slots, named))
}

fn parse_results(p: &mut OpParser) -> ParseResult<Slots> {
    let mut slots = Slots::new();
    if p.eat("->") {
        match p.at("(") {
            true => p.each_between("(", ")", |p| parse_slot(p).map(|slot| slots.push(slot)))?,
            false => slots.push((p.ty()?, None)),
        }
    }
    Ok(slots)
}

fn parse_slot(p: &mut OpParser) -> ParseResult<Slot> {
    let (ty, mut attrs) = (p.ty()?, Vec::new());
    if p.at("{") {
        p.attr_dict(&mut attrs)?;
    }
    Ok((ty, dictionary(p.context(), &attrs)))
}

/// Prints what follows the name of a [`FunctionLike`](super::FunctionLike) op.
pub fn print(op: Op, p: &mut OpPrinter) {
    let (ir, function) = (p.ir(), Function(op));
    if let Some(visibility) = op.attr(ir, Visibility::ATTR).and_then(|word| word.as_bytes(ir)) {
        p.byte(b' ');
        p.bytes(visibility);
    }
    p.byte(b' ');
    p.symbol_name(op.symbol_name(ir).and_then(|name| name.as_bytes(ir)).unwrap_or_default());

    let inputs = function.slots(ir, Side::Arguments);
    p.byte(b'(');
    match function.arguments(ir) {
        Some(values) => {
            p.each(values.zip(inputs), |p, (value, (_, attrs))| p.argument(value, attrs))
        }
        None => p.each(inputs, print_slot),
    }
    p.byte(b')');

    let results = function.slots(ir, Side::Results);
    if let Some((ty, attrs)) = results.clone().next() {
        let is_bare = results.len() == 1 && attrs.is_none() && ty.as_function(ir).is_none();
        p.text(if is_bare { " -> " } else { " -> (" });
        p.each(results, print_slot);
        p.text(if is_bare { "" } else { ")" });
    }

    p.attributes_with_keyword(op, &fields(op.def(ir).expect("a function is registered")));
    if function.entry(ir).is_some() {
        p.byte(b' ');
        p.region(op.region(ir, 0), RegionStyle::NAMED_ARGUMENTS);
    }
}

fn print_slot(p: &mut OpPrinter, (ty, attrs): Slot) {
    p.ty(ty);
    if let Some(attrs) = attrs {
        p.byte(b' ');
        p.attr(attrs);
    }
}
