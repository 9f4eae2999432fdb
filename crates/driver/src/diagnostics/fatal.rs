//! Faults that have no place in the input, and end the run.

use std::io;
use std::path::Path;

use plica_ir::{Position, Severity};
use plica_rewrite::pass::PipelineError;

use super::render::render;

pub enum Fatal {
    /// A fault in a pipeline, whose text comes with it.
    Pipeline(String, PipelineError),
    Other(String),
}

impl Fatal {
    pub fn cannot_write(path: &Path, error: &io::Error) -> Self {
        Self::Other(format!("cannot write '{}': {error}", path.display()))
    }

    pub fn render(&self, tool_name: &str) -> String {
        match self {
            Self::Other(message) => format!("{tool_name}: error: {message}\n"),
            Self::Pipeline(text, PipelineError { offset, message }) => {
                let before = &text[..*offset];
                let line = before.matches('\n').count();
                let column = before.bytes().rev().take_while(|&byte| byte != b'\n').count();
                let source = text.lines().nth(line).map(str::as_bytes);
                let (line, column) = (line as u32 + 1, column as u32 + 1);
                let place = Position { file: "<pipeline>".into(), line, column };
                render(Severity::Error, Some(&place), message, source)
            }
        }
    }
}
