//! The resources of dialects and tools.

use std::sync::PoisonError;

use plica_ir::Blob;
use plica_ir::text::{Metadata, Parser, ResourceGroup, ResourceValue, Source};

use super::cursor::{Cursor, Result};
use super::file::File;
use crate::format::{ALIASES_KEY, PRODUCER, resource};

/// A key, and its value unless it is only declared.
type Item<'a> = (&'a [u8], Option<ResourceValue>);

impl<'a> File<'a> {
    pub fn read_resources(&mut self, mut sizes: Cursor<'a>, mut data: Cursor<'a>) -> Result<()> {
        let mut aliases = None;
        for _ in 0..sizes.count()? {
            let owner = self.string(&mut sizes)?;
            let items = self.resource_items(&mut sizes, &mut data)?;
            match &items[..] {
                [(ALIASES_KEY, Some(ResourceValue::String(text)))]
                    if owner == PRODUCER.as_bytes() =>
                {
                    aliases = self.strings.iter().copied().find(|string| string == text);
                }
                _ => self.metadata.external_resources.push(group(owner, items)),
            }
        }
        while !sizes.rest().is_empty() {
            let owner = sizes.pick(&self.dialects, "dialect")?.name;
            let items = self.resource_items(&mut sizes, &mut data)?;
            let registry = self.cx.registry();
            if owner == "builtin" {
                self.builtin_resources(items).map_err(|message| sizes.error(message))?;
            } else if registry.allows_unregistered() && registry.dialect(owner).is_none() {
                self.resources.extend(items.iter().map(|_| None));
                self.metadata.dialect_resources.push(group(owner.as_bytes(), items));
            } else {
                return Err(sizes.error(self.needs(owner, "its resources")));
            }
        }
        aliases
            .map_or(Ok(()), |text| self.define_aliases(text).map_err(|message| data.error(message)))
    }

    /// Call this once no more text will be parsed.
    pub fn take_metadata(&mut self) -> Metadata {
        let mut metadata = self.source_mut().take_metadata();
        metadata.dialect_resources.append(&mut self.metadata.dialect_resources);
        metadata.external_resources.append(&mut self.metadata.external_resources);
        metadata
    }

    fn source_mut(&mut self) -> &mut Source<'a> {
        self.source.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    fn builtin_resources(&mut self, items: Vec<Item>) -> Result<(), &'static str> {
        let cx = self.cx;
        for (key, value) in items {
            let resource = self.source_mut().resource(cx, key);
            self.resources.push(Some(resource));
            match value {
                None => {}
                Some(ResourceValue::Blob(blob)) if resource.blob(cx).is_none() => {
                    _ = resource.set_blob(cx, blob)
                }
                Some(_) => return Err("a builtin resource must be one blob"),
            }
        }
        Ok(())
    }

    fn define_aliases(&mut self, text: &'a [u8]) -> Result<(), String> {
        let (cx, source) = (self.cx, self.source_mut());
        source.continue_with(text);
        let mut parser = Parser::new(cx, source);
        while parser.top_level_item().map_err(|error| error.message().to_owned())? {}
        if parser.at_end() { Ok(()) } else { Err("expected the definition of an alias".into()) }
    }

    fn resource_items(
        &self,
        sizes: &mut Cursor<'a>,
        data: &mut Cursor<'a>,
    ) -> Result<Vec<Item<'a>>> {
        let count = sizes.count()?;
        let item = |_| {
            let key = self.string(sizes)?;
            let (mut input, kind) = (data.take(sizes.number()?)?, sizes.byte()?);
            let value = match kind {
                _ if input.rest().is_empty() => return Ok((key, None)),
                resource::BLOB => ResourceValue::Blob(blob(&mut input)?),
                resource::BOOL => ResourceValue::Bool(input.byte()? != 0),
                resource::STRING => ResourceValue::String(self.string(&mut input)?.to_vec()),
                _ => return Err(sizes.error(format_args!("there is no resource of kind {kind}"))),
            };
            input.finish("a resource").map(|()| (key, Some(value)))
        };
        (0..count).map(item).collect()
    }
}

fn group(owner: &[u8], items: Vec<Item>) -> ResourceGroup {
    let entries = items.into_iter().filter_map(|(key, value)| Some((key.to_vec(), value?)));
    ResourceGroup { owner: owner.to_vec(), entries: entries.collect() }
}

fn blob(input: &mut Cursor) -> Result<Blob> {
    let (alignment, len) = (input.number()?, input.number()?);
    // MLIR gives an empty blob the alignment 0.
    input.align(alignment.max(1))?;
    let alignment = alignment.try_into().map_err(|_| input.error("this alignment is too large"))?;
    Ok(Blob { alignment, data: input.bytes(len)?.to_vec() })
}
