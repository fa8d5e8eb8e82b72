//! What each layer does with each variable. A finding holds names, never a value.

use serde::Serialize;

use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::base::secrets::{WORD_LISTS, names_secret};
use crate::facts::Facts;
use crate::options::Options;
use crate::variables::rules::Class;
use crate::variables::{
    Assignment, Edit, FROM_ENV_FILE, Request, Risk, STORE_WORD_LISTS, Scope, is_secret,
    is_set_by_floor, rules, settings,
};

/// The worst comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Concern {
    LetIn,
    Secret,
    Redirector,
    Behaviour,
    Unlisted,
    Harmless,
}

pub struct JudgedVariable {
    pub name: String,
    pub concern: Concern,
    /// Under the test floor, the process floor, the guard and the sandbox.
    pub fates: [&'static str; 4],
    pub reason: &'static str,
}

pub fn all(facts: &Facts, env: &Snapshot) -> Result<Vec<JudgedVariable>> {
    let options = Options::default();
    let request = |scope| Request::new(scope, facts, &options);
    let for_test = request(Scope::TEST).preview(env)?;
    let for_process = request(Scope::PROCESS).preview(env)?;
    // A served file gives what the fallback sets beforehand, so its plan shows the settings of env files too.
    let for_guard = request(Scope::FALLBACK).preview(env)?;
    let plans = [&for_test, &for_process, &for_guard, &for_process];

    let mut variables = Vec::new();
    for ((name, value), reason) in env.iter().zip(request(Scope::FALLBACK).reasons(env)) {
        let text = name.text();
        let edit = for_guard.edits.get(name).or(for_process.edits.get(name));
        let concern = match edit.map(|edit| edit.risk) {
            Some(Risk::Secret) => Concern::Secret,
            Some(Risk::Redirects | Risk::None) => Concern::Redirector,
            Some(Risk::ChangesBehaviour) => Concern::Behaviour,
            Some(Risk::Unknown) => Concern::Unlisted,
            None if is_set_by_floor(&text) || rules::is_needed(&name.folded()) => Concern::Harmless,
            None if is_secret(&text, &value.to_string_lossy()) => Concern::LetIn,
            None => Concern::Harmless,
        };
        let mut fates = plans.map(|plan| fate(plan.edits.get(name)));
        if text == "TMPDIR" {
            // The guard has one of its own.
            fates[2] = "set";
        }
        variables.push(JudgedVariable {
            name: text.escape_debug().to_string(),
            concern,
            fates,
            reason: edit.map_or(reason, |edit| edit.reason),
        });
    }
    for (name, edit) in &for_process.edits {
        let text = name.text();
        if env.get(name).is_none() && edit.reason == FROM_ENV_FILE {
            variables.push(JudgedVariable {
                name: text.escape_debug().to_string(),
                concern: match names_secret(&text) {
                    true => Concern::Secret,
                    false => Concern::Redirector,
                },
                fates: ["replaced"; 4],
                reason: edit.reason,
            });
        }
    }
    variables.sort_by_key(|variable| (variable.concern, variable.fates, variable.reason));
    Ok(variables)
}

/// The names and words by which variables are judged, each list with its title.
pub fn lists() -> Vec<(String, Vec<String>)> {
    let owned = |words: &[&str]| words.iter().map(|word| word.to_string()).collect();
    let mut lists = Vec::new();
    for settings in settings::all()
        .collect::<Vec<_>>()
        .chunk_by(|left, right| left.reason == right.reason)
    {
        let names: Vec<_> = settings.iter().map(|setting| setting.name).collect();
        lists.push((format!("Set: {}", settings[0].reason), owned(&names)));
    }
    for (rule, names) in rules::all() {
        let fate = match rule.class {
            Class::Credential | Class::Redirector => "Removed by every layer",
            Class::Agent => "Removed by the floors and the sandbox",
            Class::OfShell => "Removed by every layer but isolate",
            Class::Needed(_) => "Left, whatever its value",
            Class::Allowed => "Left, unless it is a secret or leads into a dot-folder of your home",
        };
        lists.push((format!("{fate}: {}", rule.reason), owned(&names)));
    }
    for (title, words) in WORD_LISTS.iter().chain(&STORE_WORD_LISTS) {
        lists.push((title.to_string(), owned(words)));
    }
    lists
}

fn fate(edit: Option<&Edit>) -> &'static str {
    match edit {
        None => "stays",
        Some(edit) if edit.assignment == Assignment::Removed => "removed",
        Some(edit) if edit.risk == Risk::None => "set",
        Some(_) => "replaced",
    }
}
