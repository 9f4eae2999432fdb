//! `Debug` for the types that hold closures, or too much to show.

use crate::conversion::{Conversion, Converter, Legality, Target, TypeConverter};
use crate::pass::{AnyPass, PassContext, PassManager, PassOption, PassRegistry, PassRun, Pipeline};
use crate::{
    CanonicalizeOptions, Canonicalizer, ConstantPool, Greedy, GreedyOptions, Pattern, PatternSet,
};

plica_ir::brief_debug! {
    AnyPass |it| { name: it.name() },
    CanonicalizeOptions |it| { top_down: it.top_down, region_simplify: it.region_simplify },
    Canonicalizer,
    ConstantPool,
    Conversion,
    Converter<'_, '_>,
    Greedy,
    GreedyOptions |it| { top_down: it.top_down, region_simplify: it.region_simplify },
    Legality,
    PassContext<'_, '_>,
    PassManager<'_>,
    PassOption<'_> |it| { name: it.name(), value: it.value() },
    PassRegistry |it| { passes: it.passes() },
    PassRun<'_> |it| { pass: it.pass, op: it.op },
    Pattern |it| { rule: it.rule() },
    PatternSet,
    Pipeline |it| { text: it.to_string() },
    Target,
    TypeConverter,
}
