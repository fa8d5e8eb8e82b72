//! `requireSandbox`: the refusal to run outside the sandbox.

use super::detect::{GUARD_COMMAND, Kernel, RUNNER_COMMAND, VARIABLE, is_declared};
use crate::base::env::Snapshot;
use crate::base::error::{Fault, Result, SandboxError};
use crate::base::supervisor;
use crate::options::value::{Fields, Value};

const OPTIONS: &[&str] = &[
    "policy",
    "threshold",
    "count",
    "verify",
    "allowGuard",
    "sandboxEnv",
    "runnerCommand",
];

pub fn require(options: &Value, env: &Snapshot) -> Result<()> {
    let Value::Map(_) = options else {
        return options.refuse(
            "options",
            "{ policy: \"always\" } or { policy: \"threshold\", threshold, count }",
        );
    };
    let given = options.fields("options", OPTIONS)?;
    let verifies = given.optional("verify", Value::flag)? == Some(true);
    let allows_guard = given.optional("allowGuard", Value::flag)? == Some(true);
    let variable = given
        .optional("sandboxEnv", Value::word)?
        .unwrap_or(VARIABLE);
    let command = given.optional("runnerCommand", Value::word)?;
    let size = size_of_run(&given)?;

    let is_small = size.is_some_and(|(count, threshold)| count <= threshold);
    let is_declared = is_declared(env, variable);
    let unconfirmed = (is_declared && verifies)
        .then(|| Kernel::ask().doubt())
        .flatten();
    if is_small
        || (is_declared && unconfirmed.is_none())
        || (allows_guard && supervisor::is_inside_guard())
    {
        return Ok(());
    }
    // The guard needs nothing installed, and keeps watch mode and snapshots working.
    let usual_command = if allows_guard {
        GUARD_COMMAND
    } else {
        RUNNER_COMMAND
    };
    Err(SandboxError::Required {
        over: size,
        unconfirmed,
        allows_guard,
        variable: variable.to_owned(),
        command: command.unwrap_or(usual_command).to_owned(),
    }
    .into())
}

/// The count and the threshold, or nothing under the policy "always".
fn size_of_run(given: &Fields) -> Result<Option<(u64, u64)>> {
    let policy = given.get("policy").text("options.policy").ok();
    match (policy, given.get("threshold"), given.get("count")) {
        (Some("always"), Value::Absent, Value::Absent) => Ok(None),
        (Some("always"), ..) => Err(Fault::NeedThreshold.of("options.threshold and options.count")),
        (Some("threshold"), threshold, count) => {
            let threshold = threshold.integer("options.threshold", 1)?;
            Ok(Some((count.integer("options.count", 0)?, threshold)))
        }
        _ => Err(Fault::BadPolicy.of("options.policy")),
    }
}
