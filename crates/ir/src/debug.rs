//! `Debug` for the types that hold closures, or too much to show.

use std::fmt;

use crate::declare::{AttrDef, OpDef, TraitDef, ValueDef};
use crate::execute::{Action, Memory};
use crate::interfaces::RangeContext;
use crate::text::{OpParser, OpPrinter, Parser, Printer, Source};
use crate::{Builder, Dialect, Equivalence, FoldContext, Ir, OpInfo, Registry, Slots, Values};

/// Implements `Debug` for each type as its name, and any fields that are listed after it.
#[doc(hidden)]
#[macro_export]
macro_rules! brief_debug {
    ($($name:ident $(<$($life:lifetime),*>)? $(|$it:ident| { $($field:ident: $value:expr),* })?,)*) => {$(
        impl ::std::fmt::Debug for $name $(<$($life),*>)? {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                $(let $it = self;)?
                f.debug_struct(stringify!($name))
                    $($(.field(stringify!($field), &$value))*)?
                    .finish_non_exhaustive()
            }
        }
    )*};
}

brief_debug! {
    Action,
    AttrDef |it| { name: it.name },
    Builder<'_> |it| { point: it.point() },
    Dialect |it| { name: it.name() },
    Equivalence<'_>,
    FoldContext<'_>,
    Ir |it| { revision: it.revision() },
    Memory,
    OpDef |it| { name: it.name },
    OpInfo |it| { name: it.def().name },
    OpParser<'_>,
    OpPrinter<'_>,
    Parser<'_> |it| { offset: it.offset() },
    Printer<'_>,
    RangeContext<'_>,
    Registry |it| { dialects: it.dialects() },
    Slots,
    Source<'_>,
    TraitDef |it| { name: it.name },
    ValueDef |it| { name: it.name },
}

impl fmt::Debug for Values<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
