use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use plica_ir::{Attribute, Context, InsertPoint, Ir, Op, OpState, Registry};

use super::*;

fn load(registry: Registry, text: &str) -> (Ir, Op) {
    let mut ir = Ir::new(&Context::new(registry.allow_unregistered()));
    let module = ir.parse(text).unwrap();
    (ir, module)
}

fn symbol(op: Op, ir: &Ir) -> String {
    let name = op.attr(ir, "sym_name").and_then(|name| name.as_bytes(ir));
    String::from_utf8_lossy(name.unwrap_or(b"top")).into()
}

/// A pass that logs its name and its op's.
fn say(name: &'static str) -> AnyPass {
    AnyPass::from_fn(name, "", move |op, cx| {
        cx.log(format!("{name}:{} ", symbol(op, cx)));
        Ok(())
    })
}

fn tag() -> AnyPass {
    AnyPass::from_fn("tag", "", |op, cx| {
        op.set_attr(cx, "x.tag", Attribute::UNIT);
        Ok(())
    })
}

fn nested(pass: AnyPass) -> Pipeline {
    Pipeline::on_module().nest(Pipeline::on_any().with(pass))
}

fn transcript(manager: &PassManager, pipeline: &Pipeline, (mut ir, op): (Ir, Op)) -> String {
    let mut text = String::new();
    let outcome = manager.run(pipeline, &mut ir, op, &mut |message| match message {
        Message::Text(logged) => text += &logged,
        Message::Diagnostic(diagnostic) => text += &format!("[{}] ", diagnostic.message()),
    });
    text + if outcome.is_ok() { "ok" } else { "failed" }
}

fn run(pipeline: &Pipeline, text: &str) -> String {
    transcript(&PassManager::new(), pipeline, load(Registry::new(), text))
}

const TWO: &str = "module @a { module @deep {} }  \"x.op\"() : () -> ()  module @b {}";

#[derive(Clone, Default)]
struct Tunable {
    on: bool,
    size: Option<u32>,
    names: Vec<String>,
    limit: Option<usize>,
    mode: u8,
}

impl Pass for Tunable {
    const NAME: &str = "tunable";
    const SUMMARY: &str = "";
    const ANCHOR: Anchor = Anchor::Op("x.func");

    fn options(&mut self) -> Vec<PassOption<'_>> {
        vec![
            PassOption::new("on", "", &mut self.on),
            PassOption::new("size", "", &mut self.size),
            PassOption::new("names", "", &mut self.names),
            PassOption::limit("limit", "", &mut self.limit),
            PassOption::choice("mode", "", &mut self.mode, &[("slow", 0), ("fast", 1)]),
        ]
    }

    fn run(&self, _: Op, _: &mut PassContext) -> PassResult {
        Ok(())
    }
}

#[derive(Clone, Default)]
struct Script(String);

impl Pass for Script {
    const NAME: &str = "script";
    const SUMMARY: &str = "";

    fn options(&mut self) -> Vec<PassOption<'_>> {
        vec![PassOption::new("file", "", &mut self.0).main()]
    }

    fn prepare(&mut self, _: &PassRegistry) -> Result<(), String> {
        if self.0.is_empty() { Err("it needs a file".into()) } else { Ok(()) }
    }

    fn run(&self, _: Op, _: &mut PassContext) -> PassResult {
        Ok(())
    }
}

fn passes() -> PassRegistry {
    PassRegistry::new().with(say("one")).with(Tunable::default()).with(Script::default())
}

#[test]
fn a_pipeline_prints_as_text_that_reads_back() {
    let text = " builtin.module( one , any(one), tunable{on size=3 names=a,'b c',{d,e} mode=fast},\n\
                script{my file.txt}, x.op() )";
    let printed = Pipeline::parse(text, &passes()).unwrap().to_string();
    assert_eq!(
        printed,
        "builtin.module(one,any(one),\
         x.func(tunable{on=true size=3 names={a,\"b c\",\"d,e\"} limit=-1 mode=fast}),\
         script{file=\"my file.txt\"},x.op())"
    );
    assert_eq!(Pipeline::parse(&printed, &passes()).unwrap().to_string(), printed);
}

