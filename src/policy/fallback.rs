//! What stands in the place of a variable that goes. An application that misses one may turn to an env file or to a
//! default, and so to the development database or a real key.

use super::rules::Class;
use super::sweep::Candidate;
use super::{Request, databases};
use crate::base::env::Name;
use crate::base::urls;
use crate::facts::EnvFiles;

/// The `.invalid` domain never resolves.
pub const PLACEHOLDER: &str = "removed-by-stricttest.invalid";

/// Nothing where it can simply be removed.
pub fn instead_of(request: &Request, variable: &Candidate) -> Option<String> {
    let files = &request.facts.env_files;
    let value = &*variable.value;
    let scheme = urls::scheme_of(value);
    let is_address = scheme.is_some() || databases::is_selected_by(&variable.folded);
    let is_in_file = !files.secrets.of(variable.name).is_empty();

    // A placeholder is truthy, so `unset` is how a suite that skips tests without a key gets none.
    if request.unsets(&variable.folded) && !is_address && (is_in_file || variable.is_secret()) {
        return None;
    }
    if is_in_file {
        return Some(for_secret(files, variable.name));
    }

    // A loader may expand `$`, so the same text can give another value.
    let is_other = |fallback: &String| fallback != value || fallback.contains('$');
    let has_other_fallback = files.fallbacks.of(variable.name).iter().any(is_other);
    let needs_placeholder = match variable.class {
        Some(Class::Credential | Class::Proxy) => false,
        Some(Class::Redirector) => has_other_fallback,
        _ => has_other_fallback || is_address,
    };
    needs_placeholder.then(|| match scheme {
        Some(scheme) => format!("{scheme}://{PLACEHOLDER}/"),
        None => PLACEHOLDER.to_owned(),
    })
}

/// A placeholder would also keep the suite from loading its own fake, so where there is one, that is used.
pub fn for_secret(files: &EnvFiles, name: &Name) -> String {
    match files.fakes.get(name) {
        Some(fake) => fake.to_string_lossy().into_owned(),
        None => PLACEHOLDER.to_owned(),
    }
}
