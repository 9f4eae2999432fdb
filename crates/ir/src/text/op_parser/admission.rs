//! Which names of ops input may have.

use crate::diagnostic::suggestion::{closest, hint};
use crate::text::bytes::excerpt;
use crate::{Context, Dialect, OpName};

impl Context {
    /// The kind of op that input calls `name`, or why input may not have such an op.
    #[inline]
    #[doc(hidden)]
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
            Err(self.no_such_op(name))
        } else if registry.allows_unregistered() {
            Ok(kind)
        } else if self.op_meant_by(name).is_some() {
            Err(self.no_such_op(name))
        } else {
            let hint = "--allow-unregistered-dialect lets it through";
            Err(format!("the dialect of '{}' is not registered; {hint}", shown()))
        }
    }

    /// Why an op that is not registered cannot be read in its custom form.
    #[cold]
    pub(super) fn unknown_custom_op(&self, name: &str) -> String {
        let is_foreign = |dialect: &str| !self.registry().has_dialect(dialect.as_bytes());
        match name.split_once('.') {
            Some((dialect, _)) if is_foreign(dialect) && self.op_meant_by(name).is_none() => {
                let [dialect, name] = [dialect, name].map(|it| excerpt(it.as_bytes()));
                format!(
                    "the dialect '{dialect}' is not registered, so '{name}' can only be read in \
                     generic form; convert the file with `mlir-opt --mlir-print-op-generic`, and \
                     read that with `--allow-unregistered-dialect`"
                )
            }
            _ => self.no_such_op(name),
        }
    }

    #[cold]
    fn no_such_op(&self, name: &str) -> String {
        let hint = hint(self.op_meant_by(name));
        format!("there is no operation called '{}'{hint}", excerpt(name.as_bytes()))
    }

    /// The registered op that has `wrong` as its name, but for a slip or a missing dialect.
    fn op_meant_by(&self, wrong: &str) -> Option<&'static str> {
        let registry = self.registry();
        let names = registry.ops().iter().map(|info| info.def().name);
        let mut ops = names.filter_map(|name| Some((name, name.split_once('.')?)));
        let meant = match wrong.split_once('.') {
            None => closest(wrong, ops, |(_, (_, short))| short),
            Some((dialect, short)) if registry.has_dialect(dialect.as_bytes()) => {
                closest(short, ops.filter(|(_, (own, _))| *own == dialect), |(_, (_, short))| short)
            }
            // Many real dialects are close to ours, so the rest of the name must be right.
            Some((dialect, short)) => {
                let dialect =
                    closest(dialect, registry.dialects(), |it| it.name()).map(Dialect::name)?;
                ops.find(|(_, parts)| *parts == (dialect, short))
            }
        };
        meant.map(|(name, _)| name)
    }
}
