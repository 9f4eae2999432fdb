//! The examples are packages of their own, as an author's would be.

use std::process::Command;

use crate::{blocks, read, root};

const FILES: [&str; 4] =
    ["Cargo.toml", "src/lib.rs", "src/bin/poly-opt.rs", "tests/canonicalize.rs"];

fn sources() -> String {
    FILES.map(|file| read(&format!("examples/poly/{file}"))).concat()
}

/// Runs the tests of an example, of which `witness` is one.
fn test_package(name: &str, witness: &str) {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.arg("test").current_dir(root("examples").join(name));
    let outcome = cargo.env("CARGO_TARGET_DIR", root("target/examples")).output().unwrap();
    let [out, err] = [&outcome.stdout, &outcome.stderr].map(|text| String::from_utf8_lossy(text));
    let has_run = out.contains(&format!("test {witness} ... ok"));
    assert!(outcome.status.success() && has_run, "{out}{err}");
}

#[test]
fn the_tests_of_poly_pass() {
    test_package("poly", "canonicalize");
}

#[test]
fn the_tests_of_gauge_pass() {
    test_package("gauge", "errors_show_their_place");
}

#[test]
fn poly_fits_in_a_hundred_lines() {
    let is_code = |line: &&str| !line.is_empty() && !line.starts_with("//");
    let count = sources().lines().map(str::trim).filter(is_code).count();
    assert!(count <= 100, "{count} lines");
}

/// Each block of Rust or TOML on the page is in `sources`, but for its indentation.
fn assert_quotes(page: &str, sources: &str) {
    let flush = |text: &str| {
        text.lines().map(str::trim_start).collect::<Vec<_>>().join(
            "
",
        )
    };
    let (blocks, sources) = ([blocks(page, "rust"), blocks(page, "toml")].concat(), flush(sources));
    assert!(blocks.len() > 5);
    for block in blocks {
        assert!(
            sources.contains(&flush(&block)),
            "the example does not have:
{block}"
        );
    }
}

#[test]
fn the_tutorial_quotes_poly() {
    assert_quotes("docs/tutorial.md", &sources());
}

#[test]
fn the_page_on_front_ends_quotes_gauge() {
    let files = ["build", "dialect", "infer", "lib", "lower", "main", "syntax"];
    let sources = files.map(|file| read(&format!("examples/gauge/src/{file}.rs"))).concat();
    assert_quotes("docs/front-end.md", &sources);
}
