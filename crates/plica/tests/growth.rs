//! Work that must not grow with the square of its input.

use std::sync::atomic::{AtomicUsize, Ordering};

use plica::Opt;
use plica::interfaces::{Effect, EffectKind, Effects, MemoryEffects};
use plica::prelude::*;
use plica::rewrite::{CanonicalizeOptions, Canonicalizer};
use plica::testing::opt;

static QUESTIONS: AtomicUsize = AtomicUsize::new(0);

/// Reads memory, and counts how often it is asked about that.
#[op("probe.read", format = "attr-dict")]
struct Read {
    value: Result<I1>,
}

impl MemoryEffects for Read {
    fn memory_effects(&self, _: &Ir) -> Effects {
        QUESTIONS.fetch_add(1, Ordering::Relaxed);
        [Effect { kind: EffectKind::Read, on: None }].into_iter().collect()
    }
}

#[test]
fn a_nest_is_not_searched_for_effects_from_each_level() {
    const DEPTH: usize = 300;
    let level = |at| format!("%p{at} = probe.read\nscf.if %p{at} {{\n");
    let (open, close) = ((0..DEPTH).map(level).collect::<String>(), "}".repeat(DEPTH));
    let nest = format!(
        "func.func @f(%m: memref<i1>) {{ {open} memref.store %p0, %m[] : memref<i1> {close} return }}"
    );
    for flags in ["--canonicalize", "--cse", "--remove-dead-values"] {
        let output = opt(Opt::new().dialect(|| dialect!("probe": Read)), flags, &nest);
        assert!(output.contains("memref.store"));
        let questions = QUESTIONS.swap(0, Ordering::Relaxed);
        assert!((DEPTH..20 * DEPTH).contains(&questions), "{flags} asks {questions} times");
    }
}

/// An edit for each case would intern a list of all sizes each time: 3.6 GB, and minutes of work.
#[test]
fn the_cases_of_a_large_switch_lose_their_operands_in_one_edit() {
    const CASES: usize = 30_000;
    let case =
        |at| format!(", {at}: ^b{at}({}%x : {}i32)", "%f, ".repeat(at % 2), "i32, ".repeat(at % 2));
    let block = |at| {
        format!(
            "^b{at}({}%a{at}: i32): return %a{at} : i32\n",
            format!("%u{at}: i32, ").repeat(at % 2)
        )
    };
    let (cases, blocks): (String, String) = (0..CASES).map(|at| (case(at), block(at))).collect();
    let switch = format!(
        "func.func @f(%f: i32, %x: i32) -> i32 {{ cf.switch %f : i32, [default: ^b0(%x : i32){cases}]\n{blocks} }}"
    );
    let output = opt(Opt::new(), "--canonicalize", &switch);
    assert_eq!(output.matches("(%arg1 : i32)").count(), CASES);
}

#[test]
fn a_bound_takes_in_a_chain_of_applies_only_if_that_is_short() {
    let link = |at| format!("%n{} = affine.apply affine_map<()[n] -> (n + 1)>()[%n{at}]\n", at + 1);
    let chain = |links: usize| {
        let applies: String = (0..links).map(link).collect();
        format!(
            "func.func @f(%n0: index, %m: memref<index>) {{ {applies}
               affine.for %i = 0 to %n{links} {{ affine.store %i, %m[] : memref<index> }} return }}"
        )
    };
    assert!(opt(Opt::new(), "--lower-affine", &chain(32)).contains("constant 32 :"));
    assert!(!opt(Opt::new(), "--lower-affine", &chain(500)).contains("constant 500 :"));
    for flags in ["--canonicalize", "--canonicalize=top-down=false"] {
        assert!(opt(Opt::new(), flags, &chain(500)).contains("(s0 + 500)"));
    }
}

#[test]
fn a_chain_of_unread_buffers_goes_in_one_round() {
    let link = |at: usize| {
        let next = at + 1;
        format!(
            "%m{at} = memref.alloc() : memref<i32>\nmemref.store %v{at}, %m{at}[] : memref<i32>
             %v{next} = memref.load %m{at}[] : memref<i32>\nmemref.dealloc %m{at} : memref<i32>\n"
        )
    };
    let chain =
        format!("func.func @f(%v0: i32) {{ {} return }}", (0..50).map(link).collect::<String>());
    let output = opt(Opt::new(), "--canonicalize=max-iterations=1", &chain);
    assert!(!output.contains("memref"), "{output}");
}

