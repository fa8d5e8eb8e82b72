//! The scratch folder of a run: the sandbox's root, with a copy or an overlay of each writable tree.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::sys::statfs::{TMPFS_MAGIC, statfs};
use walkdir::WalkDir;

use super::copy::{Copied, copy_tree};
use super::mounts::{self, Mount, UPPER, WORK};
use crate::base::error::{At, Result};
use crate::base::paths::{self, children, file_name};
use crate::base::throwaway::{LOOSE_HOME_PREFIX, users_folder_in};
use crate::home::Folder;
use crate::policy::run::RunPolicy;

/// A folder with fewer entries is quickly copied, and a copy has none of an overlay's limits.
const MANY_ENTRIES: usize = 256;
const LARGE_FILE: u64 = 8 << 20;
/// Bubblewrap takes 9,000 arguments, and an overlay needs six.
const MOST_OVERLAYS: usize = 1000;
/// The dot-folders of `node_modules` that hold packages. The others are tools' caches.
const PACKAGE_STORES: [&str; 5] = [".bin", ".pnpm", ".store", ".bun", ".deno"];

pub struct ScratchRoot {
    folder: Folder,
    root: PathBuf,
    temporary_directory: PathBuf,
    /// Each overlaid folder, with the one that takes what is written there.
    pub overlays: Vec<(PathBuf, PathBuf)>,
    /// By real path.
    pub copied: BTreeMap<PathBuf, Copied>,
}

impl ScratchRoot {
    pub fn create(temporary_directory: &Path) -> Result<Self> {
        // A copy of a checkout does not belong in memory.
        let disk = Path::new("/var/tmp");
        let prefers_disk = is_in_memory(temporary_directory) && !is_in_memory(disk);
        let folder = match prefers_disk.then(|| Folder::create(disk, "sandbox")) {
            Some(Ok(folder)) => folder,
            _ => Folder::create(temporary_directory, "sandbox")?,
        };
        let scratch = Self {
            root: folder.path().join("root"),
            folder,
            temporary_directory: temporary_directory.to_owned(),
            overlays: Vec::new(),
            copied: BTreeMap::new(),
        };
        create_folder(&scratch.outside(temporary_directory))?;
        Ok(scratch)
    }

    /// Where a path of the sandbox is for this process.
    pub fn outside(&self, path: &Path) -> PathBuf {
        mounts::under(&self.root, path)
    }

    /// Puts a writable throwaway of `real` at the same path inside. `may_overlay` chooses among its folders.
    pub fn add(&mut self, real: &Path, may_overlay: impl Fn(&Path) -> bool) -> Result<()> {
        // The temporary directory may be inside the project.
        let own_files = users_folder_in(&self.folder.places().temporary_directory);
        let mut large = Vec::new();
        let copied = copy_tree(real, &self.outside(real), |folder| {
            if may_overlay(folder) && is_large_and_ours(folder) {
                large.push(folder.to_owned());
                return true;
            }
            folder == own_files
        })?;
        self.copied.extend(copied);
        // The outer ones tend to be the largest.
        large.sort_by_key(|folder| folder.iter().count());
        for folder in large {
            if self.overlays.len() == MOST_OVERLAYS || !self.overlay(&folder)? {
                self.copy_whole(&folder)?;
            }
        }
        Ok(())
    }

    fn copy_whole(&mut self, real: &Path) -> Result<()> {
        let copied = copy_tree(real, &self.outside(real), |_| false)?;
        self.copied.extend(copied);
        Ok(())
    }

    /// Returns whether the file system allows it.
    fn overlay(&mut self, real: &Path) -> Result<bool> {
        let layers = self.folder.path().join(self.overlays.len().to_string());
        create_folder(&layers.join(UPPER))?;
        create_folder(&layers.join(WORK))?;
        for cache in tool_caches(real) {
            let copy = layers
                .join(UPPER)
                .join(cache.file_name().unwrap_or_default());
            copy_tree(&cache, &copy, |_| false)?;
            // An overlay cannot rename a folder of the lower layer, as Vite does in its cache. A copy in the upper
            // layer that is marked opaque hides the lower one, and can be renamed and removed.
            if copy.is_dir() && xattr::set(&copy, "user.overlay.opaque", b"y").is_err() {
                fs::remove_dir_all(&layers).at("remove", &layers)?;
                return Ok(false);
            }
        }
        self.overlays.push((real.to_owned(), layers));
        Ok(true)
    }

