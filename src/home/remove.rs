//! Removes a tree whatever a test left in it, and never follows a link out of it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use walkdir::cursor::Cursor;

use crate::base::error::{At, Result};

/// Deeper folders are moved up first, so that no depth exhausts the stack, the descriptors or the path's length.
const DEEPEST: usize = 12;
/// How long to keep trying while a child is still writing or, on Windows, still has a file open.
const PATIENCE: Duration = Duration::from_secs(2);

pub fn remove_tree(path: &Path) -> Result<()> {
    let mut trees = vec![path.to_owned()];
    let mut moved = 0;
    let mut beside = || {
        moved += 1;
        path.with_extension(format!("deep{moved}"))
    };
    while let Some(tree) = trees.pop() {
        let mut first_failure = None;
        while let Err(error) = remove_once(&tree, &mut beside, &mut trees) {
            let may_pass = cfg!(windows) || error.kind() == io::ErrorKind::DirectoryNotEmpty;
            if !may_pass || first_failure.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                let remedy = "Stop the programs that the test started and close its files before it ends. \
                              A later run tries again.";
                return Err(error)
                    .at("remove", &tree)
                    .map_err(|error| error.with_remedy(remedy));
            }
            thread::sleep(Duration::from_millis(1));
        }
    }
    Ok(())
}

fn remove_once(
    tree: &Path,
    beside: &mut impl FnMut() -> PathBuf,
    trees: &mut Vec<PathBuf>,
) -> io::Result<()> {
    let mut folders = Vec::new();
    let mut failure = None;
    let mut note = |result: io::Result<()>| match result {
        Err(error) if error.kind() != io::ErrorKind::NotFound => _ = failure.get_or_insert(error),
        _ => {}
    };
    let mut cursor = Cursor::builder()
        .follow_root_links(false)
        .same_file_system(true)
        .build(tree);
    while let Some(found) = cursor.next() {
        let found = match found {
            Ok(found) => found,
            Err(error) => {
                note(Err(error.into()));
                continue;
            }
        };
        let entry = found.dir_entry();
        if !entry.file_type().is_dir() {
            note(remove_file(entry.path()));
            continue;
        }
        open_up(entry.path());
        if entry.depth() < DEEPEST {
            folders.push(entry.path().to_owned());
        } else {
            let shallow = beside();
            note(fs::rename(entry.path(), &shallow).map(|()| trees.push(shallow)));
            cursor.skip_current_dir();
        }
    }
    folders
        .iter()
        .rev()
        .for_each(|folder| note(fs::remove_dir(folder)));
    failure.map_or(Ok(()), Err)
}

/// Go's module cache is read-only, and an overlay's work folder has no permissions at all.
#[cfg(unix)]
fn open_up(folder: &Path) {
    use std::os::unix::fs::PermissionsExt;
    if fs::symlink_metadata(folder)
        .is_ok_and(|found| found.is_dir() && found.permissions().mode() & 0o700 != 0o700)
    {
        let _ = fs::set_permissions(folder, fs::Permissions::from_mode(0o700));
    }
}

#[cfg(windows)]
fn open_up(folder: &Path) {
    if let Ok(mut permissions) = fs::symlink_metadata(folder).map(|found| found.permissions()) {
        #[expect(
            clippy::permissions_set_readonly_false,
            reason = "on Windows this only clears an attribute"
        )]
        permissions.set_readonly(false);
        let _ = fs::set_permissions(folder, permissions);
    }
}

fn remove_file(path: &Path) -> io::Result<()> {
    // Windows counts a link to a folder as a folder.
    fs::remove_file(path).or_else(|error| {
        if cfg!(windows) {
            fs::remove_dir(path).or(Err(error))
        } else {
            Err(error)
        }
    })
}
