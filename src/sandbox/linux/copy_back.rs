//! After the run: copies the outputs back, and tells what else was changed and is about to be thrown away.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use nix::fcntl::{AT_FDCWD, AtFlags};
use nix::unistd::linkat;
use walkdir::WalkDir;

use super::changes::{Changes, FileChange};
use super::copy::{Copied, fill};
use super::outputs::Outputs;
use super::scratch::ScratchRoot;
use crate::base::error::{At, DiskFault, Remedy, Result, notice};
use crate::base::identity::FileVersion;
use crate::base::paths;
use crate::base::text::first_few;
use crate::launch::ProjectFiles;
use crate::policy::files::{Cause, Standing};

const MOST_NAMED: usize = 3;
/// An attribute of a `coverage` folder: when a run last brought it back. It tells another run's files from the
/// developer's.
const BROUGHT_BACK: &str = "user.stricttest.brought-back";
/// The name of a file just before it takes its place. It is always the same, so a later run clears it away.
const INCOMING: &str = ".stricttest-incoming";

type Batch = Vec<(PathBuf, FileChange)>;

pub struct CopyBack<'a> {
    scratch: &'a ScratchRoot,
    outputs: &'a Outputs,
    project: ProjectFiles<'a>,
    is_complete: bool,
}

impl<'a> CopyBack<'a> {
    pub fn new(scratch: &'a ScratchRoot, outputs: &'a Outputs, project: ProjectFiles<'a>) -> Self {
        Self {
            scratch,
            outputs,
            project,
            is_complete: true,
        }
    }

    /// Returns false if a file could not be written.
    pub fn carry_out(mut self) -> bool {
        let changes = Changes::find(self.scratch, self.outputs);
        for output in &self.outputs.named {
            if !changes.present.iter().any(|path| output.covers(path)) {
                let path = self.relative(&output.path);
                notice(format_args!("--output {path:?} matched nothing."));
            }
        }
        let mut coverage = BTreeMap::<PathBuf, Batch>::new();
        let mut others = Batch::new();
        for (path, change) in changes.all {
            let is_folder = matches!(change, FileChange::NewFolder | FileChange::Unreadable(_))
                || self.scratch.copier.copied.get(&path) == Some(&Copied::Folder);
            let folder = self.outputs.coverage_around(&path);
            let batch = match folder.filter(|folder| is_folder || *folder != path) {
                Some(folder) => coverage.entry(folder.to_owned()).or_default(),
                None => &mut others,
            };
            batch.push((path, change));
        }

        // Runs that end at the same time take turns.
        let _turn = File::open(&self.outputs.project).inspect(|folder| _ = folder.lock());
        for (folder, batch) in coverage {
            self.bring_back_coverage(&folder, batch);
        }
        let left = self.bring_back_named(others);
        self.mention(&left);
        self.is_complete
    }

    fn bring_back_coverage(&mut self, folder: &Path, batch: Batch) {
        let name = self.relative(folder);
        if self.holds_work(folder) {
            let left = self.bring_back_named(batch);
            if left.iter().any(|(path, change)| change.alters(path)) {
                notice(format_args!(
                    "{name:?} was not copied back, because it may hold your work. \
                     Add it to .gitignore, or name it with --output."
                ));
            }
        } else if self.was_taken_by_another_run(folder) {
            notice(format_args!(
                "{name:?} was not copied back, because another run has filled it meanwhile."
            ));
        } else {
            // Inner entries first, and also those that make way for an entry of another kind.
            for (path, change) in batch.iter().rev() {
                let was_folder = self.scratch.copier.copied.get(path) == Some(&Copied::Folder);
                if was_folder || matches!(change, FileChange::Removed | FileChange::NewFolder) {
                    self.note(self.remove(path, change));
                }
            }
            for (path, change) in batch {
                self.note(self.write(&path, change));
            }
            let _ = xattr::set(folder, BROUGHT_BACK, &as_bytes(SystemTime::now()));
        }
    }

    /// Adds and replaces what `--output` names, and returns the rest.
    fn bring_back_named(&mut self, batch: Batch) -> Batch {
        let mut left = Batch::new();
        for (path, change) in batch {
            if self.outputs.names(&path) {
                self.note(self.write(&path, change));
            } else {
                left.push((path, change));
            }
        }
        left
    }

    /// Whether it had a file that is no output, or that git does not ignore. The copy-back deletes files without
    /// having seen who changed them, so it asks for both.
    fn holds_work(&self, folder: &Path) -> bool {
        let from_there = self.scratch.copier.copied.range(folder.to_owned()..);
        let mut inside = from_there.take_while(|(path, _)| path.starts_with(folder));
        let is_disposable = |path: &Path| {
            path != folder
                && self.is_output(path)
                && self.project.outermost_ignored(path, false).is_some()
        };
        self.project.standing(folder, true) == Standing::Protected(Cause::Tracked)
            || inside.any(|(path, copied)| *copied != Copied::Folder && !is_disposable(path))
    }

