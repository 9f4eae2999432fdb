//! Reads arguments as LLVM's tools do: one dash or two, and a value after `=` or a space.

use std::ffi::{OsStr, OsString};

use plica_ir::did_you_mean;
use plica_rewrite::pass::{AnyPass, OptionValue, PassRegistry};

use super::flags::{Takes, dashed};
use super::{Command, Kind};

impl Command {
    /// Reads the arguments, or says what is wrong with them.
    pub fn read(&mut self, arguments: Vec<OsString>, passes: &PassRegistry) -> Result<(), String> {
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            if argument == "--" {
                arguments.try_for_each(|word| self.add_word(word))?;
            } else if argument.len() > 1 && argument.as_encoded_bytes().starts_with(b"-") {
                let text = utf8(&argument)?;
                let flag = text.strip_prefix("--").unwrap_or(&text[1..]);
                let (name, value) =
                    flag.split_once('=').map_or((flag, None), |(n, v)| (n, Some(v)));
                // A function's argument may be negative.
                let may_be_word = self.kind == Kind::Interpreter && !text.starts_with("--");
                if may_be_word && self.kind.flag(name).is_none() {
                    self.add_word(argument)?;
                } else {
                    self.apply(name, value, &mut arguments, passes)?;
                }
            } else {
                self.add_word(argument)?;
            }
        }
        self.print.location_names |= self.keep_value_names;
        self.check(passes)
    }

    /// Takes what is no flag: the input, and then the arguments of the function to run.
    fn add_word(&mut self, word: OsString) -> Result<(), String> {
        match (&self.input, self.kind) {
            (None, _) => self.input = Some(word.into()),
            (Some(_), Kind::Interpreter) => self.arguments.push(utf8(&word)?.into()),
            (Some(first), Kind::Optimizer) => {
                let (first, second) = (first.display(), word.display());
                return Err(format!(
                    "there can be only one input file, but both '{first}' and '{second}' are given"
                ));
            }
        }
        Ok(())
    }

    fn apply(
        &mut self,
        name: &str,
        value: Option<&str>,
        later: &mut impl Iterator<Item = OsString>,
        passes: &PassRegistry,
    ) -> Result<(), String> {
        let Some(flag) = self.kind.flag(name) else {
            self.kind.pass(name, passes)?;
            let pass = passes.create(name, value.unwrap_or_default());
            self.passes.push(pass.map_err(|error| error.to_string())?);
            return Ok(());
        };
        let name = dashed(name);
        let wrong = |text: &str, expected: &str| format!("{name} takes {expected}, not '{text}'");
        let mut required = || {
            let value = value.map(OsString::from).or_else(|| later.next());
            value.ok_or_else(|| format!("{name} needs a value"))
        };
        let optional = value.unwrap_or_default();
        match flag.takes {
            Takes::Query(ref query) => self.query = Some(query.clone()),
            Takes::Path(field) => *field(self) = Some(required()?.into()),
            Takes::Switch(set) => {
                set(self, bool::parse(optional).map_err(|expected| wrong(optional, &expected))?);
            }
            Takes::OptionalText(_, set) => {
                set(self, optional).map_err(|expected| wrong(optional, expected))?;
            }
            Takes::Text(_, set) => {
                let value = required()?;
                let text = utf8(&value)?;
                set(self, text).map_err(|expected| wrong(text, expected))?;
            }
        }
        Ok(())
    }

    /// Refuses flags that contradict each other or would silently do nothing.
    fn check(&self, passes: &PassRegistry) -> Result<(), String> {
        for name in self.dump.before.iter().chain(&self.dump.after) {
            passes.get(name).map_err(|error| error.to_string())?;
        }
        let pipelines = [!self.passes.is_empty(), self.pipeline.is_some(), self.run_reproducer];
        if pipelines.into_iter().filter(|&is_given| is_given).count() > 1 {
            return Err("give only one of: pass flags, --pass-pipeline, --run-reproducer".into());
        }
        if self.bytecode_version.is_some() && !self.emit_bytecode {
            return Err("--emit-bytecode-version needs --emit-bytecode".into());
        }
        if self.local_reproducer && self.crash_reproducer.is_none() {
            return Err("a local reproducer needs --mlir-pass-pipeline-crash-reproducer".into());
        }
        Ok(())
    }
}

fn utf8(argument: &OsStr) -> Result<&str, String> {
    argument.to_str().ok_or_else(|| format!("the argument '{}' is not UTF-8", argument.display()))
}

impl Kind {
    /// The pass called `name`, which is no flag.
    pub(super) fn pass<'a>(
        self,
        name: &str,
        passes: &'a PassRegistry,
    ) -> Result<&'a AnyPass, String> {
        let (passes, what) = match self {
            Self::Optimizer => (passes.passes(), "flag or pass"),
            Self::Interpreter => (&[][..], "flag"),
        };
        passes.iter().find(|pass| pass.name() == name).ok_or_else(|| {
            let known =
                self.flags().map(|flag| flag.names[0]).chain(passes.iter().map(AnyPass::name));
            let name = dashed(name);
            let hint = did_you_mean(&name, known.map(dashed));
            let hint = if hint.is_empty() { "; --help lists them" } else { &hint };
            format!("there is no {what} '{name}'{hint}")
        })
    }
}
