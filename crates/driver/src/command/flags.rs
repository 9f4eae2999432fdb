//! The table of flags, which both the reader and the help go by.

use std::path::PathBuf;
use std::str::FromStr;

use super::{Command, Kind, Query, SPLIT_MARKER};
use crate::diagnostics::Strictness;

pub struct Flag {
    /// The name without dashes, then any other names.
    pub names: &'static [&'static str],
    pub takes: Takes,
    pub help: &'static str,
    /// Whether the short help lists it.
    pub is_common: bool,
}

/// What follows a flag, as the help shows it, and where that goes.
pub enum Takes {
    /// Nothing, `=true` or `=false`.
    Switch(fn(&mut Command, bool)),
    /// A value, after `=` or as the next argument.
    Text(&'static str, Setter),
    /// A value after `=`, or nothing.
    OptionalText(&'static str, Setter),
    /// A path, after `=` or as the next argument.
    Path(fn(&mut Command) -> &mut Option<PathBuf>),
    Query(Query),
}

/// Stores a value, or says what was expected.
type Setter = fn(&mut Command, &str) -> Result<(), &'static str>;

const fn flag(names: &'static [&'static str], takes: Takes, help: &'static str) -> Flag {
    Flag { names, takes, help, is_common: false }
}

const fn common(names: &'static [&'static str], takes: Takes, help: &'static str) -> Flag {
    Flag { names, takes, help, is_common: true }
}

macro_rules! switch {
    ($($field:ident).+) => {
        Takes::Switch(|command, on| command.$($field).+ = on)
    };
}

/// A flag whose value the given function makes from its text.
macro_rules! value {
    ($kind:ident $placeholder:literal, $($field:ident).+ = $read:expr) => {
        Takes::$kind($placeholder, |command, text| {
            command.$($field).+ = Some($read(text)?);
            Ok(())
        })
    };
}

/// A flag that sets a part of the interpreter's budget.
macro_rules! budget {
    ($placeholder:literal, $field:ident) => {
        Takes::Text($placeholder, |command, text| {
            command.budget.$field = count(text)?;
            Ok(())
        })
    };
}

type Read<T> = Result<T, &'static str>;

fn text(text: &str) -> Read<String> {
    Ok(text.into())
}

fn count<T: FromStr>(text: &str) -> Read<T> {
    text.parse().map_err(|_| "a count")
}

fn limit(text: &str) -> Read<u64> {
    if text == "-1" { Ok(u64::MAX) } else { text.parse().map_err(|_| "a count or -1") }
}

fn reference(dialect: &str) -> Read<Query> {
    Ok(Query::DialectReference(dialect.into()))
}

fn help(topic: &str) -> Read<Query> {
    Ok(Query::Help(topic.into()))
}

fn bytecode_version(text: &str) -> Read<u64> {
    text.parse()
        .ok()
        .filter(|&version| version <= plica_bytecode::VERSION)
        .ok_or("a version from 0 to 6")
}

fn marker(text: &str) -> Read<String> {
    Ok(if text.is_empty() { SPLIT_MARKER } else { text }.into())
}

fn strictness(text: &str) -> Read<Strictness> {
    match text {
        "" | "all" => Ok(Strictness::All),
        "only-expected" => Ok(Strictness::OnlyExpected),
        _ => Err("all or only-expected"),
    }
}

fn verbosity(command: &mut Command, text: &str) -> Read<()> {
    (command.hide_warnings, command.hide_remarks) = match text {
        "errors" => (true, true),
        "warnings" => (false, true),
        "remarks" => (false, false),
        _ => return Err("errors, warnings or remarks"),
    };
    Ok(())
}

fn add_names(names: &mut Vec<String>, list: &str) -> Read<()> {
    names.extend(list.split(',').map(String::from));
    Ok(())
}

/// Flags under their headings.
type Groups = &'static [(&'static str, &'static [Flag])];

const HELP: Flag = common(
    &["help", "h"],
    value!(OptionalText "all|name", query = help),
    "Print help, on all or on one flag or pass",
);
const VERSION: Flag = common(&["version"], Takes::Query(Query::Version), "Print the version");
const COLOUR: Flag = flag(
    &["color"],
    Takes::Switch(|command, on| command.colour = Some(on)),
    "Use colours, or with =false none, even on a terminal",
);