    fn was_taken_by_another_run(&self, folder: &Path) -> bool {
        match xattr::get(folder, BROUGHT_BACK) {
            Ok(time) => time.is_some_and(|time| time > as_bytes(self.scratch.created)),
            // Without attributes, any new file may be another run's.
            Err(_) => {
                let mut entries = WalkDir::new(folder).into_iter().flatten();
                entries.any(|it| !it.file_type().is_dir() && self.was_saved_meanwhile(it.path()))
            }
        }
    }

    /// Whether something is at this real path that the run's copy did not start from.
    fn was_saved_meanwhile(&self, path: &Path) -> bool {
        let Ok(found) = path.symlink_metadata() else {
            return false;
        };
        match self.scratch.copier.copied.get(path) {
            Some(Copied::File { real, .. }) => *real != FileVersion::of(&found),
            Some(Copied::Folder) => !found.is_dir(),
            None => true,
        }
    }

    fn remove(&self, path: &Path, change: &FileChange) -> Result<()> {
        let is_ours =
            !matches!(change, FileChange::Unreadable(_)) && !self.was_saved_meanwhile(path);
        if !is_ours || path.symlink_metadata().is_err() {
            return Ok(());
        }
        refuse_links(path.parent().unwrap_or(path))?;
        let removed = match self.scratch.copier.copied.get(path) {
            Some(Copied::Folder) => fs::remove_dir(path),
            _ => fs::remove_file(path),
        };
        match removed {
            // It holds what the developer saved.
            Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => Ok(()),
            removed => removed.at("remove", path),
        }
    }

    fn write(&self, path: &Path, change: FileChange) -> Result<()> {
        let why_not = match change {
            FileChange::Removed => return Ok(()),
            FileChange::Unreadable(cause) => return Err(cause).at("copy back", path),
            FileChange::NewFolder => {
                refuse_links(path)?;
                return fs::create_dir_all(path).at("copy back", path);
            }
            FileChange::Link => "it is a symbolic link",
            FileChange::File(copy) => {
                refuse_links(path)?;
                let may_replace = || !self.was_saved_meanwhile(path);
                if replace(&copy, path, may_replace).at("copy back", path)? {
                    return Ok(());
                }
                "the real file was changed during the run"
            }
        };
        let name = self.relative(path);
        notice(format_args!("{name:?} was not copied back: {why_not}."));
        Ok(())
    }

    fn note(&mut self, result: Result<()>) {
        self.is_complete &= result.map_err(notice).is_ok();
    }

    fn mention(&self, left: &Batch) {
        let mut changed = Vec::new();
        for (path, change) in left {
            if !self.is_output(path) && change.alters(path) {
                changed.push(format!("{:?}", self.relative(path)));
            }
        }
        if !changed.is_empty() {
            notice(format_args!(
                "the run changed {} in the throwaway copy only. Use --output PATH to keep a change.",
                first_few(&changed, MOST_NAMED)
            ));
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
    Err(DiskFault::LinkInProject).at_with("copy back", path, Remedy::ReplaceLink)
}

/// The new file has no name until it is whole, so a run that is killed meanwhile leaves nothing. `may_replace` is
/// asked last of all, and its answer is returned.
fn replace(copy: &Path, target: &Path, may_replace: impl Fn() -> bool) -> io::Result<bool> {
    let folder = target.parent().unwrap_or(target);
    fs::create_dir_all(folder)?;
    let incoming = folder.join(INCOMING);
    let _ = fs::remove_file(&incoming);
    let source = File::open(copy)?;
    let mut options = File::options();
    let written = match options
        .write(true)
        .custom_flags(libc::O_TMPFILE)
        .open(folder)
    {
        Ok(nameless) => fill(&source, &nameless).and_then(|_| name(&nameless, &incoming)),
        // Network file systems have no files without a name.
        Err(_) => fill(&source, &File::create_new(&incoming)?).map(drop),
    };
    let is_replaced = written.and_then(|()| match may_replace() {
        true => fs::rename(&incoming, target).map(|()| true),
        false => Ok(false),
    });
    let _ = fs::remove_file(&incoming);
    is_replaced
}

fn name(file: &File, path: &Path) -> io::Result<()> {
    let handle = format!("/proc/self/fd/{}", file.as_raw_fd());
    let follow = AtFlags::AT_SYMLINK_FOLLOW;
    Ok(linkat(AT_FDCWD, &*handle, AT_FDCWD, path, follow)?)
}

/// A later time sorts after an earlier one.
fn as_bytes(time: SystemTime) -> Vec<u8> {
    let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    since.as_nanos().to_be_bytes().into()
}
