//! `plica-run`: reads MLIR, interprets one function and prints its results.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use plica_interpret::{Budget, Interpreter, find_function, show};
use plica_ir::execute::{Elements, Lifetime, Memory, Stop};
use plica_ir::interfaces::Callable;
use plica_ir::number::Float;
use plica_ir::semantics::Datum;
use plica_ir::{Context, Diagnostic, Ir, Op, Type};

use crate::Opt;
use crate::command::Command;
use crate::diagnostics::{Fatal, Reporter};
use crate::files::Input;
use crate::tool::Process;

const HELP: &str = "\
Interprets a function of an MLIR file, and prints each result on a line.

Usage: {} [OPTIONS] FILE|- [ARGUMENTS...]

An argument is written like a constant without its type: 7, -2.5, true, poison, or [1, 2] for a
vector, tensor or memref. The type may follow, as '[1, 2] : tensor<2xi8>', to give dynamic sizes.

Options:
  -e, --entry NAME      The function to run, by default main
  --max-steps N         Stop after this many ops
  --max-memory BYTES    Stop if buffers and calls take more than this, by default 2 GiB
  --max-depth N         Stop if calls and regions nest more deeply, by default 100000
  --count-steps         Write the number of ops that ran to standard error
  --allow-unregistered-dialect
                        Accept ops of unknown dialects, as long as none runs
  -h, --help            Show this text
";

#[derive(Default)]
struct Request {
    file: Option<PathBuf>,
    entry: Option<String>,
    arguments: Vec<String>,
    budget: Budget,
    counts_steps: bool,
    allows_unregistered: bool,
    wants_help: bool,
}

impl Request {
    fn parse(words: Vec<OsString>) -> Result<Self, String> {
        let (mut request, mut words) = (Self::default(), words.into_iter());
        while let Some(word) = words.next() {
            let text = word.to_string_lossy().into_owned();
            let (flag, attached) =
                text.split_once('=').map_or((&*text, None), |(a, b)| (a, Some(b)));
            let mut value = || {
                let next = || words.next().map(|it| it.to_string_lossy().into_owned());
                attached.map(String::from).or_else(next).ok_or(format!("'{flag}' needs a value"))
            };
            let mut count =
                || value()?.parse::<usize>().map_err(|_| format!("'{flag}' needs a count"));
            match flag {
                "--max-steps" => request.budget.steps = count()? as u64,
                "--max-memory" => request.budget.memory = count()?,
                "--max-depth" => request.budget.depth = count()?,
                "-e" | "--entry" => request.entry = Some(value()?),
                "--count-steps" => request.counts_steps = true,
                "--allow-unregistered-dialect" => request.allows_unregistered = true,
                "-h" | "--help" => request.wants_help = true,
                _ if flag.starts_with("--") => return Err(format!("there is no flag {flag:?}")),
                _ if request.file.is_none() => request.file = Some(word.into()),
                _ => request.arguments.push(text),
            }
        }
        Ok(request)
    }
}

/// Runs the tool and tells whether it succeeded.
pub fn run(tool: &Opt, arguments: Vec<OsString>, mut process: Process) -> bool {
    obey(tool, arguments, &mut process).unwrap_or_else(|message| {
        _ = process.stderr.write_all(Fatal::Other(message).render(process.name).as_bytes());
        false
    })
}

fn obey(tool: &Opt, arguments: Vec<OsString>, process: &mut Process) -> Result<bool, String> {
    let request = Request::parse(arguments)?;
    if request.wants_help {
        return Ok(process.stdout.write_all(HELP.replace("{}", process.name).as_bytes()).is_ok());
    }
    let file = request.file.as_deref().ok_or("name a file, or - for the standard input")?;
    let input = Input::read(Some(file), process.stdin)?;
    let registry = tool.registry();
    let registry =
        if request.allows_unregistered { registry.allow_unregistered() } else { registry };
    let mut ir = Ir::new(&Context::new(registry));

    let (output, command) = (Mutex::default(), Command::default());
    let mut reporter = Reporter::new(&command, &input, process.stderr);
    let outcome = match ir.parse_file(&input.name, &input.text) {
        Ok(module) => interpret(&ir, module, &request, &output)?,
        Err(error) => Err(error),
    };
    let output = output.into_inner().unwrap_or_else(PoisonError::into_inner);
    match process.stdout.write_all(output.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            return Err(format!("cannot write the output: {error}"));
        }
        _ => {}
    }
    match outcome {
        Ok(steps) if request.counts_steps => reporter.log(&format!("{steps} steps\n")),
        Ok(_) => {}
        Err(error) => reporter.report(&error),
    }
    Ok(reporter.finish())
}

/// Gives the number of steps, or the error that stopped the program.
fn interpret(
    ir: &Ir,
    module: Op,
    request: &Request,
    output: &Mutex<String>,
) -> Result<Result<u64, Diagnostic>, String> {
    let name = request.entry.as_deref().unwrap_or("main").trim_start_matches('@');
    let function =
        find_function(ir, module, name).ok_or(format!("there is no function {name:?}"))?;
    let types =
        function.interface::<dyn Callable>(ir).map_or(&[][..], |it| it.signature(ir).inputs);
    let (wanted, given) = (types.len(), request.arguments.len());
    if wanted != given {
        return Err(format!("the function {name:?} takes {wanted} arguments, not {given}"));
    }

    let print = |text: &str| output.lock().unwrap_or_else(PoisonError::into_inner).push_str(text);
    let mut interpreter = Interpreter::new(ir).with_budget(request.budget);
    for (name, text) in PRINTERS {
        interpreter = interpreter.with_external(name, move |memory, values| {
            values.iter().for_each(|value| print(&show(ir, memory, value)));
            print(text);
            Ok(Vec::new())
        });
    }
    let mut arguments = Vec::new();
    for (text, &ty) in request.arguments.iter().zip(types) {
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
