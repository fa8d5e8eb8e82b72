//! Questions for git itself. None of them writes to the repository, runs a hook or uses the network.

use std::collections::BTreeMap;
use std::env;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{ObjectId, Repository};

/// The object of each ref by its full name, `HEAD` included once there is a commit.
pub type Refs = BTreeMap<String, String>;

pub struct Git<'a> {
    pub checkout: &'a Path,
    pub repository: &'a Repository,
}

impl Git<'_> {
    /// `None` where git is missing or fails.
    pub fn refs(&self) -> Option<Refs> {
        let output = self.command(&["show-ref", "--head"]).output().ok()?;
        // It exits with 1 where there is no ref.
        output.status.code().filter(|code| *code <= 1)?;
        let text = String::from_utf8_lossy(&output.stdout);
        let pairs = text.lines().filter_map(|line| line.split_once(' '));
        Some(pairs.map(|(id, name)| (name.into(), id.into())).collect())
    }

    /// The blobs of the index that `HEAD` lacks at that path. `None` also where there is no commit yet.
    pub fn staged(&self) -> Option<Vec<(PathBuf, ObjectId)>> {
        let arguments = ["diff-index", "--cached", "-z", "--no-abbrev", "HEAD", "--"];
        let output = self.command(&arguments).output().ok()?;
        // Each entry is `:MODE MODE OLD NEW STATUS` and then the path. Both end with a NUL.
        let text = String::from_utf8_lossy(&output.stdout);
        let fields: Vec<_> = text.split('\0').collect();
        let entries = fields.as_chunks().0.iter().filter_map(|[change, path]| {
            let blob = ObjectId::from_hex(change.split(' ').nth(3)?.as_bytes()).ok()?;
            let is_submodule = change.split(' ').nth(1) == Some("160000");
            (!blob.is_null() && !is_submodule).then(|| (path.into(), blob))
        });
        output.status.success().then(|| entries.collect())
    }

    /// The files whose entry in the index is in no commit. There are none where git is missing or fails.
    pub fn staged_files(&self) -> Vec<PathBuf> {
        let mut command = self.command(&["diff", "--cached", "--name-only", "--no-renames", "-z"]);
        let mut names = Vec::new();
        if let Ok(mut git) = command.stdout(Stdio::piped()).spawn() {
            let _ = git.stdout.take().map(|mut it| it.read_to_end(&mut names));
            // The guard collects every child's status, so this may find none.
            let _ = git.wait();
        }
        let names = String::from_utf8_lossy(&names);
        names
            .split_terminator('\0')
            .map(|name| self.checkout.join(name))
            .collect()
    }

    pub fn has_object(&self, id: &str) -> bool {
        let status = self.command(&["cat-file", "-e", id]).status();
        status.is_ok_and(|status| status.success())
    }

    pub fn write_blob(&self, blob: &str, file: &Path) -> io::Result<()> {
        let mut command = self.command(&["cat-file", "blob", blob]);
        match command.stdout(File::create(file)?).status()?.success() {
            true => Ok(()),
            false => Err(io::Error::other("git no longer has it")),
        }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        // In a hook these name another index, or another repository.
        for (name, _) in env::vars_os() {
            if name.as_encoded_bytes().starts_with(b"GIT_") {
                command.env_remove(name);
            }
        }
        // The tests can write `node_modules/.bin`, and this runs outside the walls.
        if let Some(path) = env::var_os("PATH") {
            let is_trusted = |it: &PathBuf| it.is_absolute() && !it.ends_with("node_modules/.bin");
            let trusted = env::join_paths(env::split_paths(&path).filter(is_trusted));
            command.env("PATH", trusted.unwrap_or(path));
        }
        command
            .current_dir(self.checkout)
            .env("GIT_DIR", &self.repository.own)
            .env("GIT_WORK_TREE", self.checkout)
            .env("GIT_NO_LAZY_FETCH", "1")
            // Old versions would take `false` for the name of a program.
            .args(["-c", "core.fsmonitor="])
            .args(arguments)
            .stdin(Stdio::null())
            .stderr(Stdio::null());
        command
    }
}
