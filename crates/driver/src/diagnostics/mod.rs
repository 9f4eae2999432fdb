//! What becomes of diagnostics: they are shown with their source line, or held to expectations.

mod expected;
mod fatal;

use std::io::Write;
use std::iter::once;

pub use expected::Strictness;
pub use fatal::Fatal;
use plica_ir::{Diagnostic, Position, Severity, Snippet};
use plica_rewrite::pass::Message;

use crate::command::Command;
use crate::files::Input;
use crate::terminal;
use expected::Expectations;

/// Takes the diagnostics of a whole run, and knows whether it has failed.
pub struct Reporter<'a> {
    command: &'a Command,
    stderr: &'a mut dyn Write,
    input: &'a Input,
    /// The offset of each line, once one has been needed.
    line_starts: Vec<usize>,
    expectations: Option<Expectations>,
    has_colour: bool,
    has_failed: bool,
}

impl<'a> Reporter<'a> {
    pub fn new(
        command: &'a Command,
        input: &'a Input,
        stderr: &'a mut dyn Write,
        is_screen: bool,
    ) -> Self {
        let has_colour = terminal::has_colour(is_screen, command.colour);
        let (line_starts, expectations) = (Vec::new(), None);
        let mut new = Self {
            command,
            stderr,
            input,
            line_starts,
            expectations,
            has_colour,
            has_failed: false,
        };
        if command.verify_diagnostics.is_some() {
            let report =
                |line, column, message: &str| new.at(Severity::Error, line, column, message);
            new.expectations = Some(Expectations::read(input.text(), report));
        }
        new
    }

    pub fn send(&mut self, message: Message) {
        match message {
            Message::Diagnostic(diagnostic) => self.report(&diagnostic),
            Message::Text(text) => self.log(&text),
        }
    }

    /// Writes to standard error. If that fails there is nobody left to tell.
    pub fn log(&mut self, text: &str) {
        _ = self.stderr.write_all(text.as_bytes());
    }

    pub fn report(&mut self, diagnostic: &Diagnostic) {
        let is_hidden = match diagnostic.severity() {
            Severity::Warning => self.command.hide_warnings,
            Severity::Remark => self.command.hide_remarks,
            Severity::Error | Severity::Note => false,
        };
        let notes = if self.command.hide_notes { &[] } else { diagnostic.notes() };
        for part in once(diagnostic).chain(notes).filter(|_| !is_hidden) {
            let (severity, position, message) = (part.severity(), part.position(), part.message());
            let Some(expectations) = &mut self.expectations else {
                let most = if self.command.hide_notes { 1 } else { usize::MAX };
                part.snippets().take(most).for_each(|snippet| self.show(snippet));
                continue;
            };
            let own = position.filter(|position| position.file == self.input.name);
            if !expectations.meet(own.map(|position| position.line), severity, message)
                && self.command.verify_diagnostics == Some(Strictness::All)
            {
                let message = format!("unexpected {severity}: {message}");
                self.show(Snippet::new(Severity::Error, position, &message));
            }
        }
    }

    /// Shows a message of the tool's own about a place in the input. None is ever expected.
    pub fn at(&mut self, severity: Severity, line: u32, column: u32, message: &str) {
        let position = Position { file: self.input.name.clone(), line, column };
        self.show(Snippet::new(severity, Some(&position), message));
    }

    /// Reports the expectations that nothing met, and tells whether the run is free of errors.
    pub fn finish(mut self) -> bool {
        for (line, column, message) in self.expectations.take().iter().flat_map(Expectations::unmet)
        {
            self.at(Severity::Error, line, column, &message);
        }
        !self.has_failed
    }

    fn show(&mut self, snippet: Snippet) {
        self.has_failed |= snippet.severity == Severity::Error;
        let own = snippet
            .position
            .filter(|position| position.file == self.input.name && !self.input.is_bytecode());
        let line = own.and_then(|position| self.line(position.line));
        self.log(&render(Snippet { line, ..snippet }, self.has_colour));
    }

    fn line(&mut self, number: u32) -> Option<&'a [u8]> {
        let text = self.input.text();
        if self.line_starts.is_empty() {
            self.line_starts.push(0);
            self.line_starts.extend(memchr::memchr_iter(b'\n', text).map(|at| at + 1));
        }
        let index = number.checked_sub(1)? as usize;
        let end = self.line_starts.get(index + 1).map_or(text.len(), |next| next - 1);
        let line = &text[*self.line_starts.get(index)?..end];
        Some(line.strip_suffix(b"\r").unwrap_or(line))
    }
}

fn render(snippet: Snippet, has_colour: bool) -> String {
    if has_colour { format!("{snippet:#}") } else { snippet.to_string() }
}
