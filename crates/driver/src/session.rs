//! One run of the tool, from its input to its output.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use plica_rewrite::pass::Pipeline;

use crate::Opt;
use crate::command::{Command, SPLIT_MARKER};
use crate::diagnostics::{Fatal, Reporter};
use crate::files::{self, Input, Output};
use crate::inspect::{Check, Profile};
use crate::stages::{Stages, Unit};
use crate::tool::Process;

/// Runs the tool and tells whether it succeeded.
pub fn run(tool: &Opt, command: &Command, process: &mut Process) -> Result<bool, Fatal> {
    let pipeline = pipeline(tool, command)?;
    let mut stages = Stages {
        tool,
        command,
        profile: Profile::start(),
        counts: Arc::default(),
        check: Arc::new(Check::new(process.stderr_is_screen)),
    };
    let needs_text = command.split_marker.is_some()
        || command.verify_diagnostics.is_some()
        || command.keep_value_names
        || command.single_threaded;
    let read = || Input::read(command.input.as_deref(), process.stdin, !needs_text);
    let input = stages.profile.time("Input", read).map_err(Fatal::Other)?;
    let mut output = Output::new(command.output.as_deref(), process.stdout);
    let mut reporter = Reporter::new(command, &input, process.stderr, process.stderr_is_screen);

    // A piece is printed when the next one is reached, and the last after the input is freed.
    let mut unit = None;
    let marker = command.split_marker.as_deref().filter(|_| !input.is_bytecode());
    for piece in files::split(if input.unread().is_some() { &[] } else { input.text() }, marker) {
        if piece.marker_end.is_some() {
            written(command, print_with_marker(&mut stages, unit.take(), &mut output))?;
        }
        unit = stages.process(&input, &piece, &pipeline, &mut reporter)?;
    }
    let success = reporter.finish();
    drop(input);
    let printed = unit.iter().try_for_each(|unit| stages.print(unit, output.writer()));
    let printed = printed.and_then(|()| if success { output.commit() } else { output.flush() });
    if process.is_ending {
        std::mem::forget(unit);
    }
    _ = process.stderr.write_all(stages.reports().as_bytes());
    written(command, printed).map(|()| success)
}

fn pipeline(tool: &Opt, command: &Command) -> Result<Pipeline, Fatal> {
    if let Some(text) = &command.pipeline {
        let parsed = Pipeline::parse(text, tool.passes());
        return parsed.map_err(|error| Fatal::Pipeline(text.clone(), error));
    }
    let empty = if command.no_implicit_module { Pipeline::on_any() } else { Pipeline::on_module() };
    Ok(command.passes.iter().cloned().fold(empty, Pipeline::with))
}

fn print_with_marker(
    stages: &mut Stages,
    unit: Option<Unit>,
    output: &mut Output,
) -> io::Result<()> {
    unit.iter().try_for_each(|unit| stages.print(unit, output.writer()))?;
    match stages.command.output_split_marker.as_deref().unwrap_or(SPLIT_MARKER) {
        "" => {}
        marker => writeln!(output.writer(), "{marker}")?,
    }
    output.flush()
}

/// A closed pipe is no fault: whoever reads the output has seen enough.
pub fn written(command: &Command, outcome: io::Result<()>) -> Result<(), Fatal> {
    match (outcome, &command.output) {
        (Ok(()), _) => Ok(()),
        (Err(error), _) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        (Err(error), Some(path)) => Err(Fatal::cannot_write(path, &error)),
        (Err(error), None) => Err(Fatal::Other(format!("cannot write the output: {error}"))),
    }
}
