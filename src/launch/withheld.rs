//! Names what a failed run did not get. A suite that fails for want of a variable gives no hint of that itself.

use super::job::Job;
use super::{NOT_STARTED, signals};
use crate::base::error::notice;
use crate::base::lock;
use crate::base::text::{first_few, printable};

const MOST_NAMED: usize = 20;

impl Job<'_> {
    pub fn explain_failure(&self, code: i32) {
        let was_not_run = (NOT_STARTED..=127).contains(&code);
        if code == 0 || was_not_run || signals::received().is_some() {
            return;
        }
        let names = lock(&self.withheld).names();
        let names: Vec<_> = names.iter().map(|name| printable(name)).collect();
        if names.is_empty() {
            return;
        }
        notice(format_args!(
            "withheld from this run: {}. If the tests need one, commit a made-up value for it in .env.test.",
            first_few(&names, MOST_NAMED)
        ));
    }
}
