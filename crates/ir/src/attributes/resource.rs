//! Large constants that are kept outside the IR and referred to by name.

use std::sync::OnceLock;

use crate::Context;

/// A named place for a [`Blob`], which may be filled after attributes refer to it, or never.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Resource(u32);

/// The data of a [`Resource`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    /// The alignment that the data asks for when a program loads it, a power of two.
    pub alignment: u32,
    /// The bytes.
    pub data: Vec<u8>,
}

pub(super) struct StoredResource {
    name: Box<[u8]>,
    blob: OnceLock<Blob>,
}

impl Context {
    /// A new, empty resource. It differs from every other, even one of the same name.
    pub fn new_resource(&self, name: &[u8]) -> Resource {
        let stored = StoredResource { name: name.into(), blob: OnceLock::new() };
        Resource(self.0.attrs.resources.push(stored).try_into().expect("too many resources"))
    }
}

impl Resource {
    /// The name it was made with.
    pub fn name(self, cx: &Context) -> &[u8] {
        &self.stored(cx).name
    }

    /// The data, once it is set.
    pub fn blob(self, cx: &Context) -> Option<&Blob> {
        self.stored(cx).blob.get()
    }

    /// Sets the data. If it is already set, changes nothing and returns false.
    pub fn set_blob(self, cx: &Context, blob: Blob) -> bool {
        self.stored(cx).blob.set(blob).is_ok()
    }

    fn stored(self, cx: &Context) -> &StoredResource {
        cx.0.attrs.resources.get(self.0 as usize).expect("this resource is from another context")
    }
}
