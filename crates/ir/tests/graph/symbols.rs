//! Looking up, renaming and inserting symbols.

use plica::*;

use crate::{find, parse};

const SAMPLE: &str = r#"
t.func private @f()
module @lib {
  t.func nested @f()
  t.ref @f
}
"x.user"() ({
  "x.holder"() {all = [@f, {deep = @lib::@f}, @f]} : () -> ()
}) : () -> ()"#;

fn lookup(ir: &Ir, from: Op, reference: &str) -> Option<Op> {
    from.lookup_symbol(ir, ir.parse_attr(reference).unwrap())
}

#[test]
fn lookup_stops_at_the_nearest_table() {
    let (ir, module) = parse(SAMPLE);
    let [outer, inside, holder] = find(&ir, module, ["t.func", "t.ref", "x.holder"]);
    let (lib, inner) = (inside.parent(&ir).unwrap(), inside.previous(&ir).unwrap());
    assert_eq!(inside.nearest_symbol_table(&ir), Some(lib));
    assert_eq!([lookup(&ir, inside, "@f"), lookup(&ir, inside, "@lib")], [Some(inner), None]);
    assert_eq!(
        [lookup(&ir, holder, "@f"), lookup(&ir, holder, "@lib::@f")],
        [Some(outer), Some(inner)]
    );
    assert_eq!([lookup(&ir, holder, "@f::@f"), lookup(&ir, holder, "@lib::@g")], [None, None]);
    let visibilities = [lib, outer, inner].map(|op| op.visibility(&ir));
    assert_eq!(visibilities, [Visibility::Public, Visibility::Private, Visibility::Nested]);
}

#[test]
fn renaming_follows_just_the_references_to_that_symbol() {
    let (mut ir, module) = parse(SAMPLE);
    let [outer, inside, holder] = find(&ir, module, ["t.func", "t.ref", "x.holder"]);
    let (lib, inner) = (inside.parent(&ir).unwrap(), inside.previous(&ir).unwrap());
    let users = |symbol: Op| symbol.symbol_uses(&ir, module).map(|it| it.op).collect::<Vec<_>>();
    assert_eq!([users(outer), users(inner)], [vec![holder], vec![inside, holder]]);

    let [g, core] = ["g", "core"].map(|name| ir.string(name));
    assert!(inner.rename_symbol(&mut ir, g) && lib.rename_symbol(&mut ir, core));
    assert!(!outer.rename_symbol(&mut ir, core));
    let all = holder.attr(&ir, "all").unwrap().display(&ir).to_string();
    assert_eq!(all, "[@f, {deep = @core::@g}, @f]");
    module.verify(&ir).unwrap();
}

#[test]
fn insertion_finds_a_free_name() {
    let (mut ir, module) = parse(SAMPLE);
    let [f] = find(&ir, module, ["t.func"]);
    for suffix in 0..12 {
        let copy = f.clone_to(&mut ir, InsertPoint::TopLevel, &mut Mapping::new());
        let inserted = module.insert_symbol(&mut ir, copy);
        assert_eq!(lookup(&ir, f, &format!("@f_{suffix}")), Some(inserted));
    }
    module.verify(&ir).unwrap();
    f.erase(&mut ir);
    assert_eq!(module.unused_symbol_name(&ir, b"f"), ir.string("f"));
}
