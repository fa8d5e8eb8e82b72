//! A guard inside another builds no walls, so only the outer one's options count. The outer one passes them on in a
//! variable, and the inner one says if it has others. No wall opens on the variable's word.

use crate::base::env::Snapshot;
use crate::base::error::notice;
use crate::facts::lineage;
use crate::launch::Job;
use crate::options::Options;

const VARIABLE: &str = "STRICTTEST_GUARD_OPTIONS";

/// An option and its value, as the command line writes them.
type Flag = Vec<String>;

/// Adds the variable to the options of the outer guard, whose `job` was made from them.
pub fn pass_on(job: &Job, options: &mut Options) {
    let flags = flags_of(job);
    if !flags.is_empty() {
        let json = serde_json::to_string(&flags).ok();
        options.env.push((VARIABLE.into(), json));
    }
}

pub fn outer_flags(env: &Snapshot) -> Vec<Flag> {
    let json = env.get(VARIABLE).unwrap_or_default();
    serde_json::from_slice(json.as_encoded_bytes()).unwrap_or_default()
}

pub fn name_missing_options(job: &Job) {
    // A tool such as turbo starts its tasks with variables of its own choice, and then nothing can be compared.
    if job.env.get(lineage::VARIABLE).is_none() {
        return;
    }
    let outer = outer_flags(&job.env);
    let mut missing = flags_of(job);
    missing.retain(|flag| !outer.contains(flag));
    if !missing.is_empty() {
        let words = shlex::try_join(missing.iter().flatten().map(String::as_str));
        notice(format_args!(
            "This guard runs inside another, whose options alone count. These were not given to the outer one: {}",
            words.unwrap_or_default()
        ));
    }
}

fn flags_of(job: &Job) -> Vec<Flag> {
    let given = &job.settings;
    let mut flags = Vec::new();
    let mut add = |option: &str, value: String| flags.push(vec![option.to_owned(), value]);
    for (option, paths) in [
        ("--read", &given.read[..]),
        ("--write", &given.write),
        ("--hide", &given.hide),
        ("--report", job.report.as_slice()),
    ] {
        for path in paths {
            add(option, path.display().to_string());
        }
    }
    for target in &given.connect {
        add("--connect", target.to_string());
    }
    for (_, block) in &given.expect {
        add("--expect", block.to_string());
    }
    for pattern in &given.keep {
        let star = if pattern.is_prefix { "*" } else { "" };
        add("--keep", format!("{}{star}", pattern.folded));
    }
    for cache in &given.preserve {
        add("--preserve", cache.name.to_owned());
    }
    if job.is_strict() {
        flags.push(vec!["--strict".to_owned()]);
    }
    flags
}
