//! `--canonicalize`.

use std::sync::{Arc, Mutex, PoisonError};

use plica_ir::{Context, Op};
use plica_rewrite::pass::{Pass, PassContext, PassOption, PassResult};
use plica_rewrite::{CanonicalizeOptions, Canonicalizer, RegionSimplify};

/// Applies every op's fold hook and canonicalization patterns until nothing changes.
#[derive(Debug, Default)]
pub struct Canonicalize {
    options: CanonicalizeOptions,
    /// Collecting the patterns takes longer than rewriting a small function.
    prepared: Mutex<Option<(Context, Arc<Canonicalizer>)>>,
}

impl Canonicalize {
    /// The pass with other options than the default.
    pub fn new(options: CanonicalizeOptions) -> Self {
        Self { options, prepared: Mutex::default() }
    }

    fn canonicalizer(&self, cx: &PassContext) -> Arc<Canonicalizer> {
        if let listener @ Some(_) = cx.listener() {
            let options = CanonicalizeOptions { listener, ..self.options.clone() };
            return Arc::new(Canonicalizer::new(cx, &options));
        }
        let mut prepared = self.prepared.lock().unwrap_or_else(PoisonError::into_inner);
        prepared.take_if(|(context, _)| context != cx.context());
        let prepare = || (cx.context().clone(), Arc::new(Canonicalizer::new(cx, &self.options)));
        prepared.get_or_insert_with(prepare).1.clone()
    }
}

impl Clone for Canonicalize {
    fn clone(&self) -> Self {
        Self::new(self.options.clone())
    }
}

impl Pass for Canonicalize {
    const NAME: &str = "canonicalize";
    const SUMMARY: &str = "Apply folds and canonicalization patterns";

    #[rustfmt::skip]
    fn options(&mut self) -> Vec<PassOption<'_>> {
        const LEVELS: &[(&str, RegionSimplify)] = &[
            ("disabled", RegionSimplify::Disabled),
            ("normal", RegionSimplify::Normal),
            ("aggressive", RegionSimplify::Aggressive),
        ];
        let options = &mut self.options;
        vec![
            PassOption::new("top-down", "Visit ops in order, not in reverse",
                &mut options.top_down),
            PassOption::choice("region-simplify", "Remove dead blocks and arguments, or merge blocks too",
                &mut options.region_simplify, LEVELS),
            PassOption::limit("max-iterations", "The most rounds over the IR",
                &mut options.max_iterations),
            PassOption::limit("max-num-rewrites", "The most rewrites in one round",
                &mut options.max_num_rewrites),
            PassOption::new("test-convergence", "Fail if a limit stops the pass early",
                &mut options.test_convergence),
            PassOption::new("disable-patterns", "Patterns to leave out",
                &mut options.disable_patterns),
            PassOption::new("enable-patterns", "The only patterns to use",
                &mut options.enable_patterns),
        ]
    }

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        self.canonicalizer(cx).run(cx, op)
    }
}
