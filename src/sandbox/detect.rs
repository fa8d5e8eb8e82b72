//! Whether this process is in the sandbox, and the refusal to run outside it.

use std::fs;

use crate::base::env::Snapshot;
use crate::base::error::{Mistake, Result, SandboxError};
use crate::base::supervisor;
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
        self.doubt().is_none()
    }

    /// The first thing that it does not confirm.
    pub fn doubt(&self) -> Option<&'static str> {
        if !self.network_isolated {
            return Some("the network is cut off");
        }
        (!self.privileges_dropped).then_some("privileges are dropped")
    }
}

#[derive(Clone, Copy)]
struct RunSize {
    count: u64,
    threshold: u64,
}

/// The options of `requireSandbox`.
pub struct Requirement<'a> {
    /// Nothing under the policy "always".
    size: Option<RunSize>,
    variable: &'a str,
    command: &'a str,
    verify: bool,
    allow_guard: bool,
}

impl<'a> Requirement<'a> {
    const OPTIONS: [&'static str; 7] = [
        "policy",
        "threshold",
        "count",
        "verify",
        "allowGuard",
        "sandboxEnv",
        "runnerCommand",
    ];

    pub fn parse(value: &'a Value) -> Result<Self> {
        let Value::Map(_) = value else {
            return value.refuse(
                "options",
                "{ policy: \"always\" } or { policy: \"threshold\", threshold, count }",
            );
        };
        let mut requirement = Self {
            size: None,
            variable: VARIABLE,
            command: RUNNER_COMMAND,
            verify: false,
            allow_guard: false,
        };
        let mut policy = &Value::Absent;
        let mut threshold = &Value::Absent;
        let mut count = &Value::Absent;
        for (key, value) in value.options("options", &Self::OPTIONS)? {
            match key {
                "policy" => policy = value,
                "threshold" => threshold = value,
                "count" => count = value,
                "verify" => requirement.verify = value.flag("options.verify")?,
                "allowGuard" => requirement.allow_guard = value.flag("options.allowGuard")?,
                "sandboxEnv" => requirement.variable = value.word("options.sandboxEnv")?,
                _ => requirement.command = value.word("options.runnerCommand")?,
            }
        }
        requirement.size = parse_policy(policy, threshold, count)?;
        Ok(requirement)
    }

    pub fn check(&self, env: &Snapshot) -> Result<()> {
        let is_small = self.size.is_some_and(|size| size.count <= size.threshold);
        if is_small || (self.allow_guard && supervisor::answers()) {
            return Ok(());
        }
        let mut unconfirmed = None;
        if is_declared(env, self.variable) {
            unconfirmed = self.verify.then(|| Kernel::ask().doubt()).flatten();
            if unconfirmed.is_none() {
                return Ok(());
            }
        }
        Err(SandboxError::Required {
            over: self.size.map(|size| (size.count, size.threshold)),
            unconfirmed,
            allows_guard: self.allow_guard,
            variable: self.variable.to_owned(),
            command: self.command.to_owned(),
        }
        .into())
    }
}

fn parse_policy(policy: &Value, threshold: &Value, count: &Value) -> Result<Option<RunSize>> {
    match (policy.text("options.policy").ok(), threshold, count) {
        (Some("always"), Value::Absent, Value::Absent) => Ok(None),
        (Some("always"), ..) => Err(Mistake::invalid(
            "options.threshold and options.count",
            "need the policy \"threshold\"",
        )),
        (Some("threshold"), ..) => Ok(Some(RunSize {
            threshold: threshold.integer("options.threshold", 1)?,
            count: count.integer("options.count", 0)?,
        })),
        _ => Err(Mistake::invalid(
            "options.policy",
            "must be \"always\" or \"threshold\". There is no default",
        )),
    }
}
