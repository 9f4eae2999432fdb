//! The pages in `docs/dialects` are what the declarations generate.

use plica::Context;

use crate::{read, root};

#[test]
fn the_reference_pages_are_current() {
    let cx = Context::new(plica::dialects::registry());
    for dialect in cx.registry().dialects() {
        let (path, page) =
            (format!("docs/dialects/{}.md", dialect.name()), dialect.reference(&cx).to_string());
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            std::fs::write(root(&path), &page).unwrap();
        }
        assert!(read(&path) == page, "{path} is stale; run this test with INSTA_UPDATE=always");
    }
}
