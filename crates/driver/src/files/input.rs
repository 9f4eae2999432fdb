//! Reads the input.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::sync::OnceLock;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// A file of this many bytes is worth reading in parts.
const LARGE: u64 = 1 << 20;

/// What to work on.
pub struct Input {
    /// The file's name in locations.
    pub name: String,
    /// A large file of plain text, which is not read whole unless that is needed.
    file: Option<File>,
    text: OnceLock<Vec<u8>>,
}

impl Input {
    /// Reads the input whole, or if it `may_wait`, perhaps only opens it.
    pub fn read(path: Option<&Path>, stdin: &mut dyn Read, may_wait: bool) -> Result<Self, String> {
        let path = super::named(path);
        let name = path.map_or("<stdin>".into(), |path| path.display().to_string());
        let mut input = Self { name, file: None, text: OnceLock::new() };
        let read = match path {
            None => read_all(stdin, 0).and_then(decode).map(|text| input.text = text.into()),
            Some(path) => input.open(path, may_wait),
        };
        read.map_err(|error| format!("cannot read '{}': {error}", input.name))?;
        Ok(input)
    }

    fn open(&mut self, path: &Path, may_wait: bool) -> io::Result<()> {
        let mut file = File::open(path)?;
        let size = file.metadata()?.len();
        if may_wait && size >= LARGE {
            let mut start = [0; 4];
            file.read_exact(&mut start).and_then(|()| file.rewind())?;
            if start.is_ascii() {
                self.file = Some(file);
                return Ok(());
            }
        }
        self.text = decode(read_all(&mut file, size.try_into().unwrap_or(0))?)?.into();
        Ok(())
    }

    /// The file, if it has not been read.
    pub fn unread(&self) -> Option<&File> {
        self.file.as_ref().filter(|_| self.text.get().is_none())
    }

    /// The contents, without any byte-order mark. A file that was only opened is read now, for the
    /// lines that diagnostics show; they do without if that fails.
    pub fn text(&self) -> &[u8] {
        let read = |mut file: &File| file.rewind().and_then(|()| read_all(&mut file, 0)).ok();
        self.text.get_or_init(|| self.file.as_ref().and_then(read).unwrap_or_default())
    }

    pub fn is_bytecode(&self) -> bool {
        self.file.is_none() && plica_bytecode::is_bytecode(self.text())
    }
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
