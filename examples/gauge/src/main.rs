//! Runs a Gauge program, or shows its IR at one stage.

use std::process::ExitCode;
use std::{env, fs};

use gauge::Program;
use plica::Diagnostic;

const USAGE: &str = "usage: gauge FILE [NUMBERS... | --built | --checked | --lowered]\n";

enum Goal {
    Built,
    Checked,
    Lowered,
    Result(Vec<f64>),
}

fn compile(file: &str, text: &str, goal: Goal) -> Result<String, Diagnostic> {
    let mut program = Program::new(file, text)?;
    if let Goal::Built = goal {
        return Ok(program.text());
    }
    let unit = program.check()?;
    if let Goal::Checked = goal {
        return Ok(program.text());
    }
    program.lower()?;
    let Goal::Result(arguments) = goal else { return Ok(program.text()) };
    Ok(format!("{} {unit}", program.run(&arguments)?))
}

fn obey(arguments: &[&str]) -> Result<String, String> {
    let (file, rest) = arguments.split_first().ok_or(USAGE)?;
    let goal = match rest {
        ["--built"] => Goal::Built,
        ["--checked"] => Goal::Checked,
        ["--lowered"] => Goal::Lowered,
        _ => {
            Goal::Result(rest.iter().map(|it| it.parse().or(Err(USAGE))).collect::<Result<_, _>>()?)
        }
    };
    let text =
        fs::read_to_string(file).map_err(|error| format!("cannot read {file}: {error}\n"))?;
    compile(file, &text, goal).map_err(|error| error.display_with_source(file, &text).to_string())
}

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match obey(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(output) => println!("{}", output.trim_end()),
        Err(complaint) => {
            eprint!("{complaint}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
