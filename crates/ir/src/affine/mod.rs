//! Affine expressions, maps and integer sets, as plain values.
