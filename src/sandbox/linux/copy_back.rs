//! After the run: copies the outputs back, and tells what else was changed and is about to be thrown away.
//!
//! There is one rule: an output comes back unless the real one was changed during the run. An output is a file that
//! `--output` names, or a whole `coverage` folder that holds no work. Only in such a folder is anything deleted.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use walkdir::WalkDir;

use super::changes::{self, FileChange};
use super::copy::{Copied, fill};
use super::outputs::Outputs;
use super::scratch::ScratchRoot;
use crate::base::error::{At, Result, notice};
use crate::base::identity::FileVersion;
use crate::base::paths;
use crate::base::text::first_few;
use crate::launch::ProjectFiles;
use crate::launch::likeness::is_like_copy;
use crate::policy::files::{FileCause, Standing};

const MOST_NAMED: usize = 3;
/// The name of a file until it is whole. It is always the same, so a later run clears away what a killed one left.
const INCOMING: &str = ".stricttest-incoming";

pub struct CopyBack<'a> {
    pub scratch: &'a ScratchRoot,
    pub outputs: &'a Outputs,
    pub project: ProjectFiles<'a>,
}

impl CopyBack<'_> {
    /// Returns false if a file could not be written.
    pub fn carry_out(self) -> bool {
        let mut changes = changes::find(self.scratch, self.outputs);
        for output in &self.outputs.named {
            let mut left = changes
                .iter()
                .filter(|(_, it)| !matches!(it, FileChange::Removed));
            if !left.any(|(path, _)| output.covers(path)) {
                let path = self.relative(&output.path);
                notice(format_args!("--output {path:?} matched nothing."));
            }
        }
        changes.retain(|_, change| !matches!(change, FileChange::Nothing));

        // Runs that end at the same time take turns.
        let _turn = File::open(&self.outputs.project).inspect(|folder| _ = folder.lock());
        let in_coverage = changes
            .keys()
            .filter_map(|it| self.outputs.coverage_around(it));
        let mut replaced: BTreeSet<_> = in_coverage.map(Path::to_owned).collect();
        replaced.retain(|folder| !self.holds_work(folder) && !self.was_filled_meanwhile(folder));
        let is_replaced = |path: &Path| path.ancestors().any(|it| replaced.contains(it));

        let mut is_complete = true;
        // Inner entries first.
        for (path, change) in changes.iter().rev().filter(|(path, _)| is_replaced(path)) {
            is_complete &= self.make_way(path, change).map_err(notice).is_ok();
        }
        let mut thrown_away = Vec::new();
        for (path, change) in changes {
            if is_replaced(&path) || self.outputs.names(&path) {
                is_complete &= self.write(&path, change).map_err(notice).is_ok();
            } else if self.would_be_missed(&path, &change) {
                thrown_away.push(format!("{:?}", self.relative(&path)));
            }
        }
        if !thrown_away.is_empty() {
            notice(format_args!(
                "the run changed {} in the throwaway copy only. Use --output PATH to keep a change. \
                 A coverage folder needs none if it is in .gitignore and nothing else writes there meanwhile.",
                first_few(&thrown_away, MOST_NAMED)
            ));
        }
        is_complete
    }

    /// Whether it had a file that is no output, or that git does not ignore. The copy-back deletes files without
    /// having seen who changed them, so it asks for both.
    fn holds_work(&self, folder: &Path) -> bool {
        let from_there = self.scratch.copied.range(folder.to_owned()..);
        let mut inside = from_there.take_while(|(path, _)| path.starts_with(folder));
        let is_disposable = |path: &Path| {
            path != folder
                && self.is_output(path)
                && self.project.outermost_ignored(path, false).is_some()
        };
        self.project.standing(folder, true) == Standing::Protected(FileCause::Tracked)
            || inside.any(|(path, copied)| *copied != Copied::Folder && !is_disposable(path))
    }

    /// By the developer, or by another run.
    fn was_filled_meanwhile(&self, folder: &Path) -> bool {
        let entries = WalkDir::new(folder).follow_root_links(false);
        let mut files = entries
            .into_iter()
            .flatten()
            .filter(|it| !it.file_type().is_dir());
        files.any(|file| self.was_saved_meanwhile(file.path()))
    }

    /// Whether something is at this real path that the run's copy did not start from.
    fn was_saved_meanwhile(&self, path: &Path) -> bool {
        let Ok(found) = path.symlink_metadata() else {
            return false;
        };
        match self.scratch.copied.get(path) {
            Some(Copied::File { real, .. }) => *real != FileVersion::of(&found),
            Some(Copied::Folder) => !found.is_dir(),
            None => true,
        }
    }

    /// Removes the real entry if the run removed it, or left one of another kind.
    fn make_way(&self, path: &Path, change: &FileChange) -> Result<()> {
        let remove = match (self.scratch.copied.get(path), change) {
            (_, FileChange::Unreadable(_)) => return Ok(()),
            (Some(Copied::Folder), _) => fs::remove_dir,
            (Some(_), FileChange::Removed | FileChange::NewFolder) => fs::remove_file,
            _ => return Ok(()),
        };
        if self.was_saved_meanwhile(path) || path.symlink_metadata().is_err() {
            return Ok(());
        }
        refuse_links(path.parent().unwrap_or(path))?;
        match remove(path) {
            // It holds what the developer made.
            Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => Ok(()),
            removed => removed.at("remove", path),
        }
    }

    fn write(&self, path: &Path, change: FileChange) -> Result<()> {
        let why_not = match change {
            FileChange::Nothing | FileChange::Removed => return Ok(()),
            FileChange::Unreadable(cause) => return Err(cause).at("copy back", path),
            FileChange::NewFolder => {
                refuse_links(path)?;
                return fs::create_dir_all(path).at("copy back", path);
            }
            FileChange::Link => "it is a symbolic link",
            FileChange::File => {
                refuse_links(path)?;
                if self.replace(path).at("copy back", path)? {
                    return Ok(());
                }
                "the real file was changed during the run"
            }
        };
        let name = self.relative(path);
        notice(format_args!("{name:?} was not copied back: {why_not}."));
        Ok(())
    }

    /// Returns false, and changes nothing, if the real file was saved meanwhile. That is asked last of all.
    fn replace(&self, path: &Path) -> io::Result<bool> {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let incoming = path.with_file_name(INCOMING);
        let _ = fs::remove_file(&incoming);
        let source = File::open(self.scratch.outside(path))?;
        let written = fill(&source, &File::create_new(&incoming)?);
        let is_replaced = written.and_then(|_| match self.was_saved_meanwhile(path) {
            true => Ok(false),
            false => fs::rename(&incoming, path).map(|()| true),
        });
        let _ = fs::remove_file(&incoming);
        is_replaced
    }

    /// A build that writes the same bytes again has changed nothing.
    fn would_be_missed(&self, path: &Path, change: &FileChange) -> bool {
        if self.is_output(path) && self.outputs.coverage_around(path).is_none() {
            return false;
        }
        match change {
            FileChange::File => !is_like_copy(path, &self.scratch.outside(path)),
            FileChange::Removed => !path.is_dir(),
            FileChange::Nothing | FileChange::NewFolder => false,
            FileChange::Link | FileChange::Unreadable(_) => true,
        }
    }

    fn is_output(&self, file: &Path) -> bool {
        self.project.standing(file, false) == Standing::Output
    }

    fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.outputs.project).unwrap_or(path)
    }
}

fn refuse_links(path: &Path) -> Result<()> {
    if paths::resolve(path)? == path {
        return Ok(());
    }
    let cause =
        "its path in the real project leads through a symbolic link; replace that with a folder";
    Err(io::Error::other(cause)).at("copy back", path)
}
