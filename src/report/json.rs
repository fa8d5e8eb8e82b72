//! The report for programs. The supervisor writes it from outside the walls, so it checks where the path leads.

use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::Action;
use super::log::{Entries, LogEntry, Severity};
use crate::base::error::{At, Error, Fault, Mistake, Result};
use crate::base::paths;

const LABEL: &str = "--report";
/// These name what the shell has opened for us, which may be a plain file.
const DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];

pub enum JsonFile {
    /// Its path has no symlink.
    File(PathBuf),
    /// A descriptor, a pipe or a terminal, opened before the run.
    Stream(PathBuf, File),
}

/// The shape by which an earlier report is known.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(dead_code)]
struct EarlierReport {
    blocked: Vec<EarlierEntry>,
    unlisted: Option<u64>,
}

#[derive(Deserialize)]
#[expect(dead_code)]
struct EarlierEntry {
    action: IgnoredAny,
    target: IgnoredAny,
}

impl JsonFile {
    /// Fails now, and not after the run, where the file could not be written.
    pub fn prepare(path: &Path, project: &Path) -> Result<Self> {
        let kind = fs::symlink_metadata(path).map(|found| found.file_type());
        if DESCRIPTORS.iter().any(|it| path.starts_with(it))
            || kind
                .as_ref()
                .is_ok_and(|it| it.is_fifo() || it.is_char_device())
        {
            let stream = File::options().append(true).open(path).at("open", path)?;
            return Ok(Self::Stream(path.to_owned(), stream));
        }
        let (resolved, links) = paths::trace(path)?;
        // An earlier run could have left such a link.
        let is_in_project = |(link, _): &(PathBuf, _)| link.starts_with(project);
        if kind.is_ok_and(|it| it.is_symlink()) || links.iter().any(is_in_project) {
            return Err(Fault::ThroughLink.of_path(LABEL, path));
        }
        create(&resolved)?;
        // A run that is killed or does not start leaves no report.
        fs::remove_file(&resolved).at("replace", &resolved)?;
        Ok(Self::File(resolved))
    }

    /// Call it once the run's processes have ended, so that none can change the path between the check and the write.
    pub fn write(&self, entries: &Entries, has_failed: bool) -> Result<()> {
        let listed = entries.counted.iter();
        let listed = listed.filter(|(entry, _)| has_failed || entry.severity != Severity::Hint);
        let mut report = json!({ "blocked": listed.map(describe).collect::<Vec<_>>() });
        if entries.unlisted > 0 {
            report["unlisted"] = entries.unlisted.into();
        }
        let text = format!("{report:#}\n");
        let fill = |mut file: &File, path| file.write_all(text.as_bytes()).at("write", path);
        match self {
            Self::Stream(path, stream) => fill(stream, path),
            Self::File(path) if paths::resolve(path)? == *path => fill(&create(path)?, path),
            Self::File(path) => Err(Fault::ThroughLink.of_path(LABEL, path)),
        }
    }
}

fn describe((entry, count): &(LogEntry, u64)) -> Value {
    let mut described = json!({
        "action": entry.blocked.action.name(),
        "target": entry.blocked.target,
        "count": count,
        "test": entry.label.test,
        "file": entry.label.file,
        "program": Some(&entry.program).filter(|name| !name.is_empty()),
    });
    if let Some(detail) = &entry.blocked.detail {
        let is_signal = entry.blocked.action == Action::Signal;
        described[if is_signal { "recipient" } else { "copy" }] = detail.as_str().into();
    }
    if entry.severity == Severity::Expected {
        described["expected"] = true.into();
    }
    described
}

/// Replaces only an empty file or an earlier report. Neither is written in place, since it may have another name.
fn create(path: &Path) -> Result<File> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_file() && (found.len() == 0 || is_earlier_report(path)) => {
            fs::remove_file(path).at("replace", path)?;
        }
        Ok(_) => return Err(would_overwrite(path)),
        // The run may have removed the folder, as a coverage tool does with its own.
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let folder = path.parent().unwrap_or(path);
            fs::create_dir_all(folder).at("create", folder)?;
        }
        Err(error) => return Err(error).at("write", path),
    }
    File::create_new(path).at("write", path)
}

fn is_earlier_report(path: &Path) -> bool {
    let parse = |file| serde_json::from_reader::<_, EarlierReport>(BufReader::new(file));
    File::open(path).is_ok_and(|file| parse(file).is_ok())
}

fn would_overwrite(path: &Path) -> Error {
    Error::from(Mistake::Expected {
        label: LABEL.to_owned(),
        expected: "a new file or an earlier report".to_owned(),
        found: format!("{}, which would be lost", path.display()),
    })
}
