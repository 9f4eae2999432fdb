//! The `label` attribute, by which steps find loops, statements and buffers.

use hashbrown::HashMap;
use plica_ir::{Ir, Op, Value};
use smallvec::SmallVec;

use super::{Schedule, Step};

pub const LABEL: &str = "label";
/// The mark of a loop whose rounds were found to be independent.
pub const VECTORIZE: &str = "vectorize";
/// The mark of a loop that is to be unrolled later.
pub const UNROLL: &str = "unroll";

/// The ops that have had each label. It is filled on first use.
#[derive(Default)]
pub struct Labels(Option<HashMap<String, SmallVec<[Op; 1]>>>);

pub fn label(ir: &Ir, op: Op) -> Option<&str> {
    op.attr_as(ir, LABEL)
}

impl Schedule<'_> {
    /// The one op whose `label` is `name`.
    pub fn find(&mut self, name: &str) -> Step<Op> {
        let ir = &*self.ir;
        let all = self.labels.0.get_or_insert_with(|| {
            let mut all: HashMap<_, SmallVec<_>> = HashMap::new();
            for (op, name) in self.root.walk(ir).filter_map(|op| Some((op, label(ir, op)?))) {
                all.entry(name.to_owned()).or_default().push(op);
            }
            all
        });
        let known = all.get(name).into_iter().flatten().copied();
        let found: Vec<Op> =
            known.filter(|&op| op.is_live(ir) && label(ir, op) == Some(name)).collect();
        match found[..] {
            [op] => Ok(op),
            [] => Err(self.refusal(self.root, format_args!("no op has the label {name:?}"))),
            [_, other, ..] => {
                Err(self.refusal(other, format_args!("several ops have the label {name:?}")))
            }
        }
    }

    /// The buffer that the op labelled `name` gives. `@f:2` is the third argument of the function `f`.
    pub fn find_buffer(&mut self, name: &str) -> Step<Value> {
        let argument = name.strip_prefix('@').and_then(|it| it.rsplit_once(':'));
        let value = match argument {
            Some((function, position)) => self.argument(function, position),
            None => self.find(name)?.results(self.ir).next(),
        };
        let buffer = value.filter(|it| it.ty(self.ir).as_memref(self.ir).is_some());
        buffer.ok_or_else(|| self.refusal(self.root, format_args!("{name:?} names no buffer")))
    }

    fn argument(&self, function: &str, position: &str) -> Option<Value> {
        let ir = &*self.ir;
        let children = self.root.regions(ir).flat_map(|region| region.ops(ir));
        let mut candidates = [self.root].into_iter().chain(children);
        let function =
            candidates.find(|op| op.attr_as::<&str>(ir, "sym_name") == Some(function))?;
        function.regions(ir).next()?.entry(ir)?.arguments(ir).get(position.parse().ok()?)
    }

    /// Gives `op` a label, or takes its label away.
    pub fn set_label(&mut self, op: Op, name: Option<String>) {
        let Some(name) = name else {
            op.remove_attr(self.ir, LABEL);
            return;
        };
        op.set_attr(self.ir, LABEL, self.ir.string(&name));
        if let Some(known) = self.labels.0.as_mut().map(|all| all.entry(name).or_default())
            && !known.contains(&op)
        {
            known.push(op);
        }
    }

    /// The label of `op` with `suffix` added.
    pub(super) fn derived_label(&self, op: Op, suffix: &str) -> Option<String> {
        label(self.ir, op).map(|name| format!("{name}{suffix}"))
    }

    /// The labels of two loops, with a dot between them.
    pub(super) fn joined_label(&self, a: Op, b: Op) -> Option<String> {
        let names: Vec<_> = [a, b].into_iter().filter_map(|op| label(self.ir, op)).collect();
        (!names.is_empty()).then(|| names.join("."))
    }

    /// Adds `suffix` to each label in `copy`, which keeps labels unique.
    pub(super) fn relabel(&mut self, copy: Op, suffix: &str) {
        let renamed =
            copy.walk(self.ir).filter_map(|op| Some((op, self.derived_label(op, suffix)?)));
        for (op, name) in renamed.collect::<Vec<_>>() {
            self.set_label(op, Some(name));
        }
    }

    /// Gives `new` the attributes of `old` that still hold after a step, and a label.
    pub(super) fn inherit(&mut self, old: Op, new: Op, name: Option<String>) {
        let attrs = old.discardable_attrs(self.ir).to_vec();
        new.set_discardable_attrs(self.ir, &attrs);
        new.remove_attr(self.ir, VECTORIZE);
        self.set_label(new, name);
    }
}
