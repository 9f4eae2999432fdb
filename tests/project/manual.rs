//! The README lists every page of the manual, links lead somewhere, and examples are tests.

use std::path::{Path, PathBuf};

use plica::Opt;

use crate::{blocks, read, root};

fn pages() -> impl Iterator<Item = String> {
    let names = std::fs::read_dir(root("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    names.map(|name| format!("docs/{}", name.display())).filter(|page| page.ends_with(".md"))
}

#[test]
fn the_readme_lists_every_page() {
    let readme = read("README.md");
    let unlisted: Vec<_> = pages().filter(|page| !readme.contains(page)).collect();
    assert_eq!(unlisted, [""; 0]);
}

#[test]
fn links_lead_to_files() {
    for page in pages().chain(["README.md".into()]) {
        for link in read(&page).split("](").skip(1) {
            let target = link.split([')', '#']).next().unwrap();
            let is_there = || root(&page).with_file_name(target).exists();
            assert!(
                !(target.ends_with(".md") || target.starts_with("../")) || is_there(),
                "{page} links to {target}"
            );
        }
    }
}

/// Two pages quote the packages in `examples`, which have their own tests.
#[test]
fn every_example_is_a_doc_test() {
    let tested = read("tests/manual.rs") + "docs/tutorial.md docs/front-end.md";
    let has_examples = |page: &String| read(page).contains("```rust");
    let untested: Vec<_> = pages().filter(has_examples).filter(|it| !tested.contains(it)).collect();
    assert_eq!(untested, [""; 0]);
}

#[test]
fn every_example_of_ir_is_valid() {
    let examples: Vec<_> = pages().flat_map(|page| blocks(&page, "mlir")).collect();
    assert!(!examples.is_empty());
    examples.iter().for_each(|text| _ = plica::testing::roundtrip(Opt::new(), text));
}

/// An argument of a command. Files are read from the project, and written elsewhere.
fn argument(word: &str) -> PathBuf {
    match word.contains(".mlir") {
        true if word.starts_with("examples/") => root(word),
        true => Path::new(env!("CARGO_TARGET_TMPDIR")).join(word),
        false => word.into(),
    }
}

#[test]
fn every_command_of_our_tools_succeeds() {
    let scripts: String = pages().flat_map(|page| blocks(&page, "sh")).collect();
    let commands: Vec<_> = scripts.lines().filter(|line| line.starts_with("plica-")).collect();
    assert!(commands.len() > 10);
    for line in commands {
        let (command, input) = line
            .split_once(" < ")
            .map_or((line, String::new()), |(command, file)| (command, read(file)));
        let words = shlex::split(command).unwrap();
        let arguments = words[1..].iter().map(|word| argument(word));
        let outcome = match &*words[0] {
            "plica-run" => Opt::new().interpret(arguments, input),
            _ => Opt::new().run(arguments, input),
        };
        assert!(outcome.success, "{line}\n{}", outcome.stderr);
    }
}
