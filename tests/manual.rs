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
    CommandLine: "../docs/command-line.md",
    Folds: "../docs/folds.md",
    Gradients: "../docs/gradients.md",
    Interpreter: "../docs/interpreter.md",
    Ir: "../docs/ir.md",
    Conversion: "../docs/conversion.md",
    Visitors: "../docs/visitors.md",
    Passes: "../docs/passes.md",
    Bytecode: "../docs/bytecode.md",
    Schedules: "../docs/schedules.md",
    Limits: "../docs/limits.md",
    Declarations: "../docs/declarations.md",
}
