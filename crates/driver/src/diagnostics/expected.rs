//! The comments that `--verify-diagnostics` reads, such as `// expected-error@+1 {{text}}`.

use plica_ir::Severity;
use regex_lite::Regex;

/// Whether a diagnostic that no comment expects is a failure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    All,
    OnlyExpected,
}

/// The expectations of a file, sorted by the line that they are about.
pub struct Expectations(Vec<Expectation>);

struct Expectation {
    severity: Severity,
    /// `None` is `@unknown`: a diagnostic with no place in this file.
    target: Option<u32>,
    text: String,
    pattern: Option<Regex>,
    /// The line and column of the comment.
    written_at: (u32, u32),
    is_met: bool,
}

/// One comment, taken apart.
struct Comment<'a> {
    offset: usize,
    severity: Severity,
    is_pattern: bool,
    /// What follows `@`, or nothing.
    place: &'a str,
    text: Option<&'a str>,
}

impl Expectations {
    /// Finds the comments. A faulty one goes to `complain`, with its line and column.
    pub fn read(text: &[u8], mut complain: impl FnMut(u32, u32, &str)) -> Self {
        let mut all: Vec<Expectation> = Vec::new();
        // `@above` and `@below` pass over lines that have expectations of their own.
        let (mut last_plain, mut waiting) = (None, Vec::<usize>::new());
        for (number, line) in (1u32..).zip(text.split(|&byte| byte == b'\n')) {
            let line = String::from_utf8_lossy(line);
            let Some(comment) = Comment::find(&line) else {
                last_plain = Some(number);
                waiting.drain(..).for_each(|index| all[index].target = Some(number));
                continue;
            };
            match comment.expectation(number, last_plain) {
                Ok(expectation) => {
                    waiting.extend((comment.place == "below").then_some(all.len()));
                    all.push(expectation);
                }
                Err(problem) => complain(number, comment.offset as u32 + 1, &problem),
            }
        }
        all.sort_by_key(|expectation| expectation.target);
        Self(all)
    }

    /// Whether a diagnostic on `line` was expected. It meets the first such expectation that is
    /// still open, so that writing one twice asks for two diagnostics.
    pub fn meet(&mut self, line: Option<u32>, severity: Severity, message: &str) -> bool {
        let first = self.0.partition_point(|expectation| expectation.target < line);
        let on_line = self.0[first..].iter_mut().take_while(|next| next.target == line);
        let fitting = on_line.filter(|next| next.severity == severity && next.accepts(message));
        fitting.min_by_key(|next| next.is_met).map(|chosen| chosen.is_met = true).is_some()
    }

    /// The line, column and message for each expectation that nothing met.
    pub fn unmet(&self) -> impl Iterator<Item = (u32, u32, String)> {
        self.0.iter().filter(|expectation| !expectation.is_met).map(|unmet| {
            let Expectation { severity, text, written_at: (line, column), .. } = unmet;
            (*line, *column, format!("expected {severity} \"{text}\" was not produced"))
        })
    }
}

impl Expectation {
    fn accepts(&self, message: &str) -> bool {
        match &self.pattern {
            Some(pattern) => pattern.is_match(message),
            None => message.contains(&self.text),
        }
    }
}

impl<'a> Comment<'a> {
    fn find(line: &'a str) -> Option<Self> {
        line.match_indices("expected-").find_map(|(offset, prefix)| {
            let rest = &line[offset + prefix.len()..];
            let (severity, rest) = [
                ("error", Severity::Error),
                ("warning", Severity::Warning),
                ("remark", Severity::Remark),
                ("note", Severity::Note),
            ]
            .into_iter()
            .find_map(|(word, severity)| Some((severity, rest.strip_prefix(word)?)))?;
            let is_pattern = rest.starts_with("-re");
            let rest = rest.strip_prefix("-re").unwrap_or(rest).trim_start();
            let (place, rest) = match rest.strip_prefix('@') {
                Some(rest) => rest.split_at(rest.find([' ', '\t', '{'])?),
                None => ("", rest),
            };
            let text = rest.trim().strip_prefix("{{")?.strip_suffix("}}");
            Some(Self { offset, severity, is_pattern, place, text })
        })
    }

    fn expectation(&self, line: u32, last_plain: Option<u32>) -> Result<Expectation, String> {
        let text = self.text.ok_or("an expectation must end its line with '}}'")?;
        let target = match self.place {
            "" | "below" => Some(line),
            "above" => Some(last_plain.ok_or("there is no line above this expectation")?),
            "unknown" => None,
            place => {
                let distance = place.parse().ok().filter(|_| place.starts_with(['+', '-']));
                let distance = distance.ok_or("expected @+N, @-N, @above, @below or @unknown")?;
                Some(line.checked_add_signed(distance).ok_or("this points outside the file")?)
            }
        };
        let pattern = self.is_pattern.then(|| pattern(text)).transpose()?;
        let (severity, written_at) = (self.severity, (line, self.offset as u32 + 1));
        Ok(Expectation { severity, target, text: text.into(), pattern, written_at, is_met: false })
    }
}

/// The regular expression for text in which each `{{...}}` is one and the rest is literal.
fn pattern(mut text: &str) -> Result<Regex, String> {
    let mut whole = String::new();
    while let Some((literal, rest)) = text.split_once("{{") {
        let mut end = rest.find("}}").ok_or("a regular expression lacks its closing '}}'")?;
        // In `{{a{2}}}` the expression takes the first closing brace.
        if rest[end..].starts_with("}}}") && rest[..end].rfind('{') > rest[..end].rfind('}') {
            end += 1;
        }
        whole += &format!("{}(?:{})", regex_lite::escape(literal), &rest[..end]);
        text = &rest[end + 2..];
    }
    whole += &regex_lite::escape(text);
    Regex::new(&whole).map_err(|error| format!("this regular expression is invalid: {error}"))
}
