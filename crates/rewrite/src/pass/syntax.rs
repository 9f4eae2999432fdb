//! Reads pipelines in MLIR's syntax: `builtin.module(func.func(canonicalize{top-down=false},cse))`.

use super::{PassRegistry, Pipeline};

/// Running, cloning and dropping a pipeline all recurse over its nesting.
const MAX_NESTING: usize = 100;

/// A fault in the text of a pipeline.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct PipelineError {
    /// The byte of the text at which it lies.
    pub offset: usize,
    /// What is wrong.
    pub message: String,
}

impl Pipeline {
    /// Reads a pipeline inside the name of its op, as in `builtin.module(canonicalize,cse)`.
    pub fn parse(text: &str, passes: &PassRegistry) -> Result<Self, PipelineError> {
        let mut reader = Reader { text, rest: text.trim_start(), passes };
        let (start, name) = (reader.offset(), reader.name());
        if name.is_empty() || !reader.eat('(') {
            let message = "a pipeline begins with the op to run on, as in 'builtin.module(cse)'";
            return Err(PipelineError { offset: start, message: message.into() });
        }
        let pipeline = reader.nested(name, 1)?;
        reader.end(pipeline, "the end of the pipeline")
    }

    /// Adds the steps of a bare list, as in `canonicalize,func.func(cse)`.
    pub fn with_parsed(self, text: &str, passes: &PassRegistry) -> Result<Self, PipelineError> {
        let mut reader = Reader { text, rest: text.trim_start(), passes };
        let pipeline = reader.steps(self, 1)?;
        reader.end(pipeline, "','")
    }
}

/// A cursor that is always past any white space.
struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
    passes: &'a PassRegistry,
}

impl<'a> Reader<'a> {
    fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    fn take(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest.trim_start();
        taken
    }

    fn eat(&mut self, mark: char) -> bool {
        self.rest.starts_with(mark) && !self.take(mark.len_utf8()).is_empty()
    }

    fn name(&mut self) -> &'a str {
        let end = self.rest.find(|c: char| c.is_whitespace() || "(){},".contains(c));
        self.take(end.unwrap_or(self.rest.len()))
    }

    fn expected(&self, what: &str) -> PipelineError {
        PipelineError { offset: self.offset(), message: format!("expected {what}") }
    }

    fn end(&self, pipeline: Pipeline, otherwise: &str) -> Result<Pipeline, PipelineError> {
        if self.rest.is_empty() { Ok(pipeline) } else { Err(self.expected(otherwise)) }
    }

    /// Reads from just after `anchor(` to just after `)`.
    fn nested(&mut self, anchor: &str, depth: usize) -> Result<Pipeline, PipelineError> {
        if depth > MAX_NESTING {
            return Err(self.expected(&format!("at most {MAX_NESTING} levels of nesting")));
        }
        let empty = if anchor == "any" { Pipeline::on_any() } else { Pipeline::on(anchor) };
        let pipeline = self.steps(empty, depth)?;
        if self.eat(')') { Ok(pipeline) } else { Err(self.expected("',' or ')'")) }
    }

    fn steps(&mut self, mut pipeline: Pipeline, depth: usize) -> Result<Pipeline, PipelineError> {
        while !self.rest.is_empty() && !self.rest.starts_with(')') {
            let (offset, name) = (self.offset(), self.name());
            let error = |message| PipelineError { offset, message };
            if name.is_empty() {
                return Err(self.expected("the name of a pass or an op"));
            } else if self.eat('(') {
                pipeline = pipeline.nest(self.nested(name, depth + 1)?);
            } else {
                let pass = self
                    .passes
                    .create(name, self.options()?)
                    .map_err(|it| error(it.to_string()))?;
                pipeline.admits(&pass).map_err(error)?;
                pipeline = pipeline.with(pass);
            }
            if !self.eat(',') {
                break;
            }
        }
        Ok(pipeline)
    }

    fn options(&mut self) -> Result<&'a str, PipelineError> {
        if !self.rest.starts_with('{') {
            return Ok("");
        }
        let len = group_len(self.rest).ok_or_else(|| self.expected("a '}' to match this '{'"))?;
        Ok(&self.take(len)[1..len - 1])
    }
}

/// The length of the quoted or bracketed group that `text` begins with, if it is closed.
fn group_len(text: &str) -> Option<usize> {
    let (mut depth, mut quote) = (0usize, None);
    let last = text.bytes().position(|byte| {
        match (quote, byte) {
            (Some(open), _) if open == byte => quote = None,
            (Some(_), _) => {}
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'{' | b'(') => depth += 1,
            (None, b'}' | b')') => depth -= 1,
            (None, _) => {}
        }
        depth == 0 && quote.is_none()
    });
    Some(last? + 1)
}

/// The pieces of `text`, none empty, between the separators that no quotes or brackets enclose.
pub(super) fn split_outside_quotes(
    text: &str,
    is_separator: fn(u8) -> bool,
) -> Result<Vec<&str>, String> {
    let (mut pieces, mut start, mut at) = (Vec::new(), 0, 0);
    while let Some(&byte) = text.as_bytes().get(at) {
        if b"\"'{(".contains(&byte) {
            let unclosed = || format!("a match for the opening {} in {text}", char::from(byte));
            at += group_len(&text[at..]).ok_or_else(unclosed)?;
            continue;
        }
        if is_separator(byte) {
            pieces.push(text[start..at].trim());
            start = at + 1;
        }
        at += 1;
    }
    pieces.push(text[start..].trim());
    pieces.retain(|piece| !piece.is_empty());
    Ok(pieces)
}

/// `text` without one pair of quotes or braces around all of it.
pub(super) fn unquote(text: &str) -> &str {
    let is_wrapped = text.starts_with(['"', '\'', '{']) && group_len(text) == Some(text.len());
    if is_wrapped { &text[1..text.len() - 1] } else { text }
}

/// `text` as one value of an option.
pub(super) fn quote(text: &str) -> String {
    let is_plain = |c: char| !c.is_whitespace() && !"\"'{}(),".contains(c);
    match text {
        _ if !text.is_empty() && text.chars().all(is_plain) => text.into(),
        _ if !text.contains('"') => format!("\"{text}\""),
        _ if !text.contains('\'') => format!("'{text}'"),
        _ => format!("{{{text}}}"),
    }
}
