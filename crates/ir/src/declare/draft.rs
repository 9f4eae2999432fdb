//! Turns the fields of a declared op into its state. Typed builders are a few calls to this.

use smallvec::SmallVec;

use super::{Arity, Field, OpDef};
use crate::{AttrValue, Attribute, Block, Ir, Op, OpState, Type, Value};

#[doc(hidden)]
pub struct Draft<'a> {
    ir: &'a Ir,
    def: &'static OpDef,
    /// Borrowed, because a state is too large to move about.
    state: &'a mut OpState,
    operand_sizes: SmallVec<[i32; 8]>,
    /// The result types that were given, each with its group.
    results: SmallVec<[(u8, Type); 2]>,
}

#[doc(hidden)]
impl<'a> Draft<'a> {
    #[inline]
    pub fn new(ir: &'a Ir, def: &'static OpDef, state: &'a mut OpState) -> Self {
        Self { ir, def, state, operand_sizes: SmallVec::new(), results: SmallVec::new() }
    }

    /// Sets the next group of operands.
    #[inline]
    pub fn operands(&mut self, values: impl IntoIterator<Item = Value>) {
        let before = self.state.operands.len();
        values.into_iter().for_each(|value| self.state.operands.push(value));
        self.operand_sizes.push((self.state.operands.len() - before) as i32);
    }

    #[inline]
    pub fn results(&mut self, group: u8, types: impl IntoIterator<Item = Type>) {
        self.results.extend(types.into_iter().map(|ty| (group, ty)));
    }

    #[inline]
    pub fn attr<'c>(&mut self, index: u8, value: impl AttrValue<'c>) {
        self.state.properties[index as usize] = Some(value.to_attr(self.ir));
    }

    pub fn successors(&mut self, blocks: impl IntoIterator<Item = Block>) {
        self.state.successors.extend(blocks);
    }

    pub fn regions(&mut self, count: usize) {
        self.state.regions += count;
    }

    /// Works out the result types that were not given.
    #[inline]
    #[track_caller]
    pub fn finish(&mut self) {
        let mut result_sizes = SmallVec::<[i32; 8]>::new();
        for (group, declared) in (0..).zip(self.def.results) {
            let before = self.state.result_types.len();
            for &(_, ty) in self.results.iter().filter(|(owner, _)| *owner == group) {
                self.state.result_types.push(ty);
            }
            if declared.arity == Arity::One && self.state.result_types.len() == before {
                let implied = self
                    .def
                    .implied_type(self.ir, Field::Result(group), &|field| self.given(field));
                if implied.is_none() && self.def.hooks.infer_types.is_none() {
                    self.fail("the type of a result does not follow from these operands");
                }
                self.state.result_types.extend(implied);
            }
            result_sizes.push((self.state.result_types.len() - before) as i32);
        }
        self.def.record_sizes(
            self.ir,
            &mut self.state.properties,
            &self.operand_sizes,
            &result_sizes,
        );
        // The hook gives every type, so those that the declaration implies are not enough.
        if let Some(infer) = self.def.hooks.infer_types.filter(|_| self.results.is_empty()) {
            self.state.result_types.clear();
            let inferred = infer(self.ir, self.state);
            self.state.result_types = inferred.unwrap_or_else(|reason| self.fail(&reason)).into();
        }
    }

    #[cold]
    #[track_caller]
    fn fail(&self, reason: &str) -> ! {
        panic!("'{}' cannot be built: {reason}", self.def.name)
    }

    #[inline]
    fn given(&self, field: Field) -> Option<Type> {
        match field {
            Field::Operand(group) if self.operand_sizes[group as usize] > 0 => {
                let start: i32 = self.operand_sizes[..group as usize].iter().sum();
                Some(self.state.operands[start as usize].ty(self.ir))
            }
            Field::Result(group) => Some(self.results.iter().find(|(owner, _)| *owner == group)?.1),
            Field::Attr(index) => self.state.properties[index as usize]?.ty(self.ir),
            _ => None,
        }
    }

    /// The inherent attribute at `index`, or else its default.
    #[inline]
    #[track_caller]
    pub fn read<T: AttrValue<'a>>(ir: &'a Ir, op: Op, index: u8) -> Option<T> {
        let default = || Some(op.def(ir)?.attrs[index as usize].default?(ir));
        let attr: Attribute = op.properties(ir)[index as usize].or_else(default)?;
        Some(T::from_attr(ir, attr).unwrap_or_else(|| malformed(ir, op, index)))
    }

    /// Like [`read`](Self::read), for an attribute that valid IR always has.
    #[inline]
    #[track_caller]
    pub fn read_required<T: AttrValue<'a>>(ir: &'a Ir, op: Op, index: u8) -> T {
        Self::read(ir, op, index).unwrap_or_else(|| malformed(ir, op, index))
    }
}

#[cold]
#[track_caller]
fn malformed(ir: &Ir, op: Op, index: u8) -> ! {
    let attr = op.def(ir).map_or("", |def| def.attrs[index as usize].name);
    panic!("the attribute '{attr}' of '{}' is missing or of the wrong kind", op.name(ir))
}
