//! The resources in a file's metadata.

use super::literal::decode_hex;
use super::{ParseResult, Parser, WINDOW, Window};
use crate::Blob;
use crate::text::bytes::excerpt;
use crate::text::{ResourceGroup, ResourceValue};

/// An entry of the `builtin` group.
struct Entry {
    key: Vec<u8>,
    blob: Blob,
    is_last: bool,
}

impl Parser<'_> {
    pub(super) fn metadata_section(&mut self) -> ParseResult<()> {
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
        let owner = &*self.key("the owner of resources")?;
        if of_dialect && owner == b"builtin" {
            return self.builtin_group();
        }
        if of_dialect && (registry.has_dialect(owner) || !registry.allows_unregistered()) {
            let message = format!("no registered dialect `{}` has resources", excerpt(owner));
            return Err(self.error_at_offset(start, message));
        }
        let mut entries = Vec::new();
        self.list("{", "}", |p| {
            let key = p.key("the key of a resource")?;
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

    /// Reads the weights of a model, on all cores once they have gone on for a while.
    fn builtin_group(&mut self) -> ParseResult<()> {
        self.expect("{")?;
        let mut patience = self.cx.registry().uses_threads().then(|| self.at.position() + WINDOW);
        let mut is_done = self.peek() == b'}';
        while !is_done {
            if patience.take_if(|until| self.at.position() > *until).is_some() {
                is_done = self.share_out_entries()?;
                continue;
            }
            self.look_ahead()?;
            let start = self.offset();
            let Entry { key, blob, is_last } = self.entry()?;
            self.define_resource(&key, blob).ok_or_else(|| {
                let message = format!("the resource `{}` already has other data", excerpt(&key));
                self.error_at_offset(start, message)
            })?;
            is_done = is_last;
        }
        self.expect("}")
    }

    /// Returns whether it read the last entry.
    fn share_out_entries(&mut self) -> ParseResult<bool> {
        let read = |(): &mut (), window: &Window| {
            let (mut p, mut entries) = (self.in_window(window), Vec::<Entry>::new());
            while p.at.position() < window.end() && entries.last().is_none_or(|it| !it.is_last) {
                entries.push(p.entry().ok()?);
            }
            Some((entries, p.trusted_mark()?))
        };
        let mut is_done = false;
        let end = self.read_ahead(0, read, |entries| {
            let has_last = entries.last().filter(|_| !is_done)?.is_last;
            entries.into_iter().try_for_each(|it| self.define_resource(&it.key, it.blob))?;
            is_done = has_last;
            Some(())
        });
        self.go_to(end).map(|()| is_done)
    }

    fn entry(&mut self) -> ParseResult<Entry> {
        Ok(Entry {
            key: self.key("the key of a resource")?,
            blob: self.blob()?,
            is_last: !self.eat(","),
        })
    }

    /// Fails if the resource has other data.
    fn define_resource(&self, key: &[u8], blob: Blob) -> Option<()> {
        let resource = self.source.resource(self.cx, key);
        match resource.blob(self.cx) {
            None => drop(resource.set_blob(self.cx, blob)),
            Some(first) => {
                (first.alignment == blob.alignment && first.data == blob.data).then_some(())?
            }
        }
        Some(())
    }

    /// Reads a name and the colon after it.
    fn key(&mut self, what: &str) -> ParseResult<Vec<u8>> {
        if self.peek() != b'"' && self.peek_identifier().is_none() {
            return Err(self.error(format!("expected {what}")));
        }
        let key = self.identifier_or_string(what)?;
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
