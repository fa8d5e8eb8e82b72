//! The fate of one variable that a floor does not set.

use std::ffi::OsStr;

use super::rules::{self, Class};
use super::{Places, Request, Scope};
use crate::base::env::{Name, fold};
use crate::base::lineage::Grants;
use crate::base::options::Pattern;
use crate::base::secrets::is_secret;
use crate::base::urls;

/// The `.invalid` domain never resolves.
const PLACEHOLDER: &str = "removed-by-stricttest.invalid";

/// What a variable could do in a test that had it. The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    Secret,
    Redirects,
    ChangesBehaviour,
    Unknown,
    None,
}

#[derive(Debug, PartialEq)]
pub enum Fate {
    Stays,
    /// Stays, here and in the floors inside this one.
    Kept,
    Removed,
    Replaced(String),
}

pub struct Verdict {
    pub fate: Fate,
    pub risk: Risk,
    pub reason: &'static str,
}

/// The order of the questions is the order of precedence.
pub fn judge(
    request: &Request,
    places: &Places,
    grants: &Grants,
    variable: &Name,
    raw_value: &OsStr,
) -> Verdict {
    let (spelled, value) = (variable.text(), raw_value.to_string_lossy());
    let name = &*fold(&spelled);
    let listed = rules::by_name(name);
    let rule = listed.or_else(|| rules::by_prefix(name));
    let class = rule.map(|rule| rule.class);
    let rule_reason = rule.map_or("nothing says that it is harmless or harmful", |rule| {
        rule.reason
    });
    let (call, config) = (request.options, &request.facts.project.config);

    let stays = |fate, reason| Verdict {
        fate,
        risk: Risk::None,
        reason,
    };
    let removed = |risk, reason| Verdict {
        fate: Fate::Removed,
        risk,
        reason,
    };
    let goes = |risk, reason| match class {
        Some(Class::Credential | Class::Redirector | Class::Proxy) => removed(risk, reason),
        _ => Verdict {
            fate: without_fallback(request, variable, &value),
            risk,
            reason,
        },
    };
    let names = |patterns: &[Pattern]| {
        patterns
            .iter()
            .any(|pattern| !pattern.is_prefix && pattern.matches(name))
    };
    let matches = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(name));
    let keeps =
        |patterns: &[Pattern]| names(patterns) || (matches(patterns) && !is_secret(name, &value));

    if matches(&call.unset) && !names(&call.keep) {
        return goes(Risk::Redirects, "listed in unset");
    }
    if grants.cover(name, raw_value) {
        return stays(Fate::Stays, "let in by an outer floor");
    }
    if matches(&config.unset) && !names(&config.keep) && !keeps(&call.keep) {
        return goes(Risk::Redirects, "listed in unset");
    }
    if keeps(&call.keep) || keeps(&config.keep) {
        return stays(Fate::Kept, "listed in keep");
    }
    match class {
        Some(Class::Credential) => return removed(Risk::Secret, rule_reason),
        Some(Class::Redirector) if is_secret(name, &value) => {
            return removed(Risk::Secret, "reads as a secret");
        }
        Some(Class::Redirector) => return removed(Risk::Redirects, rule_reason),
        Some(Class::Needed(_)) if listed.is_some() || !is_secret(name, &value) => {
            return stays(Fate::Stays, rule_reason);
        }
        _ => {}
    }
    // To a shell `ENV` is a start-up file; to many applications it is a word such as "test".
    if name == "ENV" && value.contains(['/', '\\']) {
        return removed(Risk::Redirects, "makes a shell run your own start-up file");
    }
    if request
        .facts
        .leads_to_developer_state(&value, &places.temporary_directory)
    {
        let reason = "leads into a dot-folder of your home";
        return if urls::scheme_of(&value).is_some() {
            goes(Risk::Redirects, reason)
        } else {
            removed(Risk::Redirects, reason)
        };
    }
    if !request.facts.is_inherited(variable, raw_value) {
        return stays(Fate::Kept, "the suite's own setting");
    }
    if is_secret(name, &value) {
        return goes(Risk::Secret, "reads as a secret");
    }
    match class {
        Some(Class::Agent) => goes(Risk::ChangesBehaviour, rule_reason),
        Some(Class::Allowed) => stays(Fate::Stays, rule_reason),
        _ if request.scope == Scope::PROCESS => goes(Risk::Unknown, "not on the allowlist"),
        _ => stays(Fate::Stays, rule_reason),
    }
}

/// An application that misses a variable may turn to `.env` or to a default, and so to the development database.
fn without_fallback(request: &Request, variable: &Name, value: &str) -> Fate {
    if let Some(scheme) = urls::scheme_of(value) {
        return Fate::Replaced(format!("{scheme}://{PLACEHOLDER}/"));
    }
    let fallbacks = request
        .facts
        .project
        .dotenv
        .iter()
        .filter_map(|file| file.value(variable));
    match fallbacks
        .map(OsStr::to_string_lossy)
        .find(|fallback| fallback != value)
    {
        Some(_) => Fate::Replaced(PLACEHOLDER.to_owned()),
        None => Fate::Removed,
    }
}
