//! Reads bytecode.
//!
//! Opening a file only finds its tables. Ops are then read in order, and decode the attributes and
//! types that they name. Function bodies are skipped, to be read on all cores or on demand.

mod builtin;
mod cursor;
mod decoder;
mod file;
mod ops;
mod properties;
mod resources;
mod values;

use std::borrow::Cow;

use hashbrown::HashMap;
use plica_ir::builtin::Module;
use plica_ir::{Context, Diagnostic, InsertPoint, Ir, Location, Op, OpName, OpState};

pub use cursor::DecodeError;
pub use decoder::Decoder;
use file::File;
use ops::{OpReader, Postponed};

/// Fewer bytes of ops are read before another thread would have started.
const WORTH_THREADS: usize = 32 << 10;
/// A shorter body is read in the time that it takes to hand it over.
const WORTH_POSTPONING: usize = 256;

/// An open bytecode file. What it reads is not verified.
///
/// ```
/// # use plica_bytecode::Reader;
/// # use plica_ir::{Context, Ir, Registry};
/// # let cx = Context::new(Registry::new());
/// # let (mut ir, mut bytes) = (Ir::new(&cx), Vec::new());
/// # let empty = ir.parse("")?;
/// # plica_bytecode::write(&ir, empty, &mut bytes)?;
/// let mut reader = Reader::new(&cx, "model.mlirbc", &bytes)?;
/// let module = reader.read_lazily(&mut ir)?;
/// if let Some(main) = module.lookup_symbol(&ir, cx.string("main")) {
///     reader.load(&mut ir, main)?;
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Reader<'a> {
    file: File<'a>,
    /// Where errors are reported.
    location: Location,
    unloaded: HashMap<Op, Postponed<'a>>,
}

impl<'a> Reader<'a> {
    /// Opens the file called `name`, whose contents are `bytes`.
    pub fn new(cx: &'a Context, name: &str, bytes: &'a [u8]) -> Result<Self, Diagnostic> {
        let location = Location::file(cx.string(name), 0, 0);
        match File::open(cx, name, bytes) {
            Ok(file) => Ok(Self { file, location, unloaded: HashMap::new() }),
            Err(error) => Err(Diagnostic::error(cx, location, error.to_string())),
        }
    }

    /// The version of the format that the file is in.
    pub fn version(&self) -> u64 {
        self.file.version
    }

    /// The tool that wrote the file, as it calls itself.
    pub fn producer(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.file.producer)
    }

    /// Reads the whole file, and returns its module. Any other op is put in a module.
    pub fn read_module(mut self, ir: &mut Ir) -> Result<Op, Diagnostic> {
        self.read(ir, true, false)
    }

    /// Reads the whole file, and returns its op, whatever that is.
    pub fn read_op(mut self, ir: &mut Ir) -> Result<Op, Diagnostic> {
        self.read(ir, false, false)
    }

    /// Like [`read_module`](Self::read_module), but functions have empty regions until they are
    /// [loaded](Self::load). A function is an op that is isolated from above and no symbol table.
    ///
    /// A file is read whole if it is older than version 2, or if a dialect must upgrade it.
    pub fn read_lazily(&mut self, ir: &mut Ir) -> Result<Op, Diagnostic> {
        self.read(ir, true, true)
    }

    /// Whether the regions of `op` are yet to be read.
    pub fn is_unloaded(&self, op: Op) -> bool {
        self.unloaded.contains_key(&op)
    }

    /// Reads the regions of `op`, unless that has been done.
    pub fn load(&mut self, ir: &mut Ir, op: Op) -> Result<(), Diagnostic> {
        let jobs = self.unloaded.remove(&op).into_iter().collect();
        self.load_each(ir, jobs)
    }

    /// Reads the regions of all functions that are unloaded and have not been erased.
    pub fn load_all(&mut self, ir: &mut Ir) -> Result<(), Diagnostic> {
        let mut jobs: Vec<_> =
            self.unloaded.drain().map(|(_, job)| job).filter(|job| job.op.is_live(ir)).collect();
        jobs.sort_unstable_by_key(|job| job.input.offset());
        self.load_each(ir, jobs)
    }

    /// An op whose regions are faulty stays unloaded.
    fn load_each(&mut self, ir: &mut Ir, jobs: Vec<Postponed<'a>>) -> Result<(), Diagnostic> {
        let size: usize = jobs.iter().map(|job| job.input.left()).sum();
        let jobs = jobs.into_iter().map(|job| (job.op, job)).collect();
        let outcomes = ir.lend(jobs, size >= WORTH_THREADS, |ir, job| {
            let error = job.read(&self.file, ir).err()?;
            (0..job.op.region_count(ir)).for_each(|index| job.op.region(ir, index).clear(ir));
            Some((job, error))
        });
        let mut first_error = None;
        for (job, error) in outcomes.into_iter().flatten() {
            self.unloaded.insert(job.op, job);
            first_error.get_or_insert(error);
        }

        first_error.map_or(Ok(()), |error| Err(self.diagnostic(error)))
    }

    /// Reads into an `Ir` of its own, so that a failure leaves nothing behind.
    fn read(&mut self, into: &mut Ir, as_module: bool, is_lazy: bool) -> Result<Op, Diagnostic> {
        let outdated = self.file.dialects.iter().filter_map(|dialect| {
            let encoding =
                dialect.encoding.filter(|encoding| encoding.version() != dialect.version)?;
            Some((encoding, dialect.version.clone()))
        });
        let outdated: Vec<_> = outdated.collect();
        let is_lazy = is_lazy && outdated.is_empty();

        let mut ir = Ir::new(self.file.cx);
        let read = self.root(&mut ir, as_module, if is_lazy { 0 } else { WORTH_POSTPONING });
        let (root, mut jobs) = read.map_err(|error| self.diagnostic(error))?;
        if is_lazy {
            self.unloaded.extend(jobs.drain(..).map(|job| (job.op, job)));
            Decoder::new(&self.file, self.file.ops).parse_all_text();
        }
        self.load_each(&mut ir, jobs)?;
        ir.set_metadata(self.file.take_metadata());
        outdated
            .iter()
            .try_for_each(|(encoding, version)| encoding.upgrade(&mut ir, root, version))?;
        into.absorb(ir);
        Ok(root)
    }

    fn root(
        &self,
        ir: &mut Ir,
        as_module: bool,
        postpone_from: usize,
    ) -> Result<(Op, Vec<Postponed<'a>>), DecodeError> {
        let mut input = self.file.ops;
        if input.flagged()? != (1, false) {
            return Err(input.error("a file must hold exactly one op"));
        }
        let is_module =
            { input }.pick(&self.file.kinds, "op name")?.name == OpName::of::<Module>(ir);
        let wrapper = (as_module && !is_module).then(|| {
            ir.create(InsertPoint::TopLevel, &OpState::of::<Module>(ir).at(self.location))
        });
        let point = match wrapper {
            Some(module) => InsertPoint::End(module.region(ir, 0).add_block(ir, [])),
            None => InsertPoint::TopLevel,
        };
        let mut reader = OpReader::new(&self.file, ir, input, postpone_from);
        let op = reader.op(point, &[])?;
        reader.decoder.input.finish("the op of the file")?;
        Ok((wrapper.unwrap_or(op), reader.postponed))
    }

    fn diagnostic(&self, error: DecodeError) -> Diagnostic {
        Diagnostic::error(self.file.cx, self.location, error.to_string())
    }
}
