//! The scratch folder of a run: the sandbox's root, with a copy or an overlay of each writable tree.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::sys::statfs::{TMPFS_MAGIC, statfs};
use walkdir::WalkDir;

use super::copy::Copier;
use super::mounts::{Mount, View, inside};
use crate::base::error::{At, Result};
use crate::base::paths::{children, file_name};
use crate::home::Folder;

/// A folder with fewer entries is quickly copied, and a copy has none of an overlay's limits.
const LARGE: usize = 256;
/// The dot-folders of `node_modules` that hold packages. The others are tools' caches.
const PACKAGE_STORES: [&str; 5] = [".bin", ".pnpm", ".store", ".bun", ".deno"];

pub struct Overlay {
    pub real: PathBuf,
    pub upper: PathBuf,
    work: PathBuf,
}

pub struct Workspace {
    scratch: Folder,
    pub root: PathBuf,
    pub overlays: Vec<Overlay>,
    pub copier: Copier,
}

impl Workspace {
    pub fn create(temporary_directory: &Path) -> Result<Self> {
        // A copy of a checkout does not belong in memory.
        let is_in_memory = |folder: &Path| {
            statfs(folder).is_ok_and(|found| found.filesystem_type() == TMPFS_MAGIC)
        };
        let on_disk = Some(Path::new("/var/tmp"))
            .filter(|disk| is_in_memory(temporary_directory) && !is_in_memory(disk));
        let scratch = match on_disk.map(|disk| Folder::create(disk, "sandbox")) {
            Some(Ok(scratch)) => scratch,
            _ => Folder::create(temporary_directory, "sandbox")?,
        };
        let workspace = Self {
            root: scratch.path().join("root"),
            scratch,
            overlays: Vec::new(),
            copier: Copier::new(),
        };
        workspace.create_folder(Path::new("/"))?;
        Ok(workspace)
    }

    /// Creates a folder of the sandbox, and returns where it is outside.
    pub fn create_folder(&self, path: &Path) -> Result<PathBuf> {
        let outside = inside(&self.root, path);
        fs::create_dir_all(&outside)
            .at("create", &outside)
            .map(|()| outside)
    }

    /// Puts a writable throwaway of `real` at the same path inside. `may_overlay` chooses among its folders.
    pub fn add(&mut self, real: &Path, may_overlay: impl Fn(&Path) -> bool) -> Result<()> {
        self.create_folder(real.parent().unwrap_or(real))?;
        let (own_files, mut large) = (self.scratch.run().parent(), Vec::new());
        let copied = self.copier.copy(real, &inside(&self.root, real), |folder| {
            let is_overlaid = may_overlay(folder) && is_large_and_ours(folder);
            large.extend(is_overlaid.then(|| folder.to_owned()));
            // The temporary directory may be inside the project.
            is_overlaid || folder == own_files
        });
        let result = copied.and_then(|()| {
            large
                .into_iter()
                .try_for_each(|folder| self.overlay(folder))
        });
        self.copier.clear_progress();
        result
    }

    fn overlay(&mut self, real: PathBuf) -> Result<()> {
        let [upper, work] = ["upper", "work"].map(|name| {
            self.scratch
                .path()
                .join(format!("{name}{}", self.overlays.len()))
        });
        [&upper, &work]
            .into_iter()
            .try_for_each(|folder| fs::create_dir_all(folder).at("create", folder))?;
        // An overlay cannot rename a folder of the lower layer, as Vite does in its cache. A copy in the upper
        // layer that is marked opaque hides the lower one, and can be renamed and removed.
        let is_tool_cache = |entry: &PathBuf| {
            let name = file_name(entry);
            name.starts_with('.')
                && !PACKAGE_STORES.contains(&&*name)
                && entry.is_dir()
                && !entry.is_symlink()
        };
        let caches = if real.ends_with("node_modules") {
            children(&real)
        } else {
            Vec::new()
        };
        for cache in caches.into_iter().filter(is_tool_cache) {
            let copy = upper.join(cache.file_name().unwrap_or_default());
            fs::create_dir_all(&copy).at("create", &copy)?;
            if xattr::set(&copy, "user.overlay.opaque", b"y").is_err() {
                let _ = fs::remove_dir(&copy);
                return self
                    .copier
                    .copy(&real, &inside(&self.root, &real), |_| false);
            }
            self.copier.copy(&cache, &copy, |_| false)?;
        }
        self.overlays.push(Overlay { real, upper, work });
        Ok(())
    }

    /// For a bubblewrap, a kernel or a file system that has no overlays.
    pub fn replace_overlays_with_copies(&mut self) -> Result<()> {
        let mut folders = std::mem::take(&mut self.overlays).into_iter();
        folders.try_for_each(|overlay| self.add(&overlay.real, |_| false))
    }

    pub fn mounts(&self, view: &View) -> Result<Vec<Mount>> {
        let blank = self.scratch.path().join("blank");
        File::create(&blank).at("create", &blank)?;
        view.empty_folders()
            .try_for_each(|folder| self.create_folder(folder).map(drop))?;
        let mut mounts = view.mounts(&self.root, &blank);
        let overlays = self.overlays.iter();
        mounts.extend(
            overlays.map(|Overlay { real, upper, work }| Mount::Overlay {
                upper: upper.clone(),
                work: work.clone(),
                path: real.clone(),
            }),
        );
        Ok(mounts)
    }
}

/// The folders of a project that suites leave in place. An overlay cannot itself be removed or renamed.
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
    const LARGE_PACK: u64 = 8 << 20;
    let is_ours =
        fs::metadata(folder).is_ok_and(|found| found.uid() == nix::unistd::geteuid().as_raw());
    let mut entries = WalkDir::new(folder).into_iter().flatten().enumerate();
    is_ours
        && entries.any(|(index, entry)| {
            index >= LARGE
                || entry
                    .metadata()
                    .is_ok_and(|found| found.len() >= LARGE_PACK)
        })
}
