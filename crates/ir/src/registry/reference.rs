//! A dialect's reference page, written from its declarations.

use std::fmt::{self, Formatter};

use super::Dialect;
use crate::attributes::def::Content;
use crate::declare::{Arity, ListDef, ValueDef};
use crate::{Context, OpDef, ParamDef};

impl Dialect {
    /// A Markdown page that describes each of the dialect's types, attributes and ops.
    pub fn reference<'a>(&'a self, cx: &'a Context) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            writeln!(
                f,
                "# The `{}` dialect\n\nThis page is generated from the declarations.",
                self.name
            )?;
            for (sigil, defs) in [('!', &self.types), ('#', &self.attrs)] {
                sorted(defs, |def| def.name).try_for_each(|def| type_or_attr(f, sigil, def))?;
            }
            sorted(&self.ops, |def| def.name).try_for_each(|def| op(f, cx, def))
        })
    }
}

fn sorted<T: Copy>(items: &[T], name: fn(&T) -> &'static str) -> impl Iterator<Item = T> {
    let mut items = items.to_vec();
    items.sort_by_key(name);
    items.into_iter()
}

fn heading(f: &mut Formatter, name: impl fmt::Display, doc: &str) -> fmt::Result {
    writeln!(f, "\n## `{name}`")?;
    if doc.is_empty() { Ok(()) } else { writeln!(f, "\n{}", without_links(doc)) }
}

/// Links to Rust items lead nowhere outside rustdoc, so only their text is kept.
fn without_links(doc: &str) -> String {
    let mut pieces = doc.split("[`");
    let mut plain = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (text, rest) = piece.split_once("`]").unwrap_or((piece, ""));
        let rest =
            rest.strip_prefix('(').and_then(|link| Some(link.split_once(')')?.1)).unwrap_or(rest);
        plain.extend(["`", text, "`", rest]);
    }
    plain
}

/// Writes a table of fields, each with its name, what it holds, and its doc comment.
fn table(
    f: &mut Formatter,
    rows: impl Iterator<Item = (&'static str, String, &'static str)>,
) -> fmt::Result {
    let cell = |text: &str| without_links(text).replace('|', "\\|").replace('\n', " ");
    for (position, (name, holds, doc)) in rows.enumerate() {
        if position == 0 {
            writeln!(f, "\n| field | holds | |\n|---|---|---|")?;
        }
        writeln!(f, "| `{name}` | {} | {} |", cell(&holds), cell(doc))?;
    }
    Ok(())
}

fn type_or_attr(f: &mut Formatter, sigil: char, def: &ParamDef) -> fmt::Result {
    heading(f, format_args!("{sigil}{}", def.name), def.doc)?;
    match &def.content {
        Content::Params(params) => {
            table(f, params.list.iter().map(|field| (field.name, field.syntax.summary.into(), "")))
        }
        Content::Cases { cases, .. } => {
            let keywords: Vec<_> =
                cases.keywords.iter().map(|(keyword, _)| format!("`{keyword}`")).collect();
            writeln!(
                f,
                "\n{} of {}.",
                if cases.separator.is_some() { "Any" } else { "One" },
                keywords.join(", ")
            )
        }
    }
}

fn counted(noun: &str, arity: Arity) -> String {
    match arity {
        Arity::One => noun.into(),
        Arity::Optional => format!("optional {noun}"),
        Arity::Many => format!("{noun}s"),
    }
}

fn op(f: &mut Formatter, cx: &Context, def: &OpDef) -> fmt::Result {
    heading(f, def.name, def.doc)?;
    if !def.format_text.is_empty() {
        let words: Vec<_> = def.format_text.split_whitespace().collect();
        writeln!(f, "\n```text\n{} {}\n```", def.name, words.join(" "))?;
    }
    let values = |noun: &'static str, groups: &'static [ValueDef]| {
        groups.iter().map(move |group| {
            (
                group.name,
                format!("{}: {}", counted(noun, group.arity), (group.summary)()),
                group.doc,
            )
        })
    };
    let lists = |noun: &'static str, lists: &'static [ListDef]| {
        lists.iter().map(move |list| (list.name, counted(noun, list.arity), list.doc))
    };
    let attrs = def.attrs.iter().map(|attr| {
        let noun =
            counted("attribute", if attr.is_optional { Arity::Optional } else { Arity::One });
        let default = attr.default.map(|make| format!(", by default `{}`", make(cx).display(cx)));
        (
            attr.name,
            format!("{noun}: {}{}", attr.syntax.summary, default.unwrap_or_default()),
            attr.doc,
        )
    });
    let structure = lists("region", def.regions).chain(lists("successor", def.successors));
    table(
        f,
        values("operand", def.operands)
            .chain(attrs)
            .chain(values("result", def.results))
            .chain(structure),
    )?;
    let traits: Vec<_> = def.traits.iter().map(|declared| format!("`{}`", declared.name)).collect();
    if traits.is_empty() { Ok(()) } else { writeln!(f, "\nTraits: {}.", traits.join(", ")) }
}
