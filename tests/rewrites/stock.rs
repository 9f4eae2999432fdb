//! Every stock fold and pattern fires under the checker, and passes.
//!
//! `PLICA_SEED` and `PLICA_ATTEMPTS` make it search elsewhere and for longer.

use std::{env, fs};

use plica::Opt;
use plica::testing::RewriteCheck;

/// These ops have a meaning, but decline to be folded.
const NEVER_FOLDED: &[&str] = &[
    "arith.scaling_extf/fold",
    "arith.scaling_truncf/fold",
    "index.sizeof/fold",
    "math.cbrt/fold",
    "math.clampf/fold",
    "math.fma/fold",
    "math.fpowi/fold",
    "math.rsqrt/fold",
    "math.sincos/fold",
];

fn setting(name: &str, default: usize) -> usize {
    env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

/// The dialect's tests of canonicalization serve as examples too.
fn snapshot_inputs(dialect: &str) -> Vec<String> {
    let directory = fs::read_dir(format!("{}/mlir/{dialect}", env!("CARGO_MANIFEST_DIR")));
    let mut paths: Vec<_> = directory.into_iter().flatten().map(|it| it.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == "mlir"));
    paths.sort();
    let texts = paths.into_iter().map(|path| fs::read_to_string(path).unwrap());
    texts.filter(|text| text.contains("--canonicalize") && !text.contains("expected-")).collect()
}

fn check(dialect: &str) {
    let check = RewriteCheck::new(Opt::new())
        .dialect(dialect)
        .examples(include_str!("examples.mlir"))
        .seed(setting("PLICA_SEED", 0) as u64)
        .attempts(setting("PLICA_ATTEMPTS", 200));
    let check = snapshot_inputs(dialect).iter().fold(check, |check, text| check.examples(text));
    let report = check.run();
    println!("{report:#}");
    assert!(report.passed());
    let silent = report.rules.iter().filter(|it| it.passed == 0).map(|it| it.rule.to_string());
    let silent: Vec<_> = silent.filter(|rule| !NEVER_FOLDED.contains(&&**rule)).collect();
    assert!(silent.is_empty(), "{silent:?}");
}

macro_rules! dialects {
    ($($dialect:ident)*) => {
        $(#[test]
        fn $dialect() {
            check(stringify!($dialect));
        })*

        #[test]
        fn no_dialect_is_left_out() {
            let (registry, checked) = (Opt::new().registry(), [$(stringify!($dialect)),*]);
            let left = registry.dialects().iter().map(|it| it.name()).filter(|it| !checked.contains(it));
            for dialect in left {
                let report = RewriteCheck::new(Opt::new()).dialect(dialect).attempts(0).run();
                assert!(report.rules.is_empty(), "'{dialect}' has rules");
            }
        }
    };
}

dialects!(affine arith builtin cf func index math memref scf stmt);
