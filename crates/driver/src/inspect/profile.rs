//! Adds up where the time went and what the passes counted.

use std::collections::{BTreeMap, HashMap};
use std::ptr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use plica_rewrite::pass::{Instrument, PassOutcome, PassRun, Pipeline};

/// The totals of a run, over all functions and all pieces of the input.
pub struct Profile {
    start: Instant,
    rows: Vec<Row>,
}

#[derive(Default)]
struct Row {
    name: &'static str,
    /// For a pass, its position in the pipeline.
    position: Option<usize>,
    time: Duration,
    counts: BTreeMap<&'static str, u64>,
}

/// The instrument that feeds a [`Profile`] while one pipeline runs.
pub struct Recorder<'a> {
    profile: Mutex<&'a mut Profile>,
    /// The row of each pass, by the pass's address.
    rows: HashMap<usize, usize>,
}

impl Profile {
    pub fn start() -> Self {
        Self { start: Instant::now(), rows: Vec::new() }
    }

    /// Runs `work` as part of the phase `name`.
    pub fn time<R>(&mut self, name: &'static str, work: impl FnOnce() -> R) -> R {
        let (row, start) = (self.row(name, None), Instant::now());
        let result = work();
        self.rows[row].time += start.elapsed();
        result
    }

    pub fn recorder(&mut self, pipeline: &Pipeline) -> Recorder<'_> {
        let passes = pipeline.passes().into_iter().enumerate();
        let rows = passes
            .map(|(at, pass)| (ptr::from_ref(pass).addr(), self.row(pass.name(), Some(at))))
            .collect();
        Recorder { profile: Mutex::new(self), rows }
    }

    fn row(&mut self, name: &'static str, position: Option<usize>) -> usize {
        let known = self.rows.iter().position(|row| (row.name, row.position) == (name, position));
        known.unwrap_or_else(|| {
            self.rows.push(Row { name, position, ..Row::default() });
            self.rows.len() - 1
        })
    }

    pub fn timing_report(&self) -> String {
        let total = self.start.elapsed();
        let rest = total.saturating_sub(self.rows.iter().map(|row| row.time).sum());
        let rows = self.rows.iter().map(|row| (row.name, row.time));
        let mut text = String::from("Execution time report (nested passes add up all threads)\n");
        for (name, time) in rows.chain([("Rest", rest), ("Total", total)]) {
            let share = 100.0 * time.div_duration_f64(total);
            text += &format!("{:10.4} s ({share:5.1}%)  {name}\n", time.as_secs_f64());
        }
        text
    }

    pub fn statistics_report(&self) -> String {
        let mut text = String::from("Pass statistics report\n");
        for row in self.rows.iter().filter(|row| row.position.is_some()) {
            text += &format!("  {}\n", row.name);
            text.extend(row.counts.iter().map(|(name, count)| format!("    (S) {count} {name}\n")));
        }
        text
    }
}

impl Instrument for Recorder<'_> {
    fn after(&self, run: PassRun, outcome: PassOutcome, _log: &mut String) {
        // A pass that another pass runs is part of that one's time.
        let Some(&index) = self.rows.get(&ptr::from_ref(run.pass).addr()) else { return };
        let mut profile = self.profile.lock().expect("nothing panics while adding");
        let verifier = profile.row("Verifier", None);
        profile.rows[verifier].time += outcome.verification_time;
        let row = &mut profile.rows[index];
        row.time += outcome.time;
        for &(name, count) in outcome.counts {
            *row.counts.entry(name).or_default() += count;
        }
    }
}
