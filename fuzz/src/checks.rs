//! One function for each target. Each panics if plica mishandles the input, and otherwise tells
//! whether the input was valid enough to reach the deeper checks.

use std::collections::HashMap;
use std::sync::LazyLock;

use plica::interfaces::Callable;
use plica::interpret::{Behaviour, Difference, Effort, Random, Sampler, Verdict};
use plica::pass::{AnyPass, Pipeline};
use plica::text::PrintFlags;
use plica::transforms::schedule::{Schedule, Script};
use plica::{Context, InsertPoint, Ir, Mapping, Op, Opt, Outcome, Visibility};

use super::programs::{self, Choices};
use super::seeds;

static TOOL: LazyLock<Opt> = LazyLock::new(Opt::new);

/// Text or bytecode is refused with an error, or it survives each form in which it can be written.
pub fn file(input: &[u8]) -> bool {
    let run = |flags: &[&str], input: &[u8]| {
        let always = ["--allow-unregistered-dialect", "--mlir-disable-threading"];
        TOOL.run(always.iter().chain(flags), input)
    };
    let accepted = |outcome: Outcome| {
        assert!(outcome.success, "{}", outcome.stderr);
        outcome.stdout
    };
    let first = run(&["--emit-bytecode"], input);
    if !first.success {
        assert!(first.stderr.contains("error: ") && !first.stderr.contains(" panicked"));
        return false;
    }
    let whole = ["--mlir-print-op-generic", "--mlir-print-debuginfo"];
    let (direct, again) = (accepted(run(&whole, input)), accepted(run(&whole, &first.stdout)));
    let trip = run(&["--verify-roundtrip"], input);
    // As in MLIR, the first print drops the operand of `%i * 0`, and an empty list of attributes.
    let is_lossy = trip.stderr.contains("affine") || renumbered(&direct).contains("_attrs = []");
    if trip.stderr.contains("custom form: the IR differs") && is_lossy {
        accepted(run(&["--verify-roundtrip"], &accepted(run(&[], input))));
    } else {
        accepted(trip);
    }
    let (direct, again) = (renumbered(&direct), renumbered(&again));
    assert!(direct == again, "bytecode changes the IR:\n{direct}\n{again}");
    true
}

/// `text` with its distinct attributes numbered as they appear. Only which are equal matters.
fn renumbered(text: &[u8]) -> String {
    let (text, mut numbers) = (String::from_utf8_lossy(text), HashMap::new());
    let pieces = text.split("distinct[").enumerate().map(|(at, piece)| {
        let Some((old, rest)) = piece.split_once(']').filter(|_| at > 0) else {
            return piece.into();
        };
        let next = numbers.len();
        format!("distinct[{}]{rest}", numbers.entry(old).or_insert(next))
    });
    pieces.collect()
}

/// The first line names a sample program, and the others are steps. A step that is taken keeps
/// the results, and one that is refused changes nothing.
pub fn schedule(input: &[u8]) -> bool {
    let input = String::from_utf8_lossy(input);
    let (name, steps) = input.split_once('\n').unwrap_or_default();
    let Some(sample) = seeds::scheduled().find(|it| it.name == name) else { return false };
    let mut subject = Subject::parse(sample.text.as_bytes()).expect("the samples are valid");
    subject.schedule(steps)
}

/// Each pass takes any valid program, and keeps it valid and its results the same.
pub fn passes(input: &[u8]) -> bool {
    let Some(mut subject) = Subject::parse(input) else { return false };
    let (original, promises) = (subject.module, subject.observe());
    for pass in PASSES.iter() {
        subject.module =
            original.clone_to(&mut subject.ir, InsertPoint::TopLevel, &mut Mapping::new());
        subject.run(pass, &promises);
    }
    true
}

/// The input chooses a program, and then steps and passes, none of which may change its results.
pub fn pipelines(input: &[u8]) -> bool {
    let mut choices = Choices::new(input);
    let passes: Vec<_> = (0..6).map(|_| choices.pick(&PASSES)).collect();
    let steps = programs::steps(&mut choices);
    let text = programs::program(&mut choices);
    let mut subject = Subject::parse(text.as_bytes()).unwrap_or_else(|| panic!("invalid:\n{text}"));
    let promises = subject.observe();
    subject.schedule(&steps);
    passes.into_iter().all(|pass| subject.run(pass, &promises))
}

/// Every stock pass that can run with no file and no other program, and some with other options.
static PASSES: LazyLock<Vec<AnyPass>> = LazyLock::new(|| {
    let registry = TOOL.passes();
    let names = registry.passes().iter().map(AnyPass::name);
    let plain = names.filter(|name| !["grad", "schedule"].contains(name)).map(|name| (name, ""));
    let others = [
        ("affine-loop-tile", "tile-size=3 separate"),
        ("affine-loop-unroll", "unroll-full unroll-full-threshold=5"),
        ("canonicalize", "top-down=false region-simplify=aggressive"),
        ("grad", "func=f"),
    ];
    plain.chain(others).map(|(name, options)| registry.create(name, options).unwrap()).collect()
});

