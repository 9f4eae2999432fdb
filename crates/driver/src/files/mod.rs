//! Getting bytes in and out.

mod input;
mod output;
mod split;

use std::path::Path;

pub use input::Input;
pub use output::{Output, save, unbuffered_stdout};
pub use split::{Piece, split};

/// The path, unless it stands for a standard stream.
fn named(path: Option<&Path>) -> Option<&Path> {
    path.filter(|path| path.as_os_str() != "-")
}
