//! Times whole runs of `plica-opt` beside `mlir-opt`, in turns, and prints a Markdown table.
//!
//! `cargo bench --bench race [-- WORD...]` runs the rows whose program and flags contain every word.
//! It needs GNU `time` and `timeout`. `MLIR_OPT` says where `mlir-opt` is, and `OPS` how large the
//! programs are. "Growth" is plica's time over its time for a program a tenth as large.

mod programs;
mod rows;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use rows::{PROGRAMS, Work};

const PLICA_OPT: &str = env!("CARGO_BIN_EXE_plica-opt");
const MOST_RUNS: usize = 5;
/// No further run of a row starts after this many seconds.
const SECONDS_A_ROW: f64 = 3.0;
/// A run of `mlir-opt` is given up after this many seconds.
const PATIENCE: u32 = 20;

#[derive(Clone, Copy)]
struct Cost {
    milliseconds: f64,
    megabytes: f64,
}

impl Cost {
    fn median(mut runs: Vec<Self>) -> Option<Self> {
        runs.sort_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds));
        runs.get(runs.len() / 2).copied()
    }

    fn cell(self) -> String {
        let digits = usize::from(self.milliseconds < 10.0);
        format!("{:.digits$} ms, {:.0} MB", self.milliseconds, self.megabytes)
    }
}

fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("race.{name}"))
}

/// Runs `tool` from one scratch file to another. `None` means that it ran out of time.
fn measure(tool: &[&str], input: &str, flags: &str, output: &str) -> Option<Cost> {
    let mut command = Command::new("/usr/bin/time");
    command.args(["-f%M", "-o"]).arg(scratch("memory")).args(tool).arg(scratch(input));
    command.args(["--allow-unregistered-dialect", "-o"]).arg(scratch(output));
    command.args(flags.split("--").skip(1).map(|flag| format!("--{}", flag.trim())));
    let log = scratch(&format!("{output}.log"));
    command.stdout(Stdio::null()).stderr(fs::File::create(&log).unwrap());
    let start = Instant::now();
    let status = command.status().expect("GNU time is installed");
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    if status.code() == Some(124) {
        return None;
    }
    assert!(status.success(), "{tool:?} {flags} failed: see {}", log.display());
    let kilobytes: f64 = fs::read_to_string(scratch("memory")).unwrap().trim().parse().unwrap();
    Some(Cost { milliseconds, megabytes: kilobytes / 1024.0 })
}

/// A row counts only if the work was done.
fn check_work(flags: &str, work: Work, has_theirs: bool) {
    let read = |name| fs::read(scratch(name)).unwrap();
    let lines = |name| read(name).iter().filter(|&&byte| byte == b'\n').count();
    let is_done = match work {
        Work::Reported => lines("ours.log") >= lines("plain"),
        _ if !has_theirs => read("ours") != read("plain"),
        Work::Same => read("ours") == read("theirs"),
        Work::Bytecode => read("ours")[..5] == read("theirs")[..5],
        Work::NoLonger => lines("ours") * 100 <= lines("theirs") * 101,
        Work::Changed | Work::Alone => ![read("ours"), read("theirs")].contains(&read("plain")),
    };
    assert!(is_done, "'{flags}' did not do its work: see {}", scratch("*").display());
}

/// The cells of a row, from the time of `plica-opt` on.
fn race(mlir_opt: &str, flags: &str, work: Work) -> String {
    let (mut ours, mut theirs, mut small) = (Vec::new(), Vec::new(), Vec::new());
    let start = Instant::now();
    // `timeout` takes a millisecond, so its run counts only if it is long.
    let limited = ["timeout", &PATIENCE.to_string(), mlir_opt];
    let trial =
        (work != Work::Alone).then(|| measure(&limited, "large", flags, "theirs")).flatten();
    theirs.extend(trial.filter(|cost| cost.milliseconds > 500.0));
    for run in 0..MOST_RUNS {
        let is_late = start.elapsed().as_secs_f64() > SECONDS_A_ROW;
        if is_late && run >= 3 {
            break;
        }
        small.extend(measure(&[PLICA_OPT], "small", flags, "ours"));
        ours.extend(measure(&[PLICA_OPT], "large", flags, "ours"));
        if trial.is_some() && (theirs.is_empty() || !is_late && theirs.len() <= run) {
            theirs.extend(measure(&[mlir_opt], "large", flags, "theirs"));
        }
    }
    check_work(flags, work, trial.is_some());
    let [ours, small] = [ours, small].map(|runs| Cost::median(runs).expect("plica-opt has run"));
    let comparison = match Cost::median(theirs) {
        Some(theirs) => {
            let speed = theirs.milliseconds / ours.milliseconds;
            format!("{} | {speed:.1} | {:.2}", theirs.cell(), ours.megabytes / theirs.megabytes)
        }
        None if work == Work::Alone => "| |".into(),
        None => format!("over {PATIENCE} s | |"),
    };
    format!("{} | {comparison} | {:.0}", ours.cell(), ours.milliseconds / small.milliseconds)
}

fn assert_every_pass_has_a_row() {
    let flags = PROGRAMS.iter().flat_map(|program| program.rows).map(|row| row.0);
    let raced: Vec<_> = flags.flat_map(|flags| flags.split([' ', '=', '(', ')'])).collect();
    for pass in plica::Opt::new().passes().passes() {
        assert!(
            raced.iter().any(|word| word.trim_start_matches("--") == pass.name()),
            "no row runs '{}'",
            pass.name()
        );
    }
}

fn main() {
    assert_every_pass_has_a_row();
    let mlir_opt = env::var("MLIR_OPT").unwrap_or("/usr/lib/llvm-22/bin/mlir-opt".into());
    let ops = env::var("OPS").map_or(300_000, |ops| ops.parse().expect("OPS is a number"));
    let words: Vec<String> = env::args().skip(1).filter(|word| word != "--bench").collect();

    println!(
        "| program | flags | plica-opt | mlir-opt | times as fast | share of the memory | growth |"
    );
    println!("|---|---|---|---|---|---|---|");
    for program in PROGRAMS {
        let is_wanted = |(flags, _): &&(&str, Work)| {
            words.iter().all(|word| format!("{} {flags}", program.name).contains(word))
        };
        for (index, &(flags, work)) in program.rows.iter().filter(is_wanted).enumerate() {
            if index == 0 {
                fs::write(scratch("large"), (program.text)(ops)).unwrap();
                fs::write(scratch("small"), (program.text)(ops / 10)).unwrap();
                measure(&[PLICA_OPT], "large", "", "plain");
            }
            let shown = if flags.is_empty() { String::new() } else { format!("`{flags}`") };
            println!("| {} | {shown} | {} |", program.name, race(&mlir_opt, flags, work));
        }
    }
}
