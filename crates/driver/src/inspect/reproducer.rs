//! Files that hold IR together with the pipeline to run on it, in the form that mlir-opt uses.

use std::sync::Mutex;

use plica_ir::text::{PrintFlags, ResourceValue};
use plica_ir::{Ir, Op};
use plica_rewrite::pass::{Instrument, PassOutcome, PassRun, Pipeline};

const OWNER: &str = "mlir_reproducer";

/// The text of a reproducer.
pub fn write(ir: &Ir, root: Op, pipeline: &Pipeline, verify_each: bool) -> Vec<u8> {
    let mut text =
        super::print(ir, root, &PrintFlags { debug_info: true, ..PrintFlags::default() });
    let pipeline = ir.string(pipeline.to_string());
    let (pipeline, disable_threading) = (pipeline.display(ir), !ir.registry().uses_threads());
    let settings = format!(
        "
{{-#
  external_resources: {{
    {OWNER}: {{
      pipeline: {pipeline},
      disable_threading: {disable_threading},
      verify_each: {verify_each}
    }}
  }}
#-}}
"
    );
    text.extend(settings.bytes());
    text
}

/// Takes the pipeline out of a reproducer that has been parsed.
pub fn take_pipeline(ir: &mut Ir) -> Option<String> {
    let groups = &mut ir.metadata_mut()?.external_resources;
    let own = groups.extract_if(.., |group| group.owner == OWNER.as_bytes());
    let pipelines = own.flat_map(|group| group.entries).filter_map(|(key, value)| match value {
        ResourceValue::String(text) if key == b"pipeline" => String::from_utf8(text).ok(),
        _ => None,
    });
    pipelines.last()
}

/// Keeps a reproducer for each pass that has begun and not succeeded.
#[derive(Default)]
pub struct Unfinished(Mutex<Vec<Vec<u8>>>);

impl Unfinished {
    /// The reproducer of the innermost such pass.
    pub fn innermost(&self) -> Option<Vec<u8>> {
        self.0.lock().ok()?.pop()
    }
}

impl Instrument for Unfinished {
    fn before(&self, PassRun { pass, op, ir }: PassRun, _log: &mut String) {
        let alone = Pipeline::on(op.name(ir)).with(pass.clone());
        let pipeline =
            op.ancestors(ir).fold(alone, |inner, op| Pipeline::on(op.name(ir)).nest(inner));
        let text = write(ir, super::root(ir, op), &pipeline, true);
        self.0.lock().expect("passes take turns").push(text);
    }

    fn after(&self, _run: PassRun, outcome: PassOutcome, _log: &mut String) {
        if !outcome.failed {
            self.innermost();
        }
    }

    fn needs_whole_ir(&self) -> bool {
        true
    }
}
