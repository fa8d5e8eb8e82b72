//! Version managers whose shims look under the home: for their toolchains, the default versions and what is trusted.
//! The shims of pyenv and rbenv name their root themselves.

use std::collections::BTreeMap;
use std::env::consts::EXE_SUFFIX;
use std::env::{join_paths, split_paths};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::Developer;
use super::text_files::{has_secret_text, text_or_nothing};
use crate::base::env::{self, Snapshot};
use crate::base::paths::{children, is_within};
use crate::base::throwaway::is_throwaway;

/// What asdf or mise reads in each folder from the working directory upwards.
const VERSION_FILES: [&str; 5] = [
    ".tool-versions",
    "mise.toml",
    ".mise.toml",
    "mise.local.toml",
    ".mise.local.toml",
];

/// A variable without which a program of the developer's would not start once the home has moved, with its value.
pub type Pin = (String, OsString);

#[derive(Default)]
pub struct Toolchains {
    pub pins: Vec<Pin>,
    pub uses_mise: bool,
    /// The developer's own files that the pins name, and those that the shims look for above the run's start.
    settings_files: Vec<PathBuf>,
}

struct Search<'a> {
    developer: &'a Developer,
    home: &'a Path,
    env: &'a Snapshot,
    start: &'a Path,
    path: Vec<PathBuf>,
    found: Toolchains,
}

impl Toolchains {
    pub fn find(developer: &Developer, env: &Snapshot, start: &Path) -> Self {
        // The floor that moved the home has set the pins, and they are inherited.
        let is_pinned = developer.is_guarded || env.path(env::HOME).is_some_and(is_throwaway);
        let Some(home) = developer.home.as_deref().filter(|_| !is_pinned) else {
            return Self::default();
        };
        let mut search = Search {
            developer,
            home,
            env,
            start,
            path: split_paths(env.get("PATH").unwrap_or_default()).collect(),
            found: Self::default(),
        };
        search.rustup();
        search.volta();
        search.asdf();
        search.mise();
        search.found
    }

    /// The files that say which versions to run. One that may hold a secret is left out whole.
    pub fn version_files(&self) -> impl Iterator<Item = &PathBuf> {
        let files = self.settings_files.iter();
        files.filter(|file| file.is_file() && !has_secret_text(file))
    }
}

