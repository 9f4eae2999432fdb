//! The interpreter, the check of rewrites, and the generator of programs.

mod during_a_run;
mod generated;
mod interpreter;
mod planted;
mod stock;
