//! Reads arguments as LLVM's tools do: one dash or two, and a value after `=` or a space.

use std::ffi::{OsStr, OsString};

use plica_rewrite::pass::{AnyPass, OptionValue, PassRegistry, did_you_mean};

use super::Command;
use super::flags::{self, Takes, dashed};

impl Command {
    /// Reads the arguments, or says what is wrong with them.
    pub fn parse(arguments: Vec<OsString>, passes: &PassRegistry) -> Result<Self, String> {
        let mut command = Self::default();
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            if argument == "--" {
                arguments.try_for_each(|path| command.set_input(path))?;
            } else if argument.len() > 1 && argument.as_encoded_bytes().starts_with(b"-") {
                let text = utf8(&argument)?;
                let flag = text.strip_prefix("--").unwrap_or(&text[1..]);
                let (name, value) =
                    flag.split_once('=').map_or((flag, None), |(n, v)| (n, Some(v)));
                command.apply(name, value, &mut arguments, passes)?;
            } else {
                command.set_input(argument)?;
            }
        }
        command.print.location_names |= command.keep_value_names;
        command.check(passes)?;
        Ok(command)
    }

    fn set_input(&mut self, path: OsString) -> Result<(), String> {
        match self.input.replace(path.clone().into()) {
            None => Ok(()),
            Some(first) => Err(format!(
                "there can be only one input file, but both '{}' and '{}' are given",
                first.display(),
                path.display()
            )),
        }
    }

    fn apply(
        &mut self,
        name: &str,
        value: Option<&str>,
        later: &mut impl Iterator<Item = OsString>,
        passes: &PassRegistry,
    ) -> Result<(), String> {
        let Some(flag) = flags::all().find(|flag| flag.names.contains(&name)) else {
            passes.get(name).map_err(|_| unknown(name, passes))?;
            self.passes.push(passes.create(name, value.unwrap_or_default())?);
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
            passes.get(name)?;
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

fn unknown(name: &str, passes: &PassRegistry) -> String {
    let flags = flags::all().map(|flag| flag.names[0]);
    let known = flags.chain(passes.passes().iter().map(AnyPass::name)).map(dashed);
    let name = dashed(name);
    let hint = Some(did_you_mean(&name, known)).filter(|hint| !hint.is_empty());
    format!("there is no flag or pass '{name}'{}", hint.as_deref().unwrap_or("; --help lists them"))
}
