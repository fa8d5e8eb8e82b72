//! Removes a tree whatever a test left in it, and never leaves it through a link or a mount.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{io, thread};

use super::tree::try_removal;
use crate::base::error::{At, Result};

/// How long to keep trying while a child is still writing or, on Windows, still has a file open.
const PATIENCE: Duration = Duration::from_secs(2);

pub fn remove_tree(path: &Path) -> Result<()> {
    let mut first_failure = None;
    while let Err((remnant, cause)) = try_removal(path) {
        let kind = cause.kind();
        let may_pass = cfg!(windows) || kind == io::ErrorKind::DirectoryNotEmpty;
        if !may_pass || first_failure.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
            let remedy = if cfg!(unix) && kind == io::ErrorKind::ResourceBusy {
                "Unmount it. Nothing in it was removed."
            } else {
                "Stop the test's programs and close its files before it ends. A later run tries again."
            };
            return Err(cause).at_with("remove", &remnant, remedy);
        }
        thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}
