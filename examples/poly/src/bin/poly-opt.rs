//! An opt tool that knows `poly`.

fn main() {
    plica::Opt::new().dialect(poly::poly).pass(poly::lower::LowerPoly).main()
}
