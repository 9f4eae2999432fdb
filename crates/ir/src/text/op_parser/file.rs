//! Whole files.

use super::chunks::Sharing;
use super::region::Setting;
use super::{Located, OpParser};
use crate::builtin::Module;
use crate::text::{ParseResult, Parser, Source};
use crate::{Diagnostic, InsertPoint, Ir, Location, Op, OpState};

/// A shorter file is parsed before another thread would have started.
const WORTH_THREADS: usize = 256 << 10;

impl Ir {
    /// Parses and verifies MLIR text, and returns its module. Ops at the top level are put in a
    /// module unless they are one already.
    pub fn parse(&mut self, text: impl AsRef<[u8]>) -> Result<Op, Diagnostic> {
        self.parse_file("<input>", text)
    }

    /// Like [`parse`](Self::parse), for text whose locations are in the file called `name`.
    pub fn parse_file(&mut self, name: &str, text: impl AsRef<[u8]>) -> Result<Op, Diagnostic> {
        let module = self.parse_unverified(&Source::new(self, name, text.as_ref(), 1))?;
        module.verify(self).map(|()| module).inspect_err(|_| module.erase(self))
    }

    /// Parses a file into a module, which may be invalid.
    pub fn parse_unverified(&mut self, source: &Source) -> Result<Op, Diagnostic> {
        let (mut parsed, wrapper) = self.parse_wrapped(source)?;
        let module = match only_op(&parsed, wrapper) {
            Some(op) if op.is::<Module>(&parsed) => parsed.unwrap_op(op),
            _ => wrapper,
        };
        self.absorb(parsed);
        Ok(module)
    }

    /// Parses a file that has exactly one op at its top level, which may be invalid.
    pub fn parse_single_op(&mut self, source: &Source) -> Result<Op, Diagnostic> {
        let (mut parsed, wrapper) = self.parse_wrapped(source)?;
        let Some(op) = only_op(&parsed, wrapper).filter(|op| op.operands(&parsed).is_empty())
        else {
            let message = "the file must have exactly one op at its top level, with no operands";
            return Err(Diagnostic::error(self, wrapper.location(&parsed), message));
        };
        parsed.unwrap_op(op);
        self.absorb(parsed);
        Ok(op)
    }

    /// Parses into a new module in an `Ir` of its own.
    fn parse_wrapped(&self, source: &Source) -> ParseResult<(Ir, Op)> {
        let in_parallel = self.registry().uses_threads() && source.end() >= WORTH_THREADS;
        let parsed = self.parse_as_module(source, in_parallel);
        if parsed.is_ok() || !in_parallel && source.is_in_memory() {
            return parsed;
        }
        // The end of a window may be to blame, or later text that another thread met first.
        drop(parsed);
        source.afresh(self, |whole| self.parse_as_module(whole, false)).unwrap_or_else(|error| {
            let location = Location::file(source.name(), 0, 0);
            Err(Diagnostic::error(self, location, format!("cannot read the file: {error}")))
        })
    }

    fn parse_as_module(&self, source: &Source, in_parallel: bool) -> ParseResult<(Ir, Op)> {
        let mut parser = OpParser::new(Parser::new(self, source), Sharing::new(in_parallel));
        let (module, setting) = parser.new_module();
        parser.inside(setting, OpParser::top_level)?;
        let OpParser { text, mut ir, late_locations, .. } = parser;
        for (target, alias) in late_locations {
            let location = text.resolve_location(alias)?;
            match target {
                Located::Op(op) => op.set_location(&mut ir, location),
                Located::Argument(argument) => argument.set_location(&mut ir, location),
            }
        }
        ir.set_metadata(source.take_metadata());
        Ok((ir, module))
    }
}

fn only_op(ir: &Ir, module: Op) -> Option<Op> {
    let block = module.region(ir, 0).entry(ir)?;
    block.first_op(ir).filter(|&op| block.last_op(ir) == Some(op) && op.successors(ir).len() == 0)
}

impl OpParser<'_> {
    /// Creates a module to parse into, whose region has no block yet.
    pub(super) fn new_module(&mut self) -> (Op, Setting) {
        let location = Location::file(self.source().name(), 0, 0);
        let state = OpState::of::<Module>(&self.ir).at(location);
        let module = self.ir.create(InsertPoint::TopLevel, &state);
        (module, Setting { region: module.region(&self.ir, 0), default_dialect: "builtin" })
    }

    fn top_level(&mut self) -> ParseResult<()> {
        let (block, mut since) = (self.unlabelled_block(), self.mark().position());
        loop {
            self.look_ahead()?;
            if self.at_end() {
                return Ok(());
            }
            if !self.top_level_item()? && !self.shares_out(block, &mut since)? {
                self.operation(block)?;
            }
        }
    }
}
