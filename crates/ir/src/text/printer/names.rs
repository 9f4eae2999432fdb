//! What depends on the whole file: aliases, distinct numbers and the names of resources.

use hashbrown::{HashMap, HashSet};

use super::aliases::Aliases;
use crate::text::metadata::Mentioned;
use crate::{Context, Resource};

pub(super) struct Names<'a> {
    pub aliases: Aliases<'a>,
    mentioned: &'a Mentioned,
    distinct_numbers: HashMap<u64, u64>,
    /// The resources in the order of their first use, with their names.
    pub resources: Vec<(Resource, Vec<u8>)>,
    resource_indices: HashMap<Resource, usize>,
    taken_names: HashSet<Vec<u8>>,
    /// The last suffix that was tried for each name.
    suffixes: HashMap<&'a [u8], usize>,
}

impl<'a> Names<'a> {
    pub fn new(cx: &'a Context, aliases: Aliases<'a>, mentioned: &'a Mentioned) -> Self {
        let mut names = Self {
            aliases,
            mentioned,
            distinct_numbers: HashMap::new(),
            resources: Vec::new(),
            resource_indices: HashMap::new(),
            taken_names: HashSet::new(),
            suffixes: HashMap::new(),
        };
        for &resource in &mentioned.resources {
            names.resource_number(cx, resource);
        }
        names
    }

    /// Distinct attributes are numbered as they appear, unless an opaque body relies on a number.
    pub fn distinct_number(&mut self, id: u64) -> u64 {
        if let Some(&number) = self.mentioned.distinct_numbers.get(&id) {
            return number;
        }
        let next = self.mentioned.next_distinct.wrapping_add(self.distinct_numbers.len() as u64);
        *self.distinct_numbers.entry(id).or_insert(next)
    }

    pub fn has_numbered(&self, id: u64) -> bool {
        self.distinct_numbers.contains_key(&id) || self.mentioned.distinct_numbers.contains_key(&id)
    }

    /// The position in `resources`. A name gets a suffix if another resource has taken it.
    pub fn resource_number(&mut self, cx: &'a Context, resource: Resource) -> usize {
        let index = *self.resource_indices.entry(resource).or_insert(self.resources.len());
        if index == self.resources.len() {
            let wanted = resource.name(cx);
            let mut name = wanted.to_vec();
            while !self.taken_names.insert(name.clone()) {
                let suffix = self.suffixes.entry(wanted).or_default();
                *suffix += 1;
                name = [wanted, format!("_{suffix}").as_bytes()].concat();
            }
            self.resources.push((resource, name));
        }
        index
    }
}
