//! Version managers whose shims look for their toolchains under the home.

use std::path::PathBuf;

use crate::base::env::Snapshot;
use crate::facts::Developer;

/// The roots to pin, so that the shims on `PATH` still start after the home has moved. The shims of pyenv and rbenv
/// name their root themselves.
pub fn roots_to_pin(developer: &Developer, env: &Snapshot) -> Vec<(&'static str, PathBuf)> {
    let Some(home) = &developer.home else {
        return Vec::new();
    };
    let path: Vec<_> = std::env::split_paths(env.get("PATH").unwrap_or_default()).collect();
    let (data, volta) = if cfg!(windows) {
        let local = developer
            .folder("LOCALAPPDATA", "AppData/Local")
            .unwrap_or_default();
        (local.clone(), local.join("Volta"))
    } else {
        (
            developer
                .folder("XDG_DATA_HOME", ".local/share")
                .unwrap_or_default(),
            home.join(".volta"),
        )
    };
    let cargo = developer
        .origin
        .path("CARGO_HOME")
        .map_or_else(|| home.join(".cargo"), PathBuf::from);
    let managers = [
        (
            "RUSTUP_HOME",
            "rustup",
            home.join(".rustup"),
            cargo.join("bin"),
        ),
        ("VOLTA_HOME", "volta", volta.clone(), volta.join("bin")),
        (
            "ASDF_DATA_DIR",
            "asdf",
            home.join(".asdf"),
            home.join(".asdf/shims"),
        ),
        (
            "MISE_DATA_DIR",
            "mise",
            data.join("mise"),
            data.join("mise/shims"),
        ),
    ];
    // A manager installed by the system's package manager has its shims elsewhere.
    let is_installed = |program: &str| path.iter().any(|folder| folder.join(program).exists());
    let in_use = managers
        .into_iter()
        .filter(|(variable, program, root, shims)| {
            env.path(variable).is_none()
                && (path.contains(shims) || (root.is_dir() && is_installed(program)))
        });
    in_use
        .map(|(variable, _, root, _)| (variable, root))
        .collect()
}
