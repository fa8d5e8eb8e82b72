//! A bind mount gives a private folder a second path, which no link reveals.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use crate::base::identity::FileId;
use crate::base::paths::moved;

struct MountPoint {
    device: Vec<u8>,
    /// The folder of that device's file system that is mounted.
    root: PathBuf,
    at: PathBuf,
    is_proc: bool,
}

pub struct SecondMounts {
    /// Each home or part of one that is mounted a second time, with that second path.
    pub of_homes: Vec<(PathBuf, PathBuf)>,
    /// These show other processes' environments, as `/proc` does.
    pub of_proc: Vec<PathBuf>,
}

pub fn second_mounts(homes: &[PathBuf]) -> SecondMounts {
    let table = fs::read("/proc/self/mountinfo").unwrap_or_default();
    let lines = table.split(|byte| *byte == b'\n');
    let mounts: Vec<_> = lines.filter_map(parse).collect();
    let of_homes = aliases_of(homes, &mounts);
    let of_proc = mounts.into_iter().filter(|it| it.is_proc).map(|it| it.at);
    let of_proc = of_proc.filter(|at| !at.starts_with("/proc")).collect();
    SecondMounts { of_homes, of_proc }
}

fn aliases_of(homes: &[PathBuf], mounts: &[MountPoint]) -> Vec<(PathBuf, PathBuf)> {
    let mut aliases = Vec::new();
    for home in homes {
        let around = mounts.iter().filter(|mount| home.starts_with(&mount.at));
        let Some(own) = around.max_by_key(|mount| mount.at.as_os_str().len()) else {
            continue;
        };
        let on_device = moved(home, &own.at, &own.root).unwrap_or_default();
        let is_second = |other: &&MountPoint| other.device == own.device && other.at != own.at;
        for other in mounts.iter().filter(is_second) {
            let whole =
                moved(&on_device, &other.root, &other.at).map(|alias| (home.clone(), alias));
            let part = || Some((moved(&other.root, &on_device, home)?, other.at.clone()));
            aliases.extend(whole.or_else(part));
        }
    }
    // Another mount may cover the second path.
    let id = |path: &Path| fs::metadata(path).ok().map(|found| FileId::of(&found));
    aliases.retain(|(original, alias)| id(original).is_some() && id(original) == id(alias));
    aliases
}

fn parse(line: &[u8]) -> Option<MountPoint> {
    let mut fields = line.split(|byte| *byte == b' ').skip(2);
    Some(MountPoint {
        device: fields.next()?.to_vec(),
        root: unescape(fields.next()?),
        at: unescape(fields.next()?),
        // The type follows a dash, which ends a list of any length.
        is_proc: fields.skip_while(|field| *field != b"-").nth(1)? == b"proc",
    })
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
