//! What each layer does with each variable. A finding holds names, never a value.

use serde::Serialize;

use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::base::secrets::is_secret;
use crate::facts::Facts;
use crate::options::Options;
use crate::variables::{Assignment, Edit, FROM_ENV_FILE, Request, Risk, Scope, is_set_by_floor};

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
    let request = Request::new(Scope::PROCESS, facts, &options);
    let for_process = request.preview(env)?;
    let for_test = Request::new(Scope::TEST, facts, &options).preview(env)?;

    let reason_to_stay = request.reasons_to_stay(env);
    let mut variables = Vec::new();
    for (name, value) in env.iter() {
        let text = name.text();
        let edit = for_process.edits.get(name);
        let concern = match edit.map(|edit| edit.risk) {
            Some(Risk::Secret) => Concern::Secret,
            Some(Risk::Redirects | Risk::None) => Concern::Redirector,
            Some(Risk::ChangesBehaviour) => Concern::Behaviour,
            Some(Risk::Unknown) => Concern::Unlisted,
            None if is_set_by_floor(&text) => Concern::Harmless,
            None if is_secret(&text, &value.to_string_lossy()) => Concern::LetIn,
            None => Concern::Harmless,
        };
        let reason = match edit {
            Some(edit) => edit.reason,
            None => reason_to_stay(name, value),
        };
        // The guard and the sandbox start from the process floor's environment, but the guard has a TMPDIR of its own.
        let usual = fate(edit);
        let guarded = if text == "TMPDIR" { "set" } else { usual };
        variables.push(JudgedVariable {
            name: text.escape_debug().to_string(),
            concern,
            fates: [fate(for_test.edits.get(name)), usual, guarded, usual],
            reason,
        });
    }
    for name in request.names_in_files() {
        let Some(edit) = for_process.edits.get(name) else {
            continue;
        };
        let text = name.text();
        if env.get(name).is_none() && edit.reason == FROM_ENV_FILE {
            variables.push(JudgedVariable {
                name: text.escape_debug().to_string(),
                concern: if is_secret(&text, "") {
                    Concern::Secret
                } else {
                    Concern::Redirector
                },
                fates: ["replaced"; 4],
                reason: edit.reason,
            });
        }
    }
    variables.sort_by_key(|variable| (variable.concern, variable.fates, variable.reason));
    Ok(variables)
}

fn fate(edit: Option<&Edit>) -> &'static str {
    match edit {
        None => "stays",
        Some(edit) if edit.assignment == Assignment::Removed => "removed",
        Some(edit) if edit.risk == Risk::None => "set",
        Some(_) => "replaced",
    }
}
