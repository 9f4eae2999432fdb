//! What depends on a whole file: aliases, opaque bodies and metadata.

use insta::assert_snapshot;
use plica_ir::text::PrintFlags;

use crate::{holding, reprint};

/// Prints a file, and checks that the result prints as itself.
fn print_with(text: &str, flags: &PrintFlags) -> String {
    let printed = reprint(text, flags).unwrap();
    assert_eq!(reprint(&printed, flags).unwrap(), printed);
    printed
}

fn print(text: &str) -> String {
    print_with(text, &PrintFlags::default())
}

fn debug_info() -> PrintFlags {
    PrintFlags { debug_info: true, ..PrintFlags::default() }
}

const LOCATED: &str = r#"
    module {
      "t.op"() ({
      ^entry(%x: i1 loc("x"(#early))):
        "t.end"() {m = affine_map<(i) -> (i + 1)>} : () -> () loc(#late)
      }) : () -> () loc(#early)
    } loc(unknown)
    #late = loc(callsite("f" at #early))
"#;

#[test]
fn only_locations_of_ops_are_defined_last() {
    let text = format!("#early = loc(\"a.py\":1:1){LOCATED}");
    assert_snapshot!(print_with(&text, &debug_info()), @r#"
    #loc1 = loc("a.py":1:1)
    #map = affine_map<(d0) -> (d0 + 1)>
    #loc3 = loc("x"(#loc1))
    module {
      "t.op"() ({
      ^bb0(%arg0: i1 loc("x"(#loc1))):
        "t.end"() {m = #map} : () -> () loc(#loc4)
      }) : () -> () loc(#loc1)
    } loc(#loc)
    #loc = loc(unknown)
    #loc2 = loc("f")
    #loc4 = loc(callsite(#loc2 at #loc1))
    "#);
    assert!(!print_with(&text, &PrintFlags { local_scope: true, ..debug_info() }).contains('#'));
}

#[test]
fn aliases_are_ordered_by_depth_and_then_by_kind() {
    let attr = "[distinct[5]<affine_map<() -> (1)>>, affine_set<() : ()>, affine_map<() -> (2)>]";
    assert_snapshot!(print(&holding(attr)), @r#"
    #map = affine_map<() -> (1)>
    #map1 = affine_map<() -> (2)>
    #set = affine_set<() : (0 == 0)>
    #distinct = distinct[0]<#map>
    module {
      "t.op"() {a = [#distinct, #set, #map1]} : () -> ()
    }
    "#);
}

#[test]
fn shared_parts_are_visited_once() {
    let mut text = String::from("#l0 = loc(\"leaf\")\n");
    for n in 0..200 {
        text += &format!("#l{} = loc(callsite(#l{n} at #l{n}))\n", n + 1);
    }
    assert_eq!(print(&(text + &holding("#l200"))).matches("callsite").count(), 200);
}

#[test]
fn opaque_bodies_keep_what_they_mention() {
    let text = r##"
        !word = i16
        #set = affine_set<(i) : (i >= 0)>
        #id = distinct[7]<>
        "t.op"() {a = #t.a<!word->"#id", #set, #id, dense_resource<w>>, b = #id} : () -> ()
        {-# dialect_resources: {builtin: {w: "0x0100000005", unused: "0x01000000"}} #-}
    "##;
    assert_snapshot!(print(text), @r##"
    #set_ = affine_set<(d0) : (d0 >= 0)>
    module {
      "t.op"() {a = #t.a<i16->"#id", #set_, distinct[7]<>, dense_resource<w>>, b = distinct[7]<>} : () -> ()
    }

    {-#
      dialect_resources: {
        builtin: {
          w: "0x0100000005"
        }
      }
    #-}
    "##);
}

#[test]
fn aliases_shared_by_opaque_bodies_are_not_written_out_exponentially() {
    let mut text = String::from("#n0 = #t.leaf\n");
    for n in 0..100 {
        text += &format!("#n{} = #t.pair<#n{n}, #n{n}>\n", n + 1);
    }
    assert!(print(&(text + &holding("#n100"))).len() < 100_000);
}

#[test]
fn line_endings_do_not_matter() {
    let text = holding("[#t.a<one,\n two>, // note\n dense<[1,\n 2]> : tensor<2xi8>]").repeat(2);
    let crlf = text.replace('\n', "\r\n");
    assert_eq!(print_with(&crlf, &debug_info()), print_with(&text, &debug_info()));
}

#[test]
fn an_owner_of_resources_may_need_quotes() {
    assert!(print(r#"{-# external_resources: {"a b": {on: true}} #-}"#).contains(r#""a b": {"#));
}

#[test]
fn a_bad_owner_of_resources_is_reported_on_its_own_line() {
    let error =
        reprint("{-# external_resources: {\n  7 } #-}", &PrintFlags::default()).unwrap_err();
    assert!(error.to_string().contains(":2:3: "), "{error}");
}

#[test]
fn a_byte_order_mark_is_skipped() {
    assert_eq!(print("\u{feff}module @m {}"), print("module @m {}"));
}

#[test]
fn resources_of_others_pass_through() {
    let text = r#"{-#
        external_resources: {tool: {on: true}, idle: {}, tool: {"a b": "text"}},
        dialect_resources: {t: {blob: "0x08000000ab"}}
    #-}"#;
    assert_snapshot!(print(text), @r#"
    module {
    }

    {-#
      dialect_resources: {
        t: {
          blob: "0x08000000AB"
        }
      },
      external_resources: {
        tool: {
          on: true,
          "a b": "text"
        }
      }
    #-}
    "#);
}

#[test]
fn errors_say_what_and_where() {
    for (text, line, words) in [
        ("#a = 1\n#a = 2", 2, "already defined"),
        ("#a.b = 1", 1, "cannot have a `.`"),
        ("#a = #b\n#b = 1", 1, "not defined above"),
        ("\n\"t.op\"() : () -> () loc(#l)\n#l = 1", 2, "not a location"),
        ("\"t.op\"() : () -> () loc(#l)\n", 1, "never defined"),
        ("{-#\nother: {} #-}", 2, "no section"),
        ("{-# dialect_resources: {builtin: {\na: \"0x03000000\"}} #-}", 2, "power of two"),
    ] {
        let error = reprint(text, &PrintFlags::default()).expect_err(text);
        assert!(error.message().contains(words), "{text}: {error}");
        assert_eq!(error.position().unwrap().line, line, "{text}: {error}");
    }
}
