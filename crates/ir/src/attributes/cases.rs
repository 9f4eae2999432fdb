//! Enums and sets of flags, which text spells with keywords.

use crate::text::{ParseResult, Parser, Printer};
use crate::{AttrSyntax, Attribute, Context, Type};

/// The keywords of an enum, or of a set of flags.
pub struct Cases {
    /// Each keyword with its value. Among flags, a value of several bits names that group.
    pub keywords: &'static [(&'static str, u64)],
    /// What is printed between flags. An enum has nothing here.
    pub separator: Option<&'static str>,
}

impl Cases {
    /// Whether `value` is a case, or a set of flags that the keywords can spell.
    #[inline]
    pub fn admits(&self, value: u64) -> bool {
        let mut values = self.keywords.iter().map(|&(_, case)| case);
        match self.separator {
            Some(_) => {
                values.filter(|case| case & !value == 0).fold(0, |all, case| all | case) == value
            }
            None => values.any(|case| case == value),
        }
    }

    fn value_of(&self, word: &[u8]) -> Option<u64> {
        self.keywords
            .iter()
            .find(|(keyword, _)| keyword.as_bytes() == word)
            .map(|&(_, value)| value)
    }

    pub(super) fn starts(&self, p: &Parser) -> bool {
        p.peek_identifier().is_some_and(|word| self.value_of(word).is_some())
    }

    pub(super) fn parse(&self, p: &mut Parser) -> ParseResult<u64> {
        let mut value = 0;
        loop {
            let start = p.here();
            let case = match p.identifier() {
                Some(word) => self.value_of(word),
                None if p.peek() == b'"' => self.value_of(&p.string()?),
                None => None,
            };
            value |= case.ok_or_else(|| {
                let keywords: Vec<_> = self.keywords.iter().map(|&(keyword, _)| keyword).collect();
                p.error_at(start, format!("expected one of: {}", keywords.join(", ")))
            })?;
            if !self.separator.is_some_and(|separator| p.eat(separator.trim())) {
                return Ok(value);
            }
        }
    }

    pub(super) fn print(&self, p: &mut Printer, value: u64) {
        if let Some((keyword, _)) = self.keywords.iter().find(|&&(_, case)| case == value) {
            return p.text(keyword);
        }
        let groups = self.keywords.iter().filter(|(_, case)| case.count_ones() > 1);
        let single = self.keywords.iter().filter(|(_, case)| case.count_ones() == 1);
        let mut left = value;
        for &(keyword, case) in groups.chain(single) {
            if case & !value == 0 && case & left != 0 {
                p.text(if left == value { "" } else { self.separator.unwrap_or_default() });
                p.text(keyword);
                left &= !case;
            }
        }
    }
}

/// An enum, or a set of flags, that is stored as a plain integer attribute.
pub trait IntegerCases {
    /// The keywords.
    const CASES: &'static Cases;
    /// The type of the attribute.
    const TYPE: Type;

    /// The case or the flags that `attr` holds, if it is valid.
    #[inline]
    fn case_of(cx: &Context, attr: Attribute) -> Option<u64> {
        let (value, _) = attr.as_int(cx).filter(|(_, ty)| *ty == Self::TYPE)?;
        value.to_u64().filter(|&value| Self::CASES.admits(value))
    }
}

impl AttrSyntax {
    /// The syntax of an integer whose short form is a keyword of `T`.
    pub const fn of_cases<T: IntegerCases>(summary: &'static str) -> Self {
        Self {
            summary,
            accepts: |cx, attr| T::case_of(cx, attr).is_some(),
            parse: |p| Ok(p.context().int(T::TYPE, T::CASES.parse(p)? as i64)),
            print: |p, attr| match T::case_of(p.context(), attr) {
                Some(value) => T::CASES.print(p, value),
                None => p.attr(attr),
            },
            starts: |p| T::CASES.starts(p),
        }
    }
}
