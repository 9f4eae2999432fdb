//! Runs the examples of the manual as doc tests.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!($path)]
        struct $name;
    )*};
}

pages! {
    Readme: "../README.md",
    Ir: "../docs/ir.md",
    Declarations: "../docs/declarations.md",
}
