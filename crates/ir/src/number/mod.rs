//! Integers of any width and floats of every format, as plain values.
