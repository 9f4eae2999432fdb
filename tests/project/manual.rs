//! The README lists every page of the manual, links lead somewhere, and examples are tests.

use crate::{read, root};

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
            assert!(!target.ends_with(".md") || is_there(), "{page} links to {target}");
        }
    }
}

/// The tutorial's examples are quotations of `examples/poly`, which has its own tests.
#[test]
fn every_example_is_a_doc_test() {
    let tested = read("tests/manual.rs") + "docs/tutorial.md";
    let has_examples = |page: &String| read(page).contains("```rust\n");
    let untested: Vec<_> = pages().filter(has_examples).filter(|it| !tested.contains(it)).collect();
    assert_eq!(untested, [""; 0]);
}
