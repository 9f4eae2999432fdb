//! Schedules as text, and `--schedule`.

use std::fs::File;
use std::io::{self, Read};
use std::str::FromStr;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytes;
use plica_ir::affine::AffineMap;
use plica_ir::{Diagnostic, Location, Op, Value};
use plica_rewrite::pass::{Pass, PassContext, PassOption, PassRegistry, PassResult};

use super::{Refusal, Schedule, Step};

/// The forms of each step, for the message about a line that has none of them.
const FORMS: &[&str] = &[
    "split LOOP FACTOR",
    "merge OUTER INNER",
    "reorder LOOP...",
    "permute LOOP... (d0, ...) -> (...)",
    "tile LOOP SIZE ...",
    "fuse LOOP LOOP",
    "fission LOOP STATEMENT",
    "swap STATEMENT STATEMENT",
    "blend LOOP",
    "unroll LOOP [FACTOR | mark]",
    "separate_tail LOOP",
    "parallelize LOOP [atomic | partial]",
    "vectorize LOOP",
    "cache LOOP BUFFER",
    "cache_reduction LOOP BUFFER",
    "carry LOOP BUFFER",
    "inline BUFFER",
    "bound_buffers LOOP",
    "as_matmul LOOP",
    "split_dimension BUFFER AXIS FACTOR",
    "merge_dimensions BUFFER AXIS",
    "reorder_dimensions BUFFER AXIS...",
    "set_memory_space BUFFER NUMBER",
    "distinct BUFFER...",
    "reassociate",
];

/// Steps as text, one a line. Blank lines, and lines that begin with `#` or `//`, are skipped.
#[derive(Clone, Debug, Default)]
pub struct Script {
    name: String,
    text: Arc<str>,
}

impl Script {
    /// The steps in `text`. Messages call it `name`.
    pub fn new(name: &str, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        Self { name: name.into(), text: text.into() }
    }

    /// Takes the steps, up to the first that is refused or is no step.
    pub fn run(&self, schedule: &mut Schedule) -> Step {
        for (line, number) in self.text.lines().map(str::trim).zip(1..) {
            if !(line.is_empty() || line.starts_with('#') || line.starts_with("//")) {
                schedule
                    .take(line)
                    .map_err(|refusal| self.at_line(schedule, refusal, line, number))?;
            }
        }
        Ok(())
    }

    fn at_line(&self, schedule: &Schedule, refusal: Refusal, line: &str, number: u32) -> Refusal {
        let (ir, reason) = (schedule.ir(), &refusal.diagnostic);
        let step = Location::file(ir.string(&self.name), number, 1);
        let is_in_code = reason.location() != schedule.root.location(ir);
        let message = format!("cannot {}: {}", line.escape_debug(), reason.message());
        let mut diagnostic =
            Diagnostic::error(ir, if is_in_code { reason.location() } else { step }, message);
        for note in reason.notes() {
            diagnostic = diagnostic.with_note(ir, note.location(), note.message());
        }
        if is_in_code {
            diagnostic = diagnostic.with_note(ir, step, "the step is here");
        }
        Refusal { diagnostic, ..refusal }
    }
}

