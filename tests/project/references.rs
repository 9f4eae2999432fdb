//! The reference pages are what the declarations and the passes generate.

use plica::Opt;

use crate::{read, root};

fn assert_current(path: &str, flag: &str) {
    let page = plica::testing::opt(Opt::new(), flag, "");
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(root(path), &page).unwrap();
    }
    assert!(read(path) == page, "{path} is stale; run this test with INSTA_UPDATE=always");
}

#[test]
fn the_pages_of_the_dialects_are_current() {
    for name in Opt::new().registry().dialects().iter().map(plica::Dialect::name) {
        assert_current(&format!("docs/dialects/{name}.md"), &format!("--dialect-reference={name}"));
    }
}

#[test]
fn the_page_of_the_passes_is_current() {
    assert_current("docs/pass-reference.md", "--pass-reference");
}
