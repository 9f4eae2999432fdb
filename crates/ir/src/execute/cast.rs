//! Running `builtin.unrealized_conversion_cast`.

use std::sync::Arc;

use super::{Action, Data, Execute, Plan};
use crate::builtin::UnrealizedConversionCast;
use crate::semantics::{Datum, Erased};
use crate::{Attribute, Context, Ir, Type};

/// One result of a cast. Only the opposite cast can do anything with it.
struct Wrapped {
    position: usize,
    inputs: Arc<(Vec<Type>, Data)>,
}

impl Erased for Wrapped {
    fn attr(&self, _: &Context) -> Option<Attribute> {
        None
    }
}

/// The values of these types that were cast to `values`, if that is what they are.
fn unwrapped(values: &[Datum], types: &[Type]) -> Option<Data> {
    let inputs = &values.first()?.downcast::<Wrapped>()?.inputs;
    let is_in_place = |(position, value): (usize, &Datum)| {
        let wrapped = value.downcast::<Wrapped>();
        wrapped.is_some_and(|it| it.position == position && Arc::ptr_eq(&it.inputs, inputs))
    };
    (inputs.0 == types && values.iter().enumerate().all(is_in_place)).then(|| inputs.1.clone())
}

impl Execute for UnrealizedConversionCast {
    fn action(&self, ir: &Ir, plan: &mut dyn Plan) -> Action {
        let (inputs, outputs) = (plan.slots(self.inputs(ir)), plan.slots(self.outputs(ir)));
        let from: Vec<_> = self.inputs(ir).types().collect();
        let to: Vec<_> = self.outputs(ir).types().collect();
        Action::new(move |m| {
            let values = m.get_all(&inputs);
            if let Some(known) =
                if from == to { Some(values.clone()) } else { unwrapped(&values, &to) }
            {
                return m.set_all(&outputs, known);
            }
            // Casts of casts would otherwise nest as deeply as a loop runs long.
            if values.iter().any(|value| value.downcast::<Wrapped>().is_some()) {
                return Err(super::Stop::unsupported("it does not undo the cast before it"));
            }
            let inputs = Arc::new((from.clone(), values));
            let wrap =
                |position| Datum::Other(Arc::new(Wrapped { position, inputs: inputs.clone() }));
            m.set_all(&outputs, (0..).map(wrap))
        })
    }
}
