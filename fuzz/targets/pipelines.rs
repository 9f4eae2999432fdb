//! Random pipelines on random programs, against the interpreter.
#![no_main]

use plica_fuzz::{checks, seeds};

libfuzzer_sys::fuzz_target!(init: seeds::plant("pipelines", &seeds::choices()), |input: &[u8]| {
    checks::pipelines(input);
});