#[test]
fn faults_in_a_pipeline_are_placed_and_explained() {
    let deep = "a(".repeat(100_000);
    for (text, offset, message) in [
        ("one", 0, "a pipeline begins with the op"),
        ("a(one", 5, "expected ',' or ')'"),
        ("a(one))", 6, "expected the end"),
        ("a(,one)", 2, "expected the name of a pass"),
        ("a(oen)", 2, "there is no pass 'oen'; did you mean 'one'?"),
        ("a(one{x", 5, "expected a '}'"),
        ("a(tunable)", 2, "runs on 'x.func', not on 'a'"),
        ("any(tunable{sise=1})", 4, "did you mean 'size'?"),
        ("any(tunable{size=-1})", 4, "'size' takes a count that fits in u32, not '-1'"),
        ("any(tunable{mode=é})", 4, "'mode' takes one of slow, fast, not 'é'"),
        ("any(script)", 4, "pass 'script': it needs a file"),
        (&deep, 202, "at most 100 levels"),
    ] {
        let error = Pipeline::parse(text, &passes()).err().unwrap();
        assert!(error.offset == offset && error.message.contains(message), "{text:.40}: {error:?}");
    }
}

#[test]
fn no_short_text_makes_the_reader_panic() {
    let (alphabet, passes) = (["(", ")", "{", "}", "'", ",", " ", "é", "=", "names"], passes());
    for code in 0..10_000 {
        let digits = [1, 10, 100, 1000].map(|unit| alphabet[code / unit % 10]).concat();
        if let Err(error) = Pipeline::parse(&format!("any(tunable{{{digits}}})"), &passes) {
            assert!(!error.message.is_empty());
        }
        _ = passes.create("tunable", &digits);
    }
}

#[test]
fn adjacent_nested_pipelines_run_together_on_direct_children() {
    let pipeline = nested(say("1")).nest(Pipeline::on_module().with(say("2"))).with(say("3"));
    assert_eq!(run(&pipeline, TWO), "1:a 2:a 1:b 2:b 3:top ok");
}

#[test]
fn a_pipeline_refuses_ops_that_it_cannot_run_on() {
    let on_plain_op = Pipeline::on_module().nest(Pipeline::on("x.op").with(say("1")));
    assert!(run(&on_plain_op, TWO).contains("not known to be isolated from above] failed"));
    assert!(run(&Pipeline::on("x.op"), TWO).contains("cannot run a pipeline for 'x.op'"));
    let for_functions = say("1").on(Anchor::Function);
    assert_eq!(run(&Pipeline::on_module().with(for_functions.clone()), TWO), "ok");
    assert!(run(&Pipeline::on_any().with(for_functions), TWO).contains("not one that '1' can"));
}

#[test]
fn messages_and_failures_do_not_depend_on_threads() {
    let body = "\"x.op\"() : () -> ()\n".repeat(40);
    let text: String = (0..100).map(|n| format!("module @m{n} {{ {body} }}\n")).collect();
    let picky = AnyPass::from_fn("picky", "", |op, cx| {
        cx.emit(op.warning(cx, symbol(op, cx)));
        op.require(cx, !symbol(op, cx).ends_with('7'), "is unlucky")
    });
    let pipeline = nested(picky).with(say("never"));
    let expected = (0..100).map(|n| match n % 10 {
        7 => format!("[m{n}] ['builtin.module' op is unlucky] "),
        _ => format!("[m{n}] "),
    });
    let expected = expected.collect::<String>() + "failed";
    for registry in [Registry::new(), Registry::new().single_threaded()] {
        assert_eq!(transcript(&PassManager::new(), &pipeline, load(registry, &text)), expected);
    }
}

#[test]
fn an_emitted_error_fails_the_pass() {
    let grumble = AnyPass::from_fn("grumble", "", |op, cx| {
        cx.emit(op.error(cx, "is bad"));
        Ok(())
    });
    assert_eq!(run(&Pipeline::on_any().with(grumble), ""), "['builtin.module' op is bad] failed");
}

