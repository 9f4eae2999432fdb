//! Whole files, with the bodies of their functions parsed on all cores.

use super::region::Setting;
use super::{Located, OpParser, RegionArgument};
use crate::builtin::Module;
use crate::text::{DeferredLocation, Mark, ParseResult, Parser, Source};
use crate::{Context, Diagnostic, InsertPoint, Ir, Location, Op, OpState, SymbolTable};

/// A shorter file is parsed before another thread would have started.
const WORTH_THREADS: usize = 128 << 10;
/// A shorter region is parsed in the time that it takes to hand it over.
const WORTH_POSTPONING: usize = 1 << 10;

/// A region of an isolated op, which was skipped by matching its braces.
pub(super) struct Postponed<'a> {
    setting: Setting,
    arguments: Vec<RegionArgument<'a>>,
    start: Mark,
    end: Mark,
    depth: usize,
}

impl Ir {
    /// Parses and verifies MLIR text, and returns its module. Ops at the top level are put in a
    /// module unless they are one already.
    pub fn parse(&mut self, text: impl AsRef<[u8]>) -> Result<Op, Diagnostic> {
        self.parse_file("<input>", text)
    }

    /// Like [`parse`](Self::parse), for text whose locations are in the file called `name`.
    pub fn parse_file(&mut self, name: &str, text: impl AsRef<[u8]>) -> Result<Op, Diagnostic> {
        let text = text.as_ref();
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let module = self.parse_unverified(&Source::new(self, name, text, 1))?;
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

    /// Parses into a new module in an `Ir` of its own, so that a failure leaves nothing behind.
    fn parse_wrapped(&self, source: &Source) -> ParseResult<(Ir, Op)> {
        if self.registry().uses_threads() && source.text().len() >= WORTH_THREADS {
            // Any trouble is met again on one thread, so that the error is the first in the file.
            return self
                .parse_as_module(source, true)
                .or_else(|_| self.parse_as_module(&source.restarted(), false));
        }
        self.parse_as_module(source, false)
    }

    fn parse_as_module(&self, source: &Source, in_parallel: bool) -> ParseResult<(Ir, Op)> {
        let mut ir = Ir::new(self);
        let state = OpState::of::<Module>(self).at(Location::file(source.name(), 0, 0));
        let module = ir.create(InsertPoint::TopLevel, &state);
        let setting =
            Setting { region: module.region(&ir, 0), default_dialect: "builtin", def: None };

        parse_into(self, &mut ir, source, setting, in_parallel)?;
        ir.set_metadata(source.take_metadata());
        Ok((ir, module))
    }
}

fn parse_into(
    cx: &Context,
    ir: &mut Ir,
    source: &Source,
    setting: Setting,
    in_parallel: bool,
) -> ParseResult<()> {
    let outer = setting.region.parent(ir).body;
    let mut parser = OpParser::new(Parser::new(cx, source), ir, outer);
    parser.postponed = in_parallel.then(Vec::new);
    parser.inside(setting, OpParser::top_level)?;
    let OpParser { ir, late_locations, postponed, .. } = parser;
    resolve_locations(ir, source, &late_locations)?;

    let jobs =
        postponed.into_iter().flatten().map(|job| (job.setting.region.parent(ir), job)).collect();
    ir.lend(jobs, true, |ir, job| job.parse(Parser::new(cx, source), ir)).into_iter().collect()
}

fn only_op(ir: &Ir, module: Op) -> Option<Op> {
    let block = module.region(ir, 0).entry(ir)?;
    block.first_op(ir).filter(|&op| block.last_op(ir) == Some(op) && op.successors(ir).len() == 0)
}

fn resolve_locations(
    ir: &mut Ir,
    source: &Source,
    late: &[(Located, DeferredLocation)],
) -> ParseResult<()> {
    for &(target, alias) in late {
        let location = source.resolve_location(ir, alias)?;
        match target {
            Located::Op(op) => op.set_location(ir, location),
            Located::Argument(argument) => argument.set_location(ir, location),
        }
    }
    Ok(())
}

impl<'a> OpParser<'a> {
    fn top_level(&mut self) -> ParseResult<()> {
        let block = self.unlabelled_block();
        while !self.at_end() {
            if !self.top_level_item()? {
                self.operation(block)?;
            }
        }
        Ok(())
    }

    /// Skips the region at the cursor if it is better left to another thread.
    pub(super) fn postpone(&mut self, setting: Setting, arguments: &[RegionArgument<'a>]) -> bool {
        let (op, start) = (self.op(), self.mark());
        let is_function_body = setting.region.body != op.body
            && setting.region.index(self.ir) == 0
            && !op.has_trait::<SymbolTable>(self.ir);
        let Some(postponed) = self.postponed.as_mut().filter(|_| is_function_body) else {
            return false;
        };
        if !self.text.skip_braces() || self.text.offset() - start.offset() < WORTH_POSTPONING {
            self.text.seek(start);
            return false;
        }
        let (end, depth) = (self.text.mark(), self.text.depth());
        postponed.push(Postponed { setting, arguments: arguments.to_vec(), start, end, depth });
        true
    }
}

impl<'a> Postponed<'a> {
    fn parse(self, mut text: Parser<'a>, ir: &'a mut Ir) -> ParseResult<()> {
        let source = text.source();
        text.seek(self.start);
        (0..self.depth).try_for_each(|_| text.enter())?;
        let outer = self.setting.region.parent(ir).body;
        let mut parser = OpParser::new(text, ir, outer);
        parser.known_end = (self.start.offset(), self.end.offset());
        // A function too short to sample well has about an op on each line that is not nearly
        // blank, and passes add some.
        let most = (self.end.offset() - self.start.offset()) / 16;
        if let ops @ 8..256 = self.end.lines_since(self.start).min(most) {
            self.setting.region.reserve(parser.ir, ops + ops / 8);
        }
        parser.braced_region(self.setting, &self.arguments)?;
        if parser.mark() != self.end {
            return Err(parser.error("the region does not end at the matching brace"));
        }
        resolve_locations(parser.ir, source, &parser.late_locations)
    }
}
