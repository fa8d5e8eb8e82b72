//! What the safety net says: what it could not copy, and what has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::{fs, io};

use crate::base::error::notice;
use crate::base::text::{first_few, printable, things};
use crate::launch::KeptCopies;
use crate::launch::kept_copies::DAYS_KEPT;

const MOST_LINES: usize = 30;
/// More files than this in one folder at the top of the project share a line, if the same happened to them.
const MOST_OF_A_FOLDER: usize = 5;
const MOST_NAMED: usize = 5;
const NAME_WIDTH: usize = 30;

pub struct Change {
    pub verb: &'static str,
    /// A path from the top of the project or from `~`, or a ref.
    pub name: PathBuf,
    pub old: Old,
    pub is_snapshot_update: bool,
}

/// What is left of the old state. The worst news comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Old {
    Lost,
    Private,
    /// The object at which a ref was.
    At(String),
    Copied,
    InCommit(String),
    /// It is new.
    Nothing,
}

/// Something of which there is no copy, and the reason.
pub type Gap = (PathBuf, String);

impl Change {
    pub fn new(name: &Path, verb: &'static str, old: Old) -> Self {
        Self {
            verb,
            name: name.components().collect(),
            old,
            is_snapshot_update: false,
        }
    }
}

/// For a file that is not as it was.
pub fn verb_for(now: &io::Result<fs::Metadata>) -> &'static str {
    match now.as_ref().map_err(io::Error::kind) {
        Err(ErrorKind::NotFound | ErrorKind::NotADirectory) => "gone",
        _ => "changed",
    }
}

pub fn name_gaps(gaps: Vec<Gap>, project: &Path) {
    let mut by_reason = BTreeMap::<_, BTreeSet<_>>::new();
    for (path, reason) in &gaps {
        let relative = path.strip_prefix(project).unwrap_or(path);
        by_reason.entry(reason).or_default().insert(relative);
    }
    for (reason, paths) in by_reason {
        let names = first_few_paths(paths);
        notice(format_args!(
            "the safety net has no copy of {names}: {reason}."
        ));
    }
}

/// The developer may have made a change, so this blames nobody.
pub fn print(when: &str, changes: Vec<Change>, copies: &mut KeptCopies) {
    if changes.is_empty() {
        return;
    }
    let mut alike = BTreeMap::<_, BTreeSet<&Path>>::new();
    for change in &changes {
        let kind = (&change.old, change.verb);
        alike.entry(kind).or_default().insert(&change.name);
    }
    let (mut short, mut full) = (Vec::new(), Vec::new());
    for ((old, verb), names) in alike {
        let old = match old {
            Old::Lost => "NO COPY",
            Old::Private => "private, so never copied",
            Old::At(id) => &format!("was at {id}"),
            Old::Copied => "copy kept",
            Old::InCommit(id) => &format!("git has it in {id}"),
            Old::Nothing => "",
        };
        let row = |name: String| {
            let row = format!("  {verb:8}  {name:NAME_WIDTH$}  {old}");
            row.trim_end().to_owned() + "\n"
        };
        full.extend(names.iter().map(|name| row(shown(name))));
        short.extend(by_folder(names).into_iter().map(row));
    }
    let things = things(changes.len());
    if short.len() > MOST_LINES {
        short.splice(MOST_LINES.., ["  and more\n".to_owned()]);
    }
    let mut text = format!("{things} of yours changed {when}:\n{}", short.concat());
    let write = |file: &Path| fs::write(file, full.concat());
    if short != full
        && let Ok(list) = copies.keep_with("changes.txt".as_ref(), write)
    {
        let list = list.display();
        text += &format!("The whole list stays for {DAYS_KEPT} days in {list}\n");
    }
    if let Some(folder) = copies.path()
        && changes.iter().any(|it| it.old == Old::Copied)
    {
        let folder = folder.display();
        text += &format!("The old copies stay for {DAYS_KEPT} days in {folder}\n");
    }
    notice(text + "Nothing was restored. Without walls, stricttest cannot tell who made a change.");
}

pub fn first_few_paths(paths: BTreeSet<&Path>) -> String {
    first_few(&by_folder(paths), MOST_NAMED)
}

/// Many paths in one folder become one name, such as `uploads/ (120 in it)`.
fn by_folder(paths: BTreeSet<&Path>) -> Vec<String> {
    let paths = Vec::from_iter(paths);
    let mut names = Vec::new();
    for group in paths.chunk_by(|one, other| one.iter().next() == other.iter().next()) {
        let holds_all = |folder: &&Path| group.iter().all(|it| it.starts_with(folder));
        match group[0].ancestors().find(holds_all) {
            Some(folder) if group.len() > MOST_OF_A_FOLDER => {
                names.push(format!(
                    "{}{MAIN_SEPARATOR} ({} in it)",
                    shown(folder),
                    group.len()
                ));
            }
            _ => names.extend(group.iter().map(|path| shown(path))),
        }
    }
    names
}

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}