impl Search<'_> {
    fn pin(&mut self, name: &str, value: impl Into<OsString>) {
        self.found.pins.push((name.to_owned(), value.into()));
    }

    /// Pins a manager's root unless it is exported, and returns whether the manager is in use.
    fn pin_root(&mut self, variable: &str, program: &str, root: &Path, shims: &Path) -> bool {
        if self.env.path(variable).is_some() {
            return true;
        }
        let is_shims = |folder: &PathBuf| is_within(folder, shims) && is_within(shims, folder);
        // A manager installed by the system's package manager has its shims elsewhere.
        let program = format!("{program}{EXE_SUFFIX}");
        let is_installed = || self.path.iter().any(|it| it.join(&program).exists());
        let is_in_use = self.path.iter().any(is_shims) || (root.is_dir() && is_installed());
        if is_in_use {
            self.pin(variable, root);
        }
        is_in_use
    }

    fn folder(&self, variable: &str, default: &str) -> PathBuf {
        self.developer.folder(variable, default).unwrap_or_default()
    }

    fn chosen(&self, variable: &str, default: PathBuf) -> PathBuf {
        self.env.path(variable).map_or(default, PathBuf::from)
    }

    fn note_version_files(&mut self) {
        let above = self.start.ancestors().skip(1);
        let files = above.flat_map(|folder| VERSION_FILES.map(|name| folder.join(name)));
        self.found.settings_files.extend(files);
    }

    fn rustup(&mut self) {
        let shims = self.folder("CARGO_HOME", ".cargo").join("bin");
        self.pin_root("RUSTUP_HOME", "rustup", &self.home.join(".rustup"), &shims);
    }

    fn volta(&mut self) {
        let root = if cfg!(windows) {
            self.folder("LOCALAPPDATA", "AppData/Local").join("Volta")
        } else {
            self.home.join(".volta")
        };
        if self.pin_root("VOLTA_HOME", "volta", &root, &root.join("bin")) {
            // Volta then leaves a global install to npm, and so keeps it out of its own folder.
            self.pin("VOLTA_UNSAFE_GLOBAL", "1");
        }
    }

    fn asdf(&mut self) {
        let root = self.home.join(".asdf");
        if !self.pin_root("ASDF_DATA_DIR", "asdf", &root, &root.join("shims")) {
            return;
        }
        self.note_version_files();
        let settings = self.chosen("ASDF_CONFIG_FILE", self.home.join(".asdfrc"));
        let text = text_or_nothing(&settings);
        let is_legacy_switch = |line: &str| line.replace(' ', "") == "legacy_version_file=yes";
        let reads_legacy_files = text.lines().any(is_legacy_switch);
        if reads_legacy_files {
            self.pin("ASDF_CONFIG_FILE", &settings);
            self.found.settings_files.push(settings);
        }
        // No variable names the home's file, so each of its tools gets the version that applies where the run starts.
        let mut versions = tool_versions_in(self.home);
        let folders: Vec<_> = self.start.ancestors().collect();
        for folder in folders.into_iter().rev() {
            let mut nearer = tool_versions_in(folder);
            for (tool, version) in &mut versions {
                if let Some(chosen) = nearer.remove(tool) {
                    *version = chosen;
                } else if reads_legacy_files && has_legacy_file(folder, tool) {
                    // Only the tool's plug-in can read that file, and a variable would win over it.
                    version.clear();
                }
            }
        }
        for (tool, version) in versions {
            let tool = tool.to_ascii_uppercase().replace('-', "_");
            let name = format!("ASDF_{tool}_VERSION");
            if !version.is_empty() && self.env.path(&name).is_none() {
                self.pin(&name, version);
            }
        }
    }

    fn mise(&mut self) {
        let data = match self.developer.origin.path("XDG_DATA_HOME") {
            None if cfg!(windows) => self.folder("LOCALAPPDATA", "AppData/Local"),
            _ => self.folder("XDG_DATA_HOME", ".local/share"),
        };
        let root = data.join("mise");
        if !self.pin_root("MISE_DATA_DIR", "mise", &root, &root.join("shims")) {
            return;
        }
        self.found.uses_mise = true;
        self.note_version_files();
        // Its shims would bring the developer's variables back.
        self.pin("MISE_NO_ENV", "1");

        let usual = |variable, default| self.folder(variable, default).join("mise");
        let folder = self.chosen("MISE_CONFIG_DIR", usual("XDG_CONFIG_HOME", ".config"));
        let settings = self.chosen("MISE_GLOBAL_CONFIG_FILE", folder.join("config.toml"));
        let state = self.chosen("MISE_STATE_DIR", usual("XDG_STATE_HOME", ".local/state"));
        // As the machine's file it is only read. As the global one, `mise use -g` would change it.
        if settings.is_file() {
            self.pin("MISE_SYSTEM_CONFIG_FILE", &settings);
            self.found.settings_files.push(settings);
        }
        self.pin_mises_trust(&state);
    }

    /// Mise writes to its state folder at each start, so the records of trust in it travel as a list instead.
    fn pin_mises_trust(&mut self, state: &Path) {
        const VARIABLE: &str = "MISE_TRUSTED_CONFIG_PATHS";
        let records = children(&state.join("trusted-configs"));
        // On Windows a record is a file that holds the path.
        let target = |record: &PathBuf| {
            fs::read_link(record).unwrap_or_else(|_| text_or_nothing(record).into())
        };
        let mut trusted: Vec<_> = records.iter().map(target).collect();
        trusted.retain(|path| {
            path.is_absolute() && (is_within(self.start, path) || is_within(path, self.start))
        });
        trusted.extend(self.env.path(VARIABLE).into_iter().flat_map(split_paths));
        if let Some(list) = join_paths(trusted).ok().filter(|list| !list.is_empty()) {
            self.pin(VARIABLE, list);
        }
    }
}

/// The `node` of a snap is a symlink to snapd's launcher, which needs privileges that the guard removes. So the folder
/// of the Node that is running goes before it. `None` where `node` is any other program.
pub fn path_without_snap(env: &Snapshot) -> Option<OsString> {
    // The launcher sets this, so other machines are spared the search.
    env.get("SNAP")?;
    let mut folders: Vec<_> = split_paths(env.get("PATH")?).collect();
    let first = folders.iter().position(|it| it.join("node").is_file())?;
    let node = fs::canonicalize(folders[first].join("node")).ok()?;
    if !node.ends_with("snap") {
        return None;
    }
    folders.insert(first, std::env::current_exe().ok()?.parent()?.to_owned());
    join_paths(folders).ok()
}

fn tool_versions_in(folder: &Path) -> BTreeMap<String, String> {
    let mut versions = BTreeMap::new();
    for line in text_or_nothing(&folder.join(".tool-versions")).lines() {
        let (entry, _comment) = line.split_once('#').unwrap_or((line, ""));
        let mut words = entry.split_whitespace();
        if let Some(tool) = words.next().filter(|tool| env::is_settable(tool.as_ref())) {
            let version = words.collect::<Vec<_>>().join(" ").replace('\0', "");
            versions.entry(tool.to_owned()).or_insert(version);
        }
    }
    versions
}

fn has_legacy_file(folder: &Path, tool: &str) -> bool {
    let names = match tool {
        "nodejs" => vec![".nvmrc".to_owned(), ".node-version".to_owned()],
        "golang" => vec![".go-version".to_owned(), "go.mod".to_owned()],
        _ => vec![format!(".{tool}-version")],
    };
    names.iter().any(|name| folder.join(name).is_file())
}