impl Schedule<'_> {
    fn take(&mut self, line: &str) -> Step {
        let (words, map) = line
            .split_at(line.find('(').filter(|_| line.starts_with("permute")).unwrap_or(line.len()));
        let words: Vec<&str> = words.split_whitespace().collect();
        // Finds each operand, and then calls the step.
        macro_rules! step {
            ($step:ident($($operand:ident = $find:ident),*)) => {{
                $(let $operand = self.$find($operand)?;)*
                self.$step($($operand),*).map(drop)
            }};
        }
        match words[..] {
            ["split", op, factor] => step!(split(op = find, factor = number)),
            ["merge", outer, inner] => step!(merge(outer = find, inner = find)),
            ["reorder", ref loops @ ..] if !loops.is_empty() => {
                let loops = self.each(loops, Self::find)?;
                self.reorder(&loops).map(drop)
            }
            ["permute", ref loops @ ..] if !map.is_empty() => {
                let (loops, map) = (self.each(loops, Self::find)?, self.map(map)?);
                self.permute(&loops, &map).map(drop)
            }
            ["tile", ref pairs @ ..] if !pairs.is_empty() && pairs.len() % 2 == 0 => {
                let sized = pairs.chunks(2).map(|it| Ok((self.find(it[0])?, self.number(it[1])?)));
                let sized = sized.collect::<Step<Vec<_>>>()?;
                self.tile(&sized).map(drop)
            }
            ["fuse", first, second] => step!(fuse(first = find, second = find)),
            ["fission", op, cut] => step!(fission(op = find, cut = find)),
            ["swap", a, b] => step!(swap(a = find, b = find)),
            ["blend", op] => step!(blend(op = find)),
            ["unroll", op] => step!(unroll(op = find)),
            ["unroll", op, "mark"] => step!(mark_unroll(op = find)),
            ["unroll", op, factor] => step!(unroll_by(op = find, factor = number)),
            ["separate_tail", op] => step!(separate_tail(op = find)),
            ["parallelize", op] => step!(parallelize(op = find)),
            ["parallelize", op, "atomic"] => step!(parallelize_atomically(op = find)),
            ["parallelize", op, "partial"] => step!(parallelize_with_partials(op = find)),
            ["cache", op, buffer] => step!(cache(op = find, buffer = find_buffer)),
            ["cache_reduction", op, buffer] => {
                step!(cache_reduction(op = find, buffer = find_buffer))
            }
            ["carry", op, buffer] => step!(carry(op = find, buffer = find_buffer)),
            ["inline", buffer] => step!(inline(buffer = find_buffer)),
            ["bound_buffers", op] => step!(bound_buffers(op = find)),
            #[cfg(feature = "stmt")]
            ["as_matmul", op] => step!(as_matmul(op = find)),
            ["vectorize", op] => step!(vectorize(op = find)),
            ["split_dimension", buffer, axis, factor] => {
                step!(split_dimension(buffer = find_buffer, axis = number, factor = number))
            }
            ["merge_dimensions", buffer, axis] => {
                step!(merge_dimensions(buffer = find_buffer, axis = number))
            }
            ["reorder_dimensions", buffer, ref order @ ..] => {
                let (buffer, order) =
                    (self.find_buffer(buffer)?, self.each(order, |this, it| this.number(it))?);
                self.reorder_dimensions(buffer, &order).map(drop)
            }
            ["set_memory_space", buffer, space] => {
                step!(set_memory_space(buffer = find_buffer, space = number))
            }
            ["distinct", ref buffers @ ..] if buffers.len() > 1 => {
                let buffers: Vec<Value> = self.each(buffers, Self::find_buffer)?;
                self.declare_distinct(&buffers);
                Ok(())
            }
            ["reassociate"] => {
                self.allow_reassociation();
                Ok(())
            }
            _ => Err(self.refusal(self.root, usage(words.first().copied()))),
        }
    }

    fn each<T>(
        &mut self,
        words: &[&str],
        read: impl Fn(&mut Self, &str) -> Step<T>,
    ) -> Step<Vec<T>> {
        words.iter().map(|word| read(self, word)).collect()
    }

    fn number<T: FromStr>(&self, word: &str) -> Step<T> {
        word.parse().map_err(|_| {
            self.refusal(self.root, format_args!("{word:?} is no count of a usable size"))
        })
    }

    fn map(&self, text: &str) -> Step<AffineMap> {
        let attr = self.ir.parse_attr(&format!("affine_map<{text}>"));
        let map = attr.ok().and_then(|it| it.get::<AffineMap>(self.ir));
        map.ok_or_else(|| self.refusal(self.root, format_args!("{text:?} is no affine map")))
    }
}

fn usage(step: Option<&str>) -> String {
    let name = |form: &&'static str| form.split(' ').next();
    match FORMS.iter().find(|form| name(form) == step) {
        Some(form) => format!("the step is written `{form}`"),
        None => format!(
            "the steps are {}",
            FORMS.iter().filter_map(name).collect::<Vec<_>>().join(", ")
        ),
    }
}

fn read(path: &str) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    DecodeReaderBytes::new(File::open(path)?).read_to_end(&mut text).map(|_| text)
}

/// Runs a [`Script`]. A refused step fails the pass.
#[derive(Clone, Debug, Default)]
pub struct ApplySchedule {
    file: Option<String>,
    steps: Option<String>,
    script: Script,
}

impl From<Script> for ApplySchedule {
    fn from(script: Script) -> Self {
        Self { file: None, steps: Some(script.text.replace('\n', ";")), script }
    }
}

impl Pass for ApplySchedule {
    const NAME: &str = "schedule";
    const SUMMARY: &str = "Take the steps of a loop schedule";

    fn options(&mut self) -> Vec<PassOption<'_>> {
        vec![
            PassOption::new("file", "A file with one step a line", &mut self.file).main(),
            PassOption::new("steps", "The steps themselves, with ';' between", &mut self.steps),
        ]
    }

    fn prepare(&mut self, _: &PassRegistry) -> Result<(), String> {
        self.script = match (&self.file, &self.steps) {
            (Some(path), None) => {
                let unreadable = |error| format!("cannot read {path:?}: {error}");
                Script::new(path, &String::from_utf8_lossy(&read(path).map_err(unreadable)?))
            }
            (None, Some(steps)) => Script::new("steps", &steps.replace(';', "\n")),
            _ => return Err("it needs either a file, as in --schedule=FILE, or steps".into()),
        };
        Ok(())
    }

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        Ok(self.script.run(&mut Schedule::new(cx, op))?)
    }
}
