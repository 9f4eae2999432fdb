//! Which names of ops input may have.

use crate::text::bytes::excerpt;
use crate::{Context, OpName};

impl Context {
    /// The kind of op that input calls `name`, or why input may not have such an op.
    #[inline]
    pub fn admitted_op(&self, name: &[u8]) -> Result<OpName, String> {
        let (registry, shown) = (self.registry(), || excerpt(name));
        let name =
            str::from_utf8(name).ok().filter(|name| !name.is_empty() && !name.contains('\0'));
        let name =
            name.ok_or("an op's name must be UTF-8 text that is not empty and has no NUL")?;
        let (kind, dialect) = (OpName::new(self, name), name.split('.').next().unwrap_or(name));
        if kind.index().is_some() {
            Ok(kind)
        } else if registry.has_dialect(dialect.as_bytes()) {
            Err(format!("there is no operation called '{}'{}", shown(), self.suggestion(name)))
        } else if registry.allows_unregistered() {
            Ok(kind)
        } else {
            let hint = "--allow-unregistered-dialect lets it through";
            Err(format!("the dialect of '{}' is not registered; {hint}", shown()))
        }
    }

    /// The closest registered name, as the end of a message.
    pub(super) fn suggestion(&self, wrong: &str) -> String {
        let names = self.registry().ops().iter().map(|info| info.def().name);
        let distance = |name: &str| match name.split_once('.') {
            Some((_, short)) if short == wrong => 0,
            _ if name.len().abs_diff(wrong.len()) > 2 => usize::MAX,
            _ => strsim::osa_distance(name, wrong),
        };
        let closest = names.min_by_key(|name| distance(name)).filter(|name| distance(name) <= 2);
        closest.map(|name| format!("; did you mean '{name}'?")).unwrap_or_default()
    }
}
