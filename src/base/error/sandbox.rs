//! Why the sandbox or a job did not start, or was required.

use std::path::{Path, PathBuf};

const WITHOUT: &str =
    "To run with the environment isolated, but not the files or the network, pass --no-sandbox.";
const OFFLINE_CONTAINER: &str =
    "docker run --network none --cap-drop ALL --security-opt no-new-privileges";
const OPEN_CONTAINER: &str = "\
docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined \\
      --security-opt systempaths=unconfined ...";

// Each platform meets only some of them.
#[allow(dead_code)]
#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    #[error(
        "{} is a home, the temporary directory or a folder above a home, so it cannot count as the project.\n\
         Change into the project's folder first.",
        start.display()
    )]
    NoProject { start: PathBuf },
    #[error(
        "The cache {name} contains your home, so it cannot be let in.\n\
         Point {variable} at a folder of its own, or do not preserve {name}."
    )]
    CacheHoldsHome {
        name: &'static str,
        variable: &'static str,
    },
    #[error(
        "The sandbox needs Linux.\n\
         Here, run the suite in a container without a network:\n  \
         {OFFLINE_CONTAINER} -e STRICTTEST_SANDBOX=1 ...\n{WITHOUT}"
    )]
    NotLinux,
    #[error(
        "The sandbox cannot start inside the guard, which forbids the mounts that it needs.\n\
         Use one of the two: take stricttest run out of this script, or start it without stricttest guard."
    )]
    InsideGuard,
    #[error(
        "The sandbox needs bubblewrap, and there is no bwrap on PATH. Install it:\n  \
         Debian, Ubuntu, GitHub Actions:  sudo apt-get install bubblewrap\n  \
         Fedora:                          sudo dnf install bubblewrap\n  \
         Alpine:                          apk add bubblewrap\n  \
         Without root:                    conda install -c conda-forge bubblewrap\n\
         {WITHOUT}"
    )]
    NoBubblewrap,
    #[error(
        "The sandbox cannot start:\n  {}\n{}\n{WITHOUT}",
        said.replace('\n', "\n  "),
        advice(bubblewrap, said)
    )]
    NotStarted { bubblewrap: PathBuf, said: String },
    #[error("the kernel does not confirm that {claim}")]
    Unconfirmed { claim: &'static str },
    #[error("Interrupted before the command started.")]
    Interrupted,
    #[error(
        "{}, but {}.\nRun it with: {command}{}",
        demand(*over, *allows_guard),
        lack(variable, *unconfirmed, *allows_guard),
        elsewhere(variable, *allows_guard)
    )]
    Required {
        /// The count, and the threshold that it is over.
        over: Option<(u64, u64)>,
        allows_guard: bool,
        variable: String,
        /// What the kernel does not confirm, although the variable is set.
        unconfirmed: Option<&'static str>,
        command: String,
    },
}

fn demand(over: Option<(u64, u64)>, allows_guard: bool) -> String {
    let guard = if allows_guard { " or the guard" } else { "" };
    match over {
        Some((count, threshold)) => format!(
            "A run of {count}, which is more than {threshold}, must be in the sandbox{guard}"
        ),
        None => format!("This suite must run in the sandbox{guard}"),
    }
}

fn lack(variable: &str, unconfirmed: Option<&str>, allows_guard: bool) -> String {
    match unconfirmed {
        Some(claim) => {
            format!("although {variable} is set, the kernel does not confirm that {claim}")
        }
        None if allows_guard => "it is in neither".to_owned(),
        None => format!("{variable} is not 1"),
    }
}

fn elsewhere(variable: &str, allows_guard: bool) -> String {
    if cfg!(target_os = "linux") {
        return String::new();
    }
    if allows_guard {
        return "\nThe guard needs Linux. Here, run that in a Linux container.".to_owned();
    }
    format!(
        "\nThe sandbox of stricttest needs Linux. Here, use a container without a network: \
         {OFFLINE_CONTAINER} -e {variable}=1 ..."
    )
}

/// From what bubblewrap said to what the user should do.
fn advice(bubblewrap: &Path, said: &str) -> String {
    const ABOUT_NAMESPACES: [&str; 8] = [
        "namespace",
        "uid map",
        "gid map",
        "setgroups",
        "loopback",
        "make / slave",
        "pivot_root",
        "capset",
    ];
    let bubblewrap = bubblewrap.display();
    let mentions = |words: &[&str]| words.iter().any(|word| said.contains(word));
    if mentions(&["mount proc"]) {
        format!(
            "This container hides parts of /proc, so a new one cannot be mounted. Start it with:\n    \
             {OPEN_CONTAINER}"
        )
    } else if mentions(&ABOUT_NAMESPACES) {
        format!(
            "This system forbids unprivileged user namespaces. stricttest guard needs none. Or allow them:\n  \
             Ubuntu 24.04 and later: save this as /etc/apparmor.d/bwrap, then run sudo systemctl reload apparmor\n    \
             abi <abi/4.0>,\n    \
             profile bwrap {bubblewrap} flags=(unconfined) {{ userns, }}\n  \
             GitHub Actions: add a step\n    \
             run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0\n  \
             Docker:\n    {OPEN_CONTAINER}\n  \
             Other systems:\n    \
             sudo sysctl -w user.max_user_namespaces=15000 kernel.unprivileged_userns_clone=1"
        )
    } else if mentions(&["No space left"]) {
        "Free some space, or set TMPDIR to a folder on a larger disk.".to_owned()
    } else if mentions(&["Unknown option", "does not confirm"]) {
        format!("Check that {bubblewrap} is bubblewrap, version 0.4 or later.")
    } else {
        "If it names a path, check that you can read it, or take it out of PATH or --read."
            .to_owned()
    }
}
