//! Generated programs.

use plica::Opt;
use plica::testing::{Generator, opt};

fn output(tool: &Opt, text: &str) -> String {
    let outcome = tool.interpret(["-"], text);
    assert!(outcome.success, "{}\n{text}", outcome.stderr);
    String::from_utf8(outcome.stdout).unwrap()
}

#[test]
fn passes_keep_the_results_of_programs() {
    let (tool, mut generator) = (Opt::new(), Generator::new(Opt::new()));
    let mut texts = String::new();
    for seed in 0..12 {
        let program = generator.program(seed, 150);
        assert!(program.text.lines().count() >= 150 && !program.output.contains("poison"));
        assert_eq!(output(&tool, &program.text), program.output);
        for passes in
            ["--canonicalize --cse", "--inline", "--sccp --convert-scf-to-cf --canonicalize"]
        {
            let optimized = opt(&tool, passes, &program.text);
            assert_eq!(output(&tool, &optimized), program.output, "seed {seed}, {passes}");
        }
        texts += &program.text;
    }
    for op in ["arith.divsi", "math.", "index.", "scf.for", "scf.if", "memref.store"] {
        assert!(texts.contains(op), "no {op}");
    }
}

#[test]
fn outside_dialects_take_part_and_a_seed_fixes_the_program() {
    let tool = Opt::new().dialect(crate::planted::bad);
    let generator = || Generator::new(&tool).with_ops(|name| name.starts_with("bad."));
    let (program, mut used) = (generator().program(1, 200), generator());
    assert!(program.text.contains("bad.div") && program.text.contains("bad.repeat"));
    assert_eq!(output(&tool, &program.text), program.output);
    assert_ne!(used.program(2, 200), program);
    assert_eq!(used.program(1, 200), program);
}
