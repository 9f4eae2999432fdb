//! The reference pages of a tool's passes and dialects, as Markdown.

use plica_ir::{Context, Dialect, Registry, did_you_mean};
use plica_rewrite::pass::{Anchor, AnyPass, PassRegistry};

pub fn of_dialect(name: &str, registry: Registry) -> Result<String, String> {
    let cx = Context::new(registry);
    let Some(dialect) = cx.registry().dialect(name) else {
        let hint = did_you_mean(name, cx.registry().dialects().iter().map(Dialect::name));
        return Err(format!("there is no dialect '{name}'{hint}"));
    };
    Ok(dialect.reference(&cx).to_string())
}

pub fn of_passes(passes: &PassRegistry) -> String {
    let mut page = String::from("# Pass reference\n\nThis page is generated from the passes.\n");
    for (heading, passes) in passes.groups() {
        page += &format!("\n## {heading}\n");
        page.extend(passes.into_iter().cloned().map(section));
    }
    page
}

fn section(mut pass: AnyPass) -> String {
    let place = match pass.anchor() {
        Anchor::Any => String::new(),
        Anchor::Function => " It runs on each function.".into(),
        Anchor::Op(name) => format!(" It runs on each `{name}`."),
    };
    let mut text = format!("\n### `{}`\n\n{}.{place}\n", pass.name(), pass.summary());
    let options = pass.options();
    if !options.is_empty() {
        text += "\n| option | takes | default | |\n|---|---|---|---|\n";
    }
    for option in options {
        let code = |text: &str| format!("`{text}`");
        let default = option.value().map(code).unwrap_or_default();
        let cells =
            [code(option.name()), code(option.placeholder()), default, option.help().into()];
        text += &format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
    }
    text
}
