//! What stands between top-level operations: alias definitions and file metadata.

use super::literal::decode_hex;
use super::source::{Alias, Aliased};
use super::{ParseResult, Parser};
use crate::AttrKind;
use crate::Blob;
use crate::text::bytes::excerpt;
use crate::text::{ResourceGroup, ResourceValue};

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

    fn metadata_section(&mut self) -> ParseResult<()> {
        let start = self.offset();
        let Some(key) = self.identifier() else {
            return Err(self.error("expected `dialect_resources` or `external_resources`"));
        };
        self.expect(":")?;
        match key {
            b"dialect_resources" => self.list("{", "}", |p| p.resource_group(true)),
            b"external_resources" => self.list("{", "}", |p| p.resource_group(false)),
            _ => {
                let message = format!("file metadata has no section `{}`", excerpt(key));
                Err(self.error_at_offset(start, message))
            }
        }
    }

    fn resource_group(&mut self, of_dialect: bool) -> ParseResult<()> {
        let (start, registry) = (self.offset(), self.cx.registry());
        // Bytecode may give an owner any name, which is then printed in quotes.
        let owner = &*self.identifier_or_string("the owner of resources")?;
        self.expect(":")?;
        if of_dialect && owner == b"builtin" {
            return self.list("{", "}", Self::builtin_resource);
        }
        if of_dialect && (registry.has_dialect(owner) || !registry.allows_unregistered()) {
            let message = format!("no registered dialect `{}` has resources", excerpt(owner));
            return Err(self.error_at_offset(start, message));
        }
        let mut entries = Vec::new();
        self.list("{", "}", |p| {
            let key = p.resource_key()?;
            p.resource_value().map(|value| entries.push((key, value)))
        })?;

        let metadata = &mut self.source.names().metadata;
        let groups = match of_dialect {
            true => &mut metadata.dialect_resources,
            false => &mut metadata.external_resources,
        };
        match groups.last_mut() {
            Some(last) if last.owner == owner => last.entries.append(&mut entries),
            _ => groups.push(ResourceGroup { owner: owner.to_vec(), entries }),
        }
        Ok(())
    }

    fn builtin_resource(&mut self) -> ParseResult<()> {
        let (start, key) = (self.offset(), self.resource_key()?);
        let blob = self.blob()?;
        let resource = self.source.names().resource(self.cx, &key);
        match resource.blob(self.cx) {
            None => drop(resource.set_blob(self.cx, blob)),
            Some(first) if first.alignment == blob.alignment && first.data == blob.data => {}
            Some(_) => {
                let message = format!("the resource `{}` already has other data", excerpt(&key));
                return Err(self.error_at_offset(start, message));
            }
        }
        Ok(())
    }

    fn resource_key(&mut self) -> ParseResult<Vec<u8>> {
        if self.peek() != b'"' && self.peek_identifier().is_none() {
            return Err(self.error("expected the key of a resource"));
        }
        let key = self.identifier_or_string("the key of a resource")?;
        self.expect(":").map(|()| key.into_owned())
    }

    fn resource_value(&mut self) -> ParseResult<ResourceValue> {
        let value = self.at("true");
        if self.eat("true") || self.eat("false") {
            Ok(ResourceValue::Bool(value))
        } else if self.rest().starts_with(b"\"0x") {
            self.blob().map(ResourceValue::Blob)
        } else if self.peek() == b'"' {
            Ok(ResourceValue::String(self.string()?.into_owned()))
        } else {
            Err(self.error("expected a string, `true` or `false`"))
        }
    }

    /// Parses a hex string whose first four bytes are the alignment of the rest.
    fn blob(&mut self) -> ParseResult<Blob> {
        let start = self.offset();
        let parts = self.hex_string().and_then(|digits| {
            let (alignment, data) = digits.split_at_checked(8)?;
            Some((u32::from_le_bytes(decode_hex(alignment)?.try_into().ok()?), decode_hex(data)?))
        });
        let message = match parts {
            None => "expected a hex string, with four bytes of alignment and then the data",
            Some((alignment, _)) if alignment.count_ones() > 1 => {
                "the alignment in the first four bytes must be a power of two"
            }
            Some((alignment, data)) => return Ok(Blob { alignment, data }),
        };
        Err(self.error_at_offset(start, message))
    }
}
