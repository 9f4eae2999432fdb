//! Turns op, type and attribute declarations into static tables.
