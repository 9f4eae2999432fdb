//! `--grad`: reverse-mode differentiation. `docs/gradients.md` is its manual.
//!
//! A copy of the function goes through these steps, a file each:
//!
//! 1. `prepare` inlines calls, and lowers all control flow, `blocks` too, to a few ops of `scf`.
//! 2. `activity` finds what depends on an input and reaches an output.
//! 3. `shadows` gives each active buffer another for its cotangents.
//! 4. `sweep` appends the backward part, which uses forward values regardless of their scope.
//! 5. `recall` mends each such use, by recomputing the value or keeping it on the `tape`.
//! 6. `split` cuts the result in two, if that is asked for.
//! 7. `guard` makes it check, when it is called, that its buffers do not overlap.

mod activity;
mod blocks;
mod buffers;
mod classes;
mod guard;
mod loops;
mod prepare;
mod recall;
mod shadows;
mod shape;
mod split;
mod sweep;
mod tape;

use plica_dialect::func::{Func, Return};
use plica_dialect::stmt::WithGradient;
use plica_ir::{Builder, Diagnostic, InsertPoint, Ir, Location, Mapping, Op, Type, Value};
use plica_rewrite::pass::{OptionValue, Pass, PassContext, PassOption, PassResult};
use plica_rewrite::{CanonicalizeOptions, canonicalize, cse};

use self::activity::Activity;
use self::guard::Guard;
use self::shadows::Shadows;
use self::shape::{end_of, is_float_buffer, is_float_value};
use self::sweep::Sweep;

/// Which values of the forward part are kept for the backward part. The rest are recomputed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Save {
    /// Those that cannot be recomputed, that would need others to be kept, or that come from `math`.
    #[default]
    Auto,
    /// All but constants, views and the counters of loops.
    All,
    /// Only those that cannot be recomputed.
    Least,
}

const SAVE_NAMES: [(&str, Save); 3] =
    [("auto", Save::Auto), ("all", Save::All), ("least", Save::Least)];

impl OptionValue for Save {
    fn placeholder() -> String {
        "auto|all|least".into()
    }

    fn parse(text: &str) -> Result<Self, String> {
        let found = SAVE_NAMES.iter().find(|(name, _)| *name == text);
        found.map(|it| it.1).ok_or_else(|| "auto, all or least".into())
    }

    fn show(&self) -> Option<String> {
        SAVE_NAMES.iter().find(|(_, save)| save == self).map(|it| it.0.into())
    }
}

/// How to differentiate.
#[derive(Clone, Copy, Debug, Default)]
pub struct GradOptions {
    /// What goes on the tape.
    pub save: Save,
    /// Whether to add `@f_forward` and `@f_backward` in place of `@f_grad`.
    pub split: bool,
}

/// Adds the gradient of each function that it names; see [`differentiate`].
#[derive(Clone, Debug, Default)]
pub struct Grad {
    /// The names of the functions.
    pub functions: Vec<String>,
    /// How to differentiate them.
    pub options: GradOptions,
}

impl Pass for Grad {
    const NAME: &str = "grad";
    const SUMMARY: &str = "Add the gradient of a function";

    fn options(&mut self) -> Vec<PassOption<'_>> {
        let GradOptions { save, split } = &mut self.options;
        vec![
            PassOption::new("func", "The functions to differentiate", &mut self.functions),
            PassOption::new("save", "Which values are kept rather than recomputed", save),
            PassOption::new("split", "Add a forward and a backward function", split),
        ]
    }

    fn run(&self, module: Op, cx: &mut PassContext) -> PassResult {
        crate::symbol_dce::require_symbol_table(cx, module, Self::NAME)?;
        let is_named = !self.functions.is_empty();
        module.require(cx, is_named, "needs a function to differentiate, as in --grad=func=f")?;
        for name in &self.functions {
            let found = module.lookup_symbol(cx, cx.string(name)).and_then(|it| it.cast(cx));
            let missing = || module.error(cx, format_args!("has no function {name:?}"));
            let function = found.ok_or_else(missing)?;
            differentiate(cx, function, self.options)?;
        }
        Ok(())
    }
}

