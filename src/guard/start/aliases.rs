//! A bind mount gives a private folder a second path, which no link reveals.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::policy::run::{Access, RunPolicy};

struct MountPoint {
    device: Vec<u8>,
    /// The folder of that device's file system that is mounted.
    root: PathBuf,
    at: PathBuf,
}

/// What the policy names for a reason of its own, such as the project, keeps its rule.
pub fn hide_in(policy: &mut RunPolicy) {
    let mounts = mounts();
    let mut aliases = Vec::new();
    for home in &policy.homes {
        let around = mounts.iter().filter(|mount| home.starts_with(&mount.at));
        let Some(own) = around.max_by_key(|mount| mount.at.as_os_str().len()) else {
            continue;
        };
        let on_device = moved(home, &own.at, &own.root).unwrap_or_default();
        for other in mounts
            .iter()
            .filter(|other| other.device == own.device && other.at != own.at)
        {
            let whole =
                moved(&on_device, &other.root, &other.at).map(|alias| (home.clone(), alias));
            let part = || Some((moved(&other.root, &on_device, home)?, other.at.clone()));
            aliases.extend(whole.or_else(part));
        }
    }
    for (original, alias) in aliases {
        let is_private = policy.explain(&original).access == Access::Private;
        if is_private
            && policy.explain(&alias).access == Access::Unlisted
            && is_same(&original, &alias)
        {
            policy.set(&alias, Access::Private, "a second mount of a home");
        }
    }
}

fn moved(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    Some(to.iter().chain(path.strip_prefix(from).ok()?).collect())
}

/// Another mount may cover the alias.
fn is_same(left: &Path, right: &Path) -> bool {
    let inode = |path: &Path| {
        fs::metadata(path)
            .ok()
            .map(|found| (found.dev(), found.ino()))
    };
    inode(left).is_some() && inode(left) == inode(right)
}

fn mounts() -> Vec<MountPoint> {
    let table = fs::read("/proc/self/mountinfo").unwrap_or_default();
    let parse = |line: &[u8]| {
        let mut fields = line.split(|byte| *byte == b' ').skip(2);
        Some(MountPoint {
            device: fields.next()?.to_vec(),
            root: unescape(fields.next()?),
            at: unescape(fields.next()?),
        })
    };
    table
        .split(|byte| *byte == b'\n')
        .filter_map(parse)
        .collect()
}

/// The kernel writes a space, a tab, a line break and a backslash as `\` and three octal digits.
fn unescape(field: &[u8]) -> PathBuf {
    let mut pieces = field.split(|byte| *byte == b'\\');
    let mut bytes = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at(piece.len().min(3));
        bytes.extend(u8::from_str_radix(&String::from_utf8_lossy(digits), 8));
        bytes.extend(rest);
    }
    OsString::from_vec(bytes).into()
}
