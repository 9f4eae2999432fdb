//! Whole programs: their IR at each stage, their results and their errors.

use gauge::Program;
use plica::Diagnostic;

const FALL: &str = include_str!("../fall.gauge");

/// The result with its unit. It must be the same before and after lowering.
fn run(text: &str, arguments: &[f64]) -> Result<(f64, String), Diagnostic> {
    let mut program = Program::new("in", text)?;
    let (unit, direct) = (program.check()?, program.run(arguments)?);
    program.lower()?;
    assert_eq!(program.run(arguments)?, direct);
    Ok((direct, unit.to_string()))
}

fn error(text: &str) -> String {
    run(text, &[]).unwrap_err().display_with_source("in", text).to_string()
}

#[test]
fn each_stage_prints_and_parses() -> Result<(), Diagnostic> {
    let text =
        |program: &Program| plica::testing::roundtrip(gauge::dialect::gauge, &program.text());
    let mut program = Program::new("fall.gauge", FALL)?;
    insta::assert_snapshot!("built", text(&program));
    program.check()?;
    insta::assert_snapshot!("checked", text(&program));
    program.lower()?;
    insta::assert_snapshot!("lowered", text(&program));
    Ok(())
}

#[test]
fn energy_is_conserved_up_to_the_top_speed() -> Result<(), Diagnostic> {
    let (energy, unit) = run(FALL, &[10.0])?;
    assert!((energy - 3.0 * 9.81 * 10.0).abs() < 1e-9, "{energy}");
    assert_eq!(unit, "[kg*m^2/s^2]");
    assert_eq!(run(FALL, &[1000.0])?.0, 3.0 * 50.0 * 50.0 / 2.0);
    Ok(())
}

#[test]
fn one_function_serves_for_many_units() -> Result<(), Diagnostic> {
    let text = "fn twice(x) = x + x  fn main(t [s]) = (twice(4 [m]) - 2 [m]) / twice(t) / 1 [m]";
    assert_eq!(run(text, &[1.5])?, (2.0, "[1/s]".into()));
    Ok(())
}

#[test]
fn every_fold_is_right() {
    plica::testing::check_rewrites(gauge::dialect::gauge);
}

#[test]
fn errors_show_their_place() {
    let programs = [
        "fn sum(a, b) = a + b\nfn more(x) = sum(x, 1 [s])\nfn main() = more(2 [m])",
        "fn main() = let unused = 1 [kg] - 1 in 0",
        "fn main() = if 1 [m] < 2 [s] then 1 else 2",
        "fn main() = if 1 < 2 then 1 [m] else 2 [s]",
        "fn main() = repeat 3 from x = 1 [m] with x * x",
        "fn main() = let speed = 1 in sped",
        "fn f(x) = x\nfn f(y) = y",
        "fn f(x) = x  fn main() = f(1, 2)",
        "fn main() = 1 [km]",
        "fn main() = (1 +",
        "fn main(x) = x",
        "",
    ];
    insta::assert_snapshot!(programs.map(error).join("\n"));
}

#[test]
fn huge_programs_are_refused() {
    for body in ["(".repeat(100_000), "1+".repeat(100_000), "let x = ".repeat(100_000)] {
        assert!(error(&format!("fn main() = {body}")).contains("too long"));
    }
    let squares = "let x = x * x in ".repeat(32);
    assert!(error(&format!("fn main() = let x = 1 [m] in {squares} x")).contains("too high"));
}
