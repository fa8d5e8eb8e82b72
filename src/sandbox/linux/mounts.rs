//! Translates the access policy into bubblewrap's mounts. The sandbox's root is a scratch folder, so a path that is
//! neither mounted nor copied there does not exist inside.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::policy::run::{Access, RunPolicy};

pub const UPPER: &str = "upper";
pub const WORK: &str = "work";

/// What is at a path inside.
#[derive(Clone, Debug, PartialEq)]
pub enum Mount {
    /// The real file or folder, read-only.
    Real,
    Link(PathBuf),
    /// What the scratch root holds at the same path: a copy, or an empty folder.
    Copy,
    EmptyFolder,
    /// An empty file of the scratch folder.
    Cover(PathBuf),
    /// Shows the real folder, and keeps what is written in `UPPER` of this one.
    Overlay(PathBuf),
}

/// `blank` and `unreadable` are the files that cover real ones.
pub fn of_policy(policy: &RunPolicy, blank: &Path, unreadable: &Path) -> BTreeMap<PathBuf, Mount> {
    let mut mounts = BTreeMap::new();
    for (link, target) in &policy.links {
        mounts.insert(link.clone(), Mount::Link(target.clone()));
    }
    for rule in policy.rules() {
        let mount = match rule.access {
            Access::Read => Mount::Real,
            Access::Project | Access::Repository | Access::Granted | Access::Write => Mount::Copy,
            _ if rule.path.is_dir() => Mount::EmptyFolder,
            // Nothing can be read from a socket, and `socket_wall` keeps it out of reach.
            _ if !rule.path.is_file() => continue,
            Access::Blank => Mount::Cover(blank.into()),
            Access::Private | Access::Unlisted => Mount::Cover(unreadable.into()),
        };
        mounts.insert(rule.path.clone(), mount);
    }
    mounts
}

/// What a folder shows before anything is mounted in it.
#[derive(Clone, Copy)]
enum Ground {
    /// Only what we have put into the scratch root.
    Scratch,
    Nothing,
    RealFiles,
    CopiedFiles,
}

/// Leaves out each mount that would change nothing. `temporary` are the folders that start empty and writable.
pub fn arguments(
    mounts: &BTreeMap<PathBuf, Mount>,
    temporary: &[&Path],
    root: &Path,
) -> Vec<OsString> {
    let mut mounts = mounts.clone();
    for folder in temporary {
        mounts.insert(folder.to_path_buf(), Mount::Copy);
    }
    let mut arguments: Vec<OsString> = Vec::new();
    let mut add = |option: &str, paths: &[&Path]| {
        arguments.push(option.into());
        arguments.extend(paths.iter().map(OsString::from));
    };
    add("--bind", &[root, Path::new("/")]);
    add("--proc", &[Path::new("/proc")]);
    add("--dev", &[Path::new("/dev")]);
    let mut grounds = BTreeMap::from([(Path::new("/dev"), Ground::Nothing)]);
    for (path, mount) in &mounts {
        let around = path.ancestors().find_map(|folder| grounds.get(folder));
        let around = around.copied().unwrap_or(Ground::Scratch);
        let is_bare = matches!(around, Ground::Scratch | Ground::Nothing);
        let ground = match mount {
            Mount::Real if is_bare => {
                add("--ro-bind", &[path, path]);
                Ground::RealFiles
            }
            Mount::Link(target) if is_bare => {
                add("--symlink", &[target, path]);
                continue;
            }
            Mount::Copy => {
                if matches!(around, Ground::Nothing | Ground::RealFiles) {
                    add("--bind-try", &[&under(root, path), path]);
                }
                match around {
                    Ground::CopiedFiles => continue,
                    _ if temporary.contains(&&**path) => Ground::Scratch,
                    _ => Ground::CopiedFiles,
                }
            }
            Mount::EmptyFolder if !is_bare => {
                add("--tmpfs", &[path]);
                Ground::Nothing
            }
            Mount::Cover(file) if !is_bare => {
                add("--ro-bind", &[file, path]);
                continue;
            }
            Mount::Overlay(layers) => {
                add("--overlay-src", &[path]);
                add(
                    "--overlay",
                    &[&layers.join(UPPER), &layers.join(WORK), path],
                );
                Ground::CopiedFiles
            }
            _ => continue,
        };
        grounds.insert(path, ground);
    }
    arguments
}

/// Where an absolute path of the sandbox is in the scratch root.
pub fn under(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_differs_from_the_folder_around_it_is_mounted() {
        let cover = || Mount::Cover("/blank".into());
        let table = [
            (
                "/dev/shm/app",
                Mount::Copy,
                "--bind-try /root/dev/shm/app /dev/shm/app",
            ),
            ("/home", Mount::EmptyFolder, ""),
            ("/home/dev/cache", Mount::Copy, ""),
            (
                "/home/dev/cache/key",
                cover(),
                "--ro-bind /blank /home/dev/cache/key",
            ),
            ("/home/dev/cache/link", Mount::Link("a".into()), ""),
            ("/opt/npmrc", cover(), ""),
            ("/tmp/node", Mount::Real, "--ro-bind /tmp/node /tmp/node"),
            ("/usr", Mount::Real, "--ro-bind /usr /usr"),
            ("/usr/bin", Mount::Real, ""),
            ("/usr/etc/npmrc", cover(), "--ro-bind /blank /usr/etc/npmrc"),
            ("/usr/home", Mount::EmptyFolder, "--tmpfs /usr/home"),
            (
                "/usr/home/app",
                Mount::Copy,
                "--bind-try /root/usr/home/app /usr/home/app",
            ),
            ("/usr/home/app/.git", Mount::Copy, ""),
            (
                "/usr/home/bin",
                Mount::Real,
                "--ro-bind /usr/home/bin /usr/home/bin",
            ),
            (
                "/usr/home/tool",
                Mount::Link("bin/a".into()),
                "--symlink bin/a /usr/home/tool",
            ),
        ];
        let mounts = table.iter().map(|row| (row.0.into(), row.1.clone()));
        let found = arguments(&mounts.collect(), &[Path::new("/tmp")], Path::new("/root"));
        let mut expected = vec!["--bind /root / --proc /proc --dev /dev"];
        expected.extend(table.iter().map(|row| row.2).filter(|it| !it.is_empty()));
        assert_eq!(found.join(" ".as_ref()), *expected.join(" "));
    }
}
