//! The resources of dialects and tools.

use std::borrow::Cow;

use plica_ir::Blob;
use plica_ir::text::{Metadata, ResourceGroup, ResourceValue};

use super::Encoder;
use super::buffer::Buffer;
use crate::format::{ALIASES_KEY, PRODUCER, resource};

/// A larger alignment would have a short text ask for a file of padding.
const LARGEST_ALIGNMENT: usize = 1 << 24;

/// The two resource sections.
#[derive(Default)]
pub struct Resources<'a> {
    pub sizes: Buffer<'a>,
    pub data: Buffer<'a>,
    /// What the start of `data` must be aligned to in the file, or zero.
    pub alignment: usize,
}

enum Value<'a> {
    Declared,
    Bool(bool),
    String(&'a [u8]),
    Blob(&'a Blob),
}

type Items<'a> = Vec<(Cow<'a, [u8]>, Value<'a>)>;

fn items(group: &ResourceGroup) -> Items<'_> {
    let value = |value| match value {
        &ResourceValue::Bool(value) => Value::Bool(value),
        ResourceValue::String(string) => Value::String(string),
        ResourceValue::Blob(blob) => Value::Blob(blob),
    };
    group.entries.iter().map(|(key, each)| (key.into(), value(each))).collect()
}

impl<'a> Resources<'a> {
    /// Call this once all entries are encoded, which finds the builtin resources.
    pub fn new(encoder: &mut Encoder<'a>, metadata: &'a Metadata) -> Result<Self, String> {
        let mut external: Vec<_> = metadata
            .external_resources
            .iter()
            .map(|group| (&group.owner[..], items(group)))
            .collect();
        if let aliases @ [_, ..] = encoder.fragments.aliases() {
            external
                .push((PRODUCER.as_bytes(), vec![(ALIASES_KEY.into(), Value::String(aliases))]));
        }
        let mut this = Self::default();
        this.sizes.count(external.len());
        for (owner, items) in external {
            this.sizes.count(encoder.strings.number(owner.into()));
            this.group(encoder, items)?;
        }

        // These come first, so that a resource's number is its position among them.
        let builtin = encoder.fragments.resources().iter().map(|(resource, name)| {
            (name.clone().into(), resource.blob(encoder.cx).map_or(Value::Declared, Value::Blob))
        });
        let mut dialects = vec![("builtin", builtin.collect::<Items>())];
        for group in &metadata.dialect_resources {
            dialects.push((
                str::from_utf8(&group.owner).map_err(|_| "a dialect's name must be UTF-8")?,
                items(group),
            ));
        }
        for (owner, items) in dialects.into_iter().filter(|(_, items)| !items.is_empty()) {
            this.sizes.count(encoder.dialects.number(owner));
            this.group(encoder, items)?;
        }
        Ok(this)
    }

    fn group(&mut self, encoder: &mut Encoder<'a>, items: Items<'a>) -> Result<(), String> {
        self.sizes.count(items.len());
        for (key, value) in items {
            let start = self.data.len();
            let kind = match value {
                Value::Declared => resource::BLOB,
                Value::Blob(blob) => self.blob(blob).map(|()| resource::BLOB)?,
                Value::Bool(value) => {
                    self.data.byte(value.into());
                    resource::BOOL
                }
                Value::String(string) => {
                    self.data.count(encoder.strings.number(string.into()));
                    resource::STRING
                }
            };
            self.sizes.count(encoder.strings.number(key));
            self.sizes.count(self.data.len() - start);
            self.sizes.byte(kind);
        }
        Ok(())
    }

    fn blob(&mut self, blob: &'a Blob) -> Result<(), String> {
        let alignment = blob.alignment.max(1) as usize;
        if !alignment.is_power_of_two() || alignment > LARGEST_ALIGNMENT {
            return Err(format!(
                "the alignment of a resource must be a power of two up to {LARGEST_ALIGNMENT}"
            ));
        }
        self.alignment = self.alignment.max(alignment);
        self.data.count(alignment);
        self.data.count(blob.data.len());
        self.data.align(alignment);
        self.data.bytes(&blob.data);
        Ok(())
    }
}
