//! The look of a diagnostic: the form that editors and FileCheck tests know from MLIR.

use plica_ir::{Position, Severity};

/// How many bytes of a long line are shown on each side of the column.
const REACH: usize = 160;

/// `file:line:column: severity: message`, then the source line with a caret under the column.
pub fn render(
    severity: Severity,
    position: Option<&Position>,
    message: &str,
    line: Option<&[u8]>,
) -> String {
    let place = position.map_or("<unknown>:0".into(), Position::to_string);
    let mut text: String = format!("{place}: {severity}: {message}\n").chars().map(safe).collect();
    if let (Some(position), Some(line)) = (position, line) {
        let column = (position.column as usize).saturating_sub(1).min(line.len());
        let (start, end) = (column.saturating_sub(REACH), line.len().min(column + REACH));
        let before = shown(&line[start..column]);
        let (open, close) = (ellipsis(start > 0), ellipsis(end < line.len()));
        // Keeping the tabs puts the caret right at any tab width.
        let blank = |c| if c == '\t' { c } else { ' ' };
        let indent: String = open.chars().chain(before.chars()).map(blank).collect();
        text += &format!("{open}{before}{}{close}\n{indent}^\n", shown(&line[column..end]));
    }
    text
}

fn ellipsis(is_cut: bool) -> &'static str {
    if is_cut { "..." } else { "" }
}

fn shown(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).chars().map(safe).collect()
}

/// Input must not be able to send commands to a terminal.
fn safe(c: char) -> char {
    if c.is_control() && c != '\t' && c != '\n' { char::REPLACEMENT_CHARACTER } else { c }
}
