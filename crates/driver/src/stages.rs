//! What happens to one piece of the input: parsing, verification, passes and printing.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use plica_bytecode::{Bytecode, Reader};
use plica_ir::text::Source;
use plica_ir::{Context, Diagnostic, Ir, Location, Op};
use plica_rewrite::RuleCounts;
use plica_rewrite::pass::{PassManager, Pipeline};

use crate::command::Command;
use crate::diagnostics::{Fatal, Reporter};
use crate::files::{self, Input, Piece};
use crate::inspect::{Check, Dump, Profile, reproducer, roundtrip};
use crate::{Opt, value_names};

/// The settings for each piece, and the totals over all of them.
pub struct Stages<'a> {
    pub tool: &'a Opt,
    pub command: &'a Command,
    pub profile: Profile,
    pub counts: Arc<RuleCounts>,
    pub check: Arc<Check>,
}

/// The valid IR of one piece, in a context of its own.
pub struct Unit {
    ir: Ir,
    root: Op,
}

impl Stages<'_> {
    /// Takes a piece through parsing and the passes. `None` means that it has reported an error.
    pub fn process(
        &mut self,
        input: &Input,
        piece: &Piece,
        pipeline: &Pipeline,
        reporter: &mut Reporter,
    ) -> Result<Option<Unit>, Fatal> {
        let loaded = self.load(input, piece);
        let report = |errors: Vec<_>| errors.iter().for_each(|error| reporter.report(error));
        let Ok(mut unit) = loaded.map_err(report) else { return Ok(None) };

        let stored = self.command.run_reproducer.then(|| self.stored_pipeline(&mut unit.ir));
        let stored = stored.transpose()?;
        let pipeline = stored.as_ref().unwrap_or(pipeline);
        check_anchors(&unit.ir, pipeline)?;
        if self.command.dump_pipeline {
            reporter.log(&format!("{pipeline:#}\n"));
        }
        Ok(self.transform(&mut unit, pipeline, reporter)?.then_some(unit))
    }

    pub fn print(&mut self, Unit { ir, root }: &Unit, output: &mut dyn Write) -> io::Result<()> {
        if self.command.emit_bytecode {
            let version = self.command.bytecode_version.unwrap_or(plica_bytecode::VERSION);
            let encode = || Bytecode::new(ir, *root, version).map_err(io::Error::other);
            return self.profile.time("Output", || encode()?.write_to(output));
        }
        self.profile.time("Output", || root.write(ir, &self.command.print, output))?;
        writeln!(output)
    }

    /// The totals that the flags ask for.
    pub fn reports(&self) -> String {
        let reports = [
            self.command.check_rewrites.then(|| self.check.report()),
            self.command.count_rewrites.then(|| self.counts.to_string()),
            self.command.statistics.then(|| self.profile.statistics_report()),
            self.command.timing.then(|| self.profile.timing_report()),
        ];
        reports.into_iter().flatten().collect()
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

    fn load(&mut self, input: &Input, piece: &Piece) -> Result<Unit, Vec<Diagnostic>> {
        let cx = self.context();
        let (mut ir, text) = (Ir::new(&cx), || &input.text()[piece.bytes.clone()]);
        let source = match input.unread() {
            Some(file) => Source::of_file(&cx, &input.name, file).map_err(|error| {
                let message = format!("cannot read the input: {error}");
                vec![Diagnostic::error(&cx, Location::UNKNOWN, message)]
            })?,
            None => Source::new(&cx, &input.name, text(), piece.first_line),
        };
        let bytecode = || Reader::new(&cx, &input.name, text());
        let parsed = self.profile.time("Parser", || {
            match (input.is_bytecode(), self.command.no_implicit_module) {
                (true, true) => bytecode()?.read_op(&mut ir),
                (true, false) => bytecode()?.read_module(&mut ir),
                (false, true) => ir.parse_single_op(&source),
                (false, false) => ir.parse_unverified(&source),
            }
        });
        let root = parsed.map_err(|error| vec![error])?;
        // The implicit module of a later piece stands at its marker, which tells the pieces apart.
        if let Some((line, column)) = piece.marker_end
            && root.location(&ir) == Location::file(source.name(), 0, 0)
        {
            root.set_location(&mut ir, Location::file(source.name(), line, column));
        }
        let verdict = self.profile.time("Verifier", || root.verify(&ir));
        verdict.map_err(|first| all_faults(&ir, root, first))?;
        if self.command.verify_roundtrip {
            roundtrip::check(&ir, root, || self.context()).map_err(|error| vec![error])?;
        }
        if self.command.keep_value_names && !input.is_bytecode() {
            value_names::from_source(&mut ir, root, &source, piece.first_line);
        }
        Ok(Unit { ir, root })
    }

    fn stored_pipeline(&self, ir: &mut Ir) -> Result<Pipeline, Fatal> {
        let missing = || Fatal::Other("the input is not a reproducer: it holds no pipeline".into());
        let text = reproducer::take_pipeline(ir).ok_or_else(missing)?;
        Pipeline::parse(&text, self.tool.passes()).map_err(|error| Fatal::Pipeline(text, error))
    }

    /// Runs the passes and tells whether they succeeded.
    fn transform(
        &mut self,
        Unit { ir, root }: &mut Unit,
        pipeline: &Pipeline,
        reporter: &mut Reporter,
    ) -> Result<bool, Fatal> {
        let command = self.command;
        let verify_each = !command.skip_verify_each || command.check_rewrites;
        let mut whole = Vec::new();
        if command.reproducer.is_some() || command.crash_reproducer.is_some() {
            whole = reproducer::write(ir, *root, pipeline, verify_each);
        }
        if let Some(path) = &command.reproducer {
            save(path, &whole)?;
        }

        let dump = Dump { settings: &command.dump, flags: &command.print };
        let recorder = self.profile.recorder(pipeline);
        let unfinished = reproducer::Unfinished::default();
        let mut manager = PassManager::new().verify_each(verify_each).with(&dump);
        manager = manager.trace_rewrites(command.trace_rewrites);
        if command.check_rewrites {
            let listeners = Arc::new((self.counts.clone(), self.check.clone()));
            manager = manager.with(&*self.check).with_listener(listeners);
        } else if command.count_rewrites {
            manager = manager.with_listener(self.counts.clone());
        }
        if command.timing || command.statistics {
            manager = manager.with(&recorder);
        }
        if command.local_reproducer {
            manager = manager.with(&unfinished);
        }

        let revision = ir.revision();
        let outcome = manager.run(pipeline, ir, *root, &mut |message| {
            self.check.clear_progress();
            reporter.send(message);
        });
        self.check.clear_progress();
        let wrong_pass = self.check.take_failure().inspect(|error| reporter.report(error));
        if outcome.is_err() || wrong_pass.is_some() {
            if let Some(path) = &command.crash_reproducer {
                save(path, &unfinished.innermost().unwrap_or(whole))?;
                let path = path.display();
                reporter.log(&format!("note: '{path}' reproduces this, with --run-reproducer\n"));
            }
            return Ok(false);
        }
        // Custom syntax relies on the IR being valid, so the result is verified in any case.
        let is_verified = verify_each || ir.revision() == revision;
        Ok(is_verified || root.verify(ir).inspect_err(|error| reporter.report(error)).is_ok())
    }
}

