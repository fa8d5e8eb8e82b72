//! The hint that a failed run may have missed a variable.

use super::{Job, signals};
use crate::base::error::notice;

impl Job<'_> {
    /// A suite that fails for want of a variable gives no hint of that itself.
    pub fn explain_failure(&self, code: i32) {
        if code == 0 || signals::received().is_some() {
            return;
        }
        let plan = self.request().preview(&self.env);
        let variables = match plan.map_or(0, |plan| plan.withheld()) {
            0 => return,
            1 => "1 environment variable was".to_owned(),
            count => format!("{count} environment variables were"),
        };
        notice(format_args!(
            "{variables} withheld from this run; npx stricttest doctor says which."
        ));
    }
}
