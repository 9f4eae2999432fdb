//! The tool's answers about itself.

use anstyle::Style;
use plica_ir::Dialect;
use plica_rewrite::pass::AnyPass;

use super::flags::dashed;
use super::{Command, Kind, Query, reference};
use crate::diagnostics::Fatal;
use crate::tool::Process;
use crate::{Opt, session, terminal};

const WIDTH: usize = 80;

/// Where descriptions begin.
const COLUMN: usize = 32;

const OPTIMIZER: &str = "\
Reads MLIR from a file or standard input, runs passes on it and writes it out.

Usage: {} [file] [flags] [passes]

One dash works as well as two. Passes run in the order given, and take options
as in --canonicalize='top-down=false region-simplify=aggressive'.
";

const INTERPRETER: &str = "\
Interprets a function of an MLIR file, and prints each result on a line.

Usage: {} [flags] <file or -> [arguments]

An argument is written like a constant without its type: 7, -2.5, true, poison,
or [1, 2] for a vector, tensor or memref. The type may follow, as in
'[1, 2] : tensor<2xi8>', to give dynamic sizes.
";

/// Writes the answer to standard output.
pub fn answer(
    query: &Query,
    tool: &Opt,
    command: &Command,
    process: &mut Process,
) -> Result<(), Fatal> {
    let has_colour = terminal::has_colour(process.stdout_is_screen, command.colour);
    let bold = if has_colour { Style::new().bold() } else { Style::new() };
    let (name, kind) = (process.name, command.kind);
    let mut page = Page { text: String::new(), bold, tool, kind };
    match query {
        Query::Help(topic) if topic.is_empty() => page.overview(name, false),
        Query::Help(topic) if topic == "all" => page.overview(name, true),
        Query::Help(topic) => page.topic(topic.trim_start_matches('-'))?,
        Query::Passes => page.passes(true),
        Query::Version => {
            page.text = format!("{name} (plica {}, for MLIR 22)\n", env!("CARGO_PKG_VERSION"))
        }
        Query::Dialects => {
            page.text = format!("Available Dialects: {}\n", page.dialects().join(","))
        }
        Query::PassReference => page.text = reference::of_passes(tool.passes()),
        Query::DialectReference(name) => page.text = reference::of_dialect(name, tool.registry())?,
    }
    session::written(command, process.stdout.write_all(page.text.as_bytes()))
}

struct Page<'a> {
    text: String,
    bold: Style,
    tool: &'a Opt,
    kind: Kind,
}

impl Page<'_> {
    fn overview(&mut self, name: &str, is_full: bool) {
        let is_optimizer = self.kind == Kind::Optimizer;
        self.text = if is_optimizer { OPTIMIZER } else { INTERPRETER }.replace("{}", name);
        for (heading, flags) in self.kind.groups() {
            let shown: Vec<_> = flags.iter().filter(|flag| is_full || flag.is_common).collect();
            if !shown.is_empty() {
                self.heading(heading);
                shown.iter().for_each(|flag| self.row(&flag.usage(), flag.help));
            }
        }
        if is_optimizer {
            self.passes(is_full);
        }
        self.heading("Dialects");
        self.wrap(" ".into(), 1, self.dialects());
        if !is_full {
            self.text += "\nThese are the common flags. --help=all has the others.\n";
        }
    }

    fn topic(&mut self, name: &str) -> Result<(), String> {
        match self.kind.flag(name) {
            Some(flag) => self.row(&flag.usage(), flag.help),
            None => self.pass(self.kind.pass(name, self.tool.passes())?.clone()),
        }
        Ok(())
    }

    fn passes(&mut self, is_full: bool) {
        for (heading, passes) in self.tool.passes().groups() {
            self.heading(heading);
            if is_full {
                passes.into_iter().for_each(|pass| self.pass(pass.clone()));
            } else {
                self.wrap(" ".into(), 1, passes.iter().map(|pass| dashed(pass.name())));
            }
        }
    }

    fn pass(&mut self, mut pass: AnyPass) {
        self.row(&dashed(pass.name()), pass.summary());
        for option in pass.options() {
            let default = option.value().map(|value| format!(" [{value}]")).unwrap_or_default();
            let usage = format!("    {}={}", option.name(), option.placeholder());
            self.row(&usage, &format!("{}{default}", option.help()));
        }
    }

    fn dialects(&self) -> Vec<&'static str> {
        let mut names: Vec<_> = self.tool.registry().dialects().iter().map(Dialect::name).collect();
        names.sort_unstable();
        names
    }

    fn heading(&mut self, heading: &str) {
        let (gap, bold) = (if self.text.is_empty() { "" } else { "\n" }, self.bold);
        self.text += &format!("{gap}{bold}{heading}:{bold:#}\n");
    }

    fn row(&mut self, usage: &str, description: &str) {
        let mut start = format!("  {usage}");
        if start.len() >= COLUMN {
            self.text += &(std::mem::take(&mut start) + "\n");
        }
        self.wrap(format!("{start:COLUMN$}"), COLUMN, description.split(' '));
    }

    /// Adds `line` and the words, each after a space. Further lines begin with `indent` spaces.
    fn wrap(
        &mut self,
        mut line: String,
        indent: usize,
        words: impl IntoIterator<Item: AsRef<str>>,
    ) {
        for word in words {
            if line.len() > indent && line.len() + 1 + word.as_ref().len() > WIDTH {
                self.text += &(std::mem::replace(&mut line, " ".repeat(indent)) + "\n");
            }
            line.extend([" ", word.as_ref()]);
        }
        self.text += &(line + "\n");
    }
}
