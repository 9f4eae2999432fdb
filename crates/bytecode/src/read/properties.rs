//! The attributes of an op.

use plica_ir::{AttrKind, Attribute, NamedAttr, OpDef, OpState, Type};
use smallvec::{SmallVec, smallvec};

use super::Decoder;
use super::cursor::Result;
use super::file::Kind;
use crate::properties::Form;

impl<'a> Decoder<'_, 'a> {
    /// Reads an op's dictionary. Before version 5 that holds the inherent attributes too.
    pub(super) fn op_attrs(&mut self, state: &mut OpState) -> Result<()> {
        let (cx, attr) = (self.context(), self.attr()?);
        let entries = self.dictionary(attr)?;
        let others = match state.name.info(cx) {
            Some(info) => self.take_inherent(info.def(), entries, state),
            None => None,
        };
        state.discardable = match others {
            Some(others) => (!others.is_empty()).then(|| cx.dictionary(&others)),
            None => (!entries.is_empty()).then_some(attr),
        };
        Ok(())
    }

    /// Reads a position in the table of properties, and decodes what is there.
    #[inline]
    pub(super) fn op_properties(&mut self, kind: &Kind, state: &mut OpState) -> Result<()> {
        let (cx, stored) =
            (self.context(), *self.input.pick(&self.file.properties, "set of properties")?);
        let mut stored = Self::new(self.file, stored);
        let name = || kind.name.as_str(cx);
        match (kind.name.info(cx), kind.was_registered) {
            (Some(_), true) => stored.native_properties(kind, state)?,
            (None, false) => state.properties[0] = Some(stored.attr()?),
            (Some(info), false) => {
                let attr = stored.attr()?;
                let entries = stored.dictionary(attr)?;
                if let [other, ..] =
                    self.take_inherent(info.def(), entries, state).as_deref().unwrap_or(entries)
                {
                    return Err(self.error(format_args!(
                        "'{}' has no property {}",
                        name(),
                        other.name.display(cx)
                    )));
                }
            }
            (None, true) => {
                let dialect = name().split('.').next().unwrap_or_default();
                let what = format!("the properties of '{}'", name().escape_debug());
                return Err(self.error(self.file.needs(dialect, &what)));
            }
        }
        stored.input.finish("the properties of an op")
    }

    #[inline]
    fn native_properties(&mut self, kind: &Kind, state: &mut OpState) -> Result<()> {
        for &(index, form) in &kind.layout {
            let value = match form {
                Form::Required => Some(self.attr()?),
                Form::Optional => self.optional_attr()?,
                Form::Flag => self.bool()?.then_some(Attribute::UNIT),
                Form::Sizes(groups) => Some(self.group_sizes(groups)?),
            };
            state.properties[index] = value.or(state.properties[index]);
        }
        Ok(())
    }

    /// Reads sizes that are either listed in order, or each packed with its position.
    fn group_sizes(&mut self, groups: usize) -> Result<Attribute> {
        let mut sizes: SmallVec<[[u8; 4]; 8]> = smallvec![[0; 4]; groups];
        let (count, is_sparse) = self.input.flagged()?;
        let bits = if is_sparse && count > 0 { self.number()?.min(63) } else { 0 };
        for position in 0..count {
            let packed = self.number()?;
            let position = if is_sparse { packed & ((1 << bits) - 1) } else { position };
            self.input.at(&sizes, position, "group")?;
            let size =
                i32::try_from(packed >> bits).map_err(|_| self.error("this group is too large"))?;
            sizes[position as usize] = size.to_le_bytes();
        }
        Ok(self
            .context()
            .attr(AttrKind::DenseArray { element: Type::I32, data: sizes.as_flattened() }))
    }

    /// Makes properties of the entries that `def` declares. If there are any, returns the others.
    fn take_inherent(
        &self,
        def: &OpDef,
        entries: &[NamedAttr],
        state: &mut OpState,
    ) -> Option<SmallVec<[NamedAttr; 8]>> {
        let mut others = SmallVec::<[NamedAttr; 8]>::new();
        for &entry in entries {
            // The sizes had other names up to MLIR 16.
            let index = match entry.name_bytes(self.context()) {
                b"operand_segment_sizes" if def.operand_sizes.is_some() => {
                    def.operand_sizes.map(usize::from)
                }
                b"result_segment_sizes" if def.result_sizes.is_some() => {
                    def.result_sizes.map(usize::from)
                }
                name => def.attr_index(name),
            };
            match index {
                Some(index) => state.properties[index] = Some(entry.value),
                None => others.push(entry),
            }
        }
        (others.len() < entries.len()).then_some(others)
    }

    fn dictionary(&self, attr: Attribute) -> Result<&'a [NamedAttr]> {
        attr.as_dictionary(self.context())
            .ok_or_else(|| self.error("expected a dictionary of attributes"))
    }
}
