//! Whether a value names a dot-folder of the developer's home, or a folder such as `XDG_CONFIG_HOME` that replaces one. The
//! value may be a path, a list of them, a URL or a command line.

use std::path::{Path, PathBuf};

use crate::base::paths::{self, is_within};
use crate::facts::Facts;

const SLASHES: [char; 2] = ['/', '\\'];

/// The project and the temporary directory are not the developer's state, wherever they lie.
pub fn are_named_by(value: &str, facts: &Facts, temporary_directory: Option<&Path>) -> bool {
    if !value.bytes().any(|byte| byte == b'/' || byte == b'\\') {
        return false;
    }
    let is_own = |path: &Path, state: &Path| {
        let projects = facts.project_folders.iter().map(PathBuf::as_path);
        let mut own = projects
            .chain([&*facts.first_temporary_directory])
            .chain(temporary_directory);
        // A checkout or a temporary directory that holds the state folder itself excuses nothing.
        own.any(|folder| is_within(path, folder) && !is_within(state, folder))
    };
    let in_home = |home: &Path| {
        paths_from(home, value).any(|path| is_hidden_in(home, &path) && !is_own(&path, home))
    };
    let in_state_folder = |folder: &PathBuf| {
        paths_from(folder, value).any(|path| path.starts_with(folder) && !is_own(&path, folder))
    };
    facts.developer.homes().any(in_home)
        || facts.developer.state_folders.iter().any(in_state_folder)
}

fn is_hidden_in(home: &Path, path: &Path) -> bool {
    let rest = path.strip_prefix(home).unwrap_or(Path::new(""));
    let first = rest.iter().next().unwrap_or_default();
    first.as_encoded_bytes().starts_with(b".")
        || (cfg!(windows) && first.eq_ignore_ascii_case("AppData"))
        || (cfg!(target_os = "macos") && first == "Library")
}

/// Each stretch of `value` that starts with `folder`. One ends with its entry in a list, or where the next one starts,
/// so that all of them together are no longer than the value.
fn paths_from(folder: &Path, value: &str) -> impl Iterator<Item = PathBuf> {
    let folder_text = folder.to_string_lossy();
    let length = folder_text.len();
    let is_root = folder_text.ends_with(SLASHES);
    let in_name = |letter: char| letter.is_alphanumeric() || ".~".contains(letter);
    let (folded, folded_folder) = (paths::fold(value), paths::fold(&folder_text));
    let found = folded.match_indices(&*folded_folder).map(|(at, _)| at);
    let starts: Vec<_> = found
        .filter(|at| !value[..*at].ends_with(in_name))
        .collect();
    (0..starts.len()).filter_map(move |index| {
        let end = starts.get(index + 1).copied().unwrap_or(value.len());
        let stretch = &value[starts[index] + length..end];
        let rest = stretch.split([':', ';', ',', '\n']).next()?.trim_end();
        let is_below = rest.is_empty() || rest.starts_with(SLASHES) || is_root;
        is_below.then(|| paths::clean(&folder.join(rest.trim_start_matches(SLASHES))))
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::facts::Developer;

    #[test]
    fn values_that_name_the_developers_state() {
        let origin = [
            ("HOME", "/home/dev"),
            ("XDG_CONFIG_HOME", "/settings"),
            ("XDG_DATA_HOME", "/home"),
        ];
        let facts = Facts {
            developer: Developer::at(origin.into_iter().collect()),
            project_folders: vec!["/home/dev/.work/app".into(), "/home/dev".into()],
            ..Facts::default()
        };
        for (value, expected) in [
            ("/home/dev/.ssh", true),
            ("/home/dev//.ssh", true),
            ("/home/dev/a b/../.ssh", true),
            ("/usr/share:/home/dev/.local/share", true),
            ("sqlite:///home/dev/.app/db", true),
            ("-a /home/dev/.work/app -b /home/dev/.ssh", true),
            ("/home/dev/.work/app/../other", true),
            ("/settings", true),
            ("--config=/settings/app", true),
            ("/settings-of-another/app", false),
            ("/home/dev/documents/.hidden", false),
            ("/home/developer/.ssh", false),
            ("/mnt/home/dev/.ssh", false),
            ("/home/dev/.work/app /home/dev/.work/app/data", false),
            ("/home/dev/.tmp/file", false),
        ] {
            let found = are_named_by(value, &facts, Some(Path::new("/home/dev/.tmp")));
            assert_eq!(found, expected, "{value}");
        }
    }

    #[test]
    fn the_paths_in_a_value_are_together_no_longer_than_it() {
        let value = "/home/dev/.work/app/file ".repeat(5000);
        let paths = paths_from(Path::new("/home/dev"), &value);
        let length: usize = paths.map(|path| path.as_os_str().len() + 1).sum();
        assert_eq!(length, value.len());
    }
}
