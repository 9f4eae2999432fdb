//! What a pass is.

use std::fmt;

use plica_ir::interfaces::Callable;
use plica_ir::{Diagnostic, Ir, Op};

use super::{PassContext, PassOption, PassRegistry, options};

/// How a pass ends. An error stops the pipeline.
pub type PassResult = Result<(), Diagnostic>;

/// A transformation of one op and what is in it. Its fields are its options.
///
/// ```
/// use plica_ir::Op;
/// use plica_rewrite::pass::{Pass, PassContext, PassOption, PassResult};
///
/// #[derive(Clone, Default)]
/// struct Untag {
///     name: String,
/// }
///
/// impl Pass for Untag {
///     const NAME: &str = "untag";
///     const SUMMARY: &str = "Remove an attribute";
///
///     fn options(&mut self) -> Vec<PassOption<'_>> {
///         vec![PassOption::new("name", "The attribute to remove", &mut self.name)]
///     }
///
///     fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
///         op.remove_attr(cx, &self.name);
///         Ok(())
///     }
/// }
/// ```
pub trait Pass: Clone + Send + Sync + 'static {
    /// The name in pipelines, which is also the flag.
    const NAME: &str;
    /// One line for `--help`.
    const SUMMARY: &str;
    /// The ops that the pass can run on.
    const ANCHOR: Anchor = Anchor::Any;

    /// Ties the names of options to fields.
    fn options(&mut self) -> Vec<PassOption<'_>> {
        Vec::new()
    }

    /// Runs once options have been read from text: to check them against each other, to load a
    /// file that one names, or to parse a pipeline that one holds.
    fn prepare(&mut self, _passes: &PassRegistry) -> Result<(), String> {
        Ok(())
    }

    /// Transforms `op`, but nothing outside it. Other threads may be running the pass on its
    /// siblings.
    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult;
}

/// The ops that a pass can run on. In a pipeline on a module, a pass for other ops nests itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// Every op.
    Any,
    /// Every op that is [`Callable`].
    Function,
    /// The op with this name.
    Op(&'static str),
}

impl Anchor {
    pub(super) fn accepts(self, ir: &Ir, op: Op) -> bool {
        match self {
            Self::Any => true,
            Self::Function => op.interface::<dyn Callable>(ir).is_some(),
            Self::Op(name) => op.name(ir) == name,
        }
    }
}

/// A pass of any type, with its options set. It displays as it is written in a pipeline.
pub struct AnyPass {
    name: &'static str,
    summary: &'static str,
    anchor: Anchor,
    body: Box<dyn Body>,
}

/// The part of [`Pass`] that can be behind `dyn`.
trait Body: Send + Sync {
    fn duplicate(&self) -> Box<dyn Body>;
    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult;

    fn options(&mut self) -> Vec<PassOption<'_>> {
        Vec::new()
    }

    fn prepare(&mut self, _passes: &PassRegistry) -> Result<(), String> {
        Ok(())
    }
}

impl<P: Pass> Body for P {
    fn duplicate(&self) -> Box<dyn Body> {
        Box::new(self.clone())
    }

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        Pass::run(self, op, cx)
    }

    fn options(&mut self) -> Vec<PassOption<'_>> {
        Pass::options(self)
    }

    fn prepare(&mut self, passes: &PassRegistry) -> Result<(), String> {
        Pass::prepare(self, passes)
    }
}

type RunFn = dyn Fn(Op, &mut PassContext) -> PassResult + Send + Sync;

struct Closure(std::sync::Arc<RunFn>);

impl Body for Closure {
    fn duplicate(&self) -> Box<dyn Body> {
        Box::new(Self(self.0.clone()))
    }

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        self.0(op, cx)
    }
}

impl<P: Pass> From<P> for AnyPass {
    fn from(pass: P) -> Self {
        Self { name: P::NAME, summary: P::SUMMARY, anchor: P::ANCHOR, body: Box::new(pass) }
    }
}

impl AnyPass {
    /// A pass without options, from a function or a closure.
    pub fn from_fn(
        name: &'static str,
        summary: &'static str,
        run: impl Fn(Op, &mut PassContext) -> PassResult + Send + Sync + 'static,
    ) -> Self {
        let body = Box::new(Closure(std::sync::Arc::new(run)));
        Self { name, summary, anchor: Anchor::Any, body }
    }

    /// Restricts the ops that the pass runs on.
    #[must_use]
    pub fn on(self, anchor: Anchor) -> Self {
        Self { anchor, ..self }
    }

    /// The name in pipelines, which is also the flag.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// One line about what the pass does.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// The ops that the pass can run on.
    pub fn anchor(&self) -> Anchor {
        self.anchor
    }

    /// The options, with their present values.
    pub fn options(&mut self) -> Vec<PassOption<'_>> {
        self.body.options()
    }

    /// Sets options from text such as `top-down=false disable-patterns=a,b`.
    pub(super) fn configure(&mut self, text: &str, passes: &PassRegistry) -> Result<(), String> {
        let name = self.name;
        let configured = options::assign(&mut self.options(), text);
        configured
            .and_then(|()| self.body.prepare(passes))
            .map_err(|problem| format!("pass '{name}': {problem}"))
    }

    pub(super) fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        self.body.run(op, cx)
    }
}

impl Clone for AnyPass {
    fn clone(&self) -> Self {
        Self { body: self.body.duplicate(), ..*self }
    }
}

impl fmt::Display for AnyPass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut copy = self.clone();
        let options = copy.options();
        let settings: Vec<_> = options
            .iter()
            .filter_map(|option| Some(format!("{}={}", option.name(), option.value()?)))
            .collect();
        match settings.is_empty() {
            true => f.write_str(self.name),
            false => write!(f, "{}{{{}}}", self.name, settings.join(" ")),
        }
    }
}
