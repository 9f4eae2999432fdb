//! Writing a large file on one thread while others print it.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::{io, panic, thread};

use super::file::File;
use super::{PrintFlags, Printer, aliases};
use crate::text::Metadata;
use crate::{Child, Context};

/// How many stretches of text may wait to be written.
const BACKLOG: usize = 8;

/// Takes text to the thread that writes it.
pub(in crate::text) struct Outlet(SyncSender<Vec<u8>>);

impl Outlet {
    /// Runs `print` on another thread, and writes what it sends to `out`.
    pub fn draining_to(
        out: &mut dyn io::Write,
        print: impl FnOnce(Self) -> io::Result<()> + Send,
    ) -> io::Result<()> {
        let (sender, receiver) = sync_channel(BACKLOG);
        thread::scope(|scope| {
            let printer = thread::Builder::new().spawn_scoped(scope, || print(Self(sender)))?;
            let written = receiver.into_iter().try_for_each(|text: Vec<u8>| out.write_all(&text));
            written.and(printer.join().unwrap_or_else(|panic| panic::resume_unwind(panic)))
        })
    }
}

impl io::Write for Outlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.into()).map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// What a printer does with the pieces that are [appended](Printer::append) to it.
#[derive(Default)]
pub(super) enum Destination<'a> {
    /// It holds them until the aliases are known.
    #[default]
    Held,
    /// It keeps only their visits.
    Survey,
    /// It writes them, until that fails.
    Written(Box<io::Result<File<'a, Outlet>>>),
}

impl<'a> Printer<'a> {
    /// Writes the file that `print` prints, holding as little of its text as is worthwhile.
    pub(in crate::text) fn stream(
        cx: &'a Context,
        flags: &'a PrintFlags,
        metadata: &'a Metadata,
        mut outlet: Outlet,
        print: impl Fn(Self) -> Self,
    ) -> io::Result<()> {
        let mut survey = Self { destination: Destination::Survey, ..Self::new(cx, flags) };
        if flags.debug_info && !flags.local_scope {
            // With a hole for each op, printing twice costs no more than holding the text would.
            survey = print(survey);
            survey.seal();
        } else if !flags.local_scope && has_aliases(cx) {
            return print(Self::new(cx, flags)).finish(metadata, &mut outlet);
        }
        let destination = Destination::Written(Box::new(File::begin(&survey, metadata, outlet)));
        drop(survey);
        let mut rest = print(Self { destination, ..Self::new(cx, flags) });
        rest.seal();
        let Destination::Written(file) = rest.destination else { unreachable!("it was set above") };
        (*file)?.end(&rest.earlier)
    }

    /// Hands on the pieces from the position `first` on.
    pub(super) fn deliver(&mut self, first: usize) {
        match &mut self.destination {
            Destination::Held => {}
            Destination::Survey => {
                let pieces = self.earlier[first..].iter_mut();
                pieces.for_each(|piece| (piece.text, piece.holes) = Default::default());
            }
            Destination::Written(file) => {
                for piece in self.earlier.drain(..) {
                    if let Ok(Err(error)) = file.as_mut().as_mut().map(|file| file.piece(&piece)) {
                        **file = Err(error);
                    }
                }
            }
        }
    }
}

/// Whether the context holds anything that would be given an alias.
fn has_aliases(cx: &Context) -> bool {
    let mut all = cx.uniqued_attrs().map(Child::Attr).chain(cx.uniqued_types().map(Child::Type));
    all.any(|value| aliases::stem(cx, value).is_some())
}
