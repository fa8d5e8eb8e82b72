//! What an untracked env file reads as under the guard: the same bytes, with the values replaced that the policy for
//! variables withholds, and the comments that hold such a value.

use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use crate::base::env::Name;
use crate::base::secrets::{is_secret, looks_random, mentions_secret};
use crate::facts::env_files::{EnvFileReader, env_files_in};
use crate::facts::env_syntax::{self, Setting};
use crate::facts::git::Worktree;
use crate::facts::{Developer, EnvFile, Facts};
use crate::launch::Job;
use crate::options::Options;
use crate::policy::run::RunPolicy;
use crate::variables::{PLACEHOLDER, Replacement, Request, Scope};

/// The thread that reads and parses a file answers no other call meanwhile.
const MOST_BYTES: u64 = 1 << 20;
/// What a file reads as when its secrets cannot be told from the rest.
const WITHHELD: &str =
    "# stricttest withholds this env file: it cannot tell the secrets from the rest.\n";

/// A place in the text, and what is served there.
type Edit = (Range<usize>, String);

pub struct EnvFiles {
    project: PathBuf,
    options: Options,
    developer: Developer,
    own_folders: Vec<PathBuf>,
    /// `None` outside a checkout.
    worktree: Option<Arc<Worktree>>,
}

impl EnvFiles {
    #[allow(dead_code)]
    pub fn new(job: &Job, policy: &RunPolicy, worktree: &Arc<Worktree>) -> Self {
        let is_checkout = job.facts.project.checkout.is_some();
        Self {
            project: policy.project.clone(),
            options: job.settings.clone(),
            developer: job.facts.developer.clone(),
            own_folders: job.facts.own_folders.clone(),
            worktree: is_checkout.then(|| Arc::clone(worktree)),
        }
    }

    #[allow(dead_code)]
    pub fn of_run(job: &Job, policy: &RunPolicy, worktree: &Arc<Worktree>, _home: &Path) -> Self {
        Self::new(job, policy, worktree)
    }

    /// `None` where the file reads as it is.
    pub fn served(&self, path: &Path) -> Option<Vec<u8>> {
        let bytes = match read_text_file(path) {
            Ok(bytes) => bytes,
            // The run's own call fails too, or opens a folder, as that of a Python environment.
            Err(error) if is_no_file(&error) => return None,
            Err(_) => return Some(WITHHELD.into()),
        };
        let text = same_length_text(&bytes);
        // Env-cmd and others also load JSON.
        if text
            .trim_start_matches('\u{feff}')
            .trim_start()
            .starts_with('{')
            && mentions_secret(&text)
        {
            return Some(WITHHELD.into());
        }
        let facts = self.facts_for(path, &text);
        let request = Request::new(Scope::PROCESS, &facts, &self.options);
        let file = facts.env_files.last()?;

        let mut edits = edits_of(&request, file);
        for comment in env_syntax::comments(&text) {
            if is_withheld_comment(&request, file, &text[comment.clone()]) {
                edits.push((comment, PLACEHOLDER.to_owned()));
            }
        }
        edits.sort_by_key(|(span, _)| span.start);
        (!edits.is_empty()).then(|| edited(&bytes, &text, &edits))
    }

    /// The other env files of the file's folder and of those above it, the nearest first, and last the file itself.
    fn facts_for(&self, path: &Path, text: &str) -> Facts {
        let reader = EnvFileReader {
            root: &self.project,
            worktree: self.worktree.as_deref(),
        };
        let folders = path.ancestors().skip(1);
        let others = folders
            .take_while(|folder| folder.starts_with(&self.project))
            .flat_map(env_files_in)
            .filter(|other| other != path && self.may_be_copied(other));
        let mut env_files: Vec<_> = others.filter_map(|it| reader.read(&it).ok()?).collect();
        let mut file = reader.parse(path, text);
        // The caller knows best: it asks only about untracked files.
        file.is_committed = false;
        env_files.push(file);
        Facts {
            developer: self.developer.clone(),
            own_folders: self.own_folders.clone(),
            env_files,
            ..Facts::default()
        }
    }

    /// The supervisor can read what the run cannot, and a symlink may lead into the home.
    fn may_be_copied(&self, path: &Path) -> bool {
        let Ok(target) = fs::canonicalize(path) else {
            return false;
        };
        let is_small = fs::metadata(&target).is_ok_and(|it| it.len() <= MOST_BYTES);
        is_small && target.starts_with(&self.project)
    }
}

