//! Regions and blocks. A long region is printed in pieces on all cores.

use std::ops::ControlFlow;

use smallvec::SmallVec;

use super::OpPrinter;
use crate::relay::relay;
use crate::text::Printer;
use crate::{Block, Ir, Op, Region};

/// About how many ops go into one piece.
const PIECE: usize = 8_000;

/// What [`OpPrinter::region`] prints besides the ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegionStyle {
    /// Whether the entry block gets a label with its arguments, if it has any.
    entry_arguments: bool,
    /// Whether the text says all that is there, so that the parser need not add to it.
    is_explicit: bool,
}

impl RegionStyle {
    /// For a region whose arguments the op's syntax has already named.
    pub const NAMED_ARGUMENTS: Self = Self { entry_arguments: false, is_explicit: false };

    pub(super) const GENERIC: Self = Self { entry_arguments: true, is_explicit: true };

    /// The same style, but an [`ImplicitTerminator`](crate::ImplicitTerminator) is printed even if
    /// it has no operands or attributes.
    pub const fn with_terminator(self) -> Self {
        Self { is_explicit: true, ..self }
    }
}

/// The entry block gets a label if it has arguments, and an implicit terminator is left out.
impl Default for RegionStyle {
    fn default() -> Self {
        Self { entry_arguments: true, is_explicit: false }
    }
}

#[derive(Clone, Copy)]
enum Line {
    Label(Block),
    Op(Op),
}

impl<'a> OpPrinter<'a> {
    /// Prints a region with its braces.
    pub fn region(&mut self, region: Region, style: RegionStyle) {
        let (ir, op) = (self.ir, region.parent(self.ir));
        let default_dialect = op.def(ir).map_or("", |def| def.default_dialect);
        let outer_dialect = std::mem::replace(&mut self.default_dialect, default_dialect);
        let hidden = implied_terminator(ir, region).filter(|_| !style.is_explicit);
        let has_label = move |block: Block| {
            !block.is_entry(ir)
                || style.entry_arguments
                    && (!block.arguments(ir).is_empty() || style.is_explicit && block.is_empty(ir))
        };
        let lines = region.blocks(ir).flat_map(|block| {
            let ops = block.ops(ir).filter(move |&op| Some(op) != hidden).map(Line::Op);
            has_label(block).then_some(Line::Label(block)).into_iter().chain(ops)
        });
        self.text.byte(b'{');
        crate::stack::ensure(|| match self.may_share {
            true => self.share_out(lines.collect()),
            false => lines.for_each(|line| self.line(line)),
        });
        self.newline();
        self.text.byte(b'}');
        self.default_dialect = outer_dialect;
    }

    fn share_out(&mut self, lines: Vec<Line>) {
        let (ir, mut weight) = (self.ir, 0);
        let is_light = |line: &Line, _: &Line| {
            weight += 1 + if let Line::Op(op) = line { op.body_size(ir) } else { 0 };
            weight < PIECE || std::mem::take(&mut weight) == 0
        };
        let pieces: Vec<&[Line]> = lines.chunk_by(is_light).collect();
        if pieces.len() < 3 {
            return lines.iter().for_each(|&line| self.line(line));
        }
        let Self { text, names, indent, default_dialect, .. } = self;
        let (flags, names, indent, default_dialect) =
            (text.flags(), &*names, *indent, *default_dialect);
        let print = |printer: &mut Option<Self>, piece: &[Line]| {
            let printer = printer.get_or_insert_with(|| {
                let (text, names) = (Printer::new(ir, flags), names.clone());
                Self { text, ir, names, indent, default_dialect, may_share: false }
            });
            piece.iter().for_each(|&line| printer.line(line));
            printer.text.take_snug()
        };
        relay(pieces.into_iter(), print, |piece| {
            text.append(piece);
            ControlFlow::Continue(())
        });
    }

    #[inline]
    fn line(&mut self, line: Line) {
        match line {
            Line::Label(block) => self.label(block),
            Line::Op(op) => self.indented(|p| {
                p.newline();
                p.operation(op);
            }),
        }
    }

    fn label(&mut self, block: Block) {
        let ir = self.ir;
        self.newline();
        self.successor(block);
        if !block.arguments(ir).is_empty() {
            self.text.byte(b'(');
            self.each(block.arguments(ir), |p, argument| p.argument(argument, None));
            self.text.byte(b')');
        }
        self.text.byte(b':');

        let names = Self::names_in(&self.names, block.body);
        let mut predecessors: SmallVec<[Block; 8]> = block.predecessors(ir).collect();
        predecessors.sort_unstable_by_key(|&block| names.map(|names| names.block_number(block)));
        match predecessors.len() {
            0 if block.is_entry(ir) => {}
            0 => self.text.text("  // no predecessors"),
            1 => self.text.text("  // pred: "),
            count => {
                self.text.text("  // ");
                self.text.number(count);
                self.text.text(" preds: ");
            }
        }
        self.each(predecessors, Self::successor);
    }
}

/// The terminator of `region`, if the parser would put back the very same op.
fn implied_terminator(ir: &Ir, region: Region) -> Option<Op> {
    region.parent(ir).def(ir)?.traits.iter().find_map(|declared| declared.implicit_terminator)?;
    let last = region.only_block(ir)?.last_op(ir)?;
    let is_bare = last.operands(ir).is_empty() && last.attrs(ir).next().is_none();
    (is_bare && last.regions(ir).all(|inner| inner.ops(ir).next().is_none())).then_some(last)
}
