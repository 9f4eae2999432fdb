//! The text of expressions, maps and sets.

use std::fmt;

use super::{AffineExpr, AffineKind, AffineMap, AffineOp, IntegerSet, Variable};

impl Variable {
    /// Appends the usual name, such as `d0` or `s1`.
    pub fn write(self, out: &mut Vec<u8>) {
        let (letter, position) = match self {
            Self::Dim(position) => (b'd', position),
            Self::Symbol(position) => (b's', position),
        };
        out.push(letter);
        write_digits(out, position.into());
    }
}

/// A piece of the text of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// Punctuation or an operator, with its spaces.
    Text(&'static str),
    /// Digits.
    Number(u64),
    /// A variable, which the receiver names.
    Variable(Variable),
}

impl AffineExpr {
    /// Hands the expression's text to `emit`, piece by piece.
    pub fn for_each_token(&self, emit: &mut impl FnMut(Token)) {
        Printer(emit).expr(self);
    }

    fn write_plain(&self, out: &mut Vec<u8>) {
        self.for_each_token(&mut |token| match token {
            Token::Text(text) => out.extend_from_slice(text.as_bytes()),
            Token::Number(number) => write_digits(out, number),
            Token::Variable(variable) => variable.write(out),
        });
    }
}

impl AffineMap {
    /// Appends the map's text, such as `(d0)[s0] -> (d0 + s0)`.
    pub fn write(&self, out: &mut Vec<u8>) {
        write_inputs(out, self.dims(), self.symbols());
        out.extend_from_slice(b" -> ");
        write_list(out, b"()", self.results(), |out, result| result.write_plain(out));
    }
}

impl IntegerSet {
    /// Appends the set's text, such as `(d0) : (d0 >= 0)`.
    pub fn write(&self, out: &mut Vec<u8>) {
        write_inputs(out, self.dims(), self.symbols());
        out.extend_from_slice(b" : ");
        write_list(out, b"()", self.constraints(), |out, constraint| {
            constraint.expr.write_plain(out);
            out.extend_from_slice(if constraint.is_equality { b" == 0" } else { b" >= 0" });
        });
    }
}

struct Printer<F>(F);

impl<F: FnMut(Token)> Printer<F> {
    fn text(&mut self, text: &'static str) {
        self.0(Token::Text(text));
    }

    fn expr(&mut self, expr: &AffineExpr) {
        match expr.kind() {
            AffineKind::Dim(position) => self.0(Token::Variable(Variable::Dim(position))),
            AffineKind::Symbol(position) => self.0(Token::Variable(Variable::Symbol(position))),
            // A literal has no sign, and this magnitude is too large for one.
            AffineKind::Constant(i64::MIN) => self.text("(-9223372036854775807 - 1)"),
            AffineKind::Constant(value) => {
                self.text(if value < 0 { "-" } else { "" });
                self.0(Token::Number(value.unsigned_abs()));
            }
            AffineKind::Binary(AffineOp::Add, ..) => {
                for (index, term) in expr.terms().enumerate() {
                    if index == 0 { self.expr(term) } else { self.later_term(term) }
                }
            }
            AffineKind::Binary(AffineOp::Mul, lhs, rhs) if rhs.as_constant() == Some(-1) => {
                self.text("-");
                self.operand(lhs);
            }
            AffineKind::Binary(AffineOp::Mul, lhs, rhs) => self.infix(lhs, " * ", rhs),
            AffineKind::Binary(AffineOp::FloorDiv, lhs, rhs) => self.infix(lhs, " floordiv ", rhs),
            AffineKind::Binary(AffineOp::CeilDiv, lhs, rhs) => self.infix(lhs, " ceildiv ", rhs),
            AffineKind::Binary(AffineOp::Mod, lhs, rhs) => self.infix(lhs, " mod ", rhs),
        }
    }

    fn infix(&mut self, lhs: &AffineExpr, operator: &'static str, rhs: &AffineExpr) {
        self.operand(lhs);
        self.text(operator);
        self.operand(rhs);
    }

    /// Writes anything but a leaf in parentheses.
    fn operand(&mut self, expr: &AffineExpr) {
        if expr.depth() == 0 {
            return self.expr(expr);
        }
        self.text("(");
        self.expr(expr);
        self.text(")");
    }

    /// Writes a term with the sign that joins it to those before.
    fn later_term(&mut self, term: &AffineExpr) {
        let negated = |value: i64| value.checked_neg().filter(|&magnitude| magnitude > 0);
        if let Some(magnitude) = term.as_constant().and_then(negated) {
            self.text(" - ");
            self.expr(&magnitude.into());
        } else if let Some((factor, scale)) = term.by_constant(AffineOp::Mul)
            && let Some(magnitude) = negated(scale)
        {
            self.text(" - ");
            match magnitude {
                1 if factor.operands_of(AffineOp::Add).is_some() => self.operand(factor),
                1 => self.expr(factor),
                _ => self.infix(factor, " * ", &magnitude.into()),
            }
        } else {
            self.text(" + ");
            self.expr(term);
        }
    }
}

fn write_digits(out: &mut Vec<u8>, value: u64) {
    if value >= 10 {
        write_digits(out, value / 10);
    }
    out.push(b'0' + (value % 10) as u8);
}

fn write_inputs(out: &mut Vec<u8>, dims: u32, symbols: u32) {
    write_list(out, b"()", 0..dims, |out, position| Variable::Dim(position).write(out));
    if symbols > 0 {
        write_list(out, b"[]", 0..symbols, |out, position| Variable::Symbol(position).write(out));
    }
}

fn write_list<T>(
    out: &mut Vec<u8>,
    &[open, close]: &[u8; 2],
    items: impl IntoIterator<Item = T>,
    write: impl Fn(&mut Vec<u8>, T),
) {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.extend_from_slice(b", ");
        }
        write(out, item);
    }
    out.push(close);
}

macro_rules! format_as_text {
    ($($type:ty => $write:ident),*) => {$(
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut text = Vec::new();
                self.$write(&mut text);
                f.write_str(&String::from_utf8_lossy(&text))
            }
        }

        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )*};
}

format_as_text!(AffineExpr => write_plain, AffineMap => write, IntegerSet => write);
