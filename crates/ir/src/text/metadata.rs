//! What a file holds beside its operations.

use hashbrown::HashMap;

use crate::{Blob, Resource};

/// The part of a file that no operation owns, carried from its parser to its printer.
#[derive(Debug, Default)]
pub struct Metadata {
    /// The resources of dialects that are not registered.
    pub dialect_resources: Vec<ResourceGroup>,
    /// The resources that belong to tools.
    pub external_resources: Vec<ResourceGroup>,
    pub(super) mentioned: Mentioned,
}

/// The resources of one dialect or tool.
#[derive(Debug)]
pub struct ResourceGroup {
    /// The dialect or tool.
    pub owner: Vec<u8>,
    /// The keys and their values, in the order of the file.
    pub entries: Vec<(Vec<u8>, ResourceValue)>,
}

/// The value of a resource that is passed through.
#[derive(Debug)]
pub enum ResourceValue {
    /// `true` or `false`.
    Bool(bool),
    /// A string of any bytes.
    String(Vec<u8>),
    /// Aligned data.
    Blob(Blob),
}

/// What the bodies of opaque types and attributes refer to by name or number.
///
/// A body is only text, so these must be printed under the same names again.
#[derive(Debug, Default)]
pub(super) struct Mentioned {
    /// Whole alias definitions, each with its line break.
    pub aliases: Vec<u8>,
    /// The number in the source of each distinct attribute, by its id.
    pub distinct_numbers: HashMap<u64, u64>,
    /// A number above those of all distinct attributes in the source.
    pub next_distinct: u64,
    pub resources: Vec<Resource>,
}

impl Mentioned {
    /// Keeps new distinct attributes from being printed with `number`.
    pub fn reserve_distinct(&mut self, number: u64) {
        self.next_distinct = self.next_distinct.max(number.saturating_add(1));
    }
}
