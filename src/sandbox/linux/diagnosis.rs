//! From what bubblewrap said to what the user should do.

use std::path::Path;

use crate::base::error::Error;

const WITHOUT: &str =
    "To run with the environment isolated, but not the files or the network, pass --no-sandbox.";

pub fn not_installed() -> Error {
    Error::Unsupported(format!(
        "The sandbox needs bubblewrap, and there is no bwrap on PATH. Install it:\n  \
         Debian, Ubuntu, GitHub Actions:  sudo apt-get install bubblewrap\n  \
         Fedora:                          sudo dnf install bubblewrap\n  \
         Alpine:                          apk add bubblewrap\n  \
         Without root:                    conda install -c conda-forge bubblewrap\n\
         {WITHOUT}"
    ))
}

pub fn not_started(program: &Path, said: &str) -> Error {
    let mentions = |words: &[&str]| words.iter().any(|word| said.contains(word));
    let docker = "docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined \\\n      \
                  --security-opt systempaths=unconfined ...";
    let advice = if mentions(&["mount proc"]) {
        format!(
            "This container hides parts of /proc, so a new one cannot be mounted. Start it with:\n    {docker}"
        )
    } else if mentions(&[
        "namespace",
        "uid map",
        "gid map",
        "setgroups",
        "loopback",
        "make / slave",
        "pivot_root",
        "capset",
    ]) {
        format!(
            "This system forbids unprivileged user namespaces. Allow them:\n  \
             Ubuntu 24.04 and later: save this as /etc/apparmor.d/bwrap, then run sudo systemctl reload apparmor\n    \
             abi <abi/4.0>,\n    \
             profile bwrap {} flags=(unconfined) {{ userns, }}\n  \
             GitHub Actions: add a step\n    \
             run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0\n  \
             Docker:\n    {docker}\n  \
             Other systems:\n    \
             sudo sysctl -w user.max_user_namespaces=15000 kernel.unprivileged_userns_clone=1",
            program
                .canonicalize()
                .as_deref()
                .unwrap_or(program)
                .display()
        )
    } else if mentions(&["No space left"]) {
        "Free some space, or set TMPDIR to a folder on a larger disk.".to_owned()
    } else if mentions(&["Unknown option", "does not confirm"]) {
        format!(
            "Check that {} is bubblewrap, version 0.4 or later.",
            program.display()
        )
    } else {
        "If it names a path, check that you can read it, or take it out of PATH or --read."
            .to_owned()
    };
    Error::Unsupported(format!(
        "The sandbox cannot start:\n  {}\n{advice}\n{WITHOUT}",
        said.replace('\n', "\n  ")
    ))
}