#[rustfmt::skip]
const INTERPRETER: Groups = &[
    ("Running", &[
        common(&["entry", "e"], value!(Text "name", entry = text), "The function to run [main]"),
        common(&["allow-unregistered-dialect"], switch!(allow_unregistered),
            "Accept unknown dialects, if no op of theirs runs"),
        common(&["count-steps"], switch!(count_steps), "Tell standard error how many ops ran"),
    ]),
    ("Limits", &[
        common(&["max-steps"], budget!("count", steps), "The most ops to run"),
        common(&["max-memory"], budget!("bytes", memory), "The most for buffers and calls [2 GiB]"),
        common(&["max-depth"], budget!("count", depth), "The deepest calls and regions [100000]"),
    ]),
    ("About this tool", &[HELP, VERSION, COLOUR]),
];

#[rustfmt::skip]
const OPTIMIZER: Groups = &[
    ("Input", &[
        common(&["allow-unregistered-dialect"], switch!(allow_unregistered),
            "Let unknown dialects through, in generic form"),
        common(&["split-input-file"], value!(OptionalText "marker", split_marker = marker),
            "Split the input at each `// -----`"),
        flag(&["no-implicit-module"], switch!(no_implicit_module),
            "Read one op, and put no module around it"),
    ]),
    ("Output", &[
        common(&["o"], Takes::Path(|command| &mut command.output),
            "Write to a file, which changes only on success"),
        flag(&["output-split-marker"], value!(Text "marker", output_split_marker = text),
            "The line between the pieces of split output"),
        common(&["emit-bytecode"], switch!(emit_bytecode),
            "Write bytecode instead of text"),
        flag(&["emit-bytecode-version"], value!(Text "0..6", bytecode_version = bytecode_version),
            "Write an older version of bytecode"),
        common(&["mlir-print-op-generic"], switch!(print.generic),
            "Print every op in the generic form"),
        common(&["mlir-print-debuginfo"], switch!(print.debug_info),
            "Print locations"),
        flag(&["mlir-print-local-scope"], switch!(print.local_scope),
            "Print no aliases"),
        flag(&["mlir-elide-elementsattrs-if-larger"],
            value!(Text "count", print.elide_elements_over = count),
            "Leave out the data of constants with more elements"),
        flag(&["mlir-print-elementsattrs-with-hex-if-larger"],
            value!(Text "count", print.hex_elements_over = limit),
            "Print constants with more elements in hex (100; -1 for never)"),
        flag(&["mlir-use-nameloc-as-prefix"], switch!(print.location_names),
            "Name values after their name locations"),
        flag(&["keep-value-names"], switch!(keep_value_names),
            "Give values the names that they have in the input"),
    ]),
    ("Running passes", &[
        common(&["pass-pipeline", "p"], value!(Text "pipeline", pipeline = text),
            "Run passes, as 'builtin.module(func.func(cse))'"),
        flag(&["verify-each"], Takes::Switch(|command, on| command.skip_verify_each = !on),
            "Verify after each pass that changes the IR (unless =false)"),
        flag(&["mlir-disable-threading"], switch!(single_threaded),
            "Use one thread; the output is the same"),
    ]),
    ("Diagnostics and checks", &[
        common(&["verify-diagnostics"],
            value!(OptionalText "all|only-expected", verify_diagnostics = strictness),
            "Match errors with `expected-error` comments"),
        flag(&["verify-roundtrip"], switch!(verify_roundtrip),
            "Check that the input survives printing and parsing"),
        flag(&["mlir-diagnostic-verbosity-level"], Takes::Text("errors|warnings|remarks", verbosity),
            "The least severe diagnostics to show"),
        flag(&["mlir-disable-diagnostic-notes"], switch!(hide_notes),
            "Show diagnostics without their notes"),
        flag(&["mlir-print-op-on-diagnostic"], Takes::Switch(|_, _| ()),
            "No effect: a diagnostic shows its source line instead"),
    ]),
    ("Seeing what happened (on standard error)", &[
        flag(&["mlir-print-ir-before"],
            Takes::Text("passes", |command, list| add_names(&mut command.dump.before, list)),
            "Print the IR before these passes"),
        flag(&["mlir-print-ir-after"],
            Takes::Text("passes", |command, list| add_names(&mut command.dump.after, list)),
            "Print the IR after these passes"),
        flag(&["mlir-print-ir-before-all"], switch!(dump.before_all),
            "Print the IR before each pass"),
        common(&["mlir-print-ir-after-all"], switch!(dump.after_all),
            "Print the IR after each pass"),
        flag(&["mlir-print-ir-after-change"], switch!(dump.only_changes),
            "Print the IR after a pass only if it changed"),
        flag(&["mlir-print-ir-after-failure"], switch!(dump.only_failures),
            "Print the IR after a pass only if the pass failed"),
        flag(&["mlir-print-ir-module-scope"], switch!(dump.whole_module),
            "Print the whole module, not just the op of the pass"),
        flag(&["dump-pass-pipeline"], switch!(dump_pipeline),
            "Print the pipeline, with all its options"),
        common(&["trace-rewrites"], switch!(trace_rewrites),
            "Print what each fold and pattern changed"),
        common(&["check-rewrites"], switch!(check_rewrites),
            "Stop at a rewrite or pass that changes a result"),
        flag(&["count-rewrites"], switch!(count_rewrites),
            "Count how often each fold and pattern fired"),
        common(&["mlir-timing"], switch!(timing),
            "Report the time of each phase and pass"),
        flag(&["mlir-pass-statistics"], switch!(statistics),
            "Report what each pass counted"),
    ]),
    ("Reproducers", &[
        flag(&["mlir-pass-pipeline-crash-reproducer"],
            Takes::Path(|command| &mut command.crash_reproducer),
            "If a pass fails, save the input and the pipeline"),
        flag(&["mlir-pass-pipeline-local-reproducer"], switch!(local_reproducer),
            "Save just the failed pass and the IR before it"),
        flag(&["mlir-generate-reproducer"], Takes::Path(|command| &mut command.reproducer),
            "Save the input and the pipeline in any case"),
        flag(&["run-reproducer"], switch!(run_reproducer),
            "Run the pipeline that the input file holds"),
    ]),
    ("About this tool", &[
        HELP,
        VERSION,
        COLOUR,
        flag(&["show-dialects"], Takes::Query(Query::Dialects), "List the dialects"),
        flag(&["dialect-reference"], value!(Text "dialect", query = reference),
            "Print a dialect's reference page, as Markdown"),
        common(&["list-passes"], Takes::Query(Query::Passes), "List the passes and their options"),
        flag(&["pass-reference"], Takes::Query(Query::PassReference),
            "Print the reference page of the passes, as Markdown"),
    ]),
];

impl Kind {
    pub fn groups(self) -> Groups {
        match self {
            Self::Optimizer => OPTIMIZER,
            Self::Interpreter => INTERPRETER,
        }
    }

    pub fn flags(self) -> impl Iterator<Item = &'static Flag> {
        self.groups().iter().flat_map(|(_, flags)| *flags)
    }

    pub fn flag(self, name: &str) -> Option<&'static Flag> {
        self.flags().find(|flag| flag.names.contains(&name))
    }
}

impl Flag {
    /// The names, and what follows them.
    pub fn usage(&self) -> String {
        let names: Vec<_> = self.names.iter().rev().map(|name| dashed(name)).collect();
        let value = match self.takes {
            Takes::Switch(_) | Takes::Query(_) => String::new(),
            Takes::Text(placeholder, _) => format!(" <{placeholder}>"),
            Takes::OptionalText(placeholder, _) => format!("[=<{placeholder}>]"),
            Takes::Path(_) => " <file>".into(),
        };
        names.join(", ") + &value
    }
}

/// A name with its dashes, as the help writes it.
pub fn dashed(name: &str) -> String {
    if name.len() == 1 { format!("-{name}") } else { format!("--{name}") }
}
