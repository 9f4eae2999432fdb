//! Times whole runs of `plica-opt` beside `mlir-opt`, in turns, and prints a table.
//!
//! `cargo bench --bench race [-- ROW...]` needs GNU `time`. `MLIR_OPT` says where `mlir-opt` is, and
//! `OPS` how large the programs are.

mod programs;

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use programs::*;

const RUNS: usize = 5;

/// A name, a program, and the flags.
type Row = (&'static str, fn(usize) -> String, &'static str);

const ROWS: [Row; 13] = [
    ("a small file", |_| constants(18), "--canonicalize"),
    ("functions", functions, ""),
    ("functions", functions, "--canonicalize --cse"),
    ("functions", functions, "--inline"),
    ("functions", functions, "--sccp"),
    ("functions", functions, "--convert-scf-to-cf"),
    ("functions", functions, "--emit-bytecode"),
    ("constants", constants, "--canonicalize"),
    ("tiny functions", tiny_functions, "--canonicalize"),
    ("loop nests", loop_nests, "--canonicalize"),
    ("symbols and types", symbols_and_types, ""),
    ("locations", locations, "--mlir-print-debuginfo"),
    ("weights", weights, ""),
];

/// The milliseconds and the peak megabytes of one run.
fn measure(tool: &str, input: &Path, flags: &str, output: &Path) -> (f64, f64) {
    let mut command = Command::new("/usr/bin/time");
    command.args(["-f%M", tool, "--allow-unregistered-dialect"]).arg(input).arg("-o").arg(output);
    let start = Instant::now();
    let done = command.args(flags.split_whitespace()).output().expect("GNU time is installed");
    let (elapsed, report) = (start.elapsed(), String::from_utf8_lossy(&done.stderr));
    let kilobytes: f64 =
        report.trim().parse().unwrap_or_else(|_| panic!("{tool} failed: {report}"));
    (elapsed.as_secs_f64() * 1e3, kilobytes / 1024.0)
}

/// A row counts only if the work was done: without passes the outputs are equal, and with passes
/// ours has at most 1% more lines.
fn check_work(flags: &str, [ours, theirs]: [Vec<u8>; 2]) {
    let lines = |text: &[u8]| text.iter().filter(|&&byte| byte == b'\n').count();
    match flags {
        "" | "--mlir-print-debuginfo" => assert!(ours == theirs, "the outputs differ"),
        "--emit-bytecode" => assert!(ours[..5] == theirs[..5], "the formats differ"),
        _ => assert!(
            lines(&ours) * 100 <= lines(&theirs) * 101,
            "{flags} leaves more than mlir-opt's"
        ),
    }
}

fn main() {
    let mlir_opt = env::var("MLIR_OPT").unwrap_or("/usr/lib/llvm-22/bin/mlir-opt".into());
    let ops = env::var("OPS").map_or(300_000, |ops| ops.parse().expect("OPS is a number"));
    let wanted: Vec<String> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let [input, ours, theirs] = ["race.mlir", "ours", "theirs"]
        .map(|name| Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));

    println!(
        "| program | flags | plica-opt | mlir-opt | times as fast | share of the memory |\n|---|---|---|---|---|---|"
    );
    for (name, program, flags) in ROWS {
        if !wanted.is_empty() && !wanted.iter().any(|word| name.contains(word)) {
            continue;
        }
        fs::write(&input, program(ops)).unwrap();
        let run = |_| {
            [(env!("CARGO_BIN_EXE_plica-opt"), &ours), (&mlir_opt, &theirs)]
                .map(|(tool, out)| measure(tool, &input, flags, out))
        };
        let runs: Vec<_> = (0..RUNS).map(run).collect();
        check_work(flags, [&ours, &theirs].map(|path| fs::read(path).unwrap()));
        let [(time, memory), (their_time, their_memory)] = [0, 1].map(|tool| {
            let mut all: Vec<_> = runs.iter().map(|run| run[tool]).collect();
            all.sort_by(|a, b| a.0.total_cmp(&b.0));
            all[RUNS / 2]
        });
        let (speed, share) = (their_time / time, memory / their_memory);
        println!(
            "| {name} | {flags} | {time:.0} ms, {memory:.0} MB | {their_time:.0} ms, {their_memory:.0} MB | {speed:.1} | {share:.2} |"
        );
    }
}
