//! `requireSandbox`: the refusal to run outside the sandbox.

use super::detect::{RUNNER_COMMAND, VARIABLE, is_confirmed_by_kernel, is_declared};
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
    let is_small = is_within_threshold(&given)?;

    let lack = match is_declared(env, variable) {
        _ if is_small || (allows_guard && supervisor::is_inside_guard()) => return Ok(()),
        false => format!("{variable} is not 1"),
        true if verifies && !is_confirmed_by_kernel() => SandboxError::Unconfirmed.to_string(),
        true => return Ok(()),
    };
    // The guard needs nothing installed, and keeps watch mode and snapshots working.
    let (place, usual_command) = match allows_guard {
        true => (
            "the sandbox or the guard",
            "npx stricttest guard -- npm test",
        ),
        false => ("the sandbox", RUNNER_COMMAND),
    };
    let command = command.unwrap_or(usual_command).to_owned();
    Err(SandboxError::Required {
        place,
        lack,
        command,
    }
    .into())
}

/// Never under the policy "always".
fn is_within_threshold(given: &Fields) -> Result<bool> {
    let policy = given.get("policy").text("options.policy").ok();
    match (policy, given.get("threshold"), given.get("count")) {
        (Some("always"), Value::Absent, Value::Absent) => Ok(false),
        (Some("always"), ..) => Err(Fault::NeedThreshold.of("options.threshold and options.count")),
        (Some("threshold"), threshold, count) => {
            let threshold = threshold.integer("options.threshold", 1)?;
            Ok(count.integer("options.count", 0)? <= threshold)
        }
        _ => Err(Fault::BadPolicy.of("options.policy")),
    }
}
