//! The command line: what it can say, how it is read, and its help.

mod flags;
pub mod help;
mod parse;
mod reference;

use std::path::PathBuf;

use plica_interpret::Budget;
use plica_ir::text::PrintFlags;
use plica_rewrite::pass::AnyPass;

use crate::diagnostics::Strictness;
use crate::inspect::DumpSettings;

/// The line between the pieces of a split file, unless a flag gives another.
pub const SPLIT_MARKER: &str = "// -----";

/// Which tool is meant.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    /// One like `plica-opt`.
    #[default]
    Optimizer,
    /// One like `plica-run`.
    Interpreter,
}

/// Everything that the command line says.
#[derive(Default)]
pub struct Command {
    pub kind: Kind,
    pub query: Option<Query>,
    pub colour: Option<bool>,

    /// `None` and `-` are the standard streams.
    pub input: Option<PathBuf>,
    pub output: Option<PathBuf>,
    pub split_marker: Option<String>,
    pub output_split_marker: Option<String>,
    pub allow_unregistered: bool,
    pub no_implicit_module: bool,
    pub print: PrintFlags,
    pub keep_value_names: bool,
    pub emit_bytecode: bool,
    pub bytecode_version: Option<u64>,

    pub passes: Vec<AnyPass>,
    pub pipeline: Option<String>,
    pub skip_verify_each: bool,
    pub single_threaded: bool,

    pub verify_diagnostics: Option<Strictness>,
    pub verify_roundtrip: bool,
    pub hide_notes: bool,
    pub hide_warnings: bool,
    pub hide_remarks: bool,

    pub dump: DumpSettings,
    pub dump_pipeline: bool,
    pub timing: bool,
    pub statistics: bool,
    pub trace_rewrites: bool,
    pub count_rewrites: bool,
    pub check_rewrites: bool,

    pub reproducer: Option<PathBuf>,
    pub crash_reproducer: Option<PathBuf>,
    pub local_reproducer: bool,
    pub run_reproducer: bool,

    /// The function to interpret.
    pub entry: Option<String>,
    pub arguments: Vec<String>,
    pub budget: Budget,
    pub count_steps: bool,
}

/// A question about the tool, which is answered without reading any input.
#[derive(Clone)]
pub enum Query {
    /// About the flag or pass with this name, about `all`, or with no name the most common.
    Help(String),
    Version,
    Dialects,
    Passes,
    PassReference,
    /// The reference page of the dialect with this name.
    DialectReference(String),
}
