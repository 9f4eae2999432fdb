//! The parser's cursor.

use plica_ir::text::{Parser, Source};

use crate::context;

fn with_parser(text: &str, test: impl FnOnce(&mut Parser)) {
    let cx = context();
    test(&mut Parser::new(&cx, &Source::new(&cx, "in", text.as_bytes(), 10)));
}

fn place(p: &Parser) -> String {
    p.here().display(p.context()).to_string()
}

#[test]
fn tokens_are_taken_whole() {
    with_parser("total -> {-#", |p| {
        assert!(!p.eat("to") && p.eat("total"));
        assert!(!p.eat("-") && p.eat("->"));
        assert!(!p.eat("{") && p.eat("{-#"));
        assert!(p.at_end());
    });
}

#[test]
fn repeated_text_means_the_same_and_keeps_the_place() {
    with_parser(&"tensor<2xcomplex<f32>> tensor<2xi1>\n".repeat(2), |p| {
        let types = [(); 4].map(|()| p.ty().unwrap());
        assert!(types[0] != types[1] && types[..2] == types[2..]);
        assert_eq!(place(p), r#"loc("in":12:1)"#);
    });
}
