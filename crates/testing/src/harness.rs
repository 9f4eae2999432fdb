//! Makes each `.mlir` file a test that `cargo test` lists, filters and runs in parallel.

use std::path::Path;

use libtest_mimic::{Arguments, Failed, Trial};
use plica_driver::Opt;

use crate::TestFile;

/// The `main` of a test target that has `harness = false`.
///
/// It runs each [`TestFile`] in `directory`, and compares the output of `name.mlir` with the insta
/// snapshot `name.snap` beside it.
pub fn run_directory(tool: impl Into<Opt>, directory: impl AsRef<Path>) -> ! {
    let tool = tool.into();
    let trials = TestFile::find_all(directory).into_iter().map(|file| {
        let tool = tool.clone();
        Trial::test(file.name.clone(), move || check(&tool, &file))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit()
}

fn check(tool: &Opt, file: &TestFile) -> Result<(), Failed> {
    let Some(output) = file.run(tool)? else { return Ok(()) };
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(std::path::absolute(&file.path)?.with_file_name(""));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let name = file.name.rsplit('/').next();
    settings.bind(|| insta::assert_snapshot!(name, output));
    Ok(())
}
