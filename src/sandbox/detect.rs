//! Whether this process is in the sandbox.

use std::fs;

use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::base::process_status::ProcessStatus;
use crate::options::value::Value;

pub const VARIABLE: &str = "STRICTTEST_SANDBOX";
pub const RUNNER_COMMAND: &str = "npx stricttest run -- npm test";

/// The kernel puts these, switched off, into every network namespace once their modules are loaded.
const IDLE_TUNNELS: [&str; 9] = [
    "tunl0", "sit0", "gre0", "gretap0", "erspan0", "ip6tnl0", "ip6gre0", "ip_vti0", "ip6_vti0",
];

pub fn is_declared(env: &Snapshot, variable: &str) -> bool {
    env.get(variable).is_some_and(|value| value == "1")
}

/// `insideSandbox`, whose argument is another variable's name or another environment.
pub fn is_inside(argument: &Value, env: &Snapshot) -> Result<bool> {
    match argument {
        Value::Absent => Ok(is_declared(env, VARIABLE)),
        Value::Text(_) => Ok(is_declared(env, argument.word("env")?)),
        Value::Map(_) => Ok(is_declared(&argument.environment("env")?, VARIABLE)),
        _ => argument.refuse("env", "a variable's name or an environment object"),
    }
}

pub fn is_verified(env: &Snapshot) -> bool {
    is_declared(env, VARIABLE) && is_confirmed_by_kernel()
}

/// Never without Linux's `/proc`.
pub fn is_confirmed_by_kernel() -> bool {
    is_network_isolated() && are_privileges_dropped()
}

pub fn report(env: &Snapshot) -> serde_json::Value {
    serde_json::json!({
        "declared": is_declared(env, VARIABLE),
        "networkIsolated": is_network_isolated(),
        "privilegesDropped": are_privileges_dropped(),
        "verified": is_verified(env),
    })
}

fn is_network_isolated() -> bool {
    // Unlike /sys/class/net, this follows the namespace of the reader.
    let devices = fs::read_to_string("/proc/self/net/dev").unwrap_or_default();
    let interfaces = devices.lines().filter_map(|line| line.split_once(':'));
    let names = interfaces.map(|(name, _)| name.trim());
    names.filter(|name| !IDLE_TUNNELS.contains(name)).eq(["lo"])
}

fn are_privileges_dropped() -> bool {
    let status = ProcessStatus::of("self");
    status.number("NoNewPrivs") == Some(1) && status.number("CapEff") == Some(0)
}
