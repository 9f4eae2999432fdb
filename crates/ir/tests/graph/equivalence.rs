//! Structural equivalence.

use plica::*;

use crate::parse;

/// Whether the two ops, in a graph region that defines `%x` and `%y`, are equivalent.
#[track_caller]
fn compare(left: &str, right: &str, options: Equivalence) -> bool {
    let (ir, module) = parse(&format!("%x, %y = \"x.in\"() : () -> (i8, i8)\n{left}\n{right}"));
    let [_, a, b] = module.region(&ir, 0).ops(&ir).collect::<Vec<_>>()[..] else { panic!() };
    let verdict = a.is_equivalent(&ir, b, options);
    assert_eq!(verdict, b.is_equivalent(&ir, a, options));
    if verdict && options.same_value.is_none() {
        assert_eq!(a.shallow_hash(&ir), b.shallow_hash(&ir));
    }
    verdict
}

const LOOSE: Equivalence = Equivalence::SAME_MEANING;

#[test]
fn each_option_overlooks_one_difference() {
    let (add, swapped) = ("t.add %x, %y : i8", "t.add %y, %x : i8");
    assert!(compare(add, add, LOOSE) && compare(add, swapped, LOOSE));
    assert!(!compare(add, add, Equivalence::default()));
    assert!(!compare(add, swapped, Equivalence { commutative: false, ..LOOSE }));
    assert!(!compare(add, "t.add %x, %x : i8", LOOSE));
    assert!(compare(
        add,
        "t.add %x, %x : i8",
        Equivalence { same_value: Some(&|_, _| true), ..LOOSE }
    ));
    assert!(!compare(
        add,
        "t.add %x, %x : i8",
        Equivalence { same_value: Some(&|_, _| false), ..LOOSE }
    ));
}

#[test]
fn any_other_difference_counts() {
    let op = r#""x.op"(%x, %y) <{p = 1}> ({
      ^entry(%a: i8):
        "x.go"(%a, %y) [^two] : (i8, i8) -> ()
      ^one:
        "x.use"(%late) : (i8) -> ()
      ^two:
        %late = "x.def"() [^one] : () -> i8
      }) {d = 1} : (i8, i8) -> f32"#;
    assert!(compare(op, op, LOOSE));
    for (old, new) in [
        ("x.op", "x.other"),
        ("(%x, %y)", "(%y, %x)"),
        ("p = 1", "p = 2"),
        ("d = 1", "d = 2"),
        ("f32", "f64"),
        ("%a: i8", "%a: i8, %b: i8"),
        ("(%a, %y)", "(%a, %x)"),
        ("(%late)", "(%a)"),
        ("[^one]", "[^one, ^one]"),
        ("[^one]", "[^two]"),
        ("}) {d", "}, {}) {d"),
        ("}) {d", "^more: \"x.end\"() : () -> () }) {d"),
    ] {
        assert!(!compare(op, &op.replace(old, new), LOOSE), "{new}");
    }
}