/// A pipeline for a mistyped op would silently do nothing.
fn check_anchors(cx: &Context, pipeline: &Pipeline) -> Result<(), Fatal> {
    let is_ours = |name: &&str| {
        name.split_once('.')
            .is_some_and(|(dialect, _)| cx.registry().has_dialect(dialect.as_bytes()))
    };
    let mut anchors = pipeline.anchors().into_iter().filter(is_ours);
    let checked = anchors.try_for_each(|name| cx.admitted_op(name.as_bytes()).map(drop));
    checked.map_err(|problem| Fatal::Other(format!("in the pipeline, {problem}")))
}

/// If the `first` fault is in a function or another isolated op, the first of each such op.
fn all_faults(ir: &Ir, root: Op, first: Diagnostic) -> Vec<Diagnostic> {
    let children = root.regions(ir).flat_map(|region| region.ops(ir));
    let isolated = children.filter(|op| op.inner_body(ir).is_some());
    let mut faults = isolated.filter_map(|op| op.verify(ir).err());
    match faults.next() {
        Some(own) if own == first => std::iter::once(own).chain(faults).collect(),
        _ => vec![first],
    }
}

fn save(path: &Path, contents: &[u8]) -> Result<(), Fatal> {
    files::save(path, contents).map_err(|error| Fatal::cannot_write(path, &error))
}
