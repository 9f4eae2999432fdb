//! The grammar of declared formats, which ops, types and attributes share.

use syn::{Error, LitStr, Result};

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// `` `text` ``: a keyword, punctuation, a space, nothing, or `\n`.
    Literal(String),
    /// `$name`
    Variable(String),
    /// `name`, `name(arguments)` or `name<target>(arguments)`.
    Directive { name: String, target: Option<String>, arguments: Vec<Node> },
    /// `node^`
    Anchor(Box<Node>),
    /// `(then)?` or `(then):(otherwise)?`
    Group { then: Vec<Node>, otherwise: Vec<Node> },
    /// `oilist(clause | clause)`
    Clauses(Vec<Vec<Node>>),
}

pub fn parse(text: &LitStr) -> Result<Vec<Node>> {
    let value = text.value();
    let mut reader = Reader { rest: value.trim_start() };
    let nodes = reader.sequence().and_then(|nodes| {
        reader.expected_if(!reader.rest.is_empty(), "an element").map(|()| nodes)
    });
    nodes.map_err(|message| Error::new(text.span(), message))
}

struct Reader<'a> {
    rest: &'a str,
}

type Read<T> = std::result::Result<T, String>;

impl Reader<'_> {
    fn eat(&mut self, token: char) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expected_if(&self, is_missing: bool, what: &str) -> Read<()> {
        match self.rest.split_whitespace().next() {
            _ if !is_missing => Ok(()),
            Some(next) => Err(format!("expected {what} in the format, at \"{next}\"")),
            None => Err(format!("expected {what}, but the format ends")),
        }
    }

    fn expect(&mut self, token: char) -> Read<()> {
        let found = self.eat(token);
        self.expected_if(!found, &format!("`{token}`"))
    }

    fn take_while(&mut self, what: &str, belongs: fn(char) -> bool) -> Read<String> {
        let (word, rest) =
            self.rest.split_at(self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len()));
        self.expected_if(word.is_empty(), what)?;
        self.rest = rest.trim_start();
        Ok(word.into())
    }

    fn sequence(&mut self) -> Read<Vec<Node>> {
        let mut nodes = Vec::new();
        while !self.rest.is_empty() && !self.rest.starts_with([')', '|']) {
            let node = self.node()?;
            nodes.push(if self.eat('^') { Node::Anchor(Box::new(node)) } else { node });
        }
        Ok(nodes)
    }

    fn node(&mut self) -> Read<Node> {
        if let Some(rest) = self.rest.strip_prefix('`') {
            let (text, rest) = rest
                .split_once('`')
                .ok_or("a literal in the format lacks its closing backquote")?;
            self.rest = rest.trim_start();
            return literal(text);
        }
        if self.eat('$') {
            return Ok(Node::Variable(
                self.take_while("a name", |c| c.is_alphanumeric() || c == '_')?,
            ));
        }
        if self.eat('(') {
            return self.group();
        }
        let before = self.rest;
        let name = self.take_while("a literal in backquotes, a `$field` or a directive", |c| {
            c.is_alphabetic() || c == '-'
        })?;
        let target = self.eat('<').then(|| self.take_while("a type", |c| c != '>')).transpose()?;
        if target.is_some() {
            self.expect('>')?;
        }
        // A parenthesis after a space opens a group, as in `attr-dict ($x^)?`.
        let has_arguments =
            target.is_some() || name == "oilist" || before[name.len()..].starts_with('(');
        if has_arguments {
            self.expect('(')?;
        }
        if name == "oilist" {
            return self.separated('|', Self::sequence).map(Node::Clauses);
        }
        let arguments = if has_arguments { self.separated(',', Self::node)? } else { Vec::new() };
        Ok(Node::Directive { name, target, arguments })
    }

    /// Reads items through the closing parenthesis.
    fn separated<T>(&mut self, separator: char, item: fn(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(')') {
            if !items.is_empty() {
                self.expect(separator)?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn group(&mut self) -> Read<Node> {
        let then = self.sequence()?;
        self.expect(')')?;
        let mut otherwise = Vec::new();
        if self.eat(':') {
            self.expect('(')?;
            otherwise = self.sequence()?;
            self.expect(')')?;
        }
        self.expect('?')?;
        Ok(Node::Group { then, otherwise })
    }
}

fn literal(text: &str) -> Read<Node> {
    const PUNCTUATION: [&str; 22] = [
        "", " ", "\n", "->", "...", ":", ",", "=", "<", ">", "(", ")", "{", "}", "[", "]", "?",
        "+", "-", "*", "|", "/",
    ];
    let text = if text == "\\n" { "\n" } else { text };
    let is_keyword = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_$.".contains(c));
    match is_keyword || PUNCTUATION.contains(&text) {
        true => Ok(Node::Literal(text.into())),
        false => Err(format!(
            "`{text}` in the format is neither one keyword nor one piece of punctuation"
        )),
    }
}

/// Decides where the printed form has spaces, which follows from the neighbouring elements alone.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Spacing {
    /// After a keyword or a variable, or at the start of an op's format.
    #[default]
    Word,
    /// After punctuation such as `,` or `)`.
    Punctuation,
    /// After an opening bracket or an empty literal, which nothing is set apart from.
    Tight,
}

impl Spacing {
    /// Whether a space comes before the keyword or punctuation `text`.
    pub fn before_literal(&mut self, text: &str) -> bool {
        let clings = |set: &str| text.len() == 1 && set.contains(text);
        let space = match self {
            Self::Word => !clings("<>(){}[],"),
            Self::Punctuation => !clings(">)}],"),
            Self::Tight => false,
        };
        let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        *self = match () {
            () if clings("<({[") => Self::Tight,
            () if is_word => Self::Word,
            () => Self::Punctuation,
        };
        space
    }

    /// Whether a space comes before a variable or a directive.
    pub fn before_value(&mut self) -> bool {
        std::mem::replace(self, Self::Word) != Self::Tight
    }
}
