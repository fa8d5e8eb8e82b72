//! Whether this process is in the sandbox.

use std::fs;

use serde::Serialize;

use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::base::process_status::ProcessStatus;
use crate::options::value::Value;

pub const VARIABLE: &str = "STRICTTEST_SANDBOX";
pub const RUNNER_COMMAND: &str = "npx stricttest run -- npm test";
pub const GUARD_COMMAND: &str = "npx stricttest guard -- npm test";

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
    is_declared(env, VARIABLE) && Kernel::ask().doubt().is_none()
}

#[derive(Serialize)]
pub struct SandboxReport {
    declared: bool,
    #[serde(flatten)]
    kernel: Kernel,
    verified: bool,
}

pub fn report(env: &Snapshot) -> SandboxReport {
    let declared = is_declared(env, VARIABLE);
    let kernel = Kernel::ask();
    SandboxReport {
        declared,
        verified: declared && kernel.doubt().is_none(),
        kernel,
    }
}

/// What the kernel says. Without Linux's `/proc` both are false.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Kernel {
    network_isolated: bool,
    privileges_dropped: bool,
}

impl Kernel {
    pub fn ask() -> Self {
        // Unlike /sys/class/net, this follows the namespace of the reader.
        let devices = fs::read_to_string("/proc/self/net/dev").unwrap_or_default();
        let mut interfaces = devices
            .lines()
            .filter_map(|line| Some(line.split_once(':')?.0.trim()))
            .filter(|name| !IDLE_TUNNELS.contains(name));
        let status = ProcessStatus::of("self");
        Self {
            network_isolated: interfaces.next() == Some("lo") && interfaces.next().is_none(),
            privileges_dropped: status.number("NoNewPrivs") == Some(1)
                && status.number("CapEff") == Some(0),
        }
    }

    /// The first thing that it does not confirm.
    pub fn doubt(&self) -> Option<&'static str> {
        if !self.network_isolated {
            return Some("the network is cut off");
        }
        (!self.privileges_dropped).then_some("privileges are dropped")
    }
}
