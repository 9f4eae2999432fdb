//! What all IR shares: the registered dialects and the uniqued types, attributes and locations.

use std::fmt;
use std::sync::Arc;

use crate::attributes::{AttrStorage, SegmentStarts};
use crate::location::StoredLocation;
use crate::types::StoredType;
use crate::uniquer::Uniquer;
use crate::{Limits, Registry};

/// Owns the registered dialects and every type, attribute and location made with it.
///
/// A context is a handle: a clone is cheap and refers to the same data, and any number of threads
/// may use it at once. What is registered cannot change once the context exists.
#[derive(Clone)]
pub struct Context(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    registry: Registry,
    pub(crate) types: Uniquer<StoredType>,
    pub(crate) attrs: AttrStorage,
    pub(crate) locations: Uniquer<StoredLocation>,
    pub(crate) segment_starts: SegmentStarts,
    pub(crate) verifier_tables: crate::verify::SpareTables,
}

impl Context {
    /// Freezes a registry into a context.
    pub fn new(registry: Registry) -> Self {
        Self(Arc::new(Shared {
            types: Uniquer::default(),
            attrs: AttrStorage::new(registry.attr_defs()),
            locations: Uniquer::default(),
            segment_starts: SegmentStarts::default(),
            verifier_tables: Default::default(),
            registry,
        }))
    }

    /// The dialects and settings that this context was built with.
    #[inline]
    pub fn registry(&self) -> &Registry {
        &self.0.registry
    }

    /// The bounds on what input may ask for.
    #[inline]
    pub fn limits(&self) -> &Limits {
        self.registry().limits()
    }
}

impl Default for Context {
    fn default() -> Self {
        Self::new(Registry::default())
    }
}

/// Two contexts are equal if one is a clone of the other.
impl PartialEq for Context {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Context {}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").finish_non_exhaustive()
    }
}
