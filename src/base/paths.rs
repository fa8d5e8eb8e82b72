//! Where a path really leads.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::base::error::{At, Result};

/// Linux gives up after this many links too.
const MOST_LINKS: usize = 40;
const LINK_LOOP: &str = "its links form a loop";

/// Follows every link in an absolute path. Unlike `canonicalize`, the end of the path need not exist.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    trace(path).map(|(resolved, _)| resolved)
}

/// Like [`resolve`], and also lists each symlink on the way, with its target.
pub fn trace(path: &Path) -> Result<(PathBuf, Vec<(PathBuf, PathBuf)>)> {
    let mut links = Vec::new();
    let look = |entry: &Path, _: &Path| {
        let Ok(target) = fs::read_link(entry) else {
            return Ok(Step::Stay);
        };
        links.push((entry.to_owned(), target.clone()));
        Ok::<_, ()>(Step::Follow(dunce::simplified(&target).to_owned()))
    };
    match follow(None, PathBuf::new(), path, look) {
        Ok(Some(resolved)) => Ok((resolved, links)),
        _ => Err(io::Error::other(LINK_LOOP)).at("resolve", path),
    }
}

/// What to do at an entry on the way.
pub enum Step {
    Stay,
    /// It is a symlink with this target.
    Follow(PathBuf),
    /// Go on from this path, as the links of `/proc` make the kernel do.
    Jump(PathBuf),
}

/// Walks `path` from `reached`, and asks `look` at each entry, which also gets what is left of the path. `root` is
/// what `/` means, where that is not ours. `None` where the symlinks form a loop.
pub fn follow<E>(
    root: Option<&Path>,
    mut reached: PathBuf,
    path: &Path,
    mut look: impl FnMut(&Path, &Path) -> std::result::Result<Step, E>,
) -> std::result::Result<Option<PathBuf>, E> {
    let mut ahead = path.to_owned();
    let mut links = 0;
    while links <= MOST_LINKS {
        let mut components = ahead.components();
        let Some(component) = components.next() else {
            return Ok(Some(reached));
        };
        let mut rest = components.as_path().to_owned();
        match (component, root) {
            (Component::RootDir, Some(root)) => reached = root.to_owned(),
            (Component::ParentDir, Some(root)) if reached == root => {}
            _ if !step(&mut reached, component) => {}
            _ => match look(&reached, &rest)? {
                Step::Stay => {}
                Step::Follow(target) => {
                    links += 1;
                    reached.pop();
                    rest = target.join(rest);
                }
                Step::Jump(place) => reached = place,
            },
        }
        ahead = rest;
    }
    Ok(None)
}

#[cfg(target_os = "linux")]
#[derive(PartialEq)]
pub enum Lookup {
    /// It has no symlink, so `clean` gives its resolved form.
    Plain,
    /// The same, and nothing is there.
    Missing,
    /// It has to be followed name by name.
    Unsure,
}

/// One call to the kernel settles the usual path.
#[cfg(target_os = "linux")]
pub fn look_up(path: &Path, follows: bool) -> Lookup {
    use nix::errno::Errno;
    use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat2};

    // Asking for a folder spares us a descriptor to close, wherever there is a file.
    let mut flags = OFlag::O_PATH | OFlag::O_DIRECTORY | OFlag::O_CLOEXEC;
    flags.set(OFlag::O_NOFOLLOW, !follows);
    let how = OpenHow::new()
        .flags(flags)
        .resolve(ResolveFlag::RESOLVE_NO_SYMLINKS);
    match openat2(AT_FDCWD, path, how) {
        Ok(_) => Lookup::Plain,
        // The kernel may have stopped before a `..`, which text alone would take as a way back.
        Err(_) if path.iter().any(|name| name == "..") => Lookup::Unsure,
        Err(Errno::ENOTDIR) => Lookup::Plain,
        Err(Errno::ENOENT) => Lookup::Missing,
        Err(_) => Lookup::Unsure,
    }
}

/// Where a path is once the folder `from` has become `to`. `None` unless it lies in that folder.
pub fn moved(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    Some(to.iter().chain(path.strip_prefix(from).ok()?).collect())
}

/// Takes out `.` and `..` without looking at the disk.
pub fn clean(path: &Path) -> PathBuf {
    let mut cleaned = PathBuf::new();
    for component in path.components() {
        step(&mut cleaned, component);
    }
    cleaned
}

/// A path of the options, made absolute. A leading `~` is the home.
pub fn anchored(path: &Path, folder: &Path, home: &Path) -> PathBuf {
    match path.strip_prefix("~") {
        Ok(rest) => home.join(rest),
        Err(_) => folder.join(path),
    }
}

/// One spelling for all the texts that name the same path: Windows takes either slash and either case. The length
/// stays the same, so positions carry over.
pub fn fold(text: &str) -> Cow<'_, str> {
    if cfg!(windows) {
        Cow::Owned(text.replace('/', "\\").to_ascii_lowercase())
    } else {
        Cow::Borrowed(text)
    }
}

/// `starts_with`, as the platform compares names.
pub fn is_within(path: &Path, folder: &Path) -> bool {
    let lowered = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
    path.starts_with(folder) || (cfg!(windows) && lowered(path).starts_with(lowered(folder)))
}

/// A path that names something below the folder it is joined to, or nothing if it could leave that folder.
pub fn below(path: &Path) -> Option<PathBuf> {
    let mut inside = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => inside.push(name),
            Component::CurDir => {}
            Component::ParentDir if inside.pop() => {}
            _ => return None,
        }
    }
    inside.file_name().is_some().then_some(inside)
}

/// The paths in a folder. One that is missing or unreadable has none.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else {
        return Vec::new();
    };
    entries.flatten().map(|entry| entry.path()).collect()
}

/// The path and the cause. As an `io::Error`, the error of a walk prints no cause.
pub fn take_apart(error: walkdir::Error) -> (PathBuf, io::Error) {
    let path = error.path().map(PathBuf::from).unwrap_or_default();
    let cause = error.into_io_error();
    (path, cause.unwrap_or_else(|| io::Error::other(LINK_LOOP)))
}

pub fn file_name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// Returns whether the step went down into a name.
fn step(path: &mut PathBuf, component: Component) -> bool {
    match component {
        Component::CurDir => {}
        Component::ParentDir => _ = path.pop(),
        _ => path.push(component),
    }
    matches!(component, Component::Normal(_))
}

pub fn ends_with_any(path: &Path, endings: &[&str]) -> bool {
    let name = file_name(path);
    endings.iter().any(|ending| name.ends_with(ending))
}

/// JavaScript or TypeScript.
pub fn is_script(path: &Path) -> bool {
    ends_with_any(
        path,
        &[".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx"],
    )
}
