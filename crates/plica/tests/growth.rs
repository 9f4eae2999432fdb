//! Work that must not grow with the square of its input.

use std::sync::atomic::{AtomicUsize, Ordering};

use plica::Opt;
use plica::interfaces::{Effect, EffectKind, Effects, MemoryEffects};
use plica::prelude::*;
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
