//! Transfers between buffers that run in the background.

use std::ops::Range;

use plica_ir::constraint::{Index, MemRef};
use plica_ir::text::{OpParser, OpPrinter, ParseResult, Syntax};
use plica_ir::*;

use super::Cast;
use super::access::verify_indices;

/// Begins to copy elements between buffers. A [`DmaWait`] on the same tag waits for the end.
#[op("memref.dma_start")]
pub struct DmaStart {
    /// The source and its indices, the target and its indices, the number of elements, the tag and
    /// its indices, and perhaps a stride and the number of elements in each stride.
    arguments: Operands,
}

impl DmaStart {
    /// The positions of the source, the target and the tag, each followed by its indices.
    pub(super) fn places(self, ir: &Ir) -> Option<[Range<usize>; 3]> {
        let operands = self.arguments(ir);
        let place = |start: usize| {
            let end = start + 1 + operands.get(start)?.ty(ir).as_memref(ir)?.shape?.len();
            (end <= operands.len()).then_some(start..end)
        };
        let source = place(0)?;
        let target = place(source.end)?;
        let tag = place(target.end + 1)?;
        Some([source, target, tag])
    }
}

impl Syntax for DmaStart {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        const ALL: Field = DmaStart::ARGUMENTS;
        let place = |p: &mut OpParser| {
            let start = p.operand_count(ALL);
            p.operand(ALL)?;
            p.each_between("[", "]", |p| p.operand(ALL)).map(|()| start)
        };
        let source = place(p)?;
        p.expect(",")?;
        let target = place(p)?;
        p.expect(",")?;
        p.operand(ALL)?;
        p.expect(",")?;
        let tag = place(p)?;
        while p.eat(",") {
            p.operand(ALL)?;
        }
        p.attributes()?;
        for position in 0..p.operand_count(ALL) {
            if [source, target, tag].contains(&position) {
                p.expect(if position == source { ":" } else { "," })?;
                p.type_of(ALL)?;
            } else {
                p.push_type(ALL, Type::INDEX);
            }
        }
        Ok(())
    }

    fn print(self, p: &mut OpPrinter) {
        let ir = p.ir();
        let places = self.places(ir).expect("only a valid op has custom syntax");
        let mut start = 0;
        let items = std::iter::from_fn(|| {
            let place = places.iter().find(|place| place.start == start);
            let value = self.arguments(ir).get(start)?;
            start = place.map_or(start + 1, |place| place.end);
            Some((value, place))
        });
        p.text(" ");
        p.each(items, |p, (value, place)| {
            p.value(value);
            if let Some(place) = place {
                p.text("[");
                p.values(self.arguments(ir).slice(place.clone()).skip(1));
                p.text("]");
            }
        });
        p.attributes(*self, &[]);
        p.text(" : ");
        p.each(places, |p, place| p.ty(self.operand(ir, place.start).ty(ir)));
    }
}

impl Verify for DmaStart {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let places = self.places(ir).ok_or_else(|| {
            self.error(ir, "needs a source, a target, a count and a tag, with an index for each dimension of each memref")
        })?;
        let rest = self.arguments(ir).len() - places[2].end;
        self.require(
            ir,
            rest == 0 || rest == 2,
            "takes a stride and a count for it after the tag, or neither",
        )?;
        let is_memref = |position| places.iter().any(|place| place.start == position);
        let mut types = self.arguments(ir).types().enumerate();
        let are_indices = types.all(|(position, ty)| ty.is_index() || is_memref(position));
        self.require(ir, are_indices, "needs indices, counts and a stride of type index")
    }
}

impl Fold for DmaStart {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        self.places(cx)?.iter().find_map(|place| Cast::skip_in(cx, *self, place.start))
    }
}

/// Waits until the transfer with this tag has ended.
#[op("memref.dma_wait", format = "$tag `[` $indices `]` `,` $count attr-dict `:` type($tag)")]
pub struct DmaWait {
    tag: Operand<MemRef>,
    indices: Operands<Index>,
    /// The number of elements in the transfer.
    count: Operand<Index>,
}

impl Verify for DmaWait {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        verify_indices(ir, *self, self.tag(ir), self.indices(ir))
    }
}

impl Fold for DmaWait {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        Cast::skip_in(cx, *self, 0)
    }
}
