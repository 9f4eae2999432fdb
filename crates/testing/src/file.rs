//! `.mlir` files as tests, run by their `// RUN:` lines.

use std::fs;
use std::path::{Path, PathBuf};

use plica_driver::Opt;

/// A `.mlir` file with one or more lines such as `// RUN: --canonicalize --split-input-file`.
///
/// The lines of MLIR's own tests work too, as in `// RUN: not mlir-opt %s | mlir-opt 2>&1`: a
/// program whose name ends in `opt` is the tool under test, and runs in this process. A last stage
/// `| FileCheck` is left out, since the snapshot takes its place.
#[derive(Clone, Debug)]
pub struct TestFile {
    /// The path below the directory that was searched, with `/` and without `.mlir`.
    pub name: String,
    /// Where the file is.
    pub path: PathBuf,
}

/// Why a [`TestFile`] failed.
#[derive(Debug, thiserror::Error)]
pub enum TestFailure {
    /// The file cannot be read.
    #[error(transparent)]
    Unreadable(#[from] std::io::Error),
    /// The file does not say what to run.
    #[error("the file has no `// RUN:` line")]
    NoCommand,
    /// A command did not end as it should.
    #[error("RUN: {command}\n{problem}")]
    Command {
        /// The text after `RUN:`.
        command: String,
        /// The tool's diagnostics, or what else went wrong.
        problem: String,
    },
}

impl TestFile {
    /// The `.mlir` files in `directory`, at any depth, sorted by name.
    ///
    /// # Panics
    /// If there are none, or the directory cannot be read.
    #[track_caller]
    pub fn find_all(directory: impl AsRef<Path>) -> Vec<Self> {
        let (root, mut files) = (directory.as_ref(), Vec::new());
        let mut pending = vec![(root.to_owned(), String::new())];
        while let Some((directory, prefix)) = pending.pop() {
            let entries = fs::read_dir(&directory).and_then(Iterator::collect::<Result<Vec<_>, _>>);
            for entry in entries.unwrap_or_else(|error| panic!("{}: {error}", directory.display()))
            {
                let (path, name) =
                    (entry.path(), format!("{prefix}{}", entry.file_name().display()));
                if path.is_dir() {
                    pending.push((path, name + "/"));
                } else if let Some(name) = name.strip_suffix(".mlir") {
                    files.push(Self { name: name.into(), path });
                }
            }
        }
        assert!(!files.is_empty(), "there are no .mlir files in {}", root.display());
        files.sort_by(|a, b| a.name.cmp(&b.name));
        files
    }

    /// Runs the file's commands, and gives what they print or why one failed.
    ///
    /// There is nothing to compare if the file only checks `expected-error` comments.
    pub fn run(&self, tool: &Opt) -> Result<Option<String>, TestFailure> {
        let input = fs::read(&self.path)?;
        let commands = commands(&String::from_utf8_lossy(&input));
        if commands.is_empty() {
            return Err(TestFailure::NoCommand);
        }
        let (mut transcript, mut has_output) = (String::new(), false);
        for command in &commands {
            let output = run_command(tool, command, &input).map_err(|problem| {
                let problem = problem.replace("<stdin>", &self.path.display().to_string());
                TestFailure::Command { command: command.clone(), problem }
            })?;
            has_output |= !command.contains("-verify-diagnostics")
                || output.lines().any(|line| !line.is_empty() && line != "// -----");
            if commands.len() > 1 {
                transcript += &format!("// RUN: {command}\n");
            }
            transcript += &output;
        }
        Ok(has_output.then_some(transcript))
    }
}

/// Runs each `.mlir` file in `directory` within one `#[test]`, and hands `compare` the name and
/// the output of each that has some: `|name, output| insta::assert_snapshot!(name, output)`.
///
/// # Panics
/// If a file fails, after trying them all.
#[track_caller]
pub fn check_directory(
    tool: impl Into<Opt>,
    directory: impl AsRef<Path>,
    mut compare: impl FnMut(&str, &str),
) {
    let (tool, mut failures) = (tool.into(), String::new());
    for file in TestFile::find_all(directory) {
        match file.run(&tool) {
            Ok(output) => output.iter().for_each(|output| compare(&file.name, output)),
            Err(problem) => failures += &format!("\n{}: {problem}", file.path.display()),
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

/// The `// RUN:` lines, each joined with the next if it ends in a backslash.
fn commands(text: &str) -> Vec<String> {
    let lines =
        text.lines().filter_map(|line| line.trim().strip_prefix("//")?.trim().strip_prefix("RUN:"));
    let mut commands: Vec<String> = Vec::new();
    for line in lines.map(str::trim) {
        match commands.last_mut().filter(|last| last.ends_with('\\')) {
            Some(last) => last.replace_range(last.len() - 1.., line),
            None => commands.push(line.into()),
        }
    }
    commands
}

/// The output of the last stage, after what all stages wrote to standard error.
fn run_command(tool: &Opt, command: &str, file: &[u8]) -> Result<String, String> {
    let words = shlex::split(command).ok_or("a quote is left open")?;
    let (mut piped, mut messages) = (file.to_vec(), String::new());
    for stage in words.split(|word| word == "|") {
        let mut words: Vec<_> = stage.iter().map(String::as_str).collect();
        let should_fail = words.first() == Some(&"not");
        words.retain(|&word| !["not", "%s", "2>&1", "<"].contains(&word));
        match words.first().filter(|word| !word.starts_with('-')) {
            Some(&"FileCheck") => break,
            Some(program) if program.ends_with("opt") => _ = words.remove(0),
            Some(program) => return Err(format!("'{program}' cannot run here, only the opt tool")),
            None => {}
        }
        let outcome = tool.run(words, &piped);
        match (outcome.success, should_fail) {
            (false, false) => return Err(outcome.stderr),
            (true, true) => return Err("the tool succeeded, though `not` says it fails".into()),
            _ => (piped, messages) = (outcome.stdout, messages + &outcome.stderr),
        }
    }
    Ok(messages + &String::from_utf8_lossy(&piped))
}
