//! What is shown only to a person: colours, and a line of progress.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

/// Whether `stream` goes to a terminal that can do more than append text.
pub fn is_screen(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && anstyle_query::term_supports_color()
}

/// Whether a stream gets colours, given what `--color` says.
pub fn has_colour(is_screen: bool, flag: Option<bool>) -> bool {
    flag.unwrap_or_else(|| is_screen && !anstyle_query::no_color())
}

/// A line on standard error that says how far some long work has come. Short work never shows it.
#[derive(Debug, Default)]
pub struct Progress {
    /// When to draw the line next, if ever.
    due: Option<Instant>,
    is_drawn: bool,
}

impl Progress {
    const DELAY: Duration = Duration::from_secs(1);
    const INTERVAL: Duration = Duration::from_millis(100);
    const ERASE_LINE: &str = "\r\x1b[K";

    /// Progress that is shown if standard error is a terminal. The default is never shown.
    pub fn on_terminal() -> Self {
        let due = is_screen(&io::stderr()).then(|| Instant::now() + Self::DELAY);
        Self { due, is_drawn: false }
    }

    /// Replaces the line by `status`, unless it was drawn a moment ago.
    pub fn show(&mut self, status: impl Display) {
        if self.due.is_some_and(|due| due <= Instant::now()) {
            // A line that wraps could not be erased.
            let line = format!("{}{:.79}", Self::ERASE_LINE, status.to_string());
            _ = io::stderr().write_all(line.as_bytes());
            (self.due, self.is_drawn) = (Some(Instant::now() + Self::INTERVAL), true);
        }
    }

    /// Erases the line, to make way for other output.
    pub fn clear(&mut self) {
        if std::mem::take(&mut self.is_drawn) {
            _ = io::stderr().write_all(Self::ERASE_LINE.as_bytes());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}
