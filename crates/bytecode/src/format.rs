//! The numbers that the format fixes.

use plica_ir::Type;
use plica_ir::number::FloatFormat;

pub const MAGIC: &[u8] = b"ML\xEFR";
pub const PADDING: u8 = 0xCB;

/// The newest version of the format. All from 0 on can be read and written.
pub const VERSION: u64 = 6;

/// How the name of the producer starts in the files that we write.
pub const PRODUCER: &str = "plica";
/// The key of our external resource for the aliases that opaque bodies name.
pub const ALIASES_KEY: &[u8] = b"aliases";

/// The first version that has each feature.
pub mod since {
    pub const DIALECT_VERSIONS: u64 = 1;
    pub const REGION_SECTIONS: u64 = 2;
    pub const USE_ORDERS: u64 = 3;
    pub const OPTIONAL_ARGUMENT_LOCATIONS: u64 = 4;
    pub const OP_NAME_COUNT: u64 = 4;
    pub const PROPERTIES: u64 = 5;
    pub const INLINE_GROUP_SIZES: u64 = 6;
}

pub mod section {
    pub const STRINGS: u8 = 0;
    pub const DIALECTS: u8 = 1;
    pub const ENTRIES: u8 = 2;
    pub const ENTRY_SIZES: u8 = 3;
    pub const OPS: u8 = 4;
    pub const RESOURCES: u8 = 5;
    pub const RESOURCE_SIZES: u8 = 6;
    pub const DIALECT_VERSION: u8 = 7;
    pub const PROPERTIES: u8 = 8;
    /// Added to an id if an alignment follows the length.
    pub const ALIGNED: u8 = 0x80;

    pub const NAMES: [&str; 9] = [
        "string",
        "dialect",
        "attribute",
        "attribute offset",
        "IR",
        "resource",
        "resource offset",
        "dialect version",
        "property",
    ];
}

/// The bits that say which parts an op has.
pub mod has {
    pub const ATTRS: u8 = 1;
    pub const RESULTS: u8 = 2;
    pub const OPERANDS: u8 = 4;
    pub const SUCCESSORS: u8 = 8;
    pub const REGIONS: u8 = 16;
    pub const USE_ORDERS: u8 = 32;
    pub const PROPERTIES: u8 = 64;
}

pub mod resource {
    pub const BLOB: u8 = 0;
    pub const BOOL: u8 = 1;
    pub const STRING: u8 = 2;
}

/// The codes of builtin attributes and locations.
pub mod attr {
    pub const ARRAY: u64 = 0;
    pub const DICTIONARY: u64 = 1;
    pub const STRING: u64 = 2;
    pub const TYPED_STRING: u64 = 3;
    pub const SYMBOL: u64 = 4;
    pub const NESTED_SYMBOL: u64 = 5;
    pub const TYPE: u64 = 6;
    pub const UNIT: u64 = 7;
    pub const INTEGER: u64 = 8;
    pub const FLOAT: u64 = 9;
    pub const CALL_SITE: u64 = 10;
    pub const PLACE: u64 = 11;
    pub const FUSED: u64 = 12;
    pub const FUSED_WITH_METADATA: u64 = 13;
    pub const NAME: u64 = 14;
    pub const UNKNOWN: u64 = 15;
    pub const RESOURCE: u64 = 16;
    pub const DENSE_ARRAY: u64 = 17;
    pub const DENSE: u64 = 18;
    pub const DENSE_STRINGS: u64 = 19;
    pub const SPARSE: u64 = 20;
    pub const DISTINCT: u64 = 21;
    pub const RANGE: u64 = 22;
}

/// The codes of builtin types.
pub mod ty {
    pub const INTEGER: u64 = 0;
    pub const FUNCTION: u64 = 2;
    pub const COMPLEX: u64 = 9;
    pub const MEMREF: u64 = 10;
    pub const MEMREF_IN_SPACE: u64 = 11;
    pub const TENSOR: u64 = 13;
    pub const ENCODED_TENSOR: u64 = 14;
    pub const TUPLE: u64 = 15;
    pub const UNRANKED_MEMREF: u64 = 16;
    pub const UNRANKED_MEMREF_IN_SPACE: u64 = 17;
    pub const UNRANKED_TENSOR: u64 = 18;
    pub const VECTOR: u64 = 19;
    pub const SCALABLE_VECTOR: u64 = 20;
}

/// The types that are nothing but a code. Other floats are written as text.
pub const PLAIN_TYPES: [(u64, Type); 8] = [
    (1, Type::INDEX),
    (3, Type::BF16),
    (4, Type::F16),
    (5, Type::F32),
    (6, Type::F64),
    (7, Type::float(FloatFormat::F80)),
    (8, Type::float(FloatFormat::F128)),
    (12, Type::NONE),
];
