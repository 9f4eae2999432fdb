//! Bounds that keep a small input from demanding unbounded time or memory.

/// How much input may ask for. Going past a limit is an error that names it, except that a fold
/// which would go past one is just not made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    /// How deep regions, types, attributes and locations may nest. The default is 10,000.
    pub nesting: u32,
    /// How deep the operators of an affine expression may nest, where a sum of any length is one
    /// level. The algebra recurses that deep on the thread's own stack. The default is 256.
    pub affine_nesting: u32,
    /// The widest integer type, in bits. The default is 16,777,215, the most a type can express.
    pub integer_width: u32,
    /// The most characters in one number, which binds folds too. The default is 100,000.
    pub literal_length: usize,
    /// The most results of one op. The default is 16,777,216.
    pub op_results: u32,
    /// The largest constant that a fold may build, in bytes. The default is 256 MiB.
    pub folded_bytes: usize,
    /// The most bytes that one type or attribute may come to, once its elements are stored and the
    /// parts that it repeats are written out. It may always be 64 times as large as its file. The
    /// default is 256 MiB.
    pub expanded_bytes: usize,
}

impl Limits {
    /// The limit on [`expanded_bytes`](Self::expanded_bytes) for a file of this length.
    pub fn expanded_from(&self, file_bytes: usize) -> usize {
        self.expanded_bytes.max(file_bytes.saturating_mul(64))
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            nesting: 10_000,
            affine_nesting: 256,
            integer_width: crate::Type::MAX_INT_WIDTH,
            literal_length: 100_000,
            op_results: 1 << 24,
            folded_bytes: 256 << 20,
            expanded_bytes: 256 << 20,
        }
    }
}