/// The settings that may not load, each with the text that takes its place.
fn edits_of(request: &Request, file: &EnvFile) -> Vec<Edit> {
    let settings = file.settings.iter();
    let withheld = settings.filter(|setting| request.judge_setting(file, setting).goes());
    let with_text = |setting: &Setting| {
        let text = match request.replacement(&Name::new(&setting.name), &setting.value) {
            Replacement::Fake(fake) => fake.written.clone(),
            other => other.value().to_owned(),
        };
        (setting.span.clone(), text)
    };
    withheld.map(with_text).collect()
}

/// People keep production's settings and their old keys in comments, where a `grep` finds them too. No loader reads a
/// comment, so withholding a harmless one costs nothing.
fn is_withheld_comment(request: &Request, file: &EnvFile, comment: &str) -> bool {
    let in_key = |letter: char| letter.is_ascii_alphanumeric() || "+/_-".contains(letter);
    let goes = |setting: &Setting| request.judge_setting(file, setting).goes();
    env_syntax::settings(comment).iter().any(goes)
        || comment.split(|it| !in_key(it)).any(looks_random)
        || is_secret("", comment)
}

fn edited(bytes: &[u8], text: &str, edits: &[Edit]) -> Vec<u8> {
    let mut result = Vec::with_capacity(bytes.len());
    let mut done = 0;
    for (span, replacement) in edits {
        // One that starts inside the last value goes with it, and may reach further.
        if span.start >= done {
            result.extend(&bytes[done..span.start]);
            result.extend(replacement.bytes());
        }
        if span.end > done {
            done = env_syntax::end_of_stray_lines(text, span.end);
        }
    }
    result.extend(&bytes[done..]);
    result
}

/// Fails for a named pipe, which a password manager may fill and which would make the supervisor wait, and for UTF-16.
fn read_text_file(path: &Path) -> io::Result<Vec<u8>> {
    let found = fs::metadata(path)?;
    if found.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    if !found.is_file() || found.len() > MOST_BYTES {
        return Err(ErrorKind::InvalidData.into());
    }
    let bytes = fs::read(path)?;
    if bytes.contains(&0) {
        return Err(ErrorKind::InvalidData.into());
    }
    Ok(bytes)
}

fn is_no_file(error: &io::Error) -> bool {
    use ErrorKind::{IsADirectory, NotADirectory, NotFound, PermissionDenied};
    matches!(
        error.kind(),
        NotFound | NotADirectory | IsADirectory | PermissionDenied
    )
}

/// Each byte that is not UTF-8 becomes `?`, so that a position in the text is one in the bytes too.
fn same_length_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '?'));
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn served(bytes: &[u8]) -> Vec<u8> {
        let project = tempfile::tempdir().unwrap();
        let path = project.path().join(".env");
        fs::write(&path, bytes).unwrap();
        let files = EnvFiles {
            project: project.path().to_owned(),
            options: Options::default(),
            developer: Developer::default(),
            own_folders: Vec::new(),
            worktree: None,
        };
        files.served(&path).unwrap_or_else(|| bytes.to_vec())
    }

    /// Whatever may confuse a parser, but no name that reads as a secret.
    fn noise() -> impl Strategy<Value = Vec<u8>> {
        let text =
            "B|=|: |\"|'|`|\\|#| |\n|\r\n|\r|export |é|\u{feff}|\u{2028}|${B}|-----BEGIN|-----END";
        let mut pieces: Vec<_> = text.split('|').map(str::as_bytes).collect();
        pieces.push(b"\xff");
        vec(select(pieces), 0..12).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 512,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn nothing_around_a_secret_lets_it_through(
            before in noise(),
            after in noise(),
            start in select(&["\n", "\n# ", "\nB=1 #"][..]),
            value in select(&["real", "'real'", "\"a\nreal\"", "a#real", "\"a\\\"real\""][..]),
        ) {
            let bytes = [&before[..], format!("{start}A_KEY={value}\n").as_bytes(), &after].concat();
            let text = String::from_utf8_lossy(&served(&bytes)).into_owned();
            prop_assert!(!text.contains("real"), "{text:?}");
        }

        #[test]
        fn a_file_without_secrets_is_unchanged(bytes in noise()) {
            prop_assert_eq!(served(&bytes), bytes);
        }
    }
}
