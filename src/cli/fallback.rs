//! What `ifAvailable` gives where there can be no walls.

use crate::base::env::Snapshot;
use crate::base::error::{Result, SandboxError, notice};
use crate::base::lineage;
use crate::facts::Facts;
use crate::home::{Folder, LinkedCaches};
use crate::launch::{Installation, Job};
use crate::options::Options;
use crate::safety_net::SafetyNet;
use crate::variables::Scope;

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
        "{cause} Running without the guard, in its environment and with a safety net."
    ));
}

/// The fallback for a process that cannot start again, and so takes on the environment itself.
pub struct InPlace {
    net: SafetyNet,
    is_strict: bool,
    /// These are removed when they are dropped.
    _folders: (Folder, LinkedCaches),
}

impl InPlace {
    /// Also returns the environment. `obstacle` says why the process cannot start again.
    pub fn start(
        obstacle: String,
        facts: &Facts,
        installation: &Installation,
    ) -> Result<(Self, Snapshot)> {
        let job = Job::new(Vec::new(), mark(Options::default()), facts, installation);
        if !job.may_run_without_walls() {
            return Err(SandboxError::CannotRestart(obstacle).into());
        }
        let dirs = job.make_dirs(Scope::PROCESS, &job.caches()?)?;
        announce(&format!("{obstacle}, so this process cannot start again."));
        let net = SafetyNet::start(&job);
        let mut env = dirs.env;
        net.name_in(&mut env);
        let in_place = Self {
            net,
            is_strict: job.is_strict(),
            _folders: (dirs.home, dirs.caches),
        };
        Ok((in_place, env))
    }

    /// Returns the exit code, given the one that the process would have.
    pub fn finish(self, code: i32) -> i32 {
        if self.net.finish() && self.is_strict && code == 0 {
            notice("this run fails because of strict: the tests themselves passed.");
            return 1;
        }
        code
    }
}
