//! A guard inside another builds no walls, so only the outer one's options count. The outer one passes them on in a
//! variable, and the inner one says if it has others. Nothing is allowed on the variable's word.

use std::fmt::Debug;

use crate::base::error::notice;
use crate::facts::lineage;
use crate::launch::Job;
use crate::options::Options;

const VARIABLE: &str = "STRICTTEST_GUARD_OPTIONS";

/// Adds the variable to the options of the outer guard, whose `job` was made from them.
pub fn pass_on(job: &Job, options: &mut Options) {
    let lines = options_of(job).join("\n");
    if !lines.is_empty() {
        options.env.push((VARIABLE.into(), Some(lines)));
    }
}

pub fn announce_other_options(job: &Job) {
    // A tool such as turbo starts its tasks with variables of its own choice, and then nothing can be compared.
    if job.env.get(lineage::VARIABLE).is_none() {
        return;
    }
    let outer = job.env.get(VARIABLE).unwrap_or_default().to_string_lossy();
    let is_in_outer = |option: &String| outer.lines().any(|line| line == option);
    if !options_of(job).iter().all(is_in_outer) {
        notice(
            "This guard has options that the guard around it lacks. Only the outer one's count, so give them to that.",
        );
    }
}

/// One line for each value, only to be compared.
fn options_of(job: &Job) -> Vec<String> {
    fn each(name: &str, values: &[impl Debug]) -> Vec<String> {
        values.iter().map(|it| format!("{name} {it:?}")).collect()
    }
    let given = &job.settings;
    let caches: Vec<_> = given.preserve.iter().map(|cache| cache.name).collect();
    [
        each("read", &given.read),
        each("write", &given.write),
        each("hide", &given.hide),
        each("connect", &given.connect),
        each("expect", &given.expect),
        each("keep", &given.keep),
        each("preserve", &caches),
        each("report", job.report.as_slice()),
        each("strict", job.is_strict().then_some(()).as_slice()),
    ]
    .concat()
}
