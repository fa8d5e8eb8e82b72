//! Watches the home of the process floor. It looks whenever the running test changes, so it knows who wrote what.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::findings::{Damage, Suspects, describe};
use super::tripwire_ignore::Ignored;
use crate::base::error::{At, FloorError, Result};
use crate::base::identity::FileId;
use crate::home::{entries_under, entries_without};

/// After this many, the rest is left to the last look: each one walks the whole home.
const MOST_FINDINGS: usize = 5;
/// Two changes within one step of the file system's clock may get the same time.
const CLOCK_STEP: Duration = Duration::from_millis(50);

pub struct Tripwire {
    pub is_on: bool,
    pub ignored: Ignored,
    home: PathBuf,
    id: FileId,
    /// While the home is open, a folder that is made in its place cannot get its inode. Windows opens no folder.
    _open: Option<File>,
    /// What was there from the start, or has been blamed on somebody.
    seen: HashSet<String>,
    /// The home is gone or unreadable, and has been reported as such.
    is_broken: bool,
    /// The home's time of change when it was seen empty. While that stays, only the last look lists it.
    empty_since: Option<SystemTime>,
    findings: Vec<(Damage, Suspects)>,
}

impl Tripwire {
    pub fn new(home: &Path) -> Result<Self> {
        Ok(Self {
            is_on: true,
            ignored: Ignored::in_home(home),
            home: home.to_owned(),
            id: FileId::of(&home.metadata().at("open", home)?).without_birth(),
            _open: File::open(home).ok(),
            seen: entries_under(home)?.into_iter().collect(),
            is_broken: false,
            empty_since: None,
            findings: Vec::new(),
        })
    }

    /// Blames what is new since the last look on those who ran in between.
    pub fn look(&mut self, suspects: impl FnOnce() -> Suspects) {
        let modified = fs::symlink_metadata(&self.home)
            .and_then(|home| home.modified())
            .ok();
        let is_still_empty = modified.is_some() && modified == self.empty_since;
        if self.findings.len() < MOST_FINDINGS && !is_still_empty {
            let is_settled = |time: &SystemTime| time.elapsed().is_ok_and(|age| age > CLOCK_STEP);
            self.empty_since = modified.filter(|time| {
                is_settled(time) && fs::read_dir(&self.home).is_ok_and(|mut it| it.next().is_none())
            });
            self.update(suspects);
        }
    }

    /// Fails with what has not been reported yet. `file` stands in where no test tells its own.
    pub fn check(&mut self, suspects: Suspects, file: Option<&str>) -> Result<()> {
        self.update(|| suspects);
        let in_words = |(damage, suspects)| describe(&damage, &suspects, file);
        let paragraphs: Vec<_> = self.findings.drain(..).map(in_words).collect();
        if paragraphs.is_empty() || !self.is_on {
            return Ok(());
        }
        Err(FloorError::HomeTouched(paragraphs.join("\n\n")).into())
    }

    fn update(&mut self, suspects: impl FnOnce() -> Suspects) {
        if !self.is_on || self.is_broken {
            return;
        }
        let is_home = |it: fs::Metadata| it.is_dir() && FileId::of(&it).without_birth() == self.id;
        let is_in_place = fs::symlink_metadata(&self.home).is_ok_and(is_home);
        let damage = match is_in_place.then(|| self.strays()) {
            Some(Ok(mut strays)) => {
                self.forget_all_but(&strays);
                strays.retain(|entry| self.seen.insert(entry.clone()));
                if strays.is_empty() {
                    return;
                }
                Damage::Wrote(strays)
            }
            Some(Err(cause)) => Damage::MadeUnreadable(cause.to_string()),
            None => Damage::Deleted,
        };
        self.is_broken = !matches!(damage, Damage::Wrote(_));
        self.findings.push((damage, suspects()));
    }

    /// Only what is left at the end counts, so a hook may tidy up after its tests.
    fn forget_all_but(&mut self, strays: &[String]) {
        let present: HashSet<_> = strays.iter().collect();
        self.seen.retain(|entry| present.contains(entry));
        self.findings.retain_mut(|(damage, _)| {
            let Damage::Wrote(entries) = damage else {
                return true;
            };
            entries.retain(|entry| present.contains(entry));
            !entries.is_empty()
        });
    }

    /// Every entry that is not ignored, apart from the folders that only lead to ignored ones.
    fn strays(&self) -> Result<Vec<String>> {
        let mut above_ignored = HashSet::new();
        let mut strays = entries_without(&self.home, |name| {
            let is_ignored = self.ignored.covers(name);
            if is_ignored {
                above_ignored.extend(Path::new(name).ancestors().map(PathBuf::from));
            }
            is_ignored
        })?;
        strays.retain(|name| !above_ignored.contains(Path::new(name)));
        Ok(strays)
    }
}
