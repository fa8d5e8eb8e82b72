//! Finds programs wherever they are installed, what they need to start, and the settings beside them.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use walkdir::WalkDir;

use super::Found;
use super::system::mode;
use crate::base::paths::{children, clean, file_name};
use crate::base::secrets::is_secret;
use crate::facts::script;

/// What a program in `<prefix>/bin` loads from its prefix. `etc` is left out: npm keeps tokens there.
const LIBRARIES: [&str; 4] = ["lib", "lib64", "libexec", "include"];
/// The same, but in a prefix such as `~/.local` these hold the developer's data. The last two are Homebrew's.
const RESOURCES: [&str; 6] = ["share", "pyvenv.cfg", "jmods", "release", "Cellar", "opt"];
/// Where version managers keep their copies of Node, each with an `etc/npmrc`.
const NODE_VERSIONS: [&str; 4] = [
    "tools/image/node",
    "installs/node",
    "installs/nodejs",
    "versions",
];
/// The distribution's own folders of programs, with a thousand entries each.
const CROWDED: [&str; 4] = ["/usr/bin", "/usr/sbin", "/bin", "/sbin"];
/// The programs that people link from there into their home, so that `sudo` finds them.
const OFTEN_LINKED: [&str; 8] = [
    "node", "npm", "npx", "corepack", "yarn", "pnpm", "bun", "deno",
];
/// Published packages may ship a `.env`, and it is nobody's secret.
const PACKAGE_FOLDERS: [&str; 4] = ["node_modules", "site-packages", "dist-packages", "gems"];
const REPOSITORIES: [&str; 4] = [".git", ".hg", ".jj", ".svn"];
/// A search path with more entries than this counts as one that holds checkouts.
const MOST_SEARCHED: usize = 50_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Thoroughness {
    /// For a layer under which the system is readable anyway: lists neither `/usr/bin` nor `/etc`.
    Quick,
    /// Also follows every link in `/usr/bin`, and finds all that is closed to other users in `/etc`.
    Complete,
}

#[derive(Debug)]
pub enum Software {
    /// A program, or a file or folder that one needs.
    Part(Found),
    /// A folder on `PATH`. Its links to programs are parts of their own.
    Programs {
        folder: Found,
        programs: Vec<PathBuf>,
        others: Vec<PathBuf>,
    },
    /// The folder above a `bin`.
    Prefix {
        path: PathBuf,
        libraries: Vec<Found>,
        resources: Vec<Found>,
    },
    Toolchain {
        root: Found,
        parts: Vec<Found>,
        settings: Vec<Found>,
    },
    /// The `etc/npmrc` of a copy of Node.
    NpmSettings(Found),
    /// A search path that holds checkouts, and so their secrets.
    Checkouts(Found),
}

/// Each is made once for a folder.
#[derive(PartialEq, Eq, Hash)]
enum Inquiry {
    SearchPath,
    Toolchain,
    Links,
    Prefix,
}

pub struct SoftwareSearch<'a> {
    pub found: Vec<Software>,
    thoroughness: Thoroughness,
    /// Spares the search what the run can read already.
    is_readable: &'a dyn Fn(&Path) -> bool,
    done: HashSet<(Inquiry, PathBuf)>,
}

impl<'a> SoftwareSearch<'a> {
    pub fn new(thoroughness: Thoroughness, is_readable: &'a dyn Fn(&Path) -> bool) -> Self {
        Self {
            found: Vec::new(),
            thoroughness,
            is_readable,
            done: HashSet::new(),
        }
    }

    pub fn part(&mut self, path: &Path) {
        self.found.extend(Found::at(path).map(Software::Part));
    }

    fn is_first(&mut self, inquiry: Inquiry, path: &Path) -> bool {
        self.done.insert((inquiry, path.to_owned()))
    }

    pub fn program(&mut self, path: &Path) {
        let Some(program) = Found::at(path).filter(|found| found.path.is_file()) else {
            return;
        };
        let path = program.path.clone();
        self.found.push(Software::Part(program));
        if (self.is_readable)(&path) {
            return;
        }
        let modules = path.ancestors().filter(|it| it.ends_with("node_modules"));
        if let Some(outermost) = modules.last() {
            self.part(outermost);
        } else if let Some(folder) = path.parent() {
            self.look_around(folder);
        }
    }

    /// What `NODE_OPTIONS` loads into each Node, as an editor's debugger does. Node dies if it cannot read one.
    pub fn preloads(&mut self, node_options: &str) {
        let words = shlex::split(node_options).unwrap_or_default();
        for option in script::options(&words) {
            let (
                "--require" | "-r" | "--import" | "--loader" | "--experimental-loader",
                Some(value),
            ) = option
            else {
                continue;
            };
            let file = match value.strip_prefix("file://") {
                Some(path) => PathBuf::from(&*percent_decode_str(path).decode_utf8_lossy()),
                None => PathBuf::from(value),
            };
            self.program(&file);
            // Node asks the nearest one what kind of module the file is.
            let folders = file.ancestors().skip(1);
            let mut manifests = folders.map(|folder| folder.join("package.json"));
            if let Some(manifest) = manifests.find(|it| file.is_file() && it.is_file()) {
                self.part(&manifest);
            }
        }
    }

    /// An entry of a variable such as `PYTHONPATH`.
    pub fn search_path(&mut self, path: &Path) {
        let is_new = self.is_first(Inquiry::SearchPath, path);
        let Some(found) = Found::at(path).filter(|_| is_new) else {
            return;
        };
        if !(self.is_readable)(&found.path) && holds_checkouts(&found.path) {
            self.found.push(Software::Checkouts(found));
        } else {
            self.found.push(Software::Part(found));
        }
    }

