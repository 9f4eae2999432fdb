//! Cuts a file into pieces that are processed apart.

use std::ops::Range;

use memchr::{memchr_iter, memchr2, memmem};

/// A part of the input that is a file of its own.
pub struct Piece {
    pub bytes: Range<usize>,
    pub first_line: u32,
    /// The line and column just after the marker, for all pieces but the first.
    pub marker_end: Option<(u32, u32)>,
}

/// The pieces between the markers. What follows a marker on its line belongs to no piece.
pub fn split(text: &[u8], marker: Option<&str>) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut rest = Piece { bytes: 0..text.len(), first_line: 1, marker_end: None };
    while let Some(marker) = marker
        && let Some(found) = memmem::find(&text[rest.bytes.clone()], marker.as_bytes())
    {
        let bytes = rest.bytes.start..rest.bytes.start + found;
        let after = bytes.end + marker.len();
        let next = memchr2(b'\n', b'\r', &text[after..]).map_or(text.len(), |at| after + at + 1);
        let next = next + usize::from(text[next - 1..].starts_with(b"\r\n"));
        let own = &text[bytes.clone()];
        let line = rest.first_line.saturating_add(memchr_iter(b'\n', own).count() as u32);
        let column = own.iter().rev().take_while(|&&byte| byte != b'\n').count() + marker.len() + 1;
        pieces.push(Piece { bytes, ..rest });
        rest = Piece {
            bytes: next..text.len(),
            first_line: line.saturating_add(1),
            marker_end: Some((line, column as u32)),
        };
    }
    pieces.push(rest);
    pieces
}
