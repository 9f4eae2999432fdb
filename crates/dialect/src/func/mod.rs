//! The `func` dialect: functions, and calls to them.

mod call;
mod function;
mod inlining;

pub use call::{Call, CallIndirect, Constant};
pub use function::{Func, Return};

use plica_ir::{Dialect, dialect};

/// The `func` dialect.
pub fn dialect() -> Dialect {
    dialect!("func": Func, Return, Call, CallIndirect, Constant)
}
