//! The look of a diagnostic: the form that editors and FileCheck tests know from MLIR.

use std::fmt;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::{Position, Severity};

/// How many bytes of a long line are shown on each side of the column.
const REACH: usize = 160;

/// One message as it is shown: `file:line:column: severity: message`, then the source line with a
/// caret under the column. The alternate form, `{:#}`, has a terminal's colours.
#[derive(Clone, Copy, Debug)]
pub struct Snippet<'a> {
    /// How serious it is.
    pub severity: Severity,
    /// Its place, if it has one.
    pub position: Option<&'a Position>,
    /// What it says.
    pub message: &'a str,
    /// The line of the source that holds the place, if that is at hand.
    pub line: Option<&'a [u8]>,
}

impl<'a> Snippet<'a> {
    /// A snippet without a source line.
    pub fn new(severity: Severity, position: Option<&'a Position>, message: &'a str) -> Self {
        Self { severity, position, message, line: None }
    }
}

impl fmt::Display for Snippet<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { severity, position, message, line } = *self;
        let colour = match severity {
            Severity::Error => AnsiColor::Red,
            Severity::Warning => AnsiColor::Magenta,
            Severity::Remark => AnsiColor::Blue,
            Severity::Note => AnsiColor::Cyan,
        };
        let [bold, mark] = [Style::new(), colour.on_default()]
            .map(|style| if f.alternate() { style.bold() } else { Style::new() });

        let place = position.map_or("<unknown>:0".into(), Position::to_string);
        let [place, message] = [&place, message].map(|text| shown(text.as_bytes()));
        writeln!(f, "{bold}{place}:{bold:#} {mark}{severity}:{mark:#} {bold}{message}{bold:#}")?;
        let (Some(position), Some(line)) = (position, line) else { return Ok(()) };

        let column = (position.column as usize).saturating_sub(1).min(line.len());
        let (start, end) = (column.saturating_sub(REACH), line.len().min(column + REACH));
        let (before, after) = (shown(&line[start..column]), shown(&line[column..end]));
        let (open, close) = (ellipsis(start > 0), ellipsis(end < line.len()));
        // Keeping the tabs puts the caret right at any tab width.
        let blank = |part: &str| " ".repeat(part.width());
        let indent =
            format!("{open}{before}").split('\t').map(blank).collect::<Vec<_>>().join("\t");
        writeln!(f, "{open}{before}{after}{close}\n{indent}{mark}^{mark:#}")
    }
}

fn ellipsis(is_cut: bool) -> &'static str {
    if is_cut { "..." } else { "" }
}

/// Input must not be able to send commands to a terminal.
fn shown(bytes: &[u8]) -> String {
    let is_safe = |c: char| !c.is_control() || c == '\t' || c == '\n';
    let safe = |c| if is_safe(c) { c } else { char::REPLACEMENT_CHARACTER };
    String::from_utf8_lossy(bytes).chars().map(safe).collect()
}
