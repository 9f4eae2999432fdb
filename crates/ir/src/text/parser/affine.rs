//! Affine expressions, maps and integer sets.

use hashbrown::HashMap;

use super::{ParseResult, Parser};
use crate::affine::{AffineExpr, AffineMap, AffineOp, Constraint, IntegerSet};
use crate::text::bytes::excerpt;
use crate::{AttrKind, Attribute};

/// Parses a variable if one is next.
type Variable<'v, 'a> = dyn FnMut(&mut Parser<'a>) -> ParseResult<Option<AffineExpr>> + 'v;

/// The declared inputs of a map or set.
#[derive(Default)]
struct Inputs<'a> {
    dims: u32,
    symbols: u32,
    by_name: HashMap<&'a [u8], AffineExpr>,
}

/// A sum whose last operand is yet to be read. Each open parenthesis suspends one.
#[derive(Default)]
struct Partial {
    /// The terms so far, and whether the next is subtracted.
    sum: Option<(AffineExpr, bool)>,
    /// The factors so far of the current term, the operator after them, and its offset.
    product: Option<(AffineExpr, AffineOp, usize)>,
    /// The number of minus signs before the operand.
    negations: usize,
}

impl<'a> Parser<'a> {
    /// Parses an affine expression. `variable` parses a dimension or symbol if one is next.
    pub fn affine_expr(&mut self, variable: &mut Variable<'_, 'a>) -> ParseResult<AffineExpr> {
        let limit = self.cx.registry().limits().affine_nesting as usize;
        let (mut partial, mut suspended) = (Partial::default(), Vec::new());
        loop {
            while self.eat("-") {
                partial.negations += 1;
            }
            if self.eat("(") {
                let limit = self.cx.registry().limits().nesting as usize;
                if suspended.len() >= limit {
                    return Err(self.too_deep(limit));
                }
                suspended.push(std::mem::take(&mut partial));
                continue;
            }
            let mut operand = match variable(self)? {
                Some(variable) => variable,
                None if self.peek().is_ascii_digit() => AffineExpr::constant(self.integer()?),
                None => return Err(self.error("expected an operand of an affine expression")),
            };
            while let Some(whole) = self.extend_affine(&mut partial, operand, limit)? {
                let Some(outer) = suspended.pop() else { return Ok(whole) };
                self.expect(")")?;
                (partial, operand) = (outer, whole);
            }
        }
    }

    /// Adds `operand` to `partial` and takes the next operator. With none, returns the whole sum.
    fn extend_affine(
        &mut self,
        partial: &mut Partial,
        mut operand: AffineExpr,
        limit: usize,
    ) -> ParseResult<Option<AffineExpr>> {
        let within_limit = |p: &Self, expr: AffineExpr| match expr.depth() as usize > limit {
            true => Err(p.too_deep(limit)),
            false => Ok(expr),
        };
        for _ in 0..std::mem::take(&mut partial.negations) {
            operand = within_limit(self, -operand)?;
        }
        if let Some((lhs, op, offset)) = partial.product.take() {
            if !operand.is_symbolic_or_constant() {
                if op != AffineOp::Mul {
                    let message = "this is not affine: the divisor depends on a dimension";
                    return Err(self.error_at_offset(offset, message));
                } else if !lhs.is_symbolic_or_constant() {
                    let message = "this is not affine: both factors depend on a dimension";
                    return Err(self.error_at_offset(offset, message));
                }
            }
            operand = within_limit(self, AffineExpr::binary(op, lhs, operand))?;
        }
        let offset = self.offset();
        if let Some(op) = self.product_operator() {
            partial.product = Some((operand, op, offset));
            return Ok(None);
        }
        let sum = match partial.sum.take() {
            Some((terms, true)) => within_limit(self, terms - operand)?,
            Some((terms, false)) => within_limit(self, terms + operand)?,
            None => operand,
        };
        let subtracts = self.eat("-");
        if subtracts || self.eat("+") {
            partial.sum = Some((sum, subtracts));
            return Ok(None);
        }
        Ok(Some(sum))
    }

