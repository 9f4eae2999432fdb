//! The tool's answers about itself.

use plica_ir::{Context, Dialect};
use plica_rewrite::pass::did_you_mean;

use super::Query;
use super::flags::{Flag, GROUPS, Takes, dashed};
use crate::Opt;

/// Where descriptions begin.
const COLUMN: usize = 36;

pub fn answer(query: &Query, name: &str, tool: &Opt) -> Result<String, String> {
    Ok(match query {
        Query::Help => help(name, tool),
        Query::Version => format!("{name} (plica {}, for MLIR 22)\n", env!("CARGO_PKG_VERSION")),
        Query::Dialects => dialects(tool),
        Query::Passes => passes(tool),
        Query::Reference(dialect) => reference(dialect, tool)?,
    })
}

fn reference(name: &str, tool: &Opt) -> Result<String, String> {
    let cx = Context::new(tool.registry());
    let Some(dialect) = cx.registry().dialect(name) else {
        let hint = did_you_mean(name, cx.registry().dialects().iter().map(Dialect::name));
        return Err(format!("there is no dialect '{name}'{hint}"));
    };
    Ok(dialect.reference(&cx).to_string())
}

fn help(name: &str, tool: &Opt) -> String {
    let mut text = format!(
        "Reads MLIR from a file or standard input, runs passes on it and writes it out.\n\n\
         Usage: {name} [file] [flags] [passes]\n\n\
         One dash works as well as two. Passes run in the order given, and take options as in\n\
         --canonicalize='top-down=false region-simplify=aggressive'.\n"
    );
    for (heading, flags) in GROUPS {
        text += &format!("\n{heading}:\n");
        text.extend(flags.iter().map(|flag| row(&usage(flag), flag.help)));
    }
    format!("{text}\n{}\n{}", passes(tool), dialects(tool))
}

fn usage(flag: &Flag) -> String {
    let names: Vec<_> = flag.names.iter().rev().map(|name| dashed(name)).collect();
    let value = match flag.takes {
        Takes::Switch(_) | Takes::Query(_) => String::new(),
        Takes::Text(placeholder, _) => format!(" <{placeholder}>"),
        Takes::OptionalText(placeholder, _) => format!("[=<{placeholder}>]"),
        Takes::Path(_) => " <file>".into(),
    };
    names.join(", ") + &value
}

fn passes(tool: &Opt) -> String {
    let mut text = String::from("Passes:\n");
    for mut pass in tool.passes().passes().iter().cloned() {
        text += &row(&dashed(pass.name()), pass.summary());
        for option in pass.options() {
            let default = option.value().map(|value| format!(" [{value}]")).unwrap_or_default();
            let usage = format!("    {}={}", option.name(), option.placeholder());
            text += &row(&usage, &format!("{}{default}", option.help()));
        }
    }
    text
}

fn dialects(tool: &Opt) -> String {
    let mut names: Vec<_> = tool.registry().dialects().iter().map(Dialect::name).collect();
    names.sort_unstable();
    format!("Available Dialects: {}\n", names.join(","))
}

fn row(usage: &str, description: &str) -> String {
    const WIDTH: usize = 100;
    let (mut text, mut line) = (String::new(), format!("  {usage:COLUMN$}"));
    let mut is_full = usage.len() >= COLUMN;
    for word in description.split(' ') {
        if std::mem::take(&mut is_full) || line.len() + 1 + word.len() > WIDTH {
            text += &format!("{line}\n");
            line = format!("  {:COLUMN$}", "");
        }
        line += &format!(" {word}");
    }
    text + &line + "\n"
}
