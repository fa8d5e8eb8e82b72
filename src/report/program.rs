//! The test file that a command line names.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::paths::{clean, is_script};
use crate::base::words::has_word;
use crate::launch::processes::{Process, arguments_of, program_of};

const OF_TESTS: [&str; 4] = ["test", "tests", "spec", "specs"];

/// The test file on the command line of the process, or of the nearest one above it that names any.
pub fn test_file_of(thread: i32) -> Option<String> {
    let supervisor = std::process::id() as i32;
    let mut id = thread;
    while id != supervisor {
        match &test_files_named_by(id)[..] {
            [] => id = Process::read(id)?.parent,
            [only] => return Some(only.to_string_lossy().into_owned()),
            _ => return None,
        }
    }
    None
}

fn test_files_named_by(process: i32) -> Vec<PathBuf> {
    let arguments = arguments_of(process);
    // To `rm` or `git`, a test file is only a file.
    let is_runner = matches!(&*program_of(process), "node" | "bun" | "deno");
    let folder = fs::read_link(format!("/proc/{process}/cwd")).unwrap_or_default();
    let mut files = Vec::new();
    for pair in arguments.windows(2).filter(|_| is_runner) {
        let is_preloaded = matches!(
            &*pair[0],
            "--import" | "--require" | "-r" | "--config" | "-c"
        );
        let file = clean(&folder.join(&pair[1]));
        let relative = file.strip_prefix(&folder).unwrap_or(&file);
        if !is_preloaded && looks_like_test(relative) && file.is_file() {
            files.push(file);
        }
    }
    files
}

fn looks_like_test(path: &Path) -> bool {
    let text = path.to_string_lossy();
    is_script(path) && has_word(&text, &OF_TESTS) && !text.contains("node_modules")
}
