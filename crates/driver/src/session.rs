//! One run of the tool, from its arguments to its exit status.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use plica_ir::text::Source;
use plica_ir::{Context, Diagnostic, Ir, Location, Op, Position, Severity};
use plica_rewrite::RuleCounts;
use plica_rewrite::pass::{PassManager, Pipeline, PipelineError};

use crate::command::{Command, SPLIT_MARKER, help};
use crate::diagnostics::{Reporter, render};
use crate::files::{self, Input, Output, Piece};
use crate::inspect::{Dump, Profile, reproducer, roundtrip};
use crate::tool::Process;
use crate::{Opt, value_names};

/// Why a run ends early.
enum Stop {
    /// A fault with no place in the input.
    Error(String),
    /// A fault in `--pass-pipeline`, whose text comes with it.
    Pipeline(String, PipelineError),
    Output(io::Error),
}

impl From<String> for Stop {
    fn from(message: String) -> Self {
        Self::Error(message)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

/// Runs the tool and tells whether it succeeded.
pub fn run(tool: &Opt, arguments: Vec<OsString>, mut process: Process) -> bool {
    let mut target = String::from("the output");
    let outcome =
        Command::parse(arguments, tool.passes()).map_err(Stop::from).and_then(|command| {
            if let Some(path) = &command.output {
                target = format!("'{}'", path.display());
            }
            Session {
                tool,
                command: &command,
                profile: Profile::start(),
                rule_counts: Arc::default(),
            }
            .run(&mut process)
        });
    let name = process.name;
    let complaint = match outcome {
        Ok(success) => return success,
        // Whoever reads the output has seen enough.
        Err(Stop::Output(error)) if error.kind() == ErrorKind::BrokenPipe => return true,
        Err(Stop::Output(error)) => format!("{name}: error: cannot write {target}: {error}\n"),
        Err(Stop::Error(message)) => format!("{name}: error: {message}\n"),
        Err(Stop::Pipeline(text, PipelineError { offset, message })) => {
            let line = 1 + text[..offset].matches('\n').count();
            let column = 1 + text[..offset].bytes().rev().take_while(|&byte| byte != b'\n').count();
            let place =
                Position { file: "<pipeline>".into(), line: line as u32, column: column as u32 };
            let source = text.lines().nth(line - 1).map(str::as_bytes);
            render(Severity::Error, Some(&place), &message, source)
        }
    };
    _ = process.stderr.write_all(complaint.as_bytes());
    false
}

struct Session<'a> {
    tool: &'a Opt,
    command: &'a Command,
    profile: Profile,
    rule_counts: Arc<RuleCounts>,
}

/// IR that is ready to print.
struct Unit {
    ir: Ir,
    root: Op,
}

impl Session<'_> {
    fn run(mut self, process: &mut Process) -> Result<bool, Stop> {
        let command = self.command;
        if let Some(query) = command.query {
            process.stdout.write_all(help::answer(query, process.name, self.tool).as_bytes())?;
            return Ok(true);
        }
        let pipeline = self.pipeline()?;
        let read = || Input::read(command.input.as_deref(), process.stdin);
        let input = self.profile.time("Input", read)?;
        let mut output = Output::new(command.output.as_deref(), process.stdout);
        let mut reporter = Reporter::new(command, &input, process.stderr);

        // A piece is printed when the next one is reached, and the last after the input is freed.
        let mut unit = None;
        for piece in files::split(&input.text, command.split_marker.as_deref()) {
            if piece.marker_end.is_some() {
                self.print(unit.take().as_ref(), &mut output)?;
                match command.output_split_marker.as_deref().unwrap_or(SPLIT_MARKER) {
                    "" => {}
                    marker => writeln!(output.writer(), "{marker}")?,
                }
                output.flush()?;
            }
            unit = self.process(&input, &piece, &pipeline, &mut reporter)?;
        }
        let success = reporter.finish();
        drop(input);
        let written = self.print(unit.as_ref(), &mut output);
        let written = written.and_then(|()| if success { output.commit() } else { output.flush() });
        if process.is_ending {
            std::mem::forget(unit);
        }

        if command.count_rewrites {
            _ = process.stderr.write_all(self.rule_counts.to_string().as_bytes());
        }
        if command.statistics {
            _ = process.stderr.write_all(self.profile.statistics_report().as_bytes());
        }
        if command.timing {
            _ = process.stderr.write_all(self.profile.timing_report().as_bytes());
        }
        // An error that has been reported outranks a closed pipe.
        Ok(success && written.map(|()| true)?)
    }

    fn pipeline(&self) -> Result<Pipeline, Stop> {
        if let Some(text) = &self.command.pipeline {
            let parsed = Pipeline::parse(text, self.tool.passes());
            return parsed.map_err(|error| Stop::Pipeline(text.clone(), error));
        }
        let empty = match self.command.no_implicit_module {
            true => Pipeline::on_any(),
            false => Pipeline::on_module(),
        };
        Ok(self.command.passes.iter().cloned().fold(empty, Pipeline::with))
    }

