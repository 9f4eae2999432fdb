//! `plica-run`: reads MLIR, interprets one function and prints its results.

use std::sync::{Mutex, PoisonError};

use plica_bytecode::Reader;
use plica_interpret::{Interpreter, find_function, show};
use plica_ir::execute::{Elements, Lifetime, Memory, Stop};
use plica_ir::interfaces::Callable;
use plica_ir::number::Float;
use plica_ir::semantics::Datum;
use plica_ir::{Context, Diagnostic, Ir, Op, Type, did_you_mean};

use crate::command::Command;
use crate::diagnostics::{Fatal, Reporter};
use crate::files::Input;
use crate::tool::Process;
use crate::{Opt, session};

/// Runs the tool and tells whether it succeeded.
pub fn run(tool: &Opt, command: &Command, process: &mut Process) -> Result<bool, Fatal> {
    let missing = || String::from("name a file, or - for the standard input");
    let file = command.input.as_deref().ok_or_else(missing)?;
    let input = Input::read(Some(file), process.stdin, false)?;
    let registry = tool.registry();
    let registry =
        if command.allow_unregistered { registry.allow_unregistered() } else { registry };
    let mut ir = Ir::new(&Context::new(registry));

    let output = Mutex::default();
    let mut reporter = Reporter::new(command, &input, process.stderr, process.stderr_is_screen);
    let parsed = match input.is_bytecode() {
        true => Reader::new(&ir.context().clone(), &input.name, input.text())
            .and_then(|reader| reader.read_module(&mut ir))
            .and_then(|module| module.verify(&ir).map(|()| module)),
        false => ir.parse_file(&input.name, input.text()),
    };
    let outcome = match parsed {
        Ok(module) => interpret(&ir, module, command, &output)?,
        Err(error) => Err(error),
    };
    let output = output.into_inner().unwrap_or_else(PoisonError::into_inner);
    session::written(command, process.stdout.write_all(output.as_bytes()))?;
    match outcome {
        Ok(steps) if command.count_steps => reporter.log(&format!("{steps} steps\n")),
        Ok(_) => {}
        Err(error) => reporter.report(&error),
    }
    Ok(reporter.finish())
}

/// Gives the number of steps, or the error that stopped the program.
fn interpret(
    ir: &Ir,
    module: Op,
    command: &Command,
    output: &Mutex<String>,
) -> Result<Result<u64, Diagnostic>, String> {
    let name = command.entry.as_deref().unwrap_or("main").trim_start_matches('@');
    let function = find_function(ir, module, name).ok_or_else(|| {
        let functions = module.walk(ir).filter(|op| op.parent(ir) == Some(module));
        let names = functions.filter_map(|op| op.as_function(ir)?.symbol_name(ir)?.as_bytes(ir));
        let hint = did_you_mean(name, names.map(|name| name.escape_ascii().to_string()));
        format!("there is no function {name:?}{hint}")
    })?;
    let types =
        function.interface::<dyn Callable>(ir).map_or(&[][..], |it| it.signature(ir).inputs);
    let (wanted, given) = (types.len(), command.arguments.len());
    if wanted != given {
        return Err(format!("the function {name:?} takes {wanted} arguments, not {given}"));
    }

    let print = |text: &str| output.lock().unwrap_or_else(PoisonError::into_inner).push_str(text);
    let mut interpreter = Interpreter::new(ir).with_budget(command.budget);
    for (name, text) in PRINTERS {
        interpreter = interpreter.with_external(name, move |memory, values| {
            values.iter().for_each(|value| print(&show(ir, memory, value)));
            print(text);
            Ok(Vec::new())
        });
    }
    let mut arguments = Vec::new();
    for (text, &ty) in command.arguments.iter().zip(types) {
        let value = argument(ir, interpreter.memory(), text, ty);
        arguments
            .push(value.ok_or_else(|| format!("{text:?} is no value of type {}", ty.display(ir)))?);
    }
    let results =
        interpreter.call(function, &arguments).map_err(|stop: Stop| stop.to_diagnostic(ir));
    Ok(results.map(|results| {
        results.iter().for_each(|it| print(&format!("{}\n", show(ir, interpreter.memory(), it))));
        interpreter.steps()
    }))
}

/// The functions of MLIR's runner library that print their argument, and then this text.
const PRINTERS: [(&str, &str); 7] = [
    ("printI64", ""),
    ("printF32", ""),
    ("printF64", ""),
    ("printOpen", "( "),
    ("printClose", " )"),
    ("printComma", ", "),
    ("printNewline", "\n"),
];

fn argument(cx: &Context, memory: &mut Memory, text: &str, ty: Type) -> Option<Datum> {
    if text == "poison" {
        return Some(Datum::Poison);
    }
    if let (Some(format), Ok(number)) = (ty.float_format(), text.parse::<f64>()) {
        // Going through `f64` would round twice, so it serves only for `inf` and the like.
        let exact = Float::parse(format, text.as_bytes());
        return Some(Datum::Float(exact.unwrap_or_else(|| Float::from_f64(format, number))));
    }
    let is_memref = ty.as_memref(cx).is_some();
    let written = match ty.shape(cx) {
        Some(shape) if is_memref => cx.tensor_type(shape, ty.element(cx)),
        _ => ty,
    };
    let written = written.display(cx).to_string();
    let (value, given) = text.split_once(" : ").unwrap_or((text, &written));
    let value = if ty.element(cx).is_float() { with_decimal_points(value) } else { value.into() };
    let forms = [format!("{value} : {given}"), format!("dense<{value}> : {given}"), text.into()];
    let suits = |attr: &plica_ir::Attribute| match attr.ty(cx) {
        Some(own) if ty.is_shaped(cx) => {
            own.element(cx) == ty.element(cx) && own.compatible_shape(cx, ty)
        }
        Some(own) => own == ty,
        None => !ty.is_scalar() && !ty.is_shaped(cx),
    };
    let datum =
        Datum::of_constant(cx, forms.iter().filter_map(|it| cx.parse_attr(it).ok()).find(suits)?);
    if !is_memref {
        return Some(datum);
    }
    let elements = datum.downcast::<Elements>()?;
    let buffer = memory.allocate(elements.ty.shape(cx)?, Lifetime::Heap).ok()?;
    memory.write(&buffer, (0..).map(|position| elements.get(position).clone())).ok()?;
    Some(buffer.into())
}

/// MLIR takes `[1., 2.]` for floats, but not `[1, 2]`.
fn with_decimal_points(list: &str) -> String {
    let pointed = |piece: &str| {
        let number = piece.trim_end_matches([',', ']', ' ']);
        let is_whole = number.trim_start_matches(['[', ' ']).parse::<i128>().is_ok();
        [number, if is_whole { "." } else { "" }, &piece[number.len()..]].concat()
    };
    list.split_inclusive(',').map(pointed).collect()
}
