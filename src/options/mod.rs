//! The options of a call, of the command line and of `package.json`, checked.

pub mod caches;
pub mod target;
pub mod value;

use std::path::{Path, PathBuf};

use crate::base::env::{self, fold};
use crate::base::error::{Fault, Mistake, Result};
use crate::base::paths;
use crate::options::caches::Cache;
use crate::options::target::Target;
use crate::options::value::Value;

/// `keep` refuses these. It is the same list as in the Go and Python packages named stricttest.
#[rustfmt::skip]
pub const CREDENTIAL_VARS: [&str; 18] = [
    "SSH_AUTH_SOCK", "GIT_ASKPASS", "GITHUB_TOKEN", "GH_TOKEN", "GITHUB_API_TOKEN", "NPM_TOKEN", "NODE_AUTH_TOKEN",
    "PYPI_TOKEN", "TWINE_PASSWORD", "TWINE_USERNAME", "CARGO_REGISTRY_TOKEN", "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "CLOUDFLARE_API_TOKEN", "CF_PAGES_API_TOKEN", "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
];

pub const OF_ISOLATE: &[&str] = &["preserve", "env", "files", "keep", "unset"];
pub const OF_PROCESS: &[&str] = &["preserve", "env", "keep", "unset", "tripwire"];
pub const OF_PACKAGE: &[&str] = &[
    "preserve",
    "env",
    "keep",
    "unset",
    "tripwire",
    "eachTest",
    "read",
    "output",
    "copy",
    "write",
    "hide",
    "connect",
    "expect",
    "strict",
    "ifAvailable",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub preserve: Vec<&'static Cache>,
    pub env: Vec<(String, Option<String>)>,
    pub files: Vec<(PathBuf, Vec<u8>)>,
    pub keep: Vec<Pattern>,
    pub unset: Vec<Pattern>,
    pub tripwire: Option<bool>,
    /// Paths or globs in the home whose change is no failure.
    pub tripwire_ignore: Vec<String>,
    pub each_test: Option<bool>,
    /// Globs of test files, each with the folder of its `package.json`.
    pub each_test_exclude: Vec<(PathBuf, String)>,
    pub read: Vec<PathBuf>,
    pub output: Vec<PathBuf>,
    pub copy: Option<bool>,
    pub write: Vec<PathBuf>,
    pub hide: Vec<PathBuf>,
    pub connect: Vec<Target>,
    /// Blocks, each with the folder that its path is relative to.
    pub expect: Vec<(PathBuf, String)>,
    pub strict: Option<When>,
    pub if_available: Option<When>,
}

impl Options {
    pub fn parse(value: &Value, label: &str, known: &'static [&'static str]) -> Result<Self> {
        if matches!(value, Value::Absent) {
            return Ok(Self::default());
        }
        let given = value.fields(label, known)?;
        let with_list =
            |option, key| given.optional(option, |it, label| switch_with_list(it, label, key));
        let switch =
            |option, word, when| given.optional(option, |it, label| switch(it, label, word, when));
        let (tripwire, ignored) = with_list("tripwire", &["ignore"])?.unzip();
        let (each_test, excluded) = with_list("eachTest", &["exclude"])?.unzip();
        let excluded = excluded.unwrap_or_default().into_iter();
        Ok(Self {
            preserve: given.list("preserve", Cache::parse)?,
            env: given.optional("env", variables)?.unwrap_or_default(),
            files: given.optional("files", files)?.unwrap_or_default(),
            keep: given.list("keep", Pattern::to_keep)?,
            unset: given.list("unset", Pattern::to_unset)?,
            tripwire,
            tripwire_ignore: ignored.unwrap_or_default(),
            each_test,
            each_test_exclude: excluded.map(|glob| (PathBuf::new(), glob)).collect(),
            read: given.list("read", Value::place)?,
            output: given.list("output", Value::path)?,
            copy: given.optional("copy", Value::flag)?,
            write: given.list("write", Value::place)?,
            hide: given.list("hide", Value::place)?,
            connect: given.list("connect", Target::parse)?,
            expect: given.list("expect", |item, label| {
                Ok((PathBuf::new(), item.word(label)?.into()))
            })?,
            strict: switch("strict", "ci", When::InCi)?,
            if_available: switch("ifAvailable", "local", When::Locally)?,
        })
    }

    /// A full name in `keep` is an exception to `unset`.
    pub fn unsets(&self, folded_name: &str) -> bool {
        self.unset.iter().any(|it| it.matches(folded_name)) && !self.keeps(folded_name, || true)
    }

    /// Only its full name lets a secret in.
    pub fn keeps(&self, folded_name: &str, is_secret: impl Fn() -> bool) -> bool {
        let mut matching = self.keep.iter().filter(|it| it.matches(folded_name));
        matching.any(|pattern| !pattern.is_prefix || !is_secret())
    }

    /// Makes the paths absolute.
    pub fn anchor(&mut self, folder: &Path, home: &Path) {
        let lists = [
            &mut self.read,
            &mut self.output,
            &mut self.write,
            &mut self.hide,
        ];
        for path in lists.into_iter().flatten() {
            *path = paths::anchored(path, folder, home);
        }
        for target in &mut self.connect {
            target.anchor(folder, home);
        }
        for (base, _) in self.each_test_exclude.iter_mut().chain(&mut self.expect) {
            *base = folder.to_owned();
        }
    }

    /// Adds options that stand closer to the test, and so win.
    pub fn extend(&mut self, closer: Self) {
        self.preserve.extend(closer.preserve);
        self.env.extend(closer.env);
        self.keep.extend(closer.keep);
        self.unset.extend(closer.unset);
        self.read.extend(closer.read);
        self.output.extend(closer.output);
        self.tripwire = closer.tripwire.or(self.tripwire);
        self.tripwire_ignore.extend(closer.tripwire_ignore);
        self.each_test = closer.each_test.or(self.each_test);
        self.write.extend(closer.write);
        self.connect.extend(closer.connect);
        self.hide.extend(closer.hide);
        self.expect.extend(closer.expect);
        self.each_test_exclude.extend(closer.each_test_exclude);
        self.if_available = closer.if_available.or(self.if_available);
        self.strict = closer.strict.or(self.strict);
        self.copy = closer.copy.or(self.copy);
    }
}

