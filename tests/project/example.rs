//! `examples/poly` is a package of its own, as an author's would be.

use std::process::Command;

use crate::{read, root};

const FILES: [&str; 4] =
    ["Cargo.toml", "src/lib.rs", "src/bin/poly-opt.rs", "tests/canonicalize.rs"];

fn sources() -> String {
    FILES.map(|file| read(&format!("examples/poly/{file}"))).concat()
}

#[test]
fn its_own_tests_pass() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.arg("test").current_dir(root("examples/poly"));
    let outcome = cargo.env("CARGO_TARGET_DIR", root("target/poly")).output().unwrap();
    let [out, err] = [&outcome.stdout, &outcome.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(outcome.status.success() && out.contains("test canonicalize ... ok"), "{out}{err}");
}

#[test]
fn it_fits_in_a_hundred_lines() {
    let is_code = |line: &&str| !line.is_empty() && !line.starts_with("//");
    let count = sources().lines().map(str::trim).filter(is_code).count();
    assert!(count <= 100, "{count} lines");
}

#[test]
fn the_tutorial_quotes_it_exactly() {
    let (tutorial, sources) = (read("docs/tutorial.md"), sources());
    let blocks: Vec<_> = tutorial
        .split("```")
        .filter_map(|block| block.strip_prefix("rust\n").or(block.strip_prefix("toml\n")))
        .collect();
    assert!(blocks.len() > 5);
    for block in blocks {
        assert!(sources.contains(block), "the example does not have:\n{block}");
    }
}
