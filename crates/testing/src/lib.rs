//! Helpers for testing dialects and passes.
//!
//! Each function takes IR as text and gives a string for a snapshot. Its first argument is the tool
//! to use: an [`Opt`], or just the function that makes your dialect.
//!
//! ```
//! # use plica_driver::Opt;
//! let output = plica_testing::opt(Opt::new(), "--canonicalize", "module @empty {}");
//! assert_eq!(output, "module @empty {\n}\n");
//! ```
//!
//! [`check_rewrites`] holds folds and patterns to the meanings of their ops, and a [`Generator`]
//! makes programs for property tests.

mod check;
mod file;
mod generate;
#[cfg(feature = "harness")]
mod harness;

pub use check::{Counterexample, Report, RewriteCheck, RuleReport, check_rewrites};
pub use file::{TestFailure, TestFile, check_directory};
pub use generate::{Generator, Program};
#[cfg(feature = "harness")]
pub use harness::run_directory;
use plica_driver::{Opt, Outcome};

/// What the tool prints for `input`, given `flags` as in a shell.
///
/// With `--keep-value-names` among the flags, values keep the names that they have in `input`, so
/// that one more op changes only one more line of a snapshot.
///
/// # Panics
/// If the tool fails, with its diagnostics.
#[track_caller]
pub fn opt(tool: impl Into<Opt>, flags: &str, input: &str) -> String {
    let outcome = run(tool.into(), flags, input);
    assert!(outcome.success, "the tool failed:\n{}", outcome.stderr);
    format!("{}\n", String::from_utf8_lossy(&outcome.stdout).trim_end())
}

/// `input` after folds and canonicalization patterns.
#[track_caller]
pub fn canonicalize(tool: impl Into<Opt>, input: &str) -> String {
    opt(tool, "--canonicalize", input)
}

/// `input` as it prints, once it has been checked to survive both its custom and its generic form.
#[track_caller]
pub fn roundtrip(tool: impl Into<Opt>, input: &str) -> String {
    opt(tool, "--verify-roundtrip", input)
}

/// What the tool writes to standard error: diagnostics with their source lines, and any traces.
///
/// # Panics
/// If it writes nothing.
#[track_caller]
pub fn diagnostics(tool: impl Into<Opt>, flags: &str, input: &str) -> String {
    let Outcome { stderr, .. } = run(tool.into(), flags, input);
    assert!(!stderr.is_empty(), "the tool had nothing to say about this input");
    stderr
}

#[track_caller]
fn run(tool: Opt, flags: &str, input: &str) -> Outcome {
    let Some(arguments) = shlex::split(flags) else { panic!("a quote is left open in: {flags}") };
    tool.run(arguments, input)
}

plica_ir::brief_debug! { Generator, RewriteCheck, }
