//! The schedule parser and the steps.
#![no_main]

use std::sync::LazyLock;

use plica_fuzz::mutate::Mutator;
use plica_fuzz::{checks, seeds};

static WORDS: LazyLock<Mutator> = LazyLock::new(|| Mutator::new(&seeds::schedules()));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    match seed % 2 {
        0 => libfuzzer_sys::fuzzer_mutate(data, size, most),
        _ => WORDS.mutate_within(data, size, most, seed),
    }
});

libfuzzer_sys::fuzz_target!(init: seeds::plant("schedule", &seeds::schedules()), |input: &[u8]| {
    checks::schedule(input);
});
