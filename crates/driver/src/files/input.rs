//! Reads the input whole.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The text to work on, without any byte-order mark.
pub struct Input {
    /// The file's name in locations.
    pub name: String,
    pub text: Vec<u8>,
}

impl Input {
    pub fn is_bytecode(&self) -> bool {
        plica_bytecode::is_bytecode(&self.text)
    }

    pub fn read(
        path: Option<&Path>,
        stdin: &mut dyn Read,
        uses_threads: bool,
    ) -> Result<Self, String> {
        let (name, text) = match super::named(path) {
            None => ("<stdin>".into(), read_all(stdin, 0)),
            Some(path) => (path.display().to_string(), read_file(path, uses_threads)),
        };
        match text.and_then(decode) {
            Ok(text) => Ok(Self { name, text }),
            Err(error) => Err(format!("cannot read '{name}': {error}")),
        }
    }
}

fn read_file(path: &Path, uses_threads: bool) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let size = file.metadata()?.len().try_into().unwrap_or(0);
    match uses_threads.then(|| read_in_parts(&file, size)).flatten() {
        Some(text) => Ok(text),
        None => read_all(&mut file, size),
    }
}

/// Reads a large file on all cores, since most of the time goes into the kernel handing out pages.
/// It gives up on a file that turns out not to have `size` bytes.
#[cfg(unix)]
fn read_in_parts(file: &File, size: usize) -> Option<Vec<u8>> {
    use std::os::unix::fs::FileExt;

    use rayon::prelude::*;

    const PART: usize = 2 << 20;
    /// Zeroed memory cannot be asked for with a way out if there is not enough.
    const MOST: usize = 2 << 30;
    if !(2 * PART..MOST).contains(&size) {
        return None;
    }
    let mut text = vec![0; size];
    let read = |(index, part): (usize, &mut [u8])| file.read_exact_at(part, (index * PART) as u64);
    text.par_chunks_mut(PART).enumerate().try_for_each(read).ok()?;
    (file.read_at(&mut [0], size as u64).ok()? == 0).then_some(text)
}

#[cfg(not(unix))]
fn read_in_parts(_: &File, _: usize) -> Option<Vec<u8>> {
    None
}

/// Room that is never written costs no memory, but each move to a larger buffer holds the text
/// twice. So a stream of unknown length gets few, large steps.
fn read_all(reader: &mut dyn Read, expected: usize) -> io::Result<Vec<u8>> {
    const STEPS: [usize; 3] = [1 << 16, 1 << 20, 1 << 28];
    let (mut text, mut step) = (Vec::new(), expected.saturating_add(1).max(STEPS[0]));
    loop {
        if text.try_reserve_exact(step).is_err() {
            return reader.read_to_end(&mut text).map(|_| text);
        }
        if reader.take(step as u64).read_to_end(&mut text)? < step {
            return Ok(text);
        }
        step = STEPS.into_iter().find(|&next| next > text.len()).unwrap_or(text.len());
    }
}

/// Only a file with a byte-order mark is copied. Any other is taken as it is, whatever its bytes.
fn decode(text: Vec<u8>) -> io::Result<Vec<u8>> {
    if !matches!(text[..], [0xEF, 0xBB, 0xBF, ..] | [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
        return Ok(text);
    }
    let mut decoder =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(&text[..]);
    read_all(&mut decoder, text.len())
}
