//! The changes that `init` would make, held in memory until all are known.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use jsonc_parser::cst::CstRootNode;
use tempfile::NamedTempFile;

use super::edit::javascript::Script;
use super::edit::{json, yaml};
use crate::base::error::{At, Result};
use crate::base::paths::{file_name, resolve};
use crate::facts::text_files::{read_text, text_or_nothing};

const BOM: char = '\u{feff}';

/// Sentences about files, each once.
#[derive(Default)]
pub struct Notes(pub BTreeMap<PathBuf, Vec<String>>);

impl Notes {
    pub fn add(&mut self, file: &Path, note: String) {
        let notes = self.0.entry(file.to_owned()).or_default();
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
}

#[derive(Default)]
pub struct Draft {
    /// No file outside these is changed, be that through a link.
    project_folders: Vec<PathBuf>,
    /// By each file's path without links.
    texts: BTreeMap<PathBuf, String>,
    pub changes: Notes,
    /// What a person has to do.
    pub left: Notes,
    /// The commands of scripts that stay outside the guard on purpose.
    pub outside: Notes,
}

/// Jest and mocha allow comments.
pub fn read_json(file: &Path) -> Option<serde_json::Value> {
    let root = CstRootNode::parse(&text_or_nothing(file), &Default::default());
    root.ok()?.to_serde_value()
}

impl Draft {
    pub fn within<'a>(project_folders: impl Iterator<Item = &'a Path>) -> Self {
        Self {
            project_folders: project_folders.flat_map(resolve).collect(),
            ..Self::default()
        }
    }

    /// `edit` gives the new text, or `None` if that is not safe. To it a missing file is empty. `change` says what it
    /// does, as an instruction that a person can follow instead.
    pub fn edit(&mut self, file: &Path, change: String, edit: impl Fn(&str) -> Option<String>) {
        let real = resolve(file).unwrap_or_else(|_| file.to_owned());
        let old = self.texts.get(&real).cloned();
        let old = old.unwrap_or_else(|| read_text(&real).ok().flatten().unwrap_or_default());
        let (mark, text) = old.split_at(old.len() - old.trim_start_matches(BOM).len());
        let is_text = || real.is_file() && fs::read_to_string(&real).is_ok();
        let is_inside = self.project_folders.iter().any(|it| real.starts_with(it));
        let obstacle = match edit(text) {
            Some(new) if new == text => return,
            _ if !is_inside => "It lies outside the project",
            _ if real.metadata().is_ok_and(|it| it.permissions().readonly()) => "It is read-only",
            _ if file.symlink_metadata().is_ok() && !is_text() => "It cannot be read as UTF-8",
            None => "It cannot be edited safely",
            Some(new) => {
                self.texts.insert(real, format!("{mark}{new}"));
                return self.changes.add(file, change);
            }
        };
        let advice = format!("{obstacle}, so by hand, {change}");
        self.left.add(file, advice);
    }

    /// For a script. Where its export cannot be wrapped, the bare line still guards the runner's command.
    pub fn add_line(&mut self, file: &Path, wrapper: Option<&str>) {
        let script = Script::new(file, &text_or_nothing(file));
        if let Some(name) = wrapper {
            let (line, export) = (script.line(wrapper), script.export(name, "config"));
            let change = format!("start it with: {line}\nand wrap its export: {export}");
            self.edit(file, change, |text| script.with_wrapper(text, name));
            if script.with_wrapper(&text_or_nothing(file), name).is_some() {
                return;
            }
        }
        let change = format!("start it with: {}", script.line(None));
        self.edit(file, change, |text| script.with_line(text));
    }

    /// For JSON, and for mocha's YAML.
    pub fn list_first(&mut self, file: &Path, keys: &[&str], items: &[&str]) {
        let change = format!("list {items:?} first in {}", keys.join("."));
        let name = file_name(file);
        self.edit(file, change, |text| match name.rsplit('.').next() {
            Some("yaml" | "yml") => yaml::require_first(text),
            _ => json::list_first(text, keys, items, name == "package.json"),
        });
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
