//! A guard inside another builds no walls, so only the outer one's options count. The outer one passes them on in a
//! variable, and the inner one says which of its own are missing there. Nothing is allowed on the variable's word.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::error::notice;
use crate::base::lineage;
use crate::base::path_glob::PathGlob;
use crate::launch::Job;
use crate::options::target::{Target, allows_url};
use crate::options::{Options, Pattern};

const VARIABLE: &str = "STRICTTEST_GUARD_OPTIONS";

/// An option as the command line writes it. A switch has an empty value.
#[derive(PartialEq, Serialize, Deserialize)]
struct Setting {
    option: String,
    value: String,
}

/// Adds the variable to the options of the outer guard, whose `job` was made from them.
pub fn pass_on(job: &Job, options: &mut Options) {
    let settings = settings_of(job);
    if !settings.is_empty() {
        let json = serde_json::to_string(&settings).ok();
        options.env.push((VARIABLE.into(), json));
    }
}

pub fn name_missing_options(job: &Job) {
    // A tool such as turbo starts its tasks with variables of its own choice, and then nothing can be compared.
    if job.env.get(lineage::VARIABLE).is_none() {
        return;
    }
    let json = job.env.get(VARIABLE).unwrap_or_default().as_encoded_bytes();
    let outer: Vec<Setting> = serde_json::from_slice(json).unwrap_or_default();
    let mut missing = settings_of(job);
    missing.retain(|inner| !outer.iter().any(|outer| outer.covers(inner)));
    if missing.is_empty() {
        return;
    }
    let words = missing.iter().flat_map(|it| [&*it.option, &*it.value]);
    let words = shlex::try_join(words.filter(|word| !word.is_empty())).unwrap_or_default();
    notice(format_args!(
        "This guard runs inside another, whose options alone count. Give these to the outer one: {words}"
    ));
}

impl Setting {
    fn covers(&self, inner: &Self) -> bool {
        match (&*self.option, &*inner.option) {
            ("--write", "--write" | "--read") | ("--read", "--read") | ("--hide", "--hide") => {
                let glob = PathGlob::new(PathBuf::from(&self.value), "the outer guard's option");
                glob.is_ok_and(|glob| glob.covers(Path::new(&inner.value)))
            }
            ("--connect", "--connect") => self == inner || opens(&self.value, &inner.value),
            ("--keep", "--keep") => Pattern::new(&self.value).matches(&inner.value),
            _ => self == inner,
        }
    }
}

/// Whether one target of `connect` is wider than another.
fn opens(outer: &str, inner: &str) -> bool {
    let parse = |text| Target::parse_text(text, "--connect").ok();
    match (parse(outer), parse(inner)) {
        (Some(Target::Ports { host, ports }), Some(Target::Database(wanted))) => {
            host == wanted.host && ports.contains(&wanted.port)
        }
        (
            Some(Target::Ports { host, ports }),
            Some(Target::Ports {
                host: wanted_host,
                ports: wanted,
            }),
        ) => host == wanted_host && ports.contains(wanted.start()) && ports.contains(wanted.end()),
        (Some(outer), _) => allows_url(&[outer], inner),
        _ => false,
    }
}

fn settings_of(job: &Job) -> Vec<Setting> {
    let given = &job.settings;
    let mut settings = Vec::new();
    let mut add = |option: &str, value: String| {
        let option = option.to_owned();
        settings.push(Setting { option, value });
    };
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
        add("--strict", String::new());
    }
    settings
}