    pub fn toolchain(&mut self, root: &Path) {
        // `python -m venv .` puts one among the sources and secrets of another project.
        if root.join("pyvenv.cfg").is_file() {
            return self.folder_on_path(&root.join("bin"), None);
        }
        let Some(root) = Found::at(root) else {
            return;
        };
        let (mut parts, mut settings) = (Vec::new(), Vec::new());
        if !(self.is_readable)(&root.path) && self.is_first(Inquiry::Toolchain, &root.path) {
            for version in NODE_VERSIONS
                .map(|place| children(&root.path.join(place)))
                .concat()
            {
                self.npm_settings(&version);
            }
            for entry in children(&root.path) {
                if !holds_settings(&entry) {
                    parts.extend(Found::at(&entry));
                } else if entry.is_file() {
                    settings.extend(Found::at(&entry));
                }
            }
        }
        self.found.push(Software::Toolchain {
            root,
            parts,
            settings,
        });
    }

    /// `command` is the program that the run starts with.
    pub fn folder_on_path(&mut self, path: &Path, command: Option<&str>) {
        let Some(folder) = Found::at(path).filter(|it| !is_windows_drive(&it.path)) else {
            return;
        };
        let path = folder.path.clone();
        let is_readable = (self.is_readable)(&path);
        if is_readable {
            self.found.push(Software::Part(folder.clone()));
        }
        let is_new = self.is_first(Inquiry::Links, &path);
        let is_crowded = CROWDED.iter().any(|it| path == Path::new(it));
        if is_readable && is_crowded && self.thoroughness == Thoroughness::Quick {
            for name in OFTEN_LINKED.into_iter().chain(command).filter(|_| is_new) {
                self.link(&path.join(name), is_readable);
            }
            return;
        }
        let Ok(entries) = fs::read_dir(&path) else {
            return;
        };
        let (mut programs, mut others) = (Vec::new(), Vec::new());
        for entry in entries.flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                if is_new {
                    self.link(&entry.path(), is_readable);
                }
            } else if is_readable {
                continue;
            } else if is_program(&entry.path()) {
                programs.push(entry.path());
            } else {
                others.push(entry.path());
            }
        }
        if !is_readable {
            self.found.push(Software::Programs {
                folder,
                programs,
                others,
            });
            self.look_around(&path);
        }
    }

    fn link(&mut self, link: &Path, is_in_readable_folder: bool) {
        let Ok(target) = fs::read_link(link) else {
            return;
        };
        // Most links lead straight to what is readable anyway, and `node_modules/.bin` can have hundreds.
        let needs_nothing = is_in_readable_folder && self.is_plainly_readable(link, &target);
        if !needs_nothing && is_program(link) {
            self.program(link);
        }
    }

    /// The link's folder has its own links resolved, so only a `..` after a name could mislead.
    fn is_plainly_readable(&self, link: &Path, target: &Path) -> bool {
        let mut names = target.iter().skip_while(|name| *name == "..");
        let path = clean(&link.with_file_name(target));
        !names.any(|name| name == "..")
            && (self.is_readable)(&path)
            && Found::even_if_missing(&path).is_some_and(|found| found.links.is_empty())
    }

    /// Finds what the programs in a folder load from the one above it.
    fn look_around(&mut self, folder: &Path) {
        let Some(prefix) = folder.parent() else {
            return;
        };
        if !self.is_first(Inquiry::Prefix, folder) {
            return;
        }
        let existing = |names: &[&str]| {
            let found = names.iter().map(|name| Found::at(&prefix.join(name)));
            found.flatten().collect()
        };
        match &*file_name(folder) {
            "shims" => self.toolchain(prefix),
            ".bin" if prefix.ends_with("node_modules") => self.part(prefix),
            "bin" | "sbin" => {
                self.npm_settings(prefix);
                self.found.push(Software::Prefix {
                    path: prefix.to_owned(),
                    libraries: existing(&LIBRARIES),
                    resources: existing(&RESOURCES),
                });
            }
            _ => {}
        }
    }

    fn npm_settings(&mut self, prefix: &Path) {
        let file = Found::at(&prefix.join("etc/npmrc"));
        self.found.extend(file.map(Software::NpmSettings));
    }
}

/// Under WSL these hold Windows' programs, which would run outside any wall.
fn is_windows_drive(folder: &Path) -> bool {
    let below = folder.strip_prefix("/mnt").ok();
    let drive = below.and_then(|rest| rest.iter().next());
    drive.is_some_and(|letter| letter.len() == 1)
}

fn is_program(path: &Path) -> bool {
    !file_name(path).starts_with('.')
        && fs::metadata(path).is_ok_and(|found| found.is_file() && mode(&found) & 0o111 != 0)
}

/// An entry of a toolchain's root in which a token may have been saved.
fn holds_settings(entry: &Path) -> bool {
    let name = file_name(entry);
    let stem = name.split('.').next().unwrap_or_default();
    let is_named_so = name.ends_with("rc") || name.ends_with(".conf") || stem == "config";
    name.starts_with('.') || name == "etc" || is_secret(stem, "") || is_named_so && entry.is_file()
}

fn holds_checkouts(folder: &Path) -> bool {
    let is_one_of = |names: &[&str], entry: &walkdir::DirEntry| {
        names.iter().any(|name| entry.file_name() == *name)
    };
    let walk = WalkDir::new(folder).into_iter();
    let entries = walk.filter_entry(|entry| !is_one_of(&PACKAGE_FOLDERS, entry));
    let is_of_checkout = |entry: &walkdir::DirEntry| {
        is_one_of(&REPOSITORIES, entry) || file_name(entry.path()).starts_with(".env")
    };
    let mut counted = entries.flatten().enumerate();
    counted.any(|(count, entry)| count > MOST_SEARCHED || is_of_checkout(&entry))
}
