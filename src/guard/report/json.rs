//! The report for programs.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Entry, Summary};
use crate::base::error::{At, Result};

pub struct JsonFile(PathBuf);

impl JsonFile {
    /// Fails before the run and not after it, where the file could not be written.
    pub fn prepare(path: &Path) -> Result<Self> {
        let file = Self(path.to_owned());
        file.fill("")?;
        // A run that is killed or does not start leaves no report. The path may also be one such as `/dev/stdout`.
        if fs::symlink_metadata(path).is_ok_and(|found| found.is_file()) {
            fs::remove_file(path).at("replace", path)?;
        }
        Ok(file)
    }

    pub fn write(&self, summary: &Summary) -> Result<()> {
        let describe = |(entry, count): &(Entry, u64)| {
            json!({
                "action": entry.blocked.action.name(),
                "target": entry.blocked.target,
                "count": count,
                "test": entry.label.test,
                "file": entry.label.file,
                "program": Some(&entry.program).filter(|name| !name.is_empty()),
            })
        };
        let mut report =
            json!({ "blocked": summary.entries.iter().map(describe).collect::<Vec<_>>() });
        if summary.unlisted > 0 {
            report["unlisted"] = summary.unlisted.into();
        }
        self.fill(&format!("{report:#}\n"))
    }

    /// The run may have removed the folder, as a coverage tool does with its own.
    fn fill(&self, text: &str) -> Result<()> {
        let folder = self.0.parent().unwrap_or(&self.0);
        fs::create_dir_all(folder).at("create", folder)?;
        fs::write(&self.0, text).at("write", &self.0)
    }
}
