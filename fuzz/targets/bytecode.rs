//! The bytecode reader and writer.
#![no_main]

use plica_fuzz::{checks, seeds};

libfuzzer_sys::fuzz_target!(init: seeds::plant("bytecode", &seeds::bytecodes()), |input: &[u8]| {
    checks::file(input);
});