/// A valid module.
struct Subject {
    ir: Ir,
    module: Op,
}

/// What each public function does, by its name.
type Promises = Vec<(plica::Attribute, Behaviour)>;

impl Subject {
    fn parse(text: &[u8]) -> Option<Self> {
        let mut ir = Ir::new(&Context::new(TOOL.registry().allow_unregistered().single_threaded()));
        let module = ir.parse(text).ok()?;
        Some(Self { ir, module })
    }

    fn text(&self) -> String {
        let mut text = Vec::new();
        self.module.write(&self.ir, &PrintFlags::default(), &mut text).unwrap();
        String::from_utf8_lossy(&text).into_owned()
    }

    fn observe(&self) -> Promises {
        const EFFORT: Effort = Effort { exhaustive: 8, samples: 8, steps: 3000 };
        let ir = &self.ir;
        let is_called_from_outside = |op: &Op| {
            op.interface::<dyn Callable>(ir).is_some_and(|it| !it.callable_region(ir).is_empty(ir))
                && op.visibility(ir) == Visibility::Public
        };
        let observe = |op| Behaviour::observe(ir, op, &mut Sampler::new(Random::new(0)), EFFORT);
        let functions = self.module.region(ir, 0).ops(ir).filter(is_called_from_outside);
        functions.filter_map(|op| Some((op.symbol_name(ir)?, observe(op)))).collect()
    }

    /// Whether the pass took the program. If it did not, it has said why.
    fn run(&mut self, pass: &AnyPass, promises: &Promises) -> bool {
        let (before, revision) = (self.text(), self.ir.revision());
        let outcome = Pipeline::on_module().with(pass.clone()).run(&mut self.ir, self.module);
        if let Err(error) = &outcome {
            let error = error.to_string();
            let is_refusal = !error.contains(" panicked") && !error.contains("left this invalid");
            let may_refuse = ["grad", "lower-affine", "lower-stmt", "convert-scf-to-cf"];
            assert!(is_refusal && may_refuse.contains(&pass.name()), "{error}\n{before}");
        } else if self.ir.revision() != revision {
            self.check(pass.name(), &before, promises);
        }
        outcome.is_ok()
    }

    /// Whether any step was taken.
    fn schedule(&mut self, steps: &str) -> bool {
        let (promises, mut has_changed) = (self.observe(), false);
        let mut before = self.text();
        // Many copies are within the limits, but take longer than libFuzzer waits.
        let is_long = |word: &str| word.parse().is_ok_and(|it: u32| (100..=1 << 20).contains(&it));
        let is_slow = |step: &str| step.contains("unroll") && step.split_whitespace().any(is_long);
        for step in steps.split(['\n', '\r']).filter(|step| !is_slow(step)) {
            // A promise may be false, so each step has a schedule of its own that forgets it.
            let outcome =
                Script::new("steps", step).run(&mut Schedule::new(&mut self.ir, self.module));
            let after = self.text();
            if after != before {
                assert!(outcome.is_ok(), "the refused `{step}` changes\n{before}\nto\n{after}");
                self.check(step, &before, &promises);
                (before, has_changed) = (after, true);
            }
        }
        has_changed
    }

    fn check(&self, change: &str, before: &str, promises: &Promises) {
        let fail = |fault: String| panic!("`{change}` {fault}\n{before}\n{}", self.text());
        if let Err(error) = self.module.verify(&self.ir) {
            fail(format!("leaves invalid IR: {error}"));
        }
        if let Err(error) = Ir::new(self.ir.context()).parse(self.text()) {
            fail(format!("leaves IR that cannot be read again: {error}"));
        }
        for (name, behaviour) in promises {
            let function = self.module.lookup_symbol(&self.ir, *name).expect("it is public");
            if let Verdict::Differs(difference) = behaviour.compare(&self.ir, function)
                && !is_assumed_away(change, &difference, before)
            {
                fail(format!("changes {}: {difference}", name.display(&self.ir)));
            }
        }
    }
}

/// Passes may work out a bound or run a long loop that an empty loop hid, and take it that affine
/// maps do not overflow.
fn is_assumed_away(change: &str, difference: &Difference, program: &str) -> bool {
    let is_huge = |text: &str| text.split(|it: char| !it.is_ascii_digit()).any(|it| it.len() > 18);
    let inputs = difference.inputs();
    let may_overflow = program.contains("affine.") && (is_huge(program) || is_huge(&inputs));
    let hoists = change.ends_with("invariant-code-motion") || change == "optimize";
    difference.after.contains("poison") && may_overflow
        || difference.after.starts_with("a run of over") && hoists
        || difference.after.ends_with("a bound is poison") && inputs.contains("poison")
}
