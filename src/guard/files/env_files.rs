//! Reads an env file for the run, and serves what `variables` makes of it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, io};

use crate::base::env::Snapshot;
use crate::base::lock;
use crate::facts::env_files::env_files_in;
use crate::facts::git::Worktree;
use crate::facts::{Developer, EnvFile, Facts};
use crate::launch::Job;
use crate::options::Options;
use crate::policy::run::RunPolicy;
use crate::variables::{Places, Request, Scope, UNREADABLE, Withheld};

/// The thread that reads and parses a file answers no other call meanwhile.
const MOST_BYTES: u64 = 1 << 20;

pub struct EnvFiles {
    project: PathBuf,
    options: Options,
    /// The shell's, and the part of it that no script set.
    env: Snapshot,
    inherited: Snapshot,
    developer: Developer,
    project_folders: Vec<PathBuf>,
    places: Places,
    /// `None` outside a checkout.
    worktree: Option<Arc<Worktree>>,
    withheld: Arc<Mutex<Withheld>>,
}

impl EnvFiles {
    pub fn of_run(job: &Job, policy: &RunPolicy, worktree: &Arc<Worktree>, home: &Path) -> Self {
        let is_checkout = job.facts.project.checkout.is_some();
        Self {
            project: policy.project.clone(),
            options: job.settings.clone(),
            env: job.env.clone(),
            inherited: job.facts.inherited.clone(),
            developer: job.facts.developer.clone(),
            project_folders: job.facts.project_folders.clone(),
            places: Places::at(home, &job.temporary_directory),
            worktree: is_checkout.then(|| Arc::clone(worktree)),
            withheld: Arc::clone(&job.withheld),
        }
    }

    /// `None` where the file reads as it is.
    pub fn served(&self, path: &Path) -> Option<Vec<u8>> {
        let (bytes, file) = match read_text_file(path) {
            Ok(bytes) => {
                let file = self.file_at(path, &bytes);
                (Some(bytes), file)
            }
            // The run's own call fails too, or opens a folder, as that of a Python environment.
            Err(error) if is_no_file(&error) => return None,
            Err(_) => (None, self.file_at(path, &[])),
        };
        if file.is_tracked() && file.is_committed() {
            return None;
        }
        let Some(bytes) = bytes else {
            return Some(UNREADABLE.into());
        };
        let facts = self.facts_with(file);
        let request = Request::new(Scope::GUARD, &facts, &self.options);
        let file = facts.env_files.last()?;
        let (text, withheld) = request.serve(file, &bytes, &self.env, &self.places);
        lock(&self.withheld).add(withheld);
        (text != bytes).then_some(text)
    }

    fn file_at(&self, path: &Path, bytes: &[u8]) -> EnvFile {
        EnvFile::new(
            path,
            same_length_text(bytes),
            &self.project,
            self.worktree.clone(),
        )
    }

    /// The other env files of the file's folder and of those above it, the nearest first, and last the file itself.
    fn facts_with(&self, file: EnvFile) -> Facts {
        let folders = file.path.ancestors().skip(1);
        let others = folders
            .take_while(|folder| folder.starts_with(&self.project))
            .flat_map(env_files_in)
            .filter(|other| *other != file.path);
        let read = |path: PathBuf| Some(self.file_at(&path, &read_text_file(&path).ok()?));
        let mut env_files: Vec<_> = others.filter_map(read).collect();
        // The supervisor can read what the run cannot, and a symlink may lead into the home.
        env_files.retain(|other| other.is_servable);
        env_files.push(file);
        Facts {
            developer: self.developer.clone(),
            project_folders: self.project_folders.clone(),
            inherited: self.inherited.clone(),
            env_files,
            ..Facts::default()
        }
    }
}

/// Fails for a named pipe, which a password manager may fill and which would make the supervisor wait, and for UTF-16.
fn read_text_file(path: &Path) -> io::Result<Vec<u8>> {
    let found = fs::metadata(path)?;
    if found.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    if !found.is_file() || found.len() > MOST_BYTES {
        return Err(ErrorKind::InvalidData.into());
    }
    let bytes = fs::read(path)?;
    if bytes.contains(&0) {
        return Err(ErrorKind::InvalidData.into());
    }
    Ok(bytes)
}

fn is_no_file(error: &io::Error) -> bool {
    use ErrorKind::{IsADirectory, NotADirectory, NotFound, PermissionDenied};
    matches!(
        error.kind(),
        NotFound | NotADirectory | IsADirectory | PermissionDenied
    )
}

/// Each byte that is not UTF-8 becomes `?`, so that a position in the text is one in the bytes too.
fn same_length_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '?'));
    }
    text
}
