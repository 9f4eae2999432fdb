//! Errors, warnings and remarks about a place in the source.

mod snippet;
pub(crate) mod suggestion;

use std::iter::once;
use std::{error, fmt};

pub use snippet::Snippet;
pub use suggestion::did_you_mean;

use crate::{Context, Location, LocationKind};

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

/// Why some parts make no valid type or attribute. The caller knows the place to blame.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub(crate) String);

impl From<Invalid> for String {
    fn from(Invalid(reason): Invalid) -> Self {
        reason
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
    callers: Vec<Position>,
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
        let (callers, notes) = (callers(cx, location), Vec::new());
        Self(Box::new(Report { severity, location, position, callers, message, notes }))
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

    /// The diagnostic itself, then a note for each call that its place was inlined through. Its
    /// [`notes`](Self::notes) have snippets of their own.
    pub fn snippets(&self) -> impl Iterator<Item = Snippet<'_>> {
        let calls = self.0.callers.iter();
        once(Snippet::new(self.severity(), self.position(), self.message()))
            .chain(calls.map(|call| Snippet::new(Severity::Note, Some(call), "called from here")))
    }

    /// Shows the diagnostic and its notes as `plica-opt` does, with the lines of `text` that they
    /// point at. `file` is the name that locations have for that text.
    pub fn display_with_source<'a>(&'a self, file: &'a str, text: &'a str) -> impl fmt::Display {
        let line = move |place: &Position| {
            let index = place.line.checked_sub(1).filter(|_| place.file == file)?;
            text.lines().nth(index as usize).map(str::as_bytes)
        };
        fmt::from_fn(move |f| {
            let mut snippets = once(self).chain(self.notes()).flat_map(Self::snippets);
            snippets.try_for_each(|it| {
                write!(f, "{}", Snippet { line: it.position.and_then(line), ..it })
            })
        })
    }
}

/// The innermost calls that `location` was inlined through.
fn callers(cx: &Context, location: Location) -> Vec<Position> {
    const MOST_SHOWN: usize = 10;
    // Locations share their parts, so there may be exponentially many.
    const MOST_STEPS: usize = 256;
    let (mut pending, mut places) = (vec![location], Vec::new());
    for _ in 0..MOST_STEPS {
        let Some(next) = pending.pop().filter(|_| places.len() <= MOST_SHOWN) else { break };
        match next.kind(cx) {
            LocationKind::CallSite { callee, caller } => pending.extend([caller, callee]),
            LocationKind::Name { child, .. } => pending.push(child),
            _ => places.extend(next.position(cx)),
        }
    }
    places.into_iter().skip(1).collect()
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
