//! The tool's contents, and the two ways to start it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::{env, panic, process};

use plica_ir::{Dialect, Registry, panics};
use plica_rewrite::pass::{AnyPass, PassRegistry};

use crate::command::{Command, Kind, help};
use crate::diagnostics::Fatal;
use crate::{files, runner, session, terminal};

/// A tool like `plica-opt`, with all of its flags.
///
/// It starts with the stock passes, and with the stock dialects that Cargo features enable.
///
/// ```no_run
/// # use plica_driver::Opt;
/// # fn poly() -> plica_ir::Dialect { plica_ir::Dialect::new("poly") }
/// Opt::new().dialect(poly).main()
/// ```
#[derive(Clone)]
pub struct Opt {
    registrations: Vec<Arc<dyn Fn(Registry) -> Registry + Send + Sync>>,
    passes: PassRegistry,
}

/// What a run of [`Opt::run`] wrote, and whether it succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// Whether the exit status would be 0, rather than 1.
    pub success: bool,
    /// The standard output.
    pub stdout: Vec<u8>,
    /// The diagnostics, and any dumps and reports.
    pub stderr: String,
}

/// The surroundings of one run.
pub(crate) struct Process<'a> {
    pub name: &'a str,
    pub stdin: &'a mut dyn Read,
    pub stdout: &'a mut dyn Write,
    pub stderr: &'a mut dyn Write,
    /// Whether a person reads the standard output and the standard error on a terminal.
    pub stdout_is_screen: bool,
    pub stderr_is_screen: bool,
    /// Whether the process ends with the run, so that freeing the IR would be wasted time.
    pub is_ending: bool,
}

impl Default for Opt {
    fn default() -> Self {
        Self::new()
    }
}

/// The stock tool with one more dialect.
impl<F: Fn() -> Dialect + Send + Sync + 'static> From<F> for Opt {
    fn from(dialect: F) -> Self {
        Self::new().dialect(dialect)
    }
}

impl From<&Opt> for Opt {
    fn from(tool: &Opt) -> Self {
        tool.clone()
    }
}

impl Opt {
    /// The stock tool.
    pub fn new() -> Self {
        let passes = plica_transforms::passes().with_heading("Passes of this tool");
        Self { registrations: Vec::new(), passes }
    }

    /// Adds the dialect that `dialect` makes.
    #[must_use]
    pub fn dialect(self, dialect: impl Fn() -> Dialect + Send + Sync + 'static) -> Self {
        self.register(move |registry| registry.with(dialect()))
    }

    /// Changes the registry in any other way, such as to attach interfaces or to set limits.
    #[must_use]
    pub fn register(
        mut self,
        change: impl Fn(Registry) -> Registry + Send + Sync + 'static,
    ) -> Self {
        self.registrations.push(Arc::new(change));
        self
    }

    /// Adds a pass, as a flag and as a name in pipelines.
    #[must_use]
    #[track_caller]
    pub fn pass(self, pass: impl Into<AnyPass>) -> Self {
        Self { passes: self.passes.with(pass), ..self }
    }

    /// A fresh registry with the tool's dialects.
    pub fn registry(&self) -> Registry {
        let changes = self.registrations.iter();
        changes.fold(plica_dialect::registry(), |registry, change| change(registry))
    }

    /// The tool's passes.
    pub fn passes(&self) -> &PassRegistry {
        &self.passes
    }

    /// Runs the tool with the arguments and streams of the process, and ends the process.
    pub fn main(self) -> ! {
        self.start(Kind::Optimizer)
    }

    /// Like [`main`](Self::main), but as a tool like `plica-run` for the same dialects.
    pub fn interpreter_main(self) -> ! {
        self.start(Kind::Interpreter)
    }

    fn start(self, kind: Kind) -> ! {
        let origins = gather_panics();
        let mut arguments = env::args_os();
        let path = arguments.next().unwrap_or_default();
        let name = Path::new(&path).file_stem().unwrap_or_default().to_string_lossy();
        let process = Process {
            name: &name,
            stdin: &mut io::stdin(),
            stdout: &mut *files::unbuffered_stdout(),
            stderr: &mut io::stderr(),
            stdout_is_screen: terminal::is_screen(&io::stdout()),
            stderr_is_screen: terminal::is_screen(&io::stderr()),
            is_ending: true,
        };
        let success = self.obey(kind, arguments.collect(), process);
        for origin in origins.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            _ = writeln!(io::stderr(), "{name}: note: there was a panic at {origin}");
        }
        process::exit(if success { 0 } else { 1 })
    }

    /// Runs the tool in this process, with `input` as its standard input.
    pub fn run(
        &self,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
        input: impl AsRef<[u8]>,
    ) -> Outcome {
        self.capture("plica-opt", Kind::Optimizer, arguments, input)
    }

    /// Like [`run`](Self::run), but as `plica-run`.
    pub fn interpret(
        &self,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
        input: impl AsRef<[u8]>,
    ) -> Outcome {
        self.capture("plica-run", Kind::Interpreter, arguments, input)
    }

    fn capture(
        &self,
        name: &str,
        kind: Kind,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
        input: impl AsRef<[u8]>,
    ) -> Outcome {
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let process = Process {
            name,
            stdin: &mut input.as_ref(),
            stdout: &mut stdout,
            stderr: &mut stderr,
            stdout_is_screen: false,
            stderr_is_screen: false,
            is_ending: false,
        };
        let success = self.obey(kind, arguments.into_iter().map(Into::into).collect(), process);
        Outcome { success, stdout, stderr: String::from_utf8_lossy(&stderr).into_owned() }
    }

    /// Does what the arguments say, and tells whether that succeeded.
    fn obey(&self, kind: Kind, arguments: Vec<OsString>, mut process: Process) -> bool {
        let mut command = Command { kind, ..Command::default() };
        let run = || match (command.read(arguments, &self.passes), &command.query, kind) {
            (Err(message), ..) => Err(Fatal::Other(message)),
            (_, Some(query), _) => help::answer(query, self, &command, &mut process).map(|()| true),
            (.., Kind::Optimizer) => session::run(self, &command, &mut process),
            (.., Kind::Interpreter) => runner::run(self, &command, &mut process),
        };
        // A panic that nothing has turned into a diagnostic still ends the run with an error.
        let outcome =
            panics::catch(run).unwrap_or_else(|it| Err(Fatal::Other(it.message().into())));
        outcome.unwrap_or_else(|fatal| {
            let has_colour = terminal::has_colour(process.stderr_is_screen, command.colour);
            _ = process.stderr.write_all(fatal.render(process.name, has_colour).as_bytes());
            false
        })
    }
}

/// Where in the Rust source there have been panics.
type Origins = Arc<Mutex<BTreeSet<String>>>;

/// A faulty pass may panic on each of thousands of functions, in any order. Each gets a diagnostic,
/// so Rust's own message is shown only for the first, and only if a backtrace is asked for.
fn gather_panics() -> Origins {
    let (show, origins) = (panic::take_hook(), Origins::default());
    let (seen, wants_trace) =
        (origins.clone(), env::var_os("RUST_BACKTRACE").is_some_and(|it| it != "0"));
    panic::set_hook(Box::new(move |panic| {
        let mut seen = seen.lock().unwrap_or_else(PoisonError::into_inner);
        if wants_trace && seen.is_empty() {
            show(panic);
        }
        seen.extend(panic.location().map(ToString::to_string));
    }));
    origins
}
