//! Errors, warnings and remarks about a place in the source.

use std::{error, fmt};

use crate::{Context, Location};

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    /// The input is invalid, or the work failed.
    Error,
    /// Something is suspect, but the work goes on.
    Warning,
    /// Information about the work done.
    Remark,
    /// More about another diagnostic.
    Note,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Remark => "remark",
            Self::Note => "note",
        })
    }
}

/// A place in a named file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// The file's name.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, in bytes from 1.
    pub column: u32,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A message about a location, with notes.
///
/// It can be shown without its context, as `file:line:column: error: message`. It is one word, so
/// a `Result` that may hold one stays small.
#[derive(Clone, PartialEq, Eq)]
pub struct Diagnostic(Box<Report>);

#[derive(Clone, PartialEq, Eq)]
struct Report {
    severity: Severity,
    location: Location,
    position: Option<Position>,
    message: String,
    notes: Vec<Diagnostic>,
}

impl Diagnostic {
    /// A diagnostic without notes.
    #[cold]
    pub fn new(
        cx: &Context,
        severity: Severity,
        location: Location,
        message: impl Into<String>,
    ) -> Self {
        let (position, message) = (location.position(cx), message.into());
        Self(Box::new(Report { severity, location, position, message, notes: Vec::new() }))
    }

    /// An error without notes.
    #[cold]
    pub fn error(cx: &Context, location: Location, message: impl Into<String>) -> Self {
        Self::new(cx, Severity::Error, location, message)
    }

    /// Adds a note about another place.
    #[must_use]
    pub fn with_note(mut self, cx: &Context, at: Location, message: impl Into<String>) -> Self {
        self.0.notes.push(Self::new(cx, Severity::Note, at, message));
        self
    }

    /// How serious this is.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// What this is about.
    pub fn location(&self) -> Location {
        self.0.location
    }

    /// The place to show, if the location names a file.
    pub fn position(&self) -> Option<&Position> {
        self.0.position.as_ref()
    }

    /// The text, without place and severity.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The notes, in the order they were added.
    pub fn notes(&self) -> &[Diagnostic] {
        &self.0.notes
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(position) = self.position() {
            write!(f, "{position}: ")?;
        }
        write!(f, "{}: {}", self.severity(), self.message())?;
        self.notes().iter().try_for_each(|note| write!(f, "\n{note}"))
    }
}

/// The same as `Display`, so that `unwrap` and an error returned from `main` are readable.
impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl error::Error for Diagnostic {}
