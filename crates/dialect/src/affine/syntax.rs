//! The two ways to write a map with its operands: `#map(%i)[%n]` and `[%i + symbol(%n)]`.

use hashbrown::HashMap;
use plica_ir::affine::{AffineExpr, AffineMap, Token, Variable};
use plica_ir::text::{OpParser, OpPrinter, OperandName, ParseResult};
use plica_ir::{Field, Values};
use smallvec::SmallVec;

/// Parses `(%i)[%n]` into `field`: the operands of a map or a set with so many inputs.
pub(super) fn parse_operands(
    p: &mut OpParser,
    field: Field,
    dims: u32,
    symbols: u32,
) -> ParseResult<()> {
    let list = |p: &mut OpParser, open, close| {
        let mut count = 0;
        p.each_between(open, close, |p| p.operand(field).map(|()| count += 1)).map(|()| count)
    };
    let given = (list(p, "(", ")")?, if p.at("[") { list(p, "[", "]")? } else { 0 });
    if given != (dims, symbols) {
        return Err(p.op_error(format_args!(
            "needs {dims} dimensions and {symbols} symbols, not {} and {}",
            given.0, given.1
        )));
    }
    Ok(())
}

/// Prints `(%i)[%n]`.
pub(super) fn print_operands(p: &mut OpPrinter, dims: u32, mut operands: Values) {
    p.text("(");
    p.values(operands.by_ref().take(dims as usize));
    p.text(")");
    if !operands.is_empty() {
        p.text("[");
        p.values(operands);
        p.text("]");
    }
}

/// Parses `#map(%i)[%n]` into two fields, and returns how many results the map has.
pub(super) fn parse_applied(p: &mut OpParser, map: Field, operands: Field) -> ParseResult<usize> {
    let attr = p.attribute(map)?;
    let map: &AffineMap = attr.get(p.context()).expect("the field is a map");
    parse_operands(p, operands, map.dims(), map.symbols())?;
    Ok(map.results().len())
}

/// The values that inline expressions have named so far.
#[derive(Default)]
pub(super) struct Inputs<'a> {
    dims: Names<'a>,
    symbols: Names<'a>,
}

/// Distinct names, in order.
#[derive(Default)]
struct Names<'a> {
    list: SmallVec<[OperandName<'a>; 4]>,
    /// The positions of those that are not among the first [`Self::FEW`].
    later: HashMap<OperandName<'a>, u32>,
}

impl<'a> Names<'a> {
    const FEW: usize = 16;

    fn position(&self, name: OperandName<'a>) -> Option<u32> {
        let early = self.list.iter().take(Self::FEW).position(|&other| other == name);
        early.map(|position| position as u32).or_else(|| self.later.get(&name).copied())
    }

    fn position_or_push(&mut self, name: OperandName<'a>) -> u32 {
        self.position(name).unwrap_or_else(|| {
            let position = self.list.len() as u32;
            self.list.push(name);
            if self.list.len() > Self::FEW {
                self.later.insert(name, position);
            }
            position
        })
    }
}

impl<'a> Inputs<'a> {
    /// Parses an expression. A value keeps the role in which it first appears.
    pub fn parse_expr(&mut self, p: &mut OpParser<'a>) -> ParseResult<AffineExpr> {
        p.affine_expr(&mut |p| {
            let is_symbol = p.eat("symbol");
            if is_symbol {
                p.expect("(")?;
            } else if !p.at_operand() {
                return Ok(None);
            }
            let name = p.operand_name()?;
            if is_symbol {
                p.expect(")")?;
            }
            Ok(Some(match (self.dims.position(name), self.symbols.position(name)) {
                (Some(dim), _) => AffineExpr::dim(dim),
                (_, Some(symbol)) => AffineExpr::symbol(symbol),
                _ if is_symbol => AffineExpr::symbol(self.symbols.position_or_push(name)),
                _ => AffineExpr::dim(self.dims.position_or_push(name)),
            }))
        })
    }

    /// Parses a list of expressions between `open` and `close`.
    pub fn parse_exprs(
        &mut self,
        p: &mut OpParser<'a>,
        open: &str,
        close: &str,
    ) -> ParseResult<SmallVec<[AffineExpr; 4]>> {
        let mut exprs = SmallVec::new();
        p.each_between(open, close, |p| self.parse_expr(p).map(|expr| exprs.push(expr)))?;
        Ok(exprs)
    }

    /// Takes in the values of `other`, and renumbers `exprs`, which are over those.
    pub fn adopt(&mut self, other: &Self, exprs: &mut [AffineExpr]) {
        let renumber = |names: &mut Names<'a>, others: &Names<'a>| -> SmallVec<[u32; 4]> {
            others.list.iter().map(|&name| names.position_or_push(name)).collect()
        };
        let dims = renumber(&mut self.dims, &other.dims);
        let symbols = renumber(&mut self.symbols, &other.symbols);
        for expr in exprs {
            *expr = expr.substitute(|variable| match variable {
                Variable::Dim(old) => AffineExpr::dim(dims[old as usize]),
                Variable::Symbol(old) => AffineExpr::symbol(symbols[old as usize]),
            });
        }
    }

    /// Adds the values to the group `field`, and returns the map from them to `results`.
    pub fn finish(
        self,
        p: &mut OpParser<'a>,
        field: Field,
        results: impl IntoIterator<Item = AffineExpr>,
    ) -> AffineMap {
        self.dims
            .list
            .iter()
            .chain(&self.symbols.list)
            .for_each(|&name| p.push_operand(field, name));
        AffineMap::new(self.dims.list.len() as u32, self.symbols.list.len() as u32, results)
    }
}

/// Parses `[%i + symbol(%n), 0]`, whose operands go into `field`.
pub(super) fn parse_subscripts(p: &mut OpParser, field: Field) -> ParseResult<AffineMap> {
    let mut inputs = Inputs::default();
    let results = inputs.parse_exprs(p, "[", "]")?;
    Ok(inputs.finish(p, field, results))
}

/// Prints `%i + symbol(%n), 0`: expressions over `operands`, of which `dims` are dimensions.
pub(super) fn print_exprs(p: &mut OpPrinter, exprs: &[AffineExpr], dims: u32, operands: &Values) {
    let operand = |variable: Variable| {
        operands.get(variable.operand_index(dims)).expect("each input has an operand")
    };
    p.each(exprs, |p, expr| {
        expr.for_each_token(&mut |token| match token {
            Token::Text(text) => p.text(text),
            Token::Number(number) => p.number(number),
            Token::Variable(dim @ Variable::Dim(_)) => p.value(operand(dim)),
            Token::Variable(symbol) => {
                p.text("symbol(");
                p.value(operand(symbol));
                p.text(")");
            }
        });
    });
}

/// Prints `[%i + symbol(%n), 0]`.
pub(super) fn print_subscripts(p: &mut OpPrinter, map: &AffineMap, operands: &Values) {
    p.text("[");
    print_exprs(p, map.results(), map.dims(), operands);
    p.text("]");
}
