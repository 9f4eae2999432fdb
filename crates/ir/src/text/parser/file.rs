//! What stands between top-level operations: alias definitions and file metadata.

use super::source::{Alias, Aliased};
use super::{ParseResult, Parser};
use crate::AttrKind;
use crate::text::bytes::excerpt;

impl Parser<'_> {
    /// Parses an alias definition or `{-# ... #-}` if one is next, and says whether it did.
    #[inline]
    #[doc(hidden)]
    pub fn top_level_item(&mut self) -> ParseResult<bool> {
        match self.peek() {
            b'#' | b'!' => self.alias_definition()?,
            b'{' if self.at("{-#") => self.list("{-#", "#-}", Self::metadata_section)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn alias_definition(&mut self) -> ParseResult<()> {
        let (start, rest) = (self.offset(), self.rest());
        let name = &rest[..1 + self.sigil_name(rest[0])?.len()];
        if self.alias(name, start).is_some() {
            let message = format!("the alias `{}` is already defined", excerpt(name));
            return Err(self.error_at_offset(start, message));
        }
        if name.contains(&b'.') {
            let message = "an alias cannot have a `.`, which marks the name of a dialect";
            return Err(self.error_at_offset(start, message));
        }
        self.expect("=")?;
        let aliased_before = self.aliased_bytes;
        let value = match name[0] {
            b'!' => Aliased::Type(self.ty()?),
            _ => Aliased::Attr(self.attr()?),
        };
        // Sizes are capped so that their sum over any one definition cannot wrap.
        let size = self.aliased_bytes.wrapping_sub(aliased_before) + (self.offset() - start);
        // A location is printed with aliases again, and anything else in full.
        let keeps_alias = matches!(value, Aliased::Attr(attr) if matches!(attr.kind(self.cx), AttrKind::Location(_)));
        if !keeps_alias && size > self.expansion_limit() {
            return Err(self.too_large(start, self.expansion_limit()));
        }
        let size = size.min(u32::MAX as usize);
        self.define_alias(name, Alias { value, offset: self.offset(), size });
        Ok(())
    }
}
