//! What stands in the place of a variable that goes. An application that misses one may turn to an env file or to a
//! default, and so to the development database or a real key.

use super::databases;
use super::rules::Class;
use super::sweep::{Fate, Variable};
use crate::base::env::Name;
use crate::base::urls;
use crate::facts::EnvFiles;

/// The `.invalid` domain never resolves.
pub const PLACEHOLDER: &str = "removed-by-stricttest.invalid";

pub fn instead_of(files: &EnvFiles, variable: &Variable) -> Fate {
    let Variable { name, value, .. } = *variable;
    if !files.secrets.of(name).is_empty() {
        return Fate::Replaced(for_secret(files, name));
    }
    // A loader may expand `$`, so the same text can give another value.
    let is_other = |fallback: &String| fallback != value || fallback.contains('$');
    let has_other_fallback = files.fallbacks.of(name).iter().any(is_other);
    let scheme = urls::scheme_of(value);
    let needs_placeholder = match variable.class {
        Some(Class::Credential | Class::Proxy) => false,
        Some(Class::Redirector) => has_other_fallback,
        _ => has_other_fallback || scheme.is_some() || databases::is_selected_by(variable.folded),
    };
    match scheme {
        _ if !needs_placeholder => Fate::Removed,
        Some(scheme) => Fate::Replaced(format!("{scheme}://{PLACEHOLDER}/")),
        None => Fate::Replaced(PLACEHOLDER.to_owned()),
    }
}

/// A placeholder is truthy, so `unset` is how a suite that skips tests without a key gets none.
pub fn after_unset(files: &EnvFiles, variable: &Variable) -> Fate {
    let is_key = !files.secrets.of(variable.name).is_empty() || variable.is_secret();
    if is_key
        && urls::scheme_of(variable.value).is_none()
        && !databases::is_selected_by(variable.folded)
    {
        Fate::Removed
    } else {
        instead_of(files, variable)
    }
}

/// A placeholder would also keep the suite from loading its own fake, so where there is one, that is used.
pub fn for_secret(files: &EnvFiles, name: &Name) -> String {
    match files.fakes.value(name) {
        Some(fake) => fake.to_string_lossy().into_owned(),
        None => PLACEHOLDER.to_owned(),
    }
}
