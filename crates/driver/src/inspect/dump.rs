//! Prints the IR around passes.

use plica_ir::text::PrintFlags;
use plica_rewrite::pass::{Instrument, PassOutcome, PassRun};

/// What the `--mlir-print-ir-*` flags say.
#[derive(Default)]
pub struct DumpSettings {
    pub before: Vec<String>,
    pub after: Vec<String>,
    pub before_all: bool,
    pub after_all: bool,
    pub only_changes: bool,
    pub only_failures: bool,
    pub whole_module: bool,
}

pub struct Dump<'a> {
    pub settings: &'a DumpSettings,
    pub flags: &'a PrintFlags,
}

impl Instrument for Dump<'_> {
    fn before(&self, run: PassRun, log: &mut String) {
        if self.settings.before_all || names(&self.settings.before, run) {
            self.write(run, "Before", false, log);
        }
    }

    fn after(&self, run: PassRun, outcome: PassOutcome, log: &mut String) {
        let &DumpSettings { ref after, after_all, only_changes, only_failures, .. } = self.settings;
        // A condition that is given without passes is about all of them.
        let is_implied = after.is_empty() && (only_changes || only_failures);
        let is_due = outcome.failed || !only_failures && (outcome.changed || !only_changes);
        if is_due && (after_all || is_implied || names(after, run)) {
            self.write(run, "After", outcome.failed, log);
        }
    }

    fn needs_whole_ir(&self) -> bool {
        self.settings.whole_module
    }
}

impl Dump<'_> {
    fn write(&self, PassRun { pass, op, ir }: PassRun, when: &str, failed: bool, log: &mut String) {
        let (name, ending) = (pass.name(), if failed { " Failed" } else { "" });
        *log += &format!("// -----// IR Dump {when} {}{ending} ({name})", title(name));
        let mut shown = op;
        if self.settings.whole_module {
            let symbol = op.attr(ir, "sym_name").and_then(|name| name.as_bytes(ir));
            let symbol =
                symbol.map(|name| format!(": @{}", name.escape_ascii())).unwrap_or_default();
            *log += &format!(" ('{}' operation{symbol})", op.name(ir).escape_debug());
            shown = super::root(ir, op);
        }
        let mut flags = self.flags.clone();
        flags.local_scope |= shown.parent(ir).is_some();
        // Custom syntax relies on the op being valid.
        flags.generic |= failed && op.verify(ir).is_err();
        let text = super::print(ir, shown, &flags);
        *log += &format!(" //----- //\n{}\n\n", String::from_utf8_lossy(&text));
    }
}

fn names(list: &[String], run: PassRun) -> bool {
    list.iter().any(|name| name == run.pass.name())
}

/// A pass's name in the heading of a dump, where FileCheck tests look for MLIR's.
fn title(name: &str) -> String {
    let capitalize = |word: &str| match word {
        "canonicalize" => "Canonicalizer".into(),
        "inline" => "Inliner".into(),
        "debuginfo" => "DebugInfo".into(),
        "cse" | "sccp" | "dce" => word.to_uppercase(),
        _ => {
            word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
        }
    };
    name.split('-').map(capitalize).collect()
}
