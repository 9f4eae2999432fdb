//! The checks of the fuzz targets, on their seeds and on a few seeded mutations of those.

#[path = "../../fuzz/src/lib.rs"]
#[expect(dead_code, reason = "some of it is for libFuzzer alone")]
mod fuzz;

use fuzz::mutate::Mutator;
use fuzz::{checks, seeds};
use plica::interpret::Random;

/// Checks `count` mutated seeds, of which a twentieth must get far enough to be checked in depth.
fn check_mutants(seeds: &[Vec<u8>], count: usize, check: fn(&[u8]) -> bool) {
    let (mutator, mut random) = (Mutator::new(seeds), Random::new(2));
    let mut is_deep = |_: &usize| check(&mutator.mutate(random.pick(seeds).unwrap(), &mut random));
    let deep = (0..count).filter(&mut is_deep).count();
    assert!(deep * 20 > count, "only {deep} of {count}");
}

#[test]
fn mutated_text_is_refused_or_survives() {
    check_mutants(&seeds::texts(), 400, checks::file);
}

#[test]
fn bytecode_of_each_version_survives() {
    assert!(seeds::bytecodes().iter().step_by(3).all(|bytes| checks::file(bytes)));
}

#[test]
fn mutated_schedules_keep_results() {
    check_mutants(&seeds::schedules(), 100, checks::schedule);
}

#[test]
fn every_pass_takes_mutated_programs() {
    check_mutants(&seeds::texts(), 150, checks::passes);
}

#[test]
fn random_pipelines_keep_results() {
    let completed = seeds::choices().iter().filter(|choices| checks::pipelines(choices)).count();
    assert!(completed > 30, "only {completed}");
}
