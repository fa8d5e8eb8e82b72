//! What `ifAvailable` gives where there can be no walls.

use crate::base::env::Snapshot;
use crate::base::error::notice;
use crate::facts::lineage;
use crate::options::Options;

/// Tells `stricttest/guard` that the guard was tried, or the process would start again without end.
const VARIABLE: &str = "STRICTTEST_WITHOUT_WALLS";

/// Through `env`, which wins over `unset`.
pub fn mark(mut options: Options) -> Options {
    options.env.push((VARIABLE.into(), Some("1".into())));
    options
}

/// The variable counts only beside a floor's, so that setting it in a shell does not turn the guard off.
pub fn is_inside(env: &Snapshot) -> bool {
    env.get(VARIABLE).is_some() && env.get(lineage::VARIABLE).is_some()
}

/// `cause` is a sentence.
pub fn announce(cause: &str) {
    notice(format_args!(
        "{cause} Running without the guard: databases and the network are open, and files have only a safety net."
    ));
}