/// Adds `@f_grad` after the function `@f`, or else `@f_forward` and `@f_backward`, and returns them.
///
/// `@f_grad` takes the arguments of `@f`, a cotangent for each float result, and a gradient buffer
/// for each float buffer. It returns the cotangents of the float arguments.
///
/// # Errors
/// If something on a path from an input to an output has no derivative. Nothing is added then.
pub fn differentiate(
    ir: &mut Ir,
    function: Func,
    options: GradOptions,
) -> Result<Vec<Func>, Diagnostic> {
    let has_stmt = ir.registry().dialect("stmt").is_some();
    function.require(ir, has_stmt, "cannot be differentiated unless 'stmt' is registered")?;
    function.require(ir, !function.body(ir).is_empty(ir), "has no body to differentiate")?;
    let suffixes: &[&str] = if options.split { &["_forward", "_backward"] } else { &["_grad"] };
    let stem = shape::name_of(ir, function);
    let names: Vec<String> = suffixes.iter().map(|suffix| format!("{stem}{suffix}")).collect();
    for name in &names {
        let is_free = function.lookup_symbol(ir, ir.string(name)).is_none();
        function.require(ir, is_free, format_args!("cannot add {name:?}, whose name is taken"))?;
    }

    let copy = copy_of(ir, function, &names[0]);
    let added = reverse(ir, copy, options, &names).inspect_err(|_| copy.erase(ir))?;
    for &function in &added {
        canonicalize(ir, *function, &CanonicalizeOptions::default())?;
        cse(ir, *function);
    }
    Ok(added)
}

/// A public function with the same body and no attributes, which might not hold for a gradient.
fn copy_of(ir: &mut Ir, function: Func, name: &str) -> Func {
    let signature = function.function(ir).signature(ir);
    let (inputs, results) = (signature.inputs.to_vec(), signature.results.to_vec());
    let source = shape::body_of(ir, function);
    let b = &mut Builder::before(ir, *function);
    b.set_point(InsertPoint::After(*function));
    let (copy, block) = Func::define(b, name, &inputs, &results);
    let arguments = block.arguments(b).to_vec();
    if source.next(b).is_none() {
        let mut mapping: Mapping = source.arguments(b).zip(arguments).collect();
        source.clone_ops_to(b, InsertPoint::End(block), &mut mapping);
    } else {
        let b = &mut b.at_end(block);
        let results = blocks::call_in_place(b, function, &arguments).results(b).to_vec();
        Return::create(b, results);
    }
    copy
}

/// Turns `function` into its own gradient.
fn reverse(
    ir: &mut Ir,
    function: Func,
    options: GradOptions,
    names: &[String],
) -> Result<Vec<Func>, Diagnostic> {
    let snapshots = prepare::prepare(ir, function)?;
    let mut activity = Activity::of(ir, function, &snapshots)?;

    let block = shape::body_of(ir, function);
    let (arguments, end) = (block.arguments(ir).to_vec(), end_of(ir, block));
    let twin_each = |ir: &mut Ir, values: &[Value], test: fn(&Ir, Type) -> bool| {
        let chosen: Vec<Value> = values.iter().copied().filter(|it| test(ir, it.ty(ir))).collect();
        let twin = |value: Value| (value, block.add_argument(ir, value.ty(ir), Location::UNKNOWN));
        chosen.into_iter().map(twin).collect::<Vec<_>>()
    };
    let seeds = twin_each(ir, &end.operands(ir).to_vec(), is_float_value);
    let gradient_buffers = twin_each(ir, &arguments, is_float_buffer);
    let guard = Guard::of(ir, function, &activity, &gradient_buffers);
    let shadows = Shadows::add(ir, block, &mut activity, &gradient_buffers, snapshots)?;

    // Adding shadows may have renewed the results that are returned.
    let results = end.operands(ir).to_vec();
    let floats = |values: &[Value]| -> Vec<Value> {
        values.iter().copied().filter(|value| is_float_value(ir, value.ty(ir))).collect()
    };
    let seeds: Vec<_> = floats(&results).into_iter().zip(seeds.iter().map(|it| it.1)).collect();
    let inputs = floats(&arguments);

    // `end` stays between the two parts until both are complete.
    let mut sweep = Sweep::new(&activity, &shadows);
    let location = function.location(ir);
    let b = &mut Builder::new(ir, InsertPoint::End(block));
    b.set_location(location);
    let cotangents = sweep.block(b, block, end, &seeds, &inputs);
    Return::create(b, cotangents);
    recall::recall(ir, end, sweep.into_mirrors(), &activity, &shadows, options)?;
    let regions: Vec<WithGradient> = function.walk_of(ir).collect();
    regions.into_iter().for_each(|region| prepare::open_region(ir, *region));

    if options.split {
        let halves = split::split(ir, function, end, arguments.len(), &names[1])?;
        guard.add_to(ir, halves[0], false);
        guard.add_to(ir, halves[1], true);
        return Ok(halves);
    }
    end.erase(ir);
    shape::update_signature(ir, function);
    guard.add_to(ir, function, true);
    Ok(vec![function])
}
