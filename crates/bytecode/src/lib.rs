//! MLIR bytecode, versions 0 to 6, in both directions.
//!
//! [`read()`] and [`write()`] are all that most programs need. A [`Reader`] can also load function
//! bodies on demand, and a dialect may give itself a compact, versioned [`Encoding`].
//!
//! ```
//! use plica_ir::{Context, Ir, Registry};
//!
//! let mut ir = Ir::new(&Context::new(Registry::new().allow_unregistered()));
//! let module = ir.parse(r#""x.op"() {size = 4} : () -> ()"#)?;
//! let mut bytes = Vec::new();
//! plica_bytecode::write(&ir, module, &mut bytes)?;
//! let copy = plica_bytecode::read(&mut ir, &bytes)?;
//! assert_eq!(copy.display(&ir).to_string(), module.display(&ir).to_string());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod encoding;
mod format;
mod properties;
mod read;
mod write;

use std::io;

use plica_ir::{Diagnostic, Ir, Op};

pub use encoding::Encoding;
pub use format::VERSION;
pub use read::{DecodeError, Decoder, Reader};
pub use write::{Bytecode, Encoder};

/// Whether `bytes` start as bytecode does. No text does.
pub fn is_bytecode(bytes: &[u8]) -> bool {
    bytes.starts_with(format::MAGIC)
}

/// Reads and verifies bytecode, and returns its module. Any other op is put in a module.
pub fn read(ir: &mut Ir, bytes: &[u8]) -> Result<Op, Diagnostic> {
    let cx = ir.context().clone();
    let module = Reader::new(&cx, "<input>", bytes)?.read_module(ir)?;
    module.verify(ir).map(|()| module).inspect_err(|_| module.erase(ir))
}

/// Writes `op` in the newest version. [`Bytecode`] offers a choice of version.
pub fn write(ir: &Ir, op: Op, out: &mut dyn io::Write) -> io::Result<()> {
    Bytecode::new(ir, op, VERSION).map_err(io::Error::other)?.write_to(out)
}

plica_ir::brief_debug! { Bytecode<'_>, Decoder<'_, '_>, Encoder<'_>, Reader<'_>, }
