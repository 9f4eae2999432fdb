//! Faults that have no place in the input, and end the run.

use std::io;
use std::path::Path;

use anstyle::{AnsiColor, Style};
use plica_ir::{Position, Severity, Snippet};
use plica_rewrite::pass::PipelineError;

use super::render;

pub enum Fatal {
    /// A fault in a pipeline, whose text comes with it.
    Pipeline(String, PipelineError),
    Other(String),
}

impl From<String> for Fatal {
    fn from(message: String) -> Self {
        Self::Other(message)
    }
}

impl Fatal {
    pub fn cannot_write(path: &Path, error: &io::Error) -> Self {
        Self::Other(format!("cannot write '{}': {error}", path.display()))
    }

    pub fn render(&self, tool_name: &str, has_colour: bool) -> String {
        match self {
            Self::Other(message) => {
                let red =
                    if has_colour { AnsiColor::Red.on_default().bold() } else { Style::new() };
                format!("{tool_name}: {red}error:{red:#} {message}\n")
            }
            Self::Pipeline(text, PipelineError { offset, message }) => {
                let before = &text[..*offset];
                let line = before.matches('\n').count();
                let column = before.bytes().rev().take_while(|&byte| byte != b'\n').count();
                let source = text.lines().nth(line).map(str::as_bytes);
                let (line, column) = (line as u32 + 1, column as u32 + 1);
                let place = Position { file: "<pipeline>".into(), line, column };
                let snippet = Snippet::new(Severity::Error, Some(&place), message);
                render(Snippet { line: source, ..snippet }, has_colour)
            }
        }
    }
}
