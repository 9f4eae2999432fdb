//! What the fuzz targets check, and where their inputs come from. The project's tests include this
//! as a module, and run it on a few seeded inputs.

pub mod checks;
pub mod mutate;
pub mod programs;
pub mod seeds;
