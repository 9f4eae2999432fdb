//! Writing a large file on one thread while others print it.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::{io, panic, thread};

use super::{Printer, aliases};
use crate::text::Metadata;
use crate::{Child, Context};

/// How many stretches of text may wait to be written.
const BACKLOG: usize = 8;

/// Takes text to the thread that writes it.
#[derive(Clone)]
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

impl Printer<'_> {
    /// Has text leave as soon as it is [appended](Self::append), if nothing can come before it.
    pub(in crate::text) fn send_early(&mut self, outlet: &Outlet, metadata: &Metadata) {
        let may_define = !self.flags.local_scope && (self.flags.debug_info || has_aliases(self.cx));
        if !may_define && metadata.mentioned.aliases.is_empty() {
            self.outlet = Some(outlet.clone());
        }
    }

    /// Sends the pieces up to the first that has a hole.
    pub(super) fn send_finished(&mut self) {
        let Some(Outlet(sender)) = &self.outlet else { return };
        let finished = self.earlier.iter().take_while(|piece| piece.holes.is_empty()).count();
        // If the writer has failed, it has the error to report.
        self.earlier.drain(..finished).for_each(|piece| _ = sender.send(piece.text));
    }
}

/// Whether the context holds anything that would be given an alias.
fn has_aliases(cx: &Context) -> bool {
    let mut all = cx.uniqued_attrs().map(Child::Attr).chain(cx.uniqued_types().map(Child::Type));
    all.any(|value| aliases::stem(cx, value).is_some())
}
