//! The inputs that fuzzing starts from, all taken from the project's tests.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use plica::Opt;
use plica::interpret::Random;
use plica::testing::TestFile;

/// A `.mlir` file of the tests.
pub struct Sample {
    /// Its path in its directory, without the extension.
    pub name: String,
    /// Its contents.
    pub text: String,
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let directories = ["tests", "crates/bytecode/tests"];
    let files = directories.iter().flat_map(|it| TestFile::find_all(root().join(it)));
    files.map(|it| Sample { text: fs::read_to_string(it.path).unwrap(), name: it.name }).collect()
});

/// The samples that have schedules.
pub fn scheduled() -> impl Iterator<Item = &'static Sample> {
    SAMPLES.iter().filter(|it| it.text.contains("steps={") && !it.text.contains("// -----"))
}

/// Each case and each paragraph of the samples, valid or not.
pub fn texts() -> Vec<Vec<u8>> {
    let cases = SAMPLES.iter().flat_map(|it| it.text.split("// -----"));
    let pieces = cases.flat_map(|case| case.split("\n\n").chain([case]));
    let is_code = |line: &&str| !line.trim_start().starts_with("//");
    let code = pieces.map(|it| it.lines().filter(is_code).collect::<Vec<_>>().join("\n"));
    let mut texts: Vec<_> = code.map(|it| it.trim().as_bytes().to_vec()).collect();
    texts.sort();
    texts.dedup();
    texts
}

/// The valid texts as bytecode, in each version by turns.
pub fn bytecodes() -> Vec<Vec<u8>> {
    let (tool, versions) = (Opt::new(), (0..=plica::bytecode::VERSION).cycle());
    let encode = |(text, version)| {
        let version = format!("--emit-bytecode-version={version}");
        tool.run(["--allow-unregistered-dialect", "--emit-bytecode", &version], text)
    };
    texts()
        .into_iter()
        .zip(versions)
        .map(encode)
        .filter(|it| it.success)
        .map(|it| it.stdout)
        .collect()
}

/// Each schedule of the samples, after the name of its sample.
pub fn schedules() -> Vec<Vec<u8>> {
    let of = |sample: &'static Sample| {
        let scripts = sample.text.split("steps={").skip(1).filter_map(|it| it.split_once('}'));
        scripts.map(|(steps, _)| format!("{}\n{}", sample.name, steps.replace("; ", "\n")).into())
    };
    scheduled().flat_map(of).collect()
}

/// Random bytes, which are the choices of a program and its pipeline.
pub fn choices() -> Vec<Vec<u8>> {
    let mut random = Random::new(0);
    (0..60).map(|n| (0..60 + 8 * n).map(|_| random.bits() as u8).collect()).collect()
}

/// Puts `seeds` where cargo-fuzz keeps the corpus of `target`.
pub fn plant(target: &str, seeds: &[Vec<u8>]) {
    let corpus = root().join("fuzz/corpus").join(target);
    fs::create_dir_all(&corpus).unwrap();
    for (number, seed) in seeds.iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
    }
}
