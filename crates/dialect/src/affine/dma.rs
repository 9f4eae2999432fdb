//! Copies that run in the background.
//!
//! As in MLIR, these ops have one flat list of operands, which their maps divide up, and the maps
//! are not among their declared attributes.

use plica_ir::affine::AffineMap;
use plica_ir::interfaces::{Effect, EffectKind, Effects, MemoryEffects};
use plica_ir::text::{OpParser, OpPrinter, ParseResult, Syntax};
use plica_ir::*;
use smallvec::SmallVec;

use super::syntax::{parse_subscripts, print_subscripts};
use super::{AppliedMap, Role};
use crate::memref::Cast;

/// Starts to copy elements from one buffer to another, and to signal the end on a tag element.
///
/// The operands are the source, the target and the tag, each followed by the operands of its map;
/// the number of elements; and optionally a stride and the number of elements in each stride.
#[op("affine.dma_start")]
pub struct DmaStart {
    inputs: Operands,
}

/// Waits until the copy with this tag is done.
///
/// The operands are the tag, the operands of its map, and the number of elements.
#[op("affine.dma_wait")]
pub struct DmaWait {
    inputs: Operands,
}

/// What tells the two ops apart.
struct Layout {
    /// The name of the map of each buffer.
    maps: &'static [&'static str],
    /// How many operands may follow the buffers.
    counts: &'static [usize],
}

const START: Layout = Layout { maps: &["src_map", "dst_map", "tag_map"], counts: &[1, 3] };
const WAIT: Layout = Layout { maps: &["tag_map"], counts: &[1] };
const INPUTS: Field = DmaStart::INPUTS;

/// An element of a buffer.
struct Place<'a> {
    memref: Value,
    map: &'a AffineMap,
    operands: Values<'a>,
}

impl Layout {
    /// The places and the remaining operands of `op`, unless a map or an operand is missing.
    fn split<'a>(&self, ir: &'a Ir, op: Op) -> Option<(SmallVec<[Place<'a>; 3]>, Values<'a>)> {
        let (mut rest, mut places) = (op.operands(ir), SmallVec::new());
        for name in self.maps {
            let (memref, map) = (rest.next()?, op.attr_as::<&AffineMap>(ir, name)?);
            let (count, len) = (map.inputs(), rest.len());
            (count <= len).then_some(())?;
            places.push(Place { memref, map, operands: rest.clone().slice(0..count) });
            rest = rest.slice(count..len);
        }
        Some((places, rest))
    }

    fn parts<'a>(&self, ir: &'a Ir, op: Op) -> (SmallVec<[(Value, AppliedMap); 3]>, Values<'a>) {
        let (places, counts) = self.split(ir, op).expect("the op is valid");
        let applied = |place: Place| (place.memref, AppliedMap::new(place.map, place.operands));
        (places.into_iter().map(applied).collect(), counts)
    }

    fn build<T: OpType>(
        &self,
        b: &mut Builder,
        places: impl IntoIterator<Item = (Value, AppliedMap)>,
        counts: impl IntoIterator<Item = Value>,
    ) -> T {
        let mut state = OpState::of::<T>(b);
        for (name, (memref, subscripts)) in self.maps.iter().zip(places) {
            state = state.with_attr(b, name, subscripts.map);
            state.operands.extend([memref].into_iter().chain(subscripts.operands));
        }
        state.operands.extend(counts);
        T::wrap(b.create(state))
    }

    fn parse(&self, p: &mut OpParser) -> ParseResult<()> {
        let mut inputs = SmallVec::<[usize; 3]>::new();
        for name in self.maps {
            p.operand(INPUTS)?;
            let map = parse_subscripts(p, INPUTS)?;
            inputs.push(map.inputs());
            p.set_discardable_attribute(name, map);
            p.expect(",")?;
        }
        // The list may end in a comma.
        let mut counts = 0;
        while p.at_operand() {
            p.operand(INPUTS)?;
            counts += 1;
            if !p.eat(",") {
                break;
            }
        }
        for (index, count) in inputs.into_iter().enumerate() {
            p.expect(if index == 0 { ":" } else { "," })?;
            p.type_of(INPUTS)?;
            (0..count).for_each(|_| p.push_type(INPUTS, Type::INDEX));
        }
        (0..counts).for_each(|_| p.push_type(INPUTS, Type::INDEX));
        Ok(())
    }

    fn print(&self, p: &mut OpPrinter, op: Op) {
        let ir = p.ir();
        let (places, counts) = self.split(ir, op).expect("the op is valid");
        p.text(" ");
        for Place { memref, map, operands } in &places {
            p.value(*memref);
            print_subscripts(p, map, operands);
            p.text(", ");
        }
        p.values(counts);
        p.text(" : ");
        p.types(places.iter().map(|place| place.memref.ty(ir)));
    }

    fn verify(&self, ir: &Ir, op: Op) -> Result<(), Diagnostic> {
        let parts = self.split(ir, op).filter(|(_, counts)| self.counts.contains(&counts.len()));
        let Some((places, counts)) = parts else {
            let maps = self.maps.join("', '");
            return Err(op.error(ir, format_args!("needs '{maps}', and operands that fit")));
        };
        op.require(ir, counts.types().all(Type::is_index), "needs counts of type index")?;
        places.into_iter().try_for_each(|Place { memref, operands, .. }| {
            let ty = memref.ty(ir);
            op.require(ir, ty.as_memref(ir).and(ty.shape(ir)).is_some(), "needs ranked memrefs")?;
            Role::Dimension.verify(ir, op, operands)
        })
    }
}

