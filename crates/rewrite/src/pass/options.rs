//! The typed options of passes, and their text.

use plica_ir::did_you_mean;

use super::syntax::{quote, split_outside_quotes, unquote};

/// A Rust type that an option can have.
pub trait OptionValue: Sized {
    /// How `--help` names the values, as in `<integer>`.
    fn placeholder() -> String;

    /// Reads a value, or says what was expected.
    fn parse(text: &str) -> Result<Self, String>;

    /// Text that [`parse`](Self::parse) reads back, unless the option is unset.
    fn show(&self) -> Option<String>;
}

impl OptionValue for bool {
    fn placeholder() -> String {
        "<bool>".into()
    }

    fn parse(text: &str) -> Result<Self, String> {
        match unquote(text) {
            "true" | "True" | "TRUE" | "1" | "" => Ok(true),
            "false" | "False" | "FALSE" | "0" => Ok(false),
            _ => Err("true or false".into()),
        }
    }

    fn show(&self) -> Option<String> {
        Some(self.to_string())
    }
}

macro_rules! numbers {
    ($($placeholder:literal, $expected:literal: $($ty:ty)*;)*) => {$($(
        impl OptionValue for $ty {
            fn placeholder() -> String {
                $placeholder.into()
            }

            fn parse(text: &str) -> Result<Self, String> {
                let expected = concat!($expected, " that fits in ", stringify!($ty));
                unquote(text).parse().map_err(|_| expected.into())
            }

            fn show(&self) -> Option<String> {
                Some(self.to_string())
            }
        }
    )*)*};
}

numbers! {
    "<integer>", "an integer": i32 i64;
    "<count>", "a count": u32 u64 usize;
    "<number>", "a number": f64;
}

impl OptionValue for String {
    fn placeholder() -> String {
        "<text>".into()
    }

    fn parse(text: &str) -> Result<Self, String> {
        Ok(unquote(text).into())
    }

    fn show(&self) -> Option<String> {
        Some(quote(self))
    }
}

impl<T: OptionValue> OptionValue for Option<T> {
    fn placeholder() -> String {
        T::placeholder()
    }

    fn parse(text: &str) -> Result<Self, String> {
        T::parse(text).map(Some)
    }

    fn show(&self) -> Option<String> {
        self.as_ref()?.show()
    }
}

impl<T: OptionValue> OptionValue for Vec<T> {
    fn placeholder() -> String {
        T::placeholder() + ",..."
    }

    fn parse(text: &str) -> Result<Self, String> {
        split_outside_quotes(unquote(text), |byte| byte == b',')?
            .into_iter()
            .map(T::parse)
            .collect()
    }

    fn show(&self) -> Option<String> {
        let items: Vec<_> = self.iter().filter_map(T::show).collect();
        (!items.is_empty()).then(|| format!("{{{}}}", items.join(",")))
    }
}

type Setter<'a> = Box<dyn FnMut(&str) -> Result<(), String> + 'a>;

/// One option of a pass: a name that is tied to a field.
pub struct PassOption<'a> {
    name: &'static str,
    help: &'static str,
    placeholder: String,
    value: Option<String>,
    is_main: bool,
    set: Setter<'a>,
}

impl<'a> PassOption<'a> {
    /// An option that is stored in `field`.
    pub fn new<T: OptionValue>(name: &'static str, help: &'static str, field: &'a mut T) -> Self {
        let (placeholder, value) = (T::placeholder(), field.show());
        let set = Box::new(|text: &str| T::parse(text).map(|value| *field = value));
        Self { name, help, placeholder, value, is_main: false, set }
    }

    /// An option whose value is one of a few words.
    pub fn choice<T: Copy + PartialEq>(
        name: &'static str,
        help: &'static str,
        field: &'a mut T,
        choices: &'a [(&'static str, T)],
    ) -> Self {
        let words: Vec<_> = choices.iter().map(|&(word, _)| word).collect();
        let value = choices.iter().find(|(_, value)| value == field).map(|&(word, _)| word.into());
        let placeholder = words.join("|");
        let set = Box::new(move |text: &str| {
            let chosen = choices.iter().find(|(word, _)| *word == unquote(text));
            *field = chosen.ok_or_else(|| format!("one of {}", words.join(", ")))?.1;
            Ok(())
        });
        Self { name, help, placeholder, value, is_main: false, set }
    }

    /// An upper bound, for which `-1` is none.
    pub fn limit(name: &'static str, help: &'static str, field: &'a mut Option<usize>) -> Self {
        let value = Some(field.show().unwrap_or("-1".into()));
        let set = Box::new(|text: &str| {
            let limit = (unquote(text) != "-1").then(|| usize::parse(text)).transpose();
            limit.map(|limit| *field = limit).map_err(|_| "a count, or -1 for no limit".into())
        });
        Self { name, help, placeholder: usize::placeholder(), value, is_main: false, set }
    }

    /// Lets the value stand alone, so that `--pass=value` means `--pass=name=value`.
    #[must_use]
    pub fn main(self) -> Self {
        Self { is_main: true, ..self }
    }

    /// The name before the `=`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// One line about the option.
    pub fn help(&self) -> &'static str {
        self.help
    }

    /// What values it takes, as in `<integer>`.
    pub fn placeholder(&self) -> &str {
        &self.placeholder
    }

    /// The present value as text, unless the option is unset.
    pub fn value(&self) -> Option<&str> {
        self.value.as_deref()
    }

    fn assign(&mut self, text: &str) -> Result<(), String> {
        let name = self.name;
        (self.set)(text).map_err(|expected| format!("'{name}' takes {expected}, not '{text}'"))
    }
}

/// Applies settings such as `a=1 b c={x,y}`.
pub(super) fn assign(options: &mut [PassOption], text: &str) -> Result<(), String> {
    let first_name = text.trim_start().split(['=', ' ']).next().unwrap_or_default();
    if !first_name.is_empty()
        && options.iter().all(|option| option.name != first_name)
        && let Some(main) = options.iter_mut().find(|option| option.is_main)
    {
        return main.assign(text);
    }
    let settings = split_outside_quotes(text, |byte| byte.is_ascii_whitespace());
    for setting in settings.map_err(|missing| format!("expected {missing}"))? {
        let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
        let Some(option) = options.iter_mut().find(|option| option.name == name) else {
            let hint = did_you_mean(name, options.iter().map(|option| option.name));
            return Err(format!("there is no option '{name}'{hint}"));
        };
        option.assign(value)?;
    }
    Ok(())
}
