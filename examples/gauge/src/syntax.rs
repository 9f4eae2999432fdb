//! Reads a program into trees whose names are resolved.
//!
//! ```text
//! function = "fn" name "(" [name [unit] {"," name [unit]}] ")" "=" expr
//! expr     = "let" name "=" expr "in" expr
//!          | "if" sum "<" sum "then" expr "else" expr
//!          | "repeat" count "from" name "=" expr "with" expr
//!          | sum
//! sum      = product {("+" | "-") product}
//! product  = atom {("*" | "/") atom}
//! atom     = number [unit] | name | name "(" [expr {"," expr}] ")" | "(" expr ")"
//! unit     = "[" power {("*" | "/") power} "]"
//! power    = ("kg" | "m" | "s" | "1") ["^" count]
//! ```
//!
//! A function may call those before it. The last is `main`, and only its parameters have units.

use std::str::FromStr;

use plica::{Context, Diagnostic, Location, did_you_mean};

use crate::dialect::Quantity;

/// The most tokens in a function, which bounds how deep anything recurses.
const MOST_TOKENS: usize = 400;

pub struct Function<'a> {
    pub name: &'a str,
    pub place: Location,
    pub parameters: Vec<Quantity>,
    pub body: Expr,
}

pub struct Expr {
    pub place: Location,
    pub kind: Box<Kind>,
}

pub enum Kind {
    Number(f64, Quantity),
    /// The position among the variables in scope, the outermost first.
    Variable(usize),
    Binary(Operator, Expr, Expr),
    /// The position of the function, and the arguments.
    Call(usize, Vec<Expr>),
    Let {
        value: Expr,
        body: Expr,
    },
    IfLess {
        lhs: Expr,
        rhs: Expr,
        then: Expr,
        otherwise: Expr,
    },
    Repeat {
        count: u32,
        first: Expr,
        next: Expr,
    },
}

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
}

type Parsed<T> = Result<T, Diagnostic>;

/// The functions of a program, in order.
pub fn parse<'a>(cx: &'a Context, file: &str, text: &'a str) -> Parsed<Vec<Function<'a>>> {
    let tokens = tokens(cx, file, text);
    let mut p = Parser { cx, tokens, at: 0, start: 0, functions: Vec::new(), scope: Vec::new() };
    while p.functions.last().is_none_or(|last| last.name != "main") {
        let function = p.function()?;
        p.functions.push(function);
    }
    if p.peek().is_empty() { Ok(p.functions) } else { Err(p.expected("the end, after `main`")) }
}

/// Words, numbers and single signs, and at the end an empty token.
fn tokens<'a>(cx: &Context, file: &str, text: &'a str) -> Vec<(&'a str, Location)> {
    let (file, mut tokens) = (cx.string(file), Vec::new());
    let mut end = Location::file(file, 1, 1);
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.split('#').next().unwrap_or(line);
        let place = |rest: &str| Location::file(file, number, (line.len() - rest.len()) as u32 + 1);
        let mut rest = line.trim_start();
        while let Some(first) = rest.chars().next() {
            let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
            let word = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
            let (token, after) = rest.split_at(word.max(first.len_utf8()));
            tokens.push((token, place(rest)));
            (end, rest) = (place(after), after.trim_start());
        }
    }
    tokens.push(("", end));
    tokens
}

