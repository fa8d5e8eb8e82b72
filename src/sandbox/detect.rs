//! Whether this process is in the sandbox, and the refusal to run outside it.

use std::fs;

use crate::base::env::Snapshot;
use crate::base::error::{Error, Result};
use crate::base::value::Value;

pub const VARIABLE: &str = "STRICTTEST_SANDBOX";
pub const RUNNER_COMMAND: &str = "npx stricttest run -- npm test";

/// The kernel puts these, switched off, into every network namespace once their modules are loaded.
const IDLE_TUNNELS: [&str; 9] = [
    "tunl0", "sit0", "gre0", "gretap0", "erspan0", "ip6tnl0", "ip6gre0", "ip_vti0", "ip6_vti0",
];

pub fn is_declared(env: &Snapshot, variable: &str) -> bool {
    env.get(variable).is_some_and(|value| value == "1")
}

pub fn is_verified(env: &Snapshot) -> bool {
    is_declared(env, VARIABLE) && Kernel::ask().confirms()
}

/// What the kernel says. Without Linux's `/proc` both are false.
pub struct Kernel {
    pub network_isolated: bool,
    pub privileges_dropped: bool,
}

impl Kernel {
    pub fn ask() -> Self {
        // Unlike /sys/class/net, this follows the namespace of the reader.
        let devices = fs::read_to_string("/proc/self/net/dev").unwrap_or_default();
        let mut interfaces = devices
            .lines()
            .filter_map(|line| Some(line.split_once(':')?.0.trim()))
            .filter(|name| !IDLE_TUNNELS.contains(name));
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let field = |name: &str| {
            status
                .lines()
                .find_map(|line| line.strip_prefix(name))
                .and_then(|value| u64::from_str_radix(value.trim(), 16).ok())
        };
        Self {
            network_isolated: interfaces.next() == Some("lo") && interfaces.next().is_none(),
            privileges_dropped: field("NoNewPrivs:") == Some(1) && field("CapEff:") == Some(0),
        }
    }

    pub fn confirms(&self) -> bool {
        self.network_isolated && self.privileges_dropped
    }
}

pub struct Requirement<'a> {
    /// The threshold and the count, under that policy.
    limit: Option<(u64, u64)>,
    variable: &'a str,
    command: &'a str,
    verify: bool,
}

impl<'a> Requirement<'a> {
    pub fn parse(value: &'a Value) -> Result<Self> {
        let mut requirement = Self {
            limit: None,
            variable: VARIABLE,
            command: RUNNER_COMMAND,
            verify: false,
        };
        let (mut policy, mut threshold, mut count) =
            (&Value::Absent, &Value::Absent, &Value::Absent);
        let Value::Map(_) = value else {
            return value.refuse(
                "options",
                "{ policy: \"always\" } or { policy: \"threshold\", threshold, count }",
            );
        };
        for (key, value) in value.options(
            "options",
            &[
                "policy",
                "threshold",
                "count",
                "verify",
                "sandboxEnv",
                "runnerCommand",
            ],
        )? {
            match key {
                "policy" => policy = value,
                "threshold" => threshold = value,
                "count" => count = value,
                "verify" => requirement.verify = value.flag("options.verify")?,
                "sandboxEnv" => requirement.variable = value.word("options.sandboxEnv")?,
                _ => requirement.command = value.word("options.runnerCommand")?,
            }
        }
        requirement.limit = match (policy.text("options.policy").ok(), threshold, count) {
            (Some("always"), Value::Absent, Value::Absent) => None,
            (Some("always"), ..) => {
                return Err(Error::Argument(
                    "options.threshold and options.count need the policy \"threshold\".".into(),
                ));
            }
            (Some("threshold"), ..) => Some((
                threshold.integer("options.threshold", 1)?,
                count.integer("options.count", 0)?,
            )),
            _ => {
                return Err(Error::Argument(
                    "options.policy must be \"always\" or \"threshold\". There is no default."
                        .into(),
                ));
            }
        };
        Ok(requirement)
    }

    pub fn check(&self, env: &Snapshot) -> Result<()> {
        let Self {
            variable, command, ..
        } = self;
        let demand = match self.limit {
            Some((threshold, count)) if count <= threshold => return Ok(()),
            Some((threshold, count)) => {
                format!("A run of {count}, which is more than {threshold}, must be in the sandbox")
            }
            None => "This suite must run in the sandbox".to_owned(),
        };
        let cause = if !is_declared(env, variable) {
            format!("{variable} is not 1")
        } else {
            match self.verify.then(Kernel::ask) {
                Some(Kernel {
                    network_isolated: false,
                    ..
                }) => {
                    format!(
                        "although {variable} is set, the kernel does not confirm that the network is cut off"
                    )
                }
                Some(Kernel {
                    privileges_dropped: false,
                    ..
                }) => {
                    format!(
                        "although {variable} is set, the kernel does not confirm that privileges are dropped"
                    )
                }
                _ => return Ok(()),
            }
        };
        let container = format!(
            "\nThe sandbox of stricttest needs Linux. Here, use a container without a network: \
             docker run --network none --cap-drop ALL --security-opt no-new-privileges -e {variable}=1 ..."
        );
        let elsewhere = if cfg!(target_os = "linux") {
            ""
        } else {
            &container
        };
        Err(Error::SandboxRequired(format!(
            "{demand}, but {cause}.\nRun it with: {command}{elsewhere}"
        )))
    }
}