/// Whether it is on, and the globs under its one key.
fn switch_with_list(
    value: &Value,
    label: &str,
    key: &'static [&'static str],
) -> Result<(bool, Vec<String>)> {
    let glob = |item: &Value, label: &str| item.word(label).map(String::from);
    match value {
        Value::Flag(is_on) => Ok((*is_on, Vec::new())),
        Value::Map(_) => Ok((true, value.fields(label, key)?.list(key[0], glob)?)),
        _ => value.refuse(label, &format!("true, false or {{ {}: [...] }}", key[0])),
    }
}

/// `true`, `false`, or the one word that makes it depend on where the run is.
fn switch(value: &Value, label: &str, word: &str, sometimes: When) -> Result<When> {
    match value {
        Value::Flag(true) => Ok(When::Always),
        Value::Flag(false) => Ok(When::Never),
        Value::Text(text) if text == word => Ok(sometimes),
        _ => value.refuse(label, &format!("true, false or {word:?}")),
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    Never,
    Always,
    InCi,
    /// Anywhere but in CI on Linux.
    Locally,
}

impl When {
    pub fn holds(self, env: &env::Snapshot) -> bool {
        let is_off = |value: &std::ffi::OsStr| ["", "0", "false"].iter().any(|off| value == *off);
        let is_ci = env.get("CI").is_some_and(|value| !is_off(value));
        match self {
            Self::Never => false,
            Self::Always => true,
            Self::InCi => is_ci,
            Self::Locally => !(is_ci && cfg!(target_os = "linux")),
        }
    }
}

fn variables(value: &Value, label: &str) -> Result<Vec<(String, Option<String>)>> {
    let mut variables = Vec::new();
    for (name, value) in value.map(label)? {
        if !env::is_settable(name.as_ref()) {
            return Err(Fault::BadName.of(label));
        }
        let label = format!("{label}.{name}");
        let value = match value {
            Value::Absent => None,
            value => Some(value.text(&label)?.to_owned()),
        };
        if fold(name) == env::HOME && value.as_deref().is_none_or(str::is_empty) {
            return Err(Fault::NoHome.of(label));
        }
        variables.push((name.clone(), value));
    }
    Ok(variables)
}

fn files(value: &Value, label: &str) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let mut files = Vec::new();
    for (name, content) in value.map(label)? {
        let label = format!("{label}[{name:?}]");
        let is_plain = !name.contains('\0') && !name.starts_with("~/");
        let Some(path) = paths::below(Path::new(name)).filter(|_| is_plain) else {
            return Err(Fault::NoFileInHome.of(label));
        };
        files.push((path, content.content(&label)?.to_vec()));
    }
    // Whatever lies below a path sorts right after it.
    files.sort_by(|left, right| left.0.cmp(&right.0));
    for pair in files.windows(2) {
        let (outer, inner) = (&pair[0].0, &pair[1].0);
        if inner.starts_with(outer) {
            return Err(Mistake::FileBelowFile {
                label: label.to_owned(),
                outer: outer.clone(),
                inner: inner.clone(),
            }
            .into());
        }
    }
    Ok(files)
}

/// A variable's name, or with a trailing `*` the start of one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pattern {
    pub folded: String,
    /// Where the user wrote it, for an error.
    pub label: String,
    pub is_prefix: bool,
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        let prefix = text.strip_suffix('*');
        Self {
            folded: fold(prefix.unwrap_or(text)).into_owned(),
            label: String::new(),
            is_prefix: prefix.is_some(),
        }
    }

    pub fn matches(&self, folded_name: &str) -> bool {
        if self.is_prefix {
            folded_name.starts_with(&self.folded)
        } else {
            folded_name == self.folded
        }
    }

    pub fn to_keep(value: &Value, label: &str) -> Result<Self> {
        let pattern = Self::to_unset(value, label)?;
        if !pattern.is_prefix && CREDENTIAL_VARS.contains(&pattern.folded.as_str()) {
            let (label, name) = (pattern.label, pattern.folded);
            return Err(Mistake::KeptCredential { label, name }.into());
        }
        Ok(pattern)
    }

    fn to_unset(value: &Value, label: &str) -> Result<Self> {
        let pattern = Self {
            label: label.to_owned(),
            ..Self::new(value.word(label)?)
        };
        if pattern.folded.contains(['*', '=']) {
            return Err(Fault::BadPattern.of(label));
        }
        Ok(pattern)
    }
}
