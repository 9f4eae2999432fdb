//! Schedules keep the interpreter's results, and a refusal or a failed transaction changes nothing.

mod nests;
mod products;

use std::collections::BTreeSet;

use nests::{Dice, program};
use plica::interpret::{Interpreter, find_function};
use plica::pass::Pipeline;
use plica::prelude::*;
use plica::semantics::Datum;
use plica::transforms::schedule::{Schedule, Script};

/// `L` is a loop, `I` the next loop after the last one that was named, `N` the next one beside it,
/// `S` a statement in it, `M` a buffer and `F` a factor.
const STEPS: &[&str] = &[
    "split L F",
    "merge L I",
    "reorder I L",
    "permute L (i) -> (-i)",
    "permute L I (i, j) -> (i + j, j)",
    "permute L I (i, j) -> (i * 2 + j, i)",
    "tile L F I F",
    "fuse L N",
    "fission L S",
    "swap L N",
    "blend L",
    "unroll L",
    "unroll L F",
    "unroll L mark",
    "separate_tail L",
    "parallelize L",
    "parallelize L atomic",
    "parallelize L partial",
    "vectorize L",
    "cache L M",
    "cache_reduction L M",
    "carry L M",
    "inline M",
    "split_dimension M 1 F",
    "merge_dimensions M 0",
    "reorder_dimensions M 1 0",
    "set_memory_space M 3",
];

const PASSES: &[&str] = &[
    "affine-loop-tile{tile-size=2 separate}",
    "affine-loop-unroll{unroll-factor=3}",
    "affine-loop-fusion{maximal}",
    "affine-loop-coalescing",
    "affine-loop-invariant-code-motion",
];

/// `PLICA_SEEDS` asks for a longer search.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("PLICA_SEEDS").map_or(60, |count| count.parse().expect("a count"))
}

fn parse(text: &str) -> (Ir, Op) {
    let mut ir = Ir::new(&Context::new(plica::dialects::registry()));
    let module = ir.parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    (ir, module)
}

fn run(ir: &Ir, module: Op, argument: i64) -> Result<Option<i64>, String> {
    module.verify(ir).map_err(|error| error.to_string())?;
    let main = find_function(ir, module, "main").unwrap();
    let results = Interpreter::new(ir).call(main, &[Datum::Int(Int::new(64, argument))]);
    Ok(results.map_err(|error| format!("{error:?}"))?[0].as_int().and_then(Int::to_i64))
}

/// Fills in the operands of one of [`STEPS`].
fn instantiate(form: &str, dice: &mut Dice, ir: &Ir, module: Op) -> Option<String> {
    let label = |op: Op| op.attr_as::<&str>(ir, "label");
    let labelled = |root: Op, start: char| -> Vec<Op> {
        root.walk(ir).filter(|&op| label(op).is_some_and(|it| it.starts_with(start))).collect()
    };
    let choose = |dice: &mut Dice, ops: Vec<Op>| (!ops.is_empty()).then(|| dice.pick(&ops));
    let looped = choose(dice, labelled(module, 'l'))?;
    let word = |word| {
        let op = match word {
            "L" => looped,
            "I" => *labelled(looped, 'l').get(1)?,
            "N" => labelled(module, 'l').into_iter().find(|&it| {
                it != looped && it.block(ir) == looped.block(ir) && looped.is_before(ir, it)
            })?,
            "S" => choose(dice, labelled(looped, 's'))?,
            "M" => choose(dice, labelled(module, 'm'))?,
            "F" => return Some(dice.pick(&["2", "3"])),
            _ => return Some(word),
        };
        label(op)
    };
    Some(form.split(' ').map(word).collect::<Option<Vec<_>>>()?.join(" "))
}

