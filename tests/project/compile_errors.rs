//! A mistake in a declaration is a compile error at the token that is wrong.

#[test]
fn mistakes_are_explained() {
    trybuild::TestCases::new().compile_fail("compile-errors/*.rs");
}
