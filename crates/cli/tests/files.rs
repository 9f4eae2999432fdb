//! `plica-opt` as a process: exit statuses, files, pipes and threads.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

const OP: &str = "\"x.op\"() : () -> ()\n";
const PRINTED: &str = "module {\n  \"x.op\"() : () -> ()\n}\n\n";

/// An empty directory in which the tool runs.
struct Place(PathBuf);

impl Place {
    fn new(name: &str, files: &[(&str, &str)]) -> Self {
        let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("plica-opt").join(name);
        _ = fs::remove_dir_all(&path);
        fs::create_dir_all(&path).unwrap();
        files.iter().for_each(|(name, text)| fs::write(path.join(name), text).unwrap());
        Self(path)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plica-opt"));
        command.current_dir(&self.0).arg("--allow-unregistered-dialect").args(arguments);
        command
    }

    #[track_caller]
    fn succeeds(&self, arguments: &[&str]) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    #[track_caller]
    fn fails(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.join(name)).unwrap()
    }

    fn file_count(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }
}

#[test]
fn reads_standard_input() {
    let mut command = Place::new("stdin", &[]).command(&[]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(OP.as_bytes()).unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, PRINTED.as_bytes());
}

#[test]
fn bad_input_names_its_file_and_line() {
    let place = Place::new("bad", &[("my file.mlir", "\n  ?\n")]);
    let error = place.fails(&["my file.mlir"]);
    assert!(error.starts_with("my file.mlir:2:3: error: ") && error.ends_with("\n  ?\n  ^\n"));
    assert!(place.fails(&["absent"]).starts_with("plica-opt: error: cannot read 'absent': "));
    assert!(place.fails(&["."]).starts_with("plica-opt: error: cannot read '.': "));
}

/// `text` as various programs save it.
fn saved_forms(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{text}");
    let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
    let others = [text.replace('\n', "\r\n"), text.trim_end_matches('\n').into(), marked.clone()];
    others
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
        .collect()
}

#[test]
fn saved_forms_give_the_same_output_and_errors() {
    let program = "// 注释\nfunc.func @\"größe 名\"() {\n\taffine.for %i = 0 to 8 {} {label = \"é\"}\n\treturn\n}\n";
    let (text, steps) =
        (format!("{program}// -----\n\t\"x.名\"() : () -> () \u{a0}\n"), "# plan\nsplit é 4\n");
    let place = Place::new("saved", &[("in", &text), ("my plan", steps)]);
    let run =
        || place.command(&["in", "--split-input-file", "--schedule=my plan"]).output().unwrap();
    let clean = run();
    assert!(String::from_utf8_lossy(&clean.stdout).contains("0 to 4"));
    let error = String::from_utf8_lossy(&clean.stderr);
    assert!(error.starts_with("in:7:23: error: ") && error.contains("(U+00A0)"), "{error}");
    assert!(error.ends_with(&format!("\n\t{}^\n", " ".repeat(20))), "the name takes two columns");
    for (text, steps) in saved_forms(&text).into_iter().zip(saved_forms(steps)) {
        fs::write(place.0.join("in"), text).unwrap();
        fs::write(place.0.join("my plan"), steps).unwrap();
        assert_eq!(run(), clean);
    }

    // Lines that end in a bare CR are not numbered, but none is lost.
    fs::write(place.0.join("in"), text.replace('\n', "\r")).unwrap();
    fs::write(place.0.join("my plan"), [b"# \xE9\r", "split é 4".as_bytes()].concat()).unwrap();
    assert_eq!((run().stdout, run().status), (clean.stdout, clean.status));
}

#[test]
fn output_may_replace_the_input() {
    let place = Place::new("in-place", &[("a b.mlir", OP)]);
    assert_eq!(place.succeeds(&["a b.mlir", "-o", "a b.mlir"]), "");
    assert_eq!((place.read("a b.mlir").as_str(), place.file_count()), (PRINTED, 1));
}

#[test]
fn a_failed_run_leaves_the_old_output() {
    let place = Place::new("failed", &[("in", &format!("{OP}// -----\n?")), ("out", "old")]);
    place.fails(&["in", "--split-input-file", "-o=out"]);
    place.fails(&["in", "--split-input-file", "-o=new"]);
    assert_eq!((place.read("out").as_str(), place.file_count()), ("old", 2));
}

#[test]
fn a_killed_run_leaves_the_old_output() {
    let place =
        Place::new("killed", &[("in", &format!("{OP}// -----\n").repeat(5_000)), ("out", "old")]);
    // Nobody reads the dumps, so the run stalls with part of its output written.
    let mut command =
        place.command(&["in", "-split-input-file", "-cse", "-mlir-print-ir-after-all", "-o=out"]);
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    while place.file_count() == 2 && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!((place.read("out").as_str(), place.file_count()), ("old", 3));
}

#[test]
fn empty_output_still_replaces_the_file() {
    let place = Place::new("empty", &[("in", "? // expected-error {{}}"), ("out", "old")]);
    place.succeeds(&["in", "--verify-diagnostics", "-o", "out"]);
    assert_eq!(place.read("out"), "");
}