    fn context(&self) -> Context {
        let mut registry = self.tool.registry();
        if self.command.allow_unregistered {
            registry = registry.allow_unregistered();
        }
        if self.command.single_threaded {
            registry = registry.single_threaded();
        }
        Context::new(registry)
    }

    /// Takes a piece through parsing and the passes. `None` means that it has reported an error.
    fn process(
        &mut self,
        input: &Input,
        piece: &Piece,
        pipeline: &Pipeline,
        reporter: &mut Reporter,
    ) -> Result<Option<Unit>, Stop> {
        let mut unit = match self.load(input, piece) {
            Ok(unit) => unit,
            Err(error) => {
                reporter.report(&error);
                return Ok(None);
            }
        };
        let stored = self.command.run_reproducer.then(|| self.stored_pipeline(&mut unit.ir));
        let pipeline = stored.transpose()?.unwrap_or_else(|| pipeline.clone());
        if self.command.dump_pipeline {
            reporter.log(&format!("{pipeline:#}\n"));
        }
        Ok(self.transform(&mut unit, &pipeline, reporter)?.then_some(unit))
    }

    fn load(&mut self, input: &Input, piece: &Piece) -> Result<Unit, Diagnostic> {
        let mut ir = Ir::new(&self.context());
        let text = &input.text[piece.bytes.clone()];
        let source = Source::new(&ir, &input.name, text, piece.first_line);
        let root = self.profile.time("Parser", || match self.command.no_implicit_module {
            true => ir.parse_single_op(&source),
            false => ir.parse_unverified(&source),
        })?;
        // The implicit module of a later piece stands at its marker, which tells the pieces apart.
        if let Some((line, column)) = piece.marker_end
            && root.location(&ir) == Location::file(source.name(), 0, 0)
        {
            root.set_location(&mut ir, Location::file(source.name(), line, column));
        }
        self.profile.time("Verifier", || root.verify(&ir))?;
        if self.command.verify_roundtrip {
            roundtrip::check(&ir, root, || self.context())?;
        }
        if self.command.keep_value_names {
            value_names::from_source(&mut ir, root, &source, piece.first_line);
        }
        Ok(Unit { ir, root })
    }

    fn stored_pipeline(&self, ir: &mut Ir) -> Result<Pipeline, Stop> {
        let missing = || String::from("the input is not a reproducer: it holds no pipeline");
        let text = reproducer::take_pipeline(ir).ok_or_else(missing)?;
        Pipeline::parse(&text, self.tool.passes()).map_err(|error| Stop::Pipeline(text, error))
    }

    /// Runs the passes and tells whether they succeeded.
    fn transform(
        &mut self,
        Unit { ir, root }: &mut Unit,
        pipeline: &Pipeline,
        reporter: &mut Reporter,
    ) -> Result<bool, Stop> {
        let command = self.command;
        let verify_each = !command.skip_verify_each;
        let write_reproducer = |_| reproducer::write(ir, *root, pipeline, verify_each);
        let whole = command.reproducer.as_ref().or(command.crash_reproducer.as_ref());
        let whole = whole.map(write_reproducer).unwrap_or_default();
        if let Some(path) = &command.reproducer {
            save(path, &whole)?;
        }

        let dump = Dump { settings: &command.dump, flags: &command.print };
        let (recorder, unfinished) =
            (self.profile.recorder(pipeline), reproducer::Unfinished::default());
        let mut manager = PassManager::new()
            .verify_each(verify_each)
            .trace_rewrites(command.trace_rewrites)
            .with(&dump);
        if command.count_rewrites {
            manager = manager.with_listener(self.rule_counts.clone());
        }
        if command.timing || command.statistics {
            manager = manager.with(&recorder);
        }
        if command.local_reproducer {
            manager = manager.with(&unfinished);
        }
        let revision = ir.revision();
        let outcome = manager.run(pipeline, ir, *root, &mut |message| reporter.send(message));

        if outcome.is_err()
            && let Some(path) = &command.crash_reproducer
        {
            save(path, &unfinished.innermost().unwrap_or(whole))?;
            reporter.log(&format!(
                "note: '{}' reproduces this, with --run-reproducer\n",
                path.display()
            ));
        }
        // Custom syntax relies on the IR being valid, so the result is verified in any case.
        if outcome.is_ok()
            && !verify_each
            && ir.revision() != revision
            && let Err(error) = root.verify(ir)
        {
            reporter.report(&error);
            return Ok(false);
        }
        Ok(outcome.is_ok())
    }

    fn print(&mut self, unit: Option<&Unit>, output: &mut Output) -> io::Result<()> {
        let (Some(Unit { ir, root }), flags) = (unit, &self.command.print) else { return Ok(()) };
        self.profile.time("Output", || root.write(ir, flags, output.writer()))?;
        writeln!(output.writer())
    }
}

fn save(path: &Path, contents: &[u8]) -> Result<(), String> {
    files::save(path, contents)
        .map_err(|error| format!("cannot write '{}': {error}", path.display()))
}
