//! The changes that `init` would make, held in memory until all are known.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use jsonc_parser::cst::CstRootNode;
use tempfile::NamedTempFile;

use crate::base::error::{At, Result};

const BOM: char = '\u{feff}';

#[derive(Default)]
pub struct Draft {
    /// No file outside these is changed, be that through a link.
    project_folders: Vec<PathBuf>,
    /// By each file's path without links.
    texts: BTreeMap<PathBuf, String>,
    /// For each file, what is done to it.
    pub changes: BTreeMap<PathBuf, Vec<String>>,
    /// For each file, what stays unguarded, with the fix.
    pub left: BTreeMap<PathBuf, BTreeSet<String>>,
}

/// For looking only. Empty where there is no file to read.
pub fn read(file: &Path) -> String {
    let bytes = file.is_file().then(|| fs::read(file).ok()).flatten();
    let text = String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned();
    text.trim_start_matches(BOM).to_owned()
}

/// Jest and mocha allow comments.
pub fn read_json(file: &Path) -> Option<serde_json::Value> {
    CstRootNode::parse(&read(file), &Default::default())
        .ok()?
        .to_serde_value()
}

impl Draft {
    pub fn within<'a>(project_folders: impl Iterator<Item = &'a Path>) -> Self {
        Self {
            project_folders: project_folders.flat_map(dunce::canonicalize).collect(),
            ..Self::default()
        }
    }

    /// `edit` gives the new text, or `None` if that is not safe. `change` says what it does, as an instruction that
    /// a person can follow instead. Returns whether the file has the change afterwards.
    pub fn edit(
        &mut self,
        file: &Path,
        change: String,
        edit: impl Fn(&str) -> Option<String>,
    ) -> bool {
        let real = dunce::canonicalize(file).unwrap_or_else(|_| file.to_owned());
        let drafted = self
            .texts
            .get(&real)
            .map(|text| text.trim_start_matches(BOM).to_owned());
        let old = drafted.unwrap_or_else(|| read(&real));
        let new = edit(&old);
        if new.as_ref() == Some(&old) {
            return true;
        }
        let obstacle = match (new, fs::read_to_string(&real)) {
            _ if !self.project_folders.iter().any(|it| real.starts_with(it)) => {
                "It lies outside the project"
            }
            _ if real.metadata().is_ok_and(|it| it.permissions().readonly()) => "It is read-only",
            (_, Err(_)) => "It cannot be read as UTF-8",
            (None, _) => "It cannot be edited safely",
            (Some(new), Ok(saved)) => {
                let bom = saved.starts_with(BOM).then_some(BOM);
                self.texts
                    .insert(real, bom.into_iter().chain(new.chars()).collect());
                self.changes
                    .entry(file.to_owned())
                    .or_default()
                    .push(change);
                return true;
            }
        };
        self.leave(file, format!("{obstacle}, so by hand, {change}"));
        false
    }

    pub fn create(&mut self, file: &Path, text: &str) -> bool {
        // Such as a link that leads nowhere.
        if file.symlink_metadata().is_ok() {
            self.leave(
                file,
                format!("It is no file, so by hand, put this there:\n{text}"),
            );
            return false;
        }
        self.texts.insert(file.to_owned(), text.to_owned());
        self.changes
            .insert(file.to_owned(), vec!["create it, with the line".to_owned()]);
        true
    }

    pub fn leave(&mut self, file: &Path, advice: String) {
        self.left.entry(file.to_owned()).or_default().insert(advice);
    }

    /// Every new text is on the disk before the first takes its file's place, so a full disk changes nothing.
    pub fn save(&self) -> Result<()> {
        let mut written = Vec::new();
        for (file, text) in &self.texts {
            written.push((write_beside(file, text).at("write", file)?, file));
        }
        for (temporary, file) in written {
            temporary.persist(file).at("replace", file)?;
        }
        Ok(())
    }
}

fn write_beside(file: &Path, text: &str) -> std::io::Result<NamedTempFile> {
    // Not tempfile's own mode, which lets only the owner read.
    let create = |path: &Path| fs::File::create_new(path);
    let mut temporary = tempfile::Builder::new().make_in(file.parent().unwrap_or(file), create)?;
    if let Ok(old) = file.metadata() {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // For root in a container. Nobody else can give a file away, or needs to.
            let _ = fchown(temporary.as_file(), Some(old.uid()), Some(old.gid()));
        }
        temporary.as_file().set_permissions(old.permissions())?;
    }
    temporary.write_all(text.as_bytes())?;
    temporary.as_file().sync_all()?;
    Ok(temporary)
}