#[test]
fn random_steps_keep_results() {
    let mut untaken: BTreeSet<_> = STEPS.iter().copied().collect();
    for seed in seeds() {
        let dice = &mut Dice::new(seed);
        let (mut ir, module) = parse(&program(dice));
        let argument = dice.pick(&[-1, 1, 4, 5, 5]);
        let expected = run(&ir, module, argument).unwrap().expect("no poison");
        let (mut text, mut taken) = (module.display(&ir).to_string(), 0);
        for _ in 0..40 {
            // The steps that are seldom legal get more tries.
            let rare: Vec<_> = untaken.iter().copied().collect();
            let forms = if rare.is_empty() || dice.below(2) == 0 { STEPS } else { &rare };
            let form = dice.pick(forms);
            let Some(step) = instantiate(form, dice, &ir, module) else { continue };
            let outcome = Script::new("steps", &step).run(&mut Schedule::new(&mut ir, module));
            if outcome.is_err() {
                assert_eq!(module.display(&ir).to_string(), text, "seed {seed}: refused `{step}`");
                continue;
            }
            assert_eq!(
                run(&ir, module, argument),
                Ok(Some(expected)),
                "seed {seed}: `{step}` on\n{text}"
            );
            untaken.remove(form);

            (text, taken) = (module.display(&ir).to_string(), taken + 1);
            if taken == 6 {
                break;
            }
        }
    }
    assert!(untaken.is_empty(), "never taken: {untaken:?}");
}

/// These steps need nests of a kind that [`program`] does not write.
#[test]
fn products_and_kernels_keep_results() {
    for seed in seeds() {
        let dice = &mut Dice::new(seed);
        let (mut ir, module) = parse(&products::program(dice));
        let expected = run(&ir, module, 5).unwrap().expect("no poison");
        let order = dice.pick(&["i j k", "i k j", "j i k", "j k i", "k i j", "k j i"]);
        let steps = format!("reorder {order}\nas_matmul {}\nbound_buffers kernel", &order[..1]);
        let outcome = Script::new("steps", &steps).run(&mut Schedule::new(&mut ir, module));
        outcome.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let text = module.display(&ir).to_string();
        assert!(text.contains("stmt.matmul") && !text.contains("alloca(%"), "{text}");
        assert_eq!(run(&ir, module, 5), Ok(Some(expected)), "seed {seed}:\n{text}");
    }
}

#[test]
fn the_affine_passes_keep_results() {
    for seed in seeds() {
        let dice = &mut Dice::new(seed);
        let (mut ir, module) = parse(&program(dice));
        let expected = run(&ir, module, 5).unwrap();
        let passes = [0; 3].map(|_| dice.pick(PASSES)).join(",");
        let text = format!("builtin.module(func.func({passes}))");
        let outcome =
            Pipeline::parse(&text, &plica::transforms::passes()).unwrap().run(&mut ir, module);
        outcome.unwrap_or_else(|error| panic!("seed {seed}: {passes}: {error}"));
        assert_eq!(run(&ir, module, 5), Ok(expected), "seed {seed}: {passes}");
    }
}

const SHIFT: &str = r#"
    func.func @shift(%from: memref<9xi32>, %to: memref<9xi32>) {
      affine.for %i = 0 to 8 {
        %x = affine.load %from[%i] : memref<9xi32>
        affine.store %x, %to[%i + 1] : memref<9xi32>
      } {label = "i"}
      return
    }"#;

#[test]
fn a_refusal_names_the_two_accesses() {
    let (mut ir, module) = parse(SHIFT);
    let mut schedule = Schedule::new(&mut ir, module);
    let conflict = schedule.parallelize(schedule.loops()[0]).unwrap_err().conflict.unwrap();
    let names = [conflict.source, conflict.sink].map(|op| op.name(schedule.ir()));
    assert_eq!(names, ["affine.load", "affine.store"]);
}

#[test]
fn a_failed_transaction_is_undone() {
    for on_function in [false, true] {
        let (mut ir, module) = parse(SHIFT);
        let before = module.display(&ir).to_string();
        let root = if on_function { find_function(&ir, module, "shift").unwrap() } else { module };
        let mut schedule = Schedule::new(&mut ir, root);
        schedule.declare_distinct(&schedule.buffers());
        let old = schedule.find("i").unwrap();
        let outcome = schedule.transaction(|it| {
            let [outer, inner] = it.split(old, 3)?;
            it.unroll(inner).map(|()| outer)
        });
        assert!(outcome.is_err());
        module.verify(schedule.ir()).unwrap();
        assert_eq!(module.display(schedule.ir()).to_string(), before);
        assert!(schedule.parallelize(old).is_err(), "the old handle is stale");
        let restored = schedule.find("i").unwrap();
        schedule
            .transaction(|it| it.parallelize(restored))
            .expect("the buffers are still distinct");
        assert!(module.display(&ir).to_string().contains("affine.parallel"));
    }
}
