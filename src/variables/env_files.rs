//! The settings of the env files that a run may load, by variable.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use super::plan::Ruling;
use super::request::Request;
use crate::base::env::{Name, is_settable};
use crate::base::path_glob::PathGlob;
use crate::facts::EnvFile;
use crate::facts::env_files::is_env_file;
use crate::facts::env_syntax::Setting;

/// How many of a file's last lines for one variable count. Loaders take the last, but disagree about what a line is.
const MOST_LINES: usize = 4;

/// One setting of one file.
pub struct Line<'a> {
    pub file: &'a EnvFile,
    pub setting: &'a Setting,
    /// `hide` covers the file.
    pub is_hidden: bool,
    /// `write` names the file, so the guard shows it as it is.
    pub is_writable: bool,
    /// A plan asks several times.
    pub ruling: OnceCell<Ruling>,
}

impl<'a> Line<'a> {
    pub fn new(file: &'a EnvFile, setting: &'a Setting) -> Self {
        Self {
            file,
            setting,
            is_hidden: false,
            is_writable: false,
            ruling: OnceCell::new(),
        }
    }

    /// Whether the guard judges the file when the run reads it, so that no variable has to be set beforehand.
    pub fn is_served(&self) -> bool {
        self.file.is_servable && (self.is_hidden || !(self.is_writable || self.file.is_committed()))
    }

    pub fn is_beside(&self, other: &Self) -> bool {
        self.file.path.parent() == other.file.path.parent()
    }
}

/// The nearest file comes first, and in a file the last line, which is the one that loaders take.
pub struct EnvFiles<'a>(BTreeMap<Name, Vec<Line<'a>>>);

impl<'a> EnvFiles<'a> {
    pub fn of(request: &Request<'a>) -> Self {
        let mut lines = BTreeMap::new();
        if request.facts.env_files.is_empty() {
            return Self(lines);
        }
        let both = request.both_options();
        let hidden = globs(both.iter().flat_map(|options| &options.hide));
        let written = both.iter().flat_map(|options| &options.write);
        // `write` opens an env file only by its own name.
        let writable = globs(written.filter(|path| is_env_file(path)));
        for file in &request.facts.env_files {
            let is_hidden =
                (hidden.iter()).any(|it| it.covers(&file.path) || it.covers(&file.target));
            let is_writable =
                (writable.iter()).any(|it| it.names(&file.path) || it.names(&file.target));
            for setting in file.settings.iter().rev() {
                let variables = setting.variables.iter();
                for variable in variables.filter(|it| is_settable(it.as_ref())) {
                    let known: &mut Vec<Line> = lines.entry(Name::new(variable)).or_default();
                    let earliest = known.iter().nth_back(MOST_LINES - 1);
                    if earliest.is_none_or(|it| it.file.path != file.path) {
                        known.push(Line {
                            is_hidden,
                            is_writable,
                            ..Line::new(file, setting)
                        });
                    }
                }
            }
        }
        Self(lines)
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.0.keys()
    }

    /// Those of examples too.
    pub fn all_lines(&self, name: &Name) -> impl Iterator<Item = &Line<'a>> + use<'_, 'a> {
        self.0.get(name).into_iter().flatten()
    }

    pub fn lines(&self, name: &Name) -> impl Iterator<Item = &Line<'a>> + use<'_, 'a> {
        self.all_lines(name).filter(|line| !line.file.is_example)
    }

    pub fn value_in(&self, file: &EnvFile, name: &str) -> Option<String> {
        let mut lines = self.all_lines(&Name::new(name));
        let line = lines.find(|line| line.file.path == file.path)?;
        Some(line.setting.value.clone())
    }
}

/// The guard refuses a glob that does not compile.
fn globs<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Vec<PathGlob> {
    let compile = |path: &PathBuf| PathGlob::new(path.clone(), "").ok();
    paths.filter_map(compile).collect()
}
