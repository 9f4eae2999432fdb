//! Tests of the project as a whole: its manual, its example, and what no one crate can test.

mod compile_errors;
mod example;
mod fuzzing;
mod gradients;
mod limits;
mod manual;
mod print_and_parse;
mod references;
mod schedules;
mod simplify;
mod threads;

use std::path::{Path, PathBuf};

/// The file or directory at `path` from the root of the project.
fn root(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn read(path: &str) -> String {
    let text =
        std::fs::read_to_string(root(path)).unwrap_or_else(|error| panic!("{path}: {error}"));
    text.replace("\r\n", "\n")
}

/// The fenced blocks of a page that are in `language`.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let page = read(page);
    let fenced = page.split("```").skip(1).step_by(2);
    fenced
        .filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.into()))
        .collect()
}