#[test]
fn an_output_that_cannot_be_made_is_an_error() {
    let place = Place::new("unwritable", &[("in", OP)]);
    assert!(place.fails(&["in", "-o", "absent/out"]).contains("cannot write 'absent/out': "));
    assert!(place.fails(&["in", "-o", "."]).contains("cannot write '.': "));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let place = Place::new("closed", &[("in", &OP.repeat(20_000))]);
    let mut command = place.command(&["in"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_reproducer_runs_its_pipeline_again() {
    let place = Place::new("reproducer", &[("in", &format!("module @a {{ {OP} }} {OP}"))]);
    let pipeline = "-p=builtin.module(any(strip-debuginfo))";
    let direct =
        place.succeeds(&["in", pipeline, "-mlir-print-debuginfo", "-mlir-generate-reproducer=r"]);
    assert_eq!(place.succeeds(&["r", "--run-reproducer", "--mlir-print-debuginfo"]), direct);

    let save = "--mlir-pass-pipeline-crash-reproducer=crash";
    place.succeeds(&["in", "--cse", save]);
    assert_eq!(place.file_count(), 2);
    place.fails(&["in", "-p=builtin.module(cse,x.op(cse))", save]);
    assert!(place.read("crash").contains("pipeline: \"builtin.module(cse,x.op(cse))\""));
    assert!(place.fails(&["crash", "--run-reproducer"]).contains("isolated from above"));
}

#[test]
fn output_dumps_and_errors_are_the_same_on_any_number_of_threads() {
    let module = |n: usize, extra| format!("module @m{n} {{\n{}{extra}}}\n", OP.repeat(n * 3));
    let text = |extra: &'static str| -> String {
        (0..60).map(|n| module(n, if n % 7 == 6 { extra } else { "" })).collect()
    };
    let files = [("good", text("")), ("unreadable", text("?")), ("invalid", text("func.return\n"))];
    let flags = ["-p=any(any(strip-debuginfo,canonicalize))", "--mlir-print-ir-after-all"];
    for (name, text) in files {
        let place = Place::new("threads", &[(name, &text)]);
        let run = |threads| {
            place.command(&flags).arg(name).env("RAYON_NUM_THREADS", threads).output().unwrap()
        };
        let alone = run("1");
        assert_eq!(alone.status.success(), name == "good");
        assert!(
            ["2", "8", "2", "8", "8"].into_iter().all(|threads| run(threads) == alone),
            "{name}"
        );
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

    use super::*;

    #[test]
    fn links_and_permissions_survive() {
        let place = Place::new("links", &[("in", OP), ("real", "old")]);
        fs::set_permissions(place.0.join("real"), fs::Permissions::from_mode(0o640)).unwrap();
        fs::create_dir(place.0.join("sub")).unwrap();
        for (link, target) in [("sub/link", "real"), ("sub/dangling", "new")] {
            symlink(format!("../{target}"), place.0.join(link)).unwrap();
            place.succeeds(&["in", "-o", link]);
            assert!(place.0.join(link).is_symlink());
            assert_eq!(place.read(target), PRINTED);
        }
        assert_eq!(fs::metadata(place.0.join("real")).unwrap().permissions().mode() & 0o777, 0o640);
    }

    #[test]
    fn a_named_pipe_is_written_not_replaced() {
        let place = Place::new("fifo", &[("in", OP)]);
        assert!(Command::new("mkfifo").arg(place.0.join("pipe")).status().unwrap().success());
        let mut child = place.command(&["in", "-o", "pipe"]).spawn().unwrap();
        assert_eq!(place.read("pipe"), PRINTED);
        assert!(child.wait().unwrap().success());
        assert!(fs::metadata(place.0.join("pipe")).unwrap().file_type().is_fifo());
    }

    #[test]
    fn a_redirected_descriptor_keeps_its_file() {
        let place = Place::new("descriptor", &[("in", OP), ("log", "old\n")]);
        let log = fs::File::options().append(true).open(place.0.join("log")).unwrap();
        assert!(place.command(&["in", "-o", "/dev/fd/1"]).stdout(log).status().unwrap().success());
        assert_eq!(place.read("log"), format!("old\n{PRINTED}"));
    }

    #[test]
    fn a_file_that_cannot_grow_leaves_the_old_output() {
        let place = Place::new("cramped", &[("in", &OP.repeat(2_000)), ("out", "old")]);
        let script =
            "trap '' XFSZ; ulimit -f 8; exec \"$0\" --allow-unregistered-dialect in -o out";
        let mut shell = Command::new("sh");
        let output = shell
            .args(["-c", script, env!("CARGO_BIN_EXE_plica-opt")])
            .current_dir(&place.0)
            .output()
            .unwrap();
        assert!(output.stderr.starts_with(b"plica-opt: error: cannot write 'out': "));
        assert_eq!(
            (output.status.code(), place.read("out").as_str(), place.file_count()),
            (Some(1), "old", 2)
        );
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_full_disk_is_an_error() {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        let output =
            Place::new("full", &[("in", OP)]).command(&["in"]).stdout(full).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(output.stderr.starts_with(b"plica-opt: error: cannot write the output: "));
    }
}
