//! Each limit can be set, takes what is within it, and refuses what is past it.

use plica::{Limits, Opt};

fn with(change: fn(&mut Limits)) -> Opt {
    Opt::new().register(move |registry| {
        let mut limits = Limits::default();
        change(&mut limits);
        registry.allow_unregistered().with_limits(limits)
    })
}

fn holding(attribute: &str) -> String {
    format!("\"x.op\"() {{a = {attribute}}} : () -> ()")
}

/// An array or a tuple that holds the one before it twice, and so on.
fn doubling(levels: usize, sigil: char, [open, close]: [&str; 2]) -> String {
    let alias = |n| format!("{sigil}a{} = {open}{sigil}a{n}, {sigil}a{n}{close}\n", n + 1);
    let aliases: String = (0..levels).map(alias).collect();
    format!("{sigil}a0 = i1\n{aliases}{}", holding(&format!("{sigil}a{levels}")))
}

#[test]
fn input_past_a_limit_is_refused() {
    type Case = (fn(&mut Limits), fn(usize) -> String, [usize; 2], bool);
    let small: fn(&mut Limits) = |it| it.expanded_bytes = 1 << 16;
    let cases: [Case; 10] = [
        (|it| it.nesting = 20, |n| "module {".repeat(n) + &"}".repeat(n), [15, 25], true),
        (|it| it.nesting = 20, |n| holding(&("[".repeat(n) + &"]".repeat(n))), [15, 25], true),
        (
            |it| it.affine_nesting = 9,
            |n| holding(&format!("affine_map<(d)[s] -> (d{})>", " mod s".repeat(n))),
            [5, 12],
            true,
        ),
        (|it| it.integer_width = 64, |n| holding(&format!("i{n}")), [64, 65], true),
        (|it| it.literal_length = 9, |n| holding(&"1".repeat(n)), [9, 10], false),
        (
            |it| it.op_results = 9,
            |n| format!("%r:{n} = \"x.op\"() : () -> (i1{})", ", i1".repeat(n - 1)),
            [9, 10],
            true,
        ),
        (small, |n| doubling(n, '#', ["[", "]"]), [8, 20], true),
        (small, |n| doubling(n, '!', ["tuple<", ">"]), [8, 20], true),
        (small, |n| holding(&format!("array<i80000: 0{}>", ", 1".repeat(n))), [3, 30], false),
        (
            small,
            |n| holding(&format!("dense<[0{}]> : tensor<{}xi80000>", ", 1".repeat(n), n + 1)),
            [3, 30],
            false,
        ),
    ];
    for (change, text, [within, past], binds_bytecode) in cases {
        for (size, is_taken) in [(within, true), (past, false)] {
            let text = text(size).into_bytes();
            let bytecode =
                binds_bytecode.then(|| with(|_| {}).run(["--emit-bytecode"], &text).stdout);
            for input in bytecode.into_iter().chain([text]) {
                let outcome = with(change).run(["-"], &input);
                assert_eq!(
                    outcome.success,
                    is_taken,
                    "{}\n{}",
                    input.escape_ascii(),
                    outcome.stderr
                );
                assert!(
                    is_taken
                        || ["limit", "past", "bits"].iter().any(|it| outcome.stderr.contains(it)),
                    "{}",
                    outcome.stderr
                );
            }
        }
    }
}

#[test]
fn a_fold_past_a_limit_is_not_made() {
    let is_folded = |tool: Opt, ty: &str, [a, b]: [&str; 2]| {
        let text = format!(
            "func.func @f() -> {ty} {{
               %a = arith.constant {a} : {ty}
               %b = arith.constant {b} : {ty}
               %c = arith.shrui %a, %b : {ty}
               return %c : {ty}
             }}"
        );
        !plica::testing::opt(tool, "--canonicalize", &text).contains("shrui")
    };
    let dense = ["dense<[4, 8]>", "dense<1>"];
    assert!(is_folded(with(|it| it.folded_bytes = 8), "vector<2xi32>", dense));
    assert!(!is_folded(with(|it| it.folded_bytes = 7), "vector<2xi32>", dense));
    // The result would have more digits than can be read again.
    assert!(is_folded(Opt::new(), "i100000", ["-1", "1"]));
    assert!(!is_folded(Opt::new(), "i16777215", ["-1", "1"]));
    assert!(!is_folded(Opt::new(), "vector<2xi16777215>", ["dense<-1>", "dense<1>"]));
}
