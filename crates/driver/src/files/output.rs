//! Writes the output so that a failed or killed run never damages a file.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process;

const BUFFER: usize = 64 << 10;
/// As many symbolic links as Linux follows.
const MAX_LINKS: usize = 40;

/// Where the result goes. A regular file changes only on [`commit`](Self::commit).
pub struct Output<'a>(BufWriter<Target<'a>>);

enum Target<'a> {
    Stream(&'a mut dyn Write),
    /// A file is opened at the first write, so that a run killed earlier leaves nothing behind.
    Unopened(&'a Path),
    /// A device or a pipe, which renaming would destroy.
    Direct(File),
    Staged(Staged),
}

/// A new file beside the one that it is to replace. It is removed unless it does.
struct Staged {
    file: File,
    path: PathBuf,
    destination: PathBuf,
}

impl<'a> Output<'a> {
    pub fn new(path: Option<&'a Path>, stdout: &'a mut dyn Write) -> Self {
        let target = super::named(path).map_or(Target::Stream(stdout), Target::Unopened);
        Self(BufWriter::with_capacity(BUFFER, target))
    }

    pub fn writer(&mut self) -> &mut dyn Write {
        &mut self.0
    }

    /// Passes on what a stream has been given, so that it comes before any later diagnostic.
    pub fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }

    /// Makes what was written the contents of the file, even if that is nothing.
    pub fn commit(mut self) -> io::Result<()> {
        self.0.get_mut().open()?;
        self.0.flush()?;
        match self.0.get_ref() {
            Target::Staged(staged) => fs::rename(&staged.path, &staged.destination),
            _ => Ok(()),
        }
    }
}

/// Writes a whole file with the same care as the output.
pub fn save(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut output = Output(BufWriter::new(Target::Unopened(path)));
    output.writer().write_all(contents)?;
    output.commit()
}

impl Target<'_> {
    fn open(&mut self) -> io::Result<&mut dyn Write> {
        if let Self::Unopened(path) = *self {
            *self = Self::for_path(path)?;
        }
        Ok(match self {
            Self::Stream(stream) => stream,
            Self::Direct(file) | Self::Staged(Staged { file, .. }) => file,
            Self::Unopened(_) => unreachable!("it has just been opened"),
        })
    }

    fn for_path(path: &Path) -> io::Result<Self> {
        // This changes nothing, and refuses what may not be written.
        let existing = match OpenOptions::new().append(true).open(path) {
            Ok(file) => Some((file.metadata()?, file)),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let (destination, is_descriptor) = follow_links(path);
        match existing {
            Some((kind, file)) if is_descriptor || !kind.is_file() => Ok(Self::Direct(file)),
            _ => {
                let staged = Staged::beside(destination)?;
                if let Some((old, _)) = existing {
                    staged.file.set_permissions(old.permissions())?;
                }
                Ok(Self::Staged(staged))
            }
        }
    }
}

impl Write for Target<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.open()?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Stream(stream) => stream.flush(),
            _ => Ok(()),
        }
    }
}

impl Staged {
    fn beside(destination: PathBuf) -> io::Result<Self> {
        let mut attempt = 0u32;
        loop {
            let path = destination.with_file_name(format!(".plica-{}-{attempt}", process::id()));
            match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => attempt += 1,
                created => return Ok(Self { file: created?, path, destination }),
            }
        }
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        // After a commit there is no such file.
        _ = fs::remove_file(&self.path);
    }
}

/// The file behind any symbolic links, which need not exist, and whether the way to it leads
/// through an open descriptor, as from `/dev/stdout`. Whoever holds that must see the output.
fn follow_links(path: &Path) -> (PathBuf, bool) {
    let (mut path, mut is_descriptor) = (path.to_owned(), false);
    for _ in 0..MAX_LINKS {
        is_descriptor |= path.parent().is_some_and(|directory| {
            directory == "/dev/fd" || directory.starts_with("/proc") && directory.ends_with("fd")
        });
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    (path, is_descriptor)
}

/// The standard output without Rust's line buffer, which would search all of it for line breaks.
pub fn unbuffered_stdout() -> Box<dyn Write> {
    #[cfg(unix)]
    if let Ok(descriptor) = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned() {
        return Box::new(File::from(descriptor));
    }
    Box::new(io::stdout())
}
