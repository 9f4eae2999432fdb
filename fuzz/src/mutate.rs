//! Changes to text by whole words and lines, which leave it valid far more often than changes to
//! bytes do.

use std::collections::BTreeMap;

use plica::interpret::Random;

const NUMBERS: &str = "0 1 -1 2 3 7 64 127 -128 2147483647 4294967296 4611686018427387904 \
                       9223372036854775807 -9223372036854775807 -9223372036854775808";
const TYPES: &str = "i0 i1 i8 i32 i64 i65 si8 ui8 index f16 f32 f64 f80 f8E4M3FN none vector<2xi8> \
                     vector<[2]xf32> tensor<0xi32> tensor<?xf32> tensor<*xi1> complex<f32> !x.t";

/// The words of some texts, by their kinds.
pub struct Mutator(BTreeMap<String, Vec<String>>);

/// Tokens of one kind can often stand for each other.
fn kind(token: &str) -> &str {
    let is_scalar = |rest: &str| rest == "ndex" || rest.parse::<u32>().is_ok();
    match token.chars().next() {
        Some('%' | '^' | '@' | '"') => &token[..1],
        Some('i' | 'f') if is_scalar(&token[1..]) => "type",
        _ if token.parse::<i128>().is_ok() => "number",
        Some(first) if first.is_alphabetic() => token.split_once('.').map_or("word", |it| it.0),
        _ => token,
    }
}

fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let rest = &text[first.len_utf8()..];
        let is_in_word = |it: char| it.is_alphanumeric() || "_.#".contains(it);
        let rest = match first {
            '"' => rest.split_once('"').map_or(rest, |it| it.1),
            _ if is_in_word(first) || "%^@-".contains(first) => rest.trim_start_matches(is_in_word),
            _ => rest,
        };
        tokens.push(&text[..text.len() - rest.len()]);
        text = rest;
    }
    tokens
}

impl Mutator {
    /// A mutator that brings in the words of `texts`, and awkward numbers and types.
    pub fn new(texts: &[Vec<u8>]) -> Self {
        let mut words = BTreeMap::<_, Vec<String>>::new();
        for text in texts {
            for token in tokens(&String::from_utf8_lossy(text)) {
                words.entry(kind(token).into()).or_default().push(token.into());
            }
        }
        for (kind, list) in [("number", NUMBERS), ("type", TYPES)] {
            words.insert(kind.into(), list.split(' ').map(String::from).collect());
        }
        Self(words)
    }

    /// `text` with one change.
    pub fn mutate(&self, text: &[u8], random: &mut Random) -> Vec<u8> {
        let text = String::from_utf8_lossy(text);
        let by_lines = random.chance(25);
        let mut parts = if by_lines { text.split_inclusive('\n').collect() } else { tokens(&text) };
        let is_word = |at: &usize| parts[*at].contains(char::is_alphanumeric);
        let places: Vec<_> = (0..parts.len()).filter(is_word).collect();
        let Some(&at) = random.pick(&places) else { return text.as_bytes().into() };
        let old = parts[at];
        if by_lines {
            let other = random.below(parts.len());
            match random.below(3) {
                0 => parts.swap(at, other),
                1 => parts.insert(other, old),
                _ => _ = parts.remove(at),
            }
        } else if old.starts_with(['%', '^', '@']) || random.chance(30) {
            let alike: Vec<_> = parts.iter().copied().filter(|it| kind(it) == kind(old)).collect();
            parts[at] = random.pick(&alike).unwrap_or(&old);
        } else if let Some(new) = self.0.get(kind(old)).and_then(|it| random.pick(it)) {
            // A type or a size seldom fits unless it changes everywhere.
            parts[at] = new;
            if random.chance(if kind(old) == "type" { 90 } else { 30 }) {
                parts.iter_mut().filter(|it| **it == old).for_each(|it| *it = new);
            }
        }
        parts.concat().into()
    }

    /// Mutates the first `size` bytes of `data` in place, as libFuzzer asks, and gives the new size.
    pub fn mutate_within(&self, data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
        let new = self.mutate(&data[..size], &mut Random::new(seed.into()));
        let size = new.len().min(most);
        data[..size].copy_from_slice(&new[..size]);
        size
    }
}
