//! Running assertions and branches.

use hashbrown::HashMap;
use plica_ir::Ir;
use plica_ir::execute::{Action, Execute, Plan, Reason, Stop};

use super::{Assert, Br, CondBr, Switch};

impl Execute for Assert {
    fn action(&self, ir: &Ir, plan: &mut dyn Plan) -> Action {
        let (holds, message) = (plan.slot(self.arg(ir)), self.msg(ir).escape_ascii().to_string());
        Action::new(move |m| match m.int(holds, "the condition")?.is_zero() {
            true => Err(Stop::new(Reason::Aborted, &*message)),
            false => Ok(()),
        })
    }
}

impl Execute for Br {
    fn action(&self, _: &Ir, _: &mut dyn Plan) -> Action {
        Action::branch(|_| Ok(0))
    }
}

impl Execute for CondBr {
    fn action(&self, ir: &Ir, plan: &mut dyn Plan) -> Action {
        let condition = plan.slot(self.condition(ir));
        Action::branch(move |m| Ok(m.int(condition, "the condition")?.is_zero().into()))
    }
}

impl Execute for Switch {
    fn action(&self, ir: &Ir, plan: &mut dyn Plan) -> Action {
        let flag = plan.slot(self.flag(ir));
        // Backwards, so that the first of equal cases wins.
        let cases: HashMap<_, _> = self
            .values(ir)
            .into_iter()
            .enumerate()
            .rev()
            .map(|(at, case)| (case, at + 1))
            .collect();
        Action::branch(move |m| Ok(cases.get(m.int(flag, "the flag")?).copied().unwrap_or(0)))
    }
}