    /// For a bubblewrap, a kernel or a file system that has no overlays.
    pub fn replace_overlays_with_copies(&mut self) -> Result<()> {
        for (real, _) in std::mem::take(&mut self.overlays) {
            self.copy_whole(&real)?;
        }
        Ok(())
    }

    /// Bubblewrap's arguments for the whole file system.
    pub fn mount_arguments(&self, policy: &RunPolicy) -> Result<Vec<OsString>> {
        let blank = self.empty_file("blank", 0o444)?;
        let unreadable = self.empty_file("unreadable", 0)?;
        let mut all = mounts::of_policy(policy, &blank, &unreadable);
        for (real, layers) in &self.overlays {
            all.insert(real.clone(), Mount::Overlay(layers.clone()));
        }
        let temporary = [
            self.temporary_directory.clone(),
            paths::resolve(Path::new("/tmp"))?,
            paths::resolve(Path::new("/var/tmp"))?,
        ];
        for folder in policy.homes.iter().chain(&temporary) {
            create_folder(&self.outside(folder))?;
        }
        let temporary = temporary.each_ref().map(PathBuf::as_path);
        Ok(mounts::arguments(&all, &temporary, &self.root))
    }

    fn empty_file(&self, name: &str, mode: u32) -> Result<PathBuf> {
        let path = self.folder.path().join(name);
        if !path.exists() {
            let file = File::create(&path).at("create", &path)?;
            let permissions = Permissions::from_mode(mode);
            file.set_permissions(permissions).at("create", &path)?;
        }
        Ok(path)
    }

    /// A floor that is told to keep its home prints a path, which has to be there after the run too.
    pub fn rescue_kept_homes(&self, own_home: &Path) -> Result<()> {
        let temporary_directory = self.outside(&self.temporary_directory);
        if paths::resolve(&temporary_directory)? != temporary_directory {
            return Ok(());
        }
        for kept in children(&temporary_directory) {
            let name = file_name(&kept);
            let real = self.temporary_directory.join(&*name);
            let is_new = real != own_home && real.symlink_metadata().is_err();
            if name.starts_with(LOOSE_HOME_PREFIX) && is_new && fs::rename(&kept, &real).is_err() {
                copy_tree(&kept, &real, |_| false)?;
            }
        }
        Ok(())
    }
}

fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).at("create", path)
}

fn is_in_memory(folder: &Path) -> bool {
    statfs(folder).is_ok_and(|found| found.filesystem_type() == TMPFS_MAGIC)
}

fn tool_caches(folder: &Path) -> Vec<PathBuf> {
    if !folder.ends_with("node_modules") {
        return Vec::new();
    }
    let mut entries = children(folder);
    entries.retain(|entry| {
        let name = file_name(entry);
        let is_hidden = name.starts_with('.') && !PACKAGE_STORES.contains(&&*name);
        is_hidden && entry.is_dir() && !entry.is_symlink()
    });
    entries
}

/// The folders of a project that suites leave in place. An overlay cannot itself be removed or renamed, and git
/// renames folders among its refs, so of a repository only the objects count.
pub fn stays_in_place(folder: &Path) -> bool {
    let beside = |name: &str| folder.with_file_name(name).exists();
    match &*file_name(folder) {
        "node_modules" => true,
        "objects" | "lfs" => beside("HEAD"),
        "target" => beside("Cargo.toml"),
        ".venv" | "venv" => folder.join("pyvenv.cfg").exists(),
        _ => folder.ends_with(".yarn/cache"),
    }
}

/// Inside, the files of another user belong to nobody, and an overlay would refuse to change them.
fn is_large_and_ours(folder: &Path) -> bool {
    let user = nix::unistd::geteuid().as_raw();
    if !fs::metadata(folder).is_ok_and(|found| found.uid() == user) {
        return false;
    }
    let mut entries = WalkDir::new(folder).into_iter().flatten().enumerate();
    entries.any(|(count, entry)| {
        count >= MANY_ENTRIES || entry.metadata().is_ok_and(|it| it.len() >= LARGE_FILE)
    })
}