#[test]
fn a_panic_names_the_pass_and_the_op() {
    let crash = AnyPass::from_fn("crash", "", |op, cx| {
        let inner: Vec<_> = op.region(cx, 0).ops(cx).collect();
        cx.for_each_isolated(&inner, |_, _| panic!("boom {}", 1 + inner.len()));
        Ok(())
    });
    let expected = "[the pass 'crash' panicked on 'builtin.module': boom 2] failed";
    assert_eq!(run(&nested(crash), TWO), expected);
}

#[test]
fn invalid_ir_is_blamed_on_the_pass() {
    let spoil = AnyPass::from_fn("spoil", "", |op, cx| {
        let block = op.region(cx, 0).entry(cx).unwrap();
        let without_region = OpState::named(cx, "builtin.module").with_regions(0);
        cx.create(InsertPoint::End(block), &without_region);
        Ok(())
    });
    let (mut ir, module) = load(Registry::new(), TWO);
    let error = nested(spoil.clone()).run(&mut ir, module).unwrap_err();
    assert_eq!(error.notes()[0].message(), "the pass 'spoil' left this invalid");
    let trusting = PassManager::new().verify_each(false);
    assert_eq!(transcript(&trusting, &nested(spoil), load(Registry::new(), TWO)), "ok");
}

#[test]
fn the_parent_is_verified_after_a_nested_pipeline() {
    let rename = AnyPass::from_fn("rename", "", |op, cx| {
        let name = cx.string("same");
        op.set_attr(cx, "sym_name", name);
        Ok(())
    });
    assert!(run(&nested(rename), TWO).ends_with("failed"));
}

#[test]
fn an_analysis_is_kept_until_a_change_that_does_not_preserve_it() {
    static COMPUTED: AtomicUsize = AtomicUsize::new(0);
    struct Serial(usize);
    impl Analysis for Serial {
        fn compute(_: Op, _: &mut PassContext) -> Self {
            Self(COMPUTED.fetch_add(1, Ordering::Relaxed))
        }
    }
    let ask = AnyPass::from_fn("ask", "", |op, cx| {
        let serial = cx.analysis::<Serial>(op).0;
        cx.log(format!("{serial} "));
        Ok(())
    });
    let careful = AnyPass::from_fn("careful", "", |op, cx| {
        op.set_attr(cx, "x.careful", Attribute::UNIT);
        cx.preserve::<Serial>();
        Ok(())
    });
    let peek = AnyPass::from_fn("peek", "", |op, cx| {
        let outer: Option<Arc<Serial>> = cx.outer_analysis(op.parent(cx).unwrap());
        cx.log(format!("{:?} ", outer.map(|serial| serial.0)));
        Ok(())
    });
    let steps = [ask.clone(), ask.clone(), careful, ask.clone(), tag(), ask.clone()];
    let pipeline = steps.into_iter().fold(Pipeline::on_module(), Pipeline::with);
    let pipeline = pipeline.nest(Pipeline::on_any().with(peek).with(tag())).with(ask);
    assert_eq!(run(&pipeline, TWO), "0 0 0 1 Some(1) Some(1) 2 ok");
}

#[test]
fn instruments_see_changes_counts_and_inner_pipelines() {
    struct Watch;
    impl Instrument for Watch {
        fn before(&self, run: PassRun, log: &mut String) {
            *log += &format!("<{} ", run.pass.name());
        }

        fn after(&self, _: PassRun, outcome: PassOutcome, log: &mut String) {
            *log += &format!("{} {:?}> ", outcome.changed, outcome.counts);
        }
    }
    let outer = AnyPass::from_fn("outer", "", |op, cx| {
        cx.count("steps", 2);
        cx.count("steps", 3);
        cx.run_pipeline(&Pipeline::on_any().with(tag()), op)
    });
    let pipeline = Pipeline::on_module().with(outer).with(say("idle"));
    assert_eq!(
        transcript(&PassManager::new().with(&Watch), &pipeline, load(Registry::new(), "")),
        "<outer <tag true []> true [(\"steps\", 5)]> <idle idle:top false []> ok"
    );
}
