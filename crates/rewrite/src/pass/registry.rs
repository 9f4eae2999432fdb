//! The passes that text can name.

use plica_ir::did_you_mean;

use super::AnyPass;

/// Why a [`PassRegistry`] has no pass to give.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PassError {
    /// No pass has the name.
    #[error("there is no pass '{name}'{hint}")]
    Unknown {
        /// The name that was asked for.
        name: String,
        /// What [`did_you_mean`] says about it.
        hint: String,
    },
    /// The pass refuses its options, for this reason.
    #[error("{0}")]
    Options(String),
}

/// Passes by name, for flags and for pipelines that are read from text.
#[derive(Clone, Default)]
pub struct PassRegistry {
    /// Sorted by name.
    passes: Vec<AnyPass>,
    /// Each heading, with the names of the passes that were added after it.
    groups: Vec<(&'static str, Vec<&'static str>)>,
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
        match self.groups.last_mut() {
            Some((_, names)) => names.push(pass.name()),
            None => self.groups.push(("Passes", vec![pass.name()])),
        }
        match self.passes.binary_search_by_key(&pass.name(), AnyPass::name) {
            Ok(_) => panic!("the pass '{}' is registered twice", pass.name()),
            Err(index) => self.passes.insert(index, pass),
        }
        self
    }

    /// Has the help list the passes that are added from now on under `heading`.
    #[must_use]
    pub fn with_heading(mut self, heading: &'static str) -> Self {
        self.groups.push((heading, Vec::new()));
        self
    }

    /// Each heading that has passes, with those sorted by name.
    pub fn groups(&self) -> impl Iterator<Item = (&'static str, Vec<&AnyPass>)> {
        self.groups.iter().filter(|(_, names)| !names.is_empty()).map(|(heading, names)| {
            (*heading, self.passes.iter().filter(|pass| names.contains(&pass.name())).collect())
        })
    }

    /// The passes, sorted by name.
    pub fn passes(&self) -> &[AnyPass] {
        &self.passes
    }

    /// The pass called `name`.
    pub fn get(&self, name: &str) -> Result<&AnyPass, PassError> {
        self.passes.iter().find(|pass| pass.name() == name).ok_or_else(|| {
            let hint = did_you_mean(name, self.passes.iter().map(AnyPass::name));
            PassError::Unknown { name: name.into(), hint }
        })
    }

    /// The pass called `name`, with `options` such as `top-down=false disable-patterns=a,b`.
    pub fn create(&self, name: &str, options: &str) -> Result<AnyPass, PassError> {
        let mut pass = self.get(name)?.clone();
        pass.configure(options, self).map_err(PassError::Options)?;
        Ok(pass)
    }
}