    fn product_operator(&mut self) -> Option<AffineOp> {
        let (op, len) = match self.word() {
            b"" if self.peek() == b'*' => (AffineOp::Mul, 1),
            word @ b"floordiv" => (AffineOp::FloorDiv, word.len()),
            word @ b"ceildiv" => (AffineOp::CeilDiv, word.len()),
            word @ b"mod" => (AffineOp::Mod, word.len()),
            _ => return None,
        };
        self.advance(len);
        Some(op)
    }

    /// Parses a map such as `(d0)[s0] -> (d0 + s0)`, with no `affine_map<>` around it.
    pub fn affine_map(&mut self) -> ParseResult<AffineMap> {
        let inputs = self.affine_inputs()?;
        self.expect("->")?;
        let mut results = Vec::new();
        self.list("(", ")", |p| p.affine_expr_over(&inputs).map(|result| results.push(result)))?;
        Ok(AffineMap::new(inputs.dims, inputs.symbols, results))
    }

    pub(super) fn affine_map_attr(&mut self) -> ParseResult<Attribute> {
        self.expect("<")?;
        let map = self.affine_map()?;
        self.expect(">")?;
        Ok(self.cx.attr(AttrKind::AffineMap(&map)))
    }

    pub(super) fn integer_set_attr(&mut self) -> ParseResult<Attribute> {
        self.expect("<")?;
        let inputs = self.affine_inputs()?;
        self.expect(":")?;
        let mut constraints = Vec::new();
        self.list("(", ")", |p| p.constraint(&inputs).map(|each| constraints.push(each)))?;
        self.expect(">")?;
        let set = IntegerSet::new(inputs.dims, inputs.symbols, constraints);
        Ok(self.cx.attr(AttrKind::IntegerSet(&set)))
    }

    fn constraint(&mut self, inputs: &Inputs<'a>) -> ParseResult<Constraint> {
        let lhs = self.affine_expr_over(inputs)?;
        let relation = self.peek();
        if !((self.eat(">") || self.eat("<") || self.eat("=")) && self.eat("=")) {
            return Err(self.error("expected `>=`, `<=` or `==` in a constraint"));
        }
        let rhs = self.affine_expr_over(inputs)?;
        let expr = if relation == b'<' { rhs - lhs } else { lhs - rhs };
        Ok(Constraint { expr, is_equality: relation == b'=' })
    }

    /// Parses `(dims)[symbols]`.
    fn affine_inputs(&mut self) -> ParseResult<Inputs<'a>> {
        let mut inputs = Inputs::default();
        let mut declare = |p: &mut Self, count: &mut u32, make: fn(u32) -> AffineExpr| {
            let offset = p.offset();
            let name = p.identifier().ok_or_else(|| p.expected("the name of an input"))?;
            if inputs.by_name.insert(name, make(*count)).is_some() {
                let message = format!("`{}` is declared twice", excerpt(name));
                return Err(p.error_at_offset(offset, message));
            }
            *count += 1;
            Ok(())
        };
        self.list("(", ")", |p| declare(p, &mut inputs.dims, AffineExpr::dim))?;
        if self.at("[") {
            self.list("[", "]", |p| declare(p, &mut inputs.symbols, AffineExpr::symbol))?;
        }
        Ok(inputs)
    }

    fn affine_expr_over(&mut self, inputs: &Inputs<'a>) -> ParseResult<AffineExpr> {
        self.affine_expr(&mut |p| {
            let Some(name) = p.peek_identifier() else { return Ok(None) };
            let Some(variable) = inputs.by_name.get(name) else {
                let message = format!("`{}` is not a declared dimension or symbol", excerpt(name));
                return Err(p.error_after_previous(message));
            };
            p.advance(name.len());
            Ok(Some(variable.clone()))
        })
    }
}
