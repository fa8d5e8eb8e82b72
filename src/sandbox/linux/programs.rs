//! Shows programs wherever they are installed, with what they need to start and without the secrets beside them.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::mounts::View;
use crate::base::env::Snapshot;
use crate::base::paths::{children, file_name};
use crate::base::secrets::is_secret;
use crate::facts::Developer;
use crate::policy::rules::{self, Class, Shown};

/// What a program in `<prefix>/bin` loads from its prefix. `etc` is left out: npm keeps tokens there.
const BESIDE_BIN: [&str; 4] = ["lib", "lib64", "libexec", "include"];
/// The same for a prefix that holds nothing but software, unlike the home or `~/.local`. The last two are Homebrew's.
const BESIDE_OWN_BIN: [&str; 6] = ["share", "pyvenv.cfg", "jmods", "release", "Cellar", "opt"];
/// Where version managers keep their copies of Node, each with an `etc/npmrc`.
const NODE_VERSIONS: [&str; 4] = [
    "tools/image/node",
    "installs/node",
    "installs/nodejs",
    "versions",
];
/// Each mount slows the start, so beyond this a folder is shown whole and its other entries are covered instead.
const MOST_SHOWN_SINGLY: usize = 64;

pub struct Programs<'a> {
    view: &'a mut View,
    /// Folders that hold the developer's state or sockets. Neither they nor any above them is shown whole.
    private: Vec<PathBuf>,
    prefixes: HashSet<PathBuf>,
}

impl<'a> Programs<'a> {
    pub fn new(view: &'a mut View, developer: &Developer, temporary_directory: &Path) -> Self {
        let xdg = [
            ("XDG_CONFIG_HOME", ".config"),
            ("XDG_DATA_HOME", ".local/share"),
            ("XDG_CACHE_HOME", ".cache"),
        ];
        let state = xdg
            .into_iter()
            .filter_map(|(variable, default)| developer.folder(variable, default));
        let in_homes = developer.homes().map(|home| home.join(".local/state"));
        let shared = [
            temporary_directory,
            "/tmp".as_ref(),
            "/var/tmp".as_ref(),
            "/run/user".as_ref(),
            "/etc".as_ref(),
        ]
        .map(PathBuf::from);
        let private = state
            .chain(in_homes)
            .chain(shared)
            .filter_map(|folder| crate::base::paths::resolve(&folder).ok())
            .collect();
        Self {
            view,
            private,
            prefixes: HashSet::new(),
        }
    }

    pub fn show_named_by(&mut self, env: &Snapshot) {
        for (name, value) in env.iter() {
            match rules::by_name(&name.text()).map(|rule| rule.class) {
                Some(Class::Needed(Shown::Program)) => self.program(Path::new(value)),
                Some(Class::Needed(Shown::Paths)) => {
                    std::env::split_paths(value).for_each(|path| self.whole(&path))
                }
                Some(Class::Needed(Shown::Toolchain)) => self.toolchain(Path::new(value)),
                _ => {}
            }
        }
        let mut seen = HashSet::new();
        for folder in std::env::split_paths(env.get("PATH").unwrap_or_default()) {
            if let Some(folder) = self
                .view
                .follow(&folder)
                .filter(|folder| seen.insert(folder.clone()))
            {
                self.folder_on_path(&folder);
            }
        }
    }

    pub fn program(&mut self, path: &Path) {
        let Some(program) = self
            .view
            .follow(path)
            .filter(|program| program.is_file() && !self.view.covers(program))
        else {
            return;
        };
        self.view.show(&program);
        if let Some(modules) = program
            .ancestors()
            .filter(|folder| folder.ends_with("node_modules"))
            .last()
        {
            self.whole(modules);
        } else if let Some(folder) = program.parent() {
            self.prefix_of(folder);
        }
    }

    pub fn whole(&mut self, path: &Path) {
        if let Some(path) = self.view.follow(path).filter(|path| !self.is_private(path)) {
            self.view.show(&path);
        }
    }

    fn is_private(&self, folder: &Path) -> bool {
        self.private
            .iter()
            .any(|private| private.starts_with(folder))
    }

    fn folder_on_path(&mut self, folder: &Path) {
        // These are Windows' programs under WSL, which would run outside the sandbox.
        if folder
            .strip_prefix("/mnt")
            .is_ok_and(|rest| rest.iter().next().is_some_and(|drive| drive.len() == 1))
        {
            return;
        }
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let (links, rest): (Vec<_>, Vec<_>) =
            entries.partition(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
        if !self.view.covers(folder) {
            let (programs, others): (Vec<_>, Vec<_>) = rest
                .iter()
                .map(fs::DirEntry::path)
                .partition(|entry| is_program(entry));
            let is_readable = !rest.is_empty() || !links.is_empty();
            if is_readable
                && !self.is_private(folder)
                && (others.is_empty() || programs.len() > MOST_SHOWN_SINGLY)
            {
                self.view.show(folder);
                others.iter().for_each(|other| {
                    if other.is_dir() {
                        self.view.empty(other)
                    } else {
                        self.view.blank(other)
                    }
                });
            } else {
                programs.iter().for_each(|program| self.view.show(program));
            }
            self.prefix_of(folder);
        }
        // A link to a neighbour in a folder that is shown needs nothing more, and system folders are full of those.
        let is_covered = self.view.covers(folder);
        let leads_away = |link: &PathBuf| {
            !is_covered
                || fs::read_link(link).is_ok_and(|target| target.components().nth(1).is_some())
        };
        for link in links
            .iter()
            .map(fs::DirEntry::path)
            .filter(leads_away)
            .filter(|link| is_program(link))
        {
            self.program(&link);
        }
    }

    fn prefix_of(&mut self, folder: &Path) {
        let Some(prefix) = folder
            .parent()
            .filter(|_| self.prefixes.insert(folder.to_owned()))
        else {
            return;
        };
        match &*file_name(folder) {
            "shims" => self.toolchain(prefix),
            ".bin" if prefix.ends_with("node_modules") => self.whole(prefix),
            "bin" | "sbin" if self.is_private(prefix) && !prefix.ends_with(".local") => {}
            "bin" | "sbin" => {
                let own = if self.is_private(prefix) {
                    &[][..]
                } else {
                    &BESIDE_OWN_BIN
                };
                BESIDE_BIN
                    .iter()
                    .chain(own)
                    .for_each(|name| self.whole(&prefix.join(name)));
            }
            _ => {}
        }
    }

    fn toolchain(&mut self, root: &Path) {
        let Some(root) = self
            .view
            .follow(root)
            .filter(|root| !self.is_private(root) && !self.view.covers(root))
        else {
            return;
        };
        for entry in children(&root)
            .iter()
            .filter(|entry| !holds_settings(entry))
        {
            self.whole(entry);
        }
        let versions = NODE_VERSIONS
            .iter()
            .flat_map(|place| children(&root.join(place)));
        versions.for_each(|version| self.view.blank(&version.join("etc/npmrc")));
    }
}

fn is_program(path: &Path) -> bool {
    !file_name(path).starts_with('.')
        && fs::metadata(path)
            .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}

/// An entry of a toolchain's root in which a token may have been saved.
fn holds_settings(entry: &Path) -> bool {
    let name = file_name(entry);
    let stem = name.split('.').next().unwrap_or_default();
    let is_settings_file =
        entry.is_file() && (name.ends_with("rc") || name.ends_with(".conf") || stem == "config");
    name.starts_with('.') || name == "etc" || is_settings_file || is_secret(stem, "")
}