impl DmaStart {
    /// Creates an op from the source, the target and the tag, each a buffer with subscripts.
    pub fn build(
        b: &mut Builder,
        places: [(Value, AppliedMap); 3],
        elements: Value,
        stride_and_elements: Option<[Value; 2]>,
    ) -> Self {
        START.build(
            b,
            places,
            [elements].into_iter().chain(stride_and_elements.into_iter().flatten()),
        )
    }

    /// The source, the target and the tag, each a buffer with subscripts; and the other operands.
    pub fn parts(self, ir: &Ir) -> (SmallVec<[(Value, AppliedMap); 3]>, Values<'_>) {
        START.parts(ir, *self)
    }
}

impl DmaWait {
    /// Creates an op from the tag, which is a buffer with subscripts.
    pub fn build(b: &mut Builder, tag: (Value, AppliedMap), elements: Value) -> Self {
        WAIT.build(b, [tag], [elements])
    }

    /// The tag, which is a buffer with subscripts; and the number of elements.
    pub fn parts(self, ir: &Ir) -> (SmallVec<[(Value, AppliedMap); 3]>, Values<'_>) {
        WAIT.parts(ir, *self)
    }
}

macro_rules! laid_out {
    ($($op:ident: $layout:ident),*) => {$(
        impl Syntax for $op {
            fn parse(p: &mut OpParser) -> ParseResult<()> {
                $layout.parse(p)
            }

            fn print(self, p: &mut OpPrinter) {
                $layout.print(p, *self);
            }
        }

        impl Verify for $op {
            fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
                $layout.verify(ir, *self)
            }
        }

        impl Fold for $op {
            fn fold(self, cx: &FoldContext) -> Option<Folded> {
                (0..self.inputs(cx).len()).find_map(|index| Cast::skip_in(cx, *self, index))
            }
        }
    )*};
}

laid_out!(DmaStart: START, DmaWait: WAIT);

impl MemoryEffects for DmaStart {
    fn memory_effects(&self, ir: &Ir) -> Effects {
        let (places, _) = START.split(ir, **self).expect("the op is valid");
        let kinds = [EffectKind::Read, EffectKind::Write, EffectKind::Write];
        kinds
            .into_iter()
            .zip(places)
            .map(|(kind, it)| Effect { kind, on: Some(it.memref) })
            .collect()
    }
}
