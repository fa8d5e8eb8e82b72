//! Why the sandbox or a job did not start, or was required.

use std::path::{Path, PathBuf};

const WITHOUT: &str =
    "To run with the environment isolated, but not the files or the network, pass --no-sandbox.";
const ABOUT_NAMESPACES: [&str; 9] = [
    "namespace",
    "uid map",
    "gid map",
    "setgroups",
    "loopback",
    "make / slave",
    "pivot_root",
    "capset",
    "mount proc",
];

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
         docker run --network none --cap-drop ALL --security-opt no-new-privileges -e STRICTTEST_SANDBOX=1 ...\n\
         {WITHOUT}"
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
    #[error("the kernel does not confirm that the network is cut off and privileges are dropped")]
    Unconfirmed,
    #[error("Interrupted before the command started.")]
    Interrupted,
    #[error("This run must be in {place}, but {lack}.\nRun it with: {command}")]
    Required {
        place: &'static str,
        lack: String,
        command: String,
    },
}

/// From what bubblewrap said to what the user should do.
fn advice(bubblewrap: &Path, said: &str) -> String {
    let bubblewrap = bubblewrap.display();
    if ABOUT_NAMESPACES.iter().any(|word| said.contains(word)) {
        return format!(
            "This system forbids unprivileged user namespaces, or a new /proc in one. \
             stricttest guard needs neither. Or allow them:\n  \
             Ubuntu 24.04 and later: save this as /etc/apparmor.d/bwrap, then run sudo systemctl reload apparmor\n    \
             abi <abi/4.0>,\n    \
             profile bwrap {bubblewrap} flags=(unconfined) {{ userns, }}\n  \
             GitHub Actions: add a step\n    \
             run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0\n  \
             Docker:\n    \
             docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined \\\n      \
             --security-opt systempaths=unconfined ...\n  \
             Other systems:\n    \
             sudo sysctl -w user.max_user_namespaces=15000 kernel.unprivileged_userns_clone=1"
        );
    }
    format!(
        "Check that {bubblewrap} is bubblewrap 0.4 or later, and that the disk of TMPDIR has room. \
         If it names a path, check that you can read it, or take it out of PATH or --read."
    )
}
