//! The passes that text can name.

use super::{AnyPass, did_you_mean};

/// Passes by name, for flags and for pipelines that are read from text.
#[derive(Clone, Default)]
pub struct PassRegistry {
    /// Sorted by name.
    passes: Vec<AnyPass>,
}

impl PassRegistry {
    /// A registry with no passes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a pass. The values of its options are their defaults.
    ///
    /// # Panics
    /// If a pass of that name is already there.
    #[must_use]
    #[track_caller]
    pub fn with(mut self, pass: impl Into<AnyPass>) -> Self {
        let pass = pass.into();
        match self.passes.binary_search_by_key(&pass.name(), AnyPass::name) {
            Ok(_) => panic!("the pass '{}' is registered twice", pass.name()),
            Err(index) => self.passes.insert(index, pass),
        }
        self
    }

    /// The passes, sorted by name.
    pub fn passes(&self) -> &[AnyPass] {
        &self.passes
    }

    /// The pass called `name`, or a message that suggests another.
    pub fn get(&self, name: &str) -> Result<&AnyPass, String> {
        self.passes.iter().find(|pass| pass.name() == name).ok_or_else(|| {
            let hint = did_you_mean(name, self.passes.iter().map(AnyPass::name));
            format!("there is no pass '{name}'{hint}")
        })
    }

    /// The pass called `name`, with `options` such as `top-down=false disable-patterns=a,b`.
    pub fn create(&self, name: &str, options: &str) -> Result<AnyPass, String> {
        let mut pass = self.get(name)?.clone();
        pass.configure(options, self)?;
        Ok(pass)
    }
}
