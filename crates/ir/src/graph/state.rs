//! The description of an op that is about to be created.

use smallvec::SmallVec;

use super::attrs::with_entry;
use crate::{AttrValue, Attribute, Block, Context, Ir, Location, Op, OpName, OpType, Type, Value};

/// Everything that makes up a new op, apart from its place and the contents of its regions.
///
/// A declared op has a typed way to make one, such as `AddI::state`.
#[derive(Clone, Debug)]
pub struct OpState {
    /// The kind of op.
    pub name: OpName,
    /// Where it came from. A [`Builder`](crate::Builder) supplies its own if there is none.
    pub location: Option<Location>,
    /// The operands.
    pub operands: SmallVec<[Value; 4]>,
    /// The type of each result.
    pub result_types: SmallVec<[Type; 4]>,
    /// The inherent attributes, laid out as [`Op::properties`] returns them.
    pub properties: SmallVec<[Option<Attribute>; 4]>,
    /// The dictionary of discardable attributes, unless it would be empty.
    pub discardable: Option<Attribute>,
    /// The blocks that the op may branch to.
    pub successors: SmallVec<[Block; 2]>,
    /// How many regions the op has. They start with no blocks.
    pub regions: usize,
}

impl OpState {
    /// An op that has its declared regions and the defaults of its attributes, and nothing else.
    #[inline]
    pub fn new(cx: &Context, name: OpName) -> Self {
        let (info, mut properties) = (name.info(cx), SmallVec::new());
        for &property in info.map_or(&[None][..], |info| info.initial_properties(cx)) {
            properties.push(property);
        }
        Self {
            name,
            location: None,
            operands: SmallVec::new(),
            result_types: SmallVec::new(),
            properties,
            discardable: None,
            successors: SmallVec::new(),
            regions: info.map_or(0, |info| info.def().fixed_regions()),
        }
    }

    /// Like [`new`](Self::new), for the declared op `T`, which must be registered.
    #[inline]
    #[track_caller]
    pub fn of<T: OpType>(cx: &Context) -> Self {
        Self::new(cx, OpName::of::<T>(cx))
    }

    /// Like [`new`](Self::new), for an op that may or may not be registered.
    pub fn named(cx: &Context, name: &str) -> Self {
        Self::new(cx, OpName::new(cx, name))
    }

    /// Sets the location.
    pub fn at(mut self, location: Location) -> Self {
        self.location = Some(location);
        self
    }

    /// Adds operands.
    pub fn with_operands(mut self, operands: impl IntoIterator<Item = Value>) -> Self {
        self.operands.extend(operands);
        self
    }

    /// Adds results.
    #[inline]
    pub fn with_results(mut self, types: impl IntoIterator<Item = Type>) -> Self {
        types.into_iter().for_each(|ty| self.result_types.push(ty));
        self
    }

    /// Adds successors.
    pub fn with_successors(mut self, blocks: impl IntoIterator<Item = Block>) -> Self {
        self.successors.extend(blocks);
        self
    }

    /// Sets the number of regions.
    pub fn with_regions(mut self, count: usize) -> Self {
        self.regions = count;
        self
    }

    /// Sets an attribute, which is discardable unless the op declares it.
    pub fn with_attr<'c>(mut self, cx: &Context, name: &str, value: impl AttrValue<'c>) -> Self {
        let value = Some(value.to_attr(cx));
        match self.name.info(cx).and_then(|info| info.def().attr_index(name.as_bytes())) {
            Some(index) => self.properties[index] = value,
            None => self.discardable = with_entry(cx, self.discardable, name, value),
        }
        self
    }
}

impl Op {
    /// The state that would create this op again, with empty regions.
    #[track_caller]
    pub fn to_state(self, ir: &Ir) -> OpState {
        let (operands, successors) = (self.operands(ir).to_vec(), self.successors(ir).collect());
        OpState { operands, successors, ..self.unconnected_state(ir) }
    }

    /// The op's state without its operands and successors.
    #[inline]
    #[track_caller]
    pub(super) fn unconnected_state(self, ir: &Ir) -> OpState {
        let (properties, discardable) = ir.attributes(self);
        let state = OpState {
            name: self.kind(ir),
            location: Some(self.location(ir)),
            operands: SmallVec::new(),
            result_types: SmallVec::new(),
            properties: SmallVec::from_slice(properties),
            discardable,
            successors: SmallVec::new(),
            regions: self.region_count(ir),
        };
        state.with_results(self.results(ir).types())
    }
}
