//! The unit that is built, varied and run.

use plica_dialect::func::{Func, Return};
use plica_ir::builtin::Module;
use plica_ir::function::Function;
use plica_ir::*;

/// A module of its own with a function in it, and one op in that.
#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub module: Op,
    pub function: Function,
    pub target: Op,
}

impl Case {
    /// A function that only returns. That is the target.
    pub fn empty(ir: &mut Ir) -> Self {
        let module = Module::new(ir, Location::UNKNOWN);
        let point = InsertPoint::End(module.block(ir));
        let b = &mut Builder::new(ir, point);
        let (function, entry) = Func::define(b, "f", &[], &[]);
        let target = *Return::create(&mut b.at_end(entry), []);
        Self { module: *module, function: function.function(b), target }
    }

    /// Makes `target` the target of an [empty](Self::empty) case, and returns its results.
    pub(super) fn returning(self, ir: &mut Ir, target: Op) -> Self {
        for (index, result) in target.results(ir).to_vec().into_iter().enumerate() {
            let ty = result.ty(ir);
            self.function.insert_result(ir, index, ty);
            self.target.push_operand(ir, result);
        }
        Self { target, ..self }
    }

    /// A copy, and how the ops correspond.
    pub fn copy_with_mapping(&self, ir: &mut Ir) -> (Self, Mapping) {
        let mut mapping = Mapping::new();
        let module = self.module.clone_to(ir, InsertPoint::TopLevel, &mut mapping);
        let function =
            mapping.op(*self.function).as_function(ir).expect("a copy is of the same kind");
        (Self { module, function, target: mapping.op(self.target) }, mapping)
    }

    pub fn copy(&self, ir: &mut Ir) -> Self {
        self.copy_with_mapping(ir).0
    }

    pub fn erase(self, ir: &mut Ir) {
        self.module.erase(ir);
    }

    pub fn add_argument(&self, ir: &mut Ir, ty: Type) -> Value {
        let count = self.function.signature(ir).inputs.len();
        self.function
            .insert_argument(ir, count, ty, Location::UNKNOWN)
            .expect("the function has a body")
    }

    /// Erases what was only there to compute `value`.
    pub fn erase_dead_trees(&self, ir: &mut Ir, value: Value) {
        let mut values = vec![value];
        while let Some(value) = values.pop() {
            let source = value.is_live(ir).then(|| value.defining_op(ir)).flatten();
            if let Some(op) =
                source.filter(|op| op.is_dead(ir) && !op.is_ancestor_of(ir, self.target))
            {
                values.extend(op.operands(ir));
                op.erase(ir);
            }
        }
    }

    /// The operands in the function that are constants.
    pub fn constant_uses(&self, ir: &Ir) -> Vec<Use> {
        let constants = self.function.walk(ir).filter(|op| op.has_trait::<ConstantLike>(ir));
        constants.flat_map(|op| op.result(ir, 0).uses(ir)).collect()
    }

    /// Removes the arguments that nothing uses, unless there are none.
    pub fn drop_unused_arguments(&self, ir: &mut Ir) -> Option<()> {
        let used: Vec<_> = self.function.arguments(ir)?.map(|it| it.is_used(ir)).collect();
        used.contains(&false).then(|| self.function.retain_arguments(ir, |index| used[index]))
    }

    /// The ops in the function.
    pub fn ops(&self, ir: &Ir) -> Vec<Op> {
        self.function.walk(ir).skip(1).collect()
    }

    /// The values of a type that are sure to be defined at the end of the way to `op`, nearest first.
    pub(super) fn visible(&self, ir: &Ir, op: Op, ty: Type) -> Vec<Value> {
        let mut values = Vec::new();
        let chain = std::iter::successors(Some(op), |op| op.parent(ir));
        for op in chain.take_while(|&op| op != *self.function) {
            let earlier = std::iter::successors(op.previous(ir), |op| op.previous(ir));
            values.extend(earlier.flat_map(|op| op.results(ir)));
            values.extend(op.block(ir).into_iter().flat_map(|block| block.arguments(ir)));
        }
        values.retain(|value| value.ty(ir) == ty);
        values
    }
}