#[test]
fn a_long_run_of_like_conditionals_is_joined_by_one_rewrite() {
    let each = |at| format!("scf.if %p {{ affine.store %p, %m[{at}] : memref<?xi1> }}\n");
    let run = format!(
        "func.func @f(%p: i1, %m: memref<?xi1>) {{ {} return }}",
        (0..200).map(each).collect::<String>()
    );
    let outcome = Opt::new().run(["--canonicalize", "--trace-rewrites"], &run);
    assert_eq!(outcome.stderr.matches("merge_adjacent_ifs").count(), 1);
    let output = String::from_utf8(outcome.stdout).unwrap();
    assert_eq!(["scf.if", "affine.store %true"].map(|it| output.matches(it).count()), [1, 200]);
}

#[test]
fn so_is_a_run_in_which_each_uses_the_one_before() {
    let each = |at: usize| {
        format!(
            "%v{} = scf.if %p -> i32 {{ %l = affine.load %m[{at}] : memref<?xi32>
               %s = arith.subi %v{at}, %l : i32  scf.yield %s : i32
             }} else {{ scf.yield %v{at} : i32 }}\n",
            at + 1
        )
    };
    let run = format!(
        "func.func @f(%p: i1, %v0: i32, %m: memref<?xi32>) -> i32 {{ {} return %v200 : i32 }}",
        (0..200).map(each).collect::<String>()
    );
    let outcome = Opt::new().run(["--canonicalize", "--trace-rewrites"], &run);
    assert_eq!(outcome.stderr.matches("merge_adjacent_ifs").count(), 1);
    let output = String::from_utf8(outcome.stdout).unwrap();
    assert!(output.contains("%400 = arith.subi %398, %399"), "{output}");
    assert!(output.contains("scf.yield %400 : i32\n    } else {\n      scf.yield %arg1 : i32"));
}

/// How many edits canonicalizing takes, for each op of `text`, and what it leaves.
fn edits_for_each_op(text: &str) -> (u64, String) {
    let mut ir = Ir::new(&Context::new(plica::dialects::registry()));
    let module = ir.parse(text).unwrap();
    let function = module.region(&ir, 0).ops(&ir).next().unwrap();
    let (ops, before) = (module.walk(&ir).count() as u64, ir.revision());
    Canonicalizer::new(&ir, &CanonicalizeOptions::default()).run(&mut ir, function).unwrap();
    module.verify(&ir).unwrap();
    ((ir.revision() - before) / ops, module.display(&ir).to_string())
}

#[test]
fn a_chain_of_blocks_that_is_written_backwards_is_merged_in_few_moves() {
    let block =
        |at| format!("^b{at}: affine.store %p, %m[{at}] : memref<?xi1> cf.br ^b{}\n", at + 1);
    let blocks: String = (0..2000).rev().map(block).collect();
    let (edits, output) = edits_for_each_op(&format!(
        "func.func @f(%p: i1, %m: memref<?xi1>) {{ cf.br ^b0 {blocks} ^b2000: return }}"
    ));
    assert!((1..50).contains(&edits) && !output.contains("cf.br"), "{edits}");
}

#[test]
fn a_run_of_regions_with_branches_is_dissolved_in_few_moves() {
    let each = "scf.execute_region { cf.cond_br %p, ^a, ^b
                  ^a: memref.store %p, %m[] : memref<i1> scf.yield ^b: scf.yield }\n";
    let (edits, output) = edits_for_each_op(&format!(
        "func.func @f(%p: i1, %m: memref<i1>) {{ {} return }}",
        each.repeat(1000)
    ));
    assert!((1..20).contains(&edits) && !output.contains("scf."), "{edits}");
    assert_eq!(output.matches("memref.store").count(), 1000);
}

#[test]
fn a_constant_survives_a_shift_register_only_if_that_is_short() {
    let register = |length: usize| {
        let list =
            |item: &dyn Fn(usize) -> String| (0..length).map(item).collect::<Vec<_>>().join(", ");
        let (inits, types) = (list(&|at| format!("%a{at} = %one")), list(&|_| "i32".into()));
        let shifted =
            list(&|at| if at + 1 < length { format!("%a{}", at + 1) } else { "%x".into() });
        format!(
            "func.func @f(%m: index, %n: index, %x: i32) -> (i32, i32) {{ %one = arith.constant 1 : i32
               %r:{} = scf.for %i = %m to %n step %n iter_args(%kept = %one, {inits}) -> (i32, {types}) {{
                 scf.yield %kept, {shifted} : i32, {types} }}
               return %r#0, %r#1 : i32, i32 }}",
            length + 1
        )
    };
    assert!(opt(Opt::new(), "--sccp", &register(200)).contains("return %c1_i32, %0#1"));
    assert!(opt(Opt::new(), "--sccp", &register(2000)).contains("return %0#0, %0#1"));
}