struct Parser<'a> {
    cx: &'a Context,
    tokens: Vec<(&'a str, Location)>,
    at: usize,
    /// The first token of the function that is being read.
    start: usize,
    functions: Vec<Function<'a>>,
    scope: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        self.tokens[self.at].0
    }

    fn here(&self) -> Location {
        self.tokens[self.at].1
    }

    fn error(&self, place: Location, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.cx, place, message)
    }

    fn expected(&self, what: &str) -> Diagnostic {
        self.error(self.here(), format!("expected {what}"))
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_there = self.peek() == token;
        self.at += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Takes a token from which `read` makes something.
    fn take<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        let value = read(self.peek()).ok_or_else(|| self.expected(what))?;
        self.at += 1;
        Ok(value)
    }

    fn name(&mut self) -> Parsed<&'a str> {
        self.take("a name", |token| token.starts_with(char::is_alphabetic).then_some(token))
    }

    fn number<T: FromStr>(&mut self, what: &str) -> Parsed<T> {
        self.take(what, |token| token.parse().ok())
    }

    /// Reads what follows `(`, up to and with `)`.
    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(")") {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected("`,` or `)`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn function(&mut self) -> Parsed<Function<'a>> {
        (self.start, self.scope) = (self.at, Vec::new());
        if !self.eat("fn") {
            return Err(self.expected("a function; the last is `main`"));
        }
        let (place, name) = (self.here(), self.name()?);
        if let Some(first) = self.functions.iter().find(|it| it.name == name) {
            let error = self.error(place, format!("'{name}' is defined twice"));
            return Err(error.with_note(self.cx, first.place, "the first is here"));
        }
        self.expect("(")?;
        let parameters = self.list(|p| {
            let parameter = p.name()?;
            p.scope.push(parameter);
            if name == "main" { p.unit() } else { Ok(Quantity::default()) }
        })?;
        self.expect("=")?;
        Ok(Function { name, place, parameters, body: self.expr()? })
    }

    fn check_length(&self) -> Parsed<()> {
        let is_short = self.at - self.start <= MOST_TOKENS;
        if is_short { Ok(()) } else { Err(self.error(self.here(), "this function is too long")) }
    }

    fn expr(&mut self) -> Parsed<Expr> {
        self.check_length()?;
        let place = self.here();
        let kind = if self.eat("let") {
            let (value, body) = self.binding("in")?;
            Kind::Let { value, body }
        } else if self.eat("repeat") {
            let count = self.number("a count")?;
            self.expect("from")?;
            let (first, next) = self.binding("with")?;
            Kind::Repeat { count, first, next }
        } else if self.eat("if") {
            let (lhs, (), rhs) = (self.sum()?, self.expect("<")?, self.sum()?);
            let ((), then) = (self.expect("then")?, self.expr()?);
            let ((), otherwise) = (self.expect("else")?, self.expr()?);
            Kind::IfLess { lhs, rhs, then, otherwise }
        } else {
            return self.sum();
        };
        Ok(Expr { place, kind: kind.into() })
    }

    /// Reads `name = value KEYWORD body`, where the body sees the name.
    fn binding(&mut self, keyword: &str) -> Parsed<(Expr, Expr)> {
        let (name, (), value) = (self.name()?, self.expect("=")?, self.expr()?);
        self.expect(keyword)?;
        self.scope.push(name);
        let body = self.expr()?;
        self.scope.pop();
        Ok((value, body))
    }

    fn sum(&mut self) -> Parsed<Expr> {
        self.chain([("+", Operator::Add), ("-", Operator::Sub)], |p| {
            p.chain([("*", Operator::Mul), ("/", Operator::Div)], Self::atom)
        })
    }

    fn chain(
        &mut self,
        signs: [(&str, Operator); 2],
        operand: fn(&mut Self) -> Parsed<Expr>,
    ) -> Parsed<Expr> {
        let mut lhs = operand(self)?;
        loop {
            self.check_length()?;
            let place = self.here();
            let Some((_, operator)) = signs.into_iter().find(|(sign, _)| self.eat(sign)) else {
                return Ok(lhs);
            };
            lhs = Expr { place, kind: Kind::Binary(operator, lhs, operand(self)?).into() };
        }
    }

    fn atom(&mut self) -> Parsed<Expr> {
        let place = self.here();
        if self.eat("(") {
            return Ok((self.expr()?, self.expect(")")?).0);
        }
        let kind = match self.name() {
            Err(_) => Kind::Number(self.number("a value")?, self.unit()?),
            Ok(name) if self.eat("(") => self.call(name, place)?,
            Ok(name) => Kind::Variable(self.resolve("variable", name, place, &self.scope)?),
        };
        Ok(Expr { place, kind: kind.into() })
    }

    fn call(&mut self, name: &str, place: Location) -> Parsed<Kind> {
        let names: Vec<_> = self.functions.iter().map(|it| it.name).collect();
        let callee = self.resolve("function", name, place, &names)?;
        let arguments = self.list(Self::expr)?;
        let (wanted, given) = (self.functions[callee].parameters.len(), arguments.len());
        if wanted != given {
            return Err(
                self.error(place, format!("'{name}' takes {wanted} arguments, not {given}"))
            );
        }
        Ok(Kind::Call(callee, arguments))
    }

    fn resolve(&self, what: &str, name: &str, place: Location, known: &[&str]) -> Parsed<usize> {
        known.iter().rposition(|it| *it == name).ok_or_else(|| {
            self.error(place, format!("there is no {what} '{name}'{}", did_you_mean(name, known)))
        })
    }

    /// Reads a unit, if one is there.
    fn unit(&mut self) -> Parsed<Quantity> {
        let one = Quantity::default();
        let (mut unit, mut sign) = (one, self.eat("[").then_some(1));
        while let Some(direction) = sign {
            let base = self.take("kg, m or s", |token| match token {
                "kg" => Some(Quantity { kg: 1, ..one }),
                "m" => Some(Quantity { m: 1, ..one }),
                "s" => Some(Quantity { s: 1, ..one }),
                _ => (token == "1").then_some(one),
            })?;
            let power: u8 = if self.eat("^") { self.number("a small count")? } else { 1 };
            let product = unit.zip(base, |a, b| a.checked_add(b * direction * i32::from(power)));
            unit = product.ok_or_else(|| self.expected("a shorter unit"))?;
            sign = self.take("`*`, `/` or `]`", |token| match token {
                "*" => Some(Some(1)),
                "/" => Some(Some(-1)),
                _ => (token == "]").then_some(None),
            })?;
        }
        Ok(unit)
    }
}
