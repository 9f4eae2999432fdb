//! Values keyed by their Rust type.

use std::any::{Any, TypeId};

/// Holds at most one value of each type. It is how interfaces and patterns attach to ops that know
/// nothing of them.
#[derive(Default)]
pub struct Slots(Vec<(TypeId, Box<dyn Any + Send + Sync>)>);

impl Slots {
    /// The value of type `T`.
    #[inline]
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.iter().find(|(id, _)| *id == TypeId::of::<T>())?.1.downcast_ref()
    }

    /// The value of type `T`, which starts as the default.
    pub fn get_or_default<T: Any + Default + Send + Sync>(&mut self) -> &mut T {
        if self.get::<T>().is_none() {
            self.insert(T::default());
        }
        self.0.iter_mut().find_map(|(_, value)| value.downcast_mut()).expect("it is there by now")
    }

    /// Sets the value of type `T`.
    pub fn insert<T: Any + Send + Sync>(&mut self, value: T) {
        self.0.retain(|(id, _)| *id != TypeId::of::<T>());
        self.0.push((TypeId::of::<T>(), Box::new(value)));
    }
}
