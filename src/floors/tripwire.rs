//! Watches the home of the process floor. It looks whenever the running test changes, so it knows who wrote what.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use super::findings::{Damage, Finding, Suspects};
use super::tripwire_ignore::Ignored;
use crate::base::error::{At, FloorError, Result};
use crate::home::{entries_under, entries_without};

/// After this many, the rest is left to the last look: each one walks the whole home.
const MOST_FINDINGS: usize = 5;
/// Two changes within one step of the file system's clock may get the same time.
const CLOCK_STEP: Duration = Duration::from_millis(50);

pub struct Tripwire {
    pub is_on: bool,
    pub ignored: Ignored,
    home: PathBuf,
    handle: HomeHandle,
    /// What was there from the start, or has been blamed on somebody.
    seen: HashSet<String>,
    /// The home is gone or unreadable, and has been reported as such.
    is_broken: bool,
    /// The home's time of change when it was seen empty. While that stays, only the last look lists it.
    empty_since: Option<SystemTime>,
    findings: Vec<Finding>,
}

impl Tripwire {
    pub fn new(home: &Path) -> Result<Self> {
        Ok(Self {
            is_on: true,
            ignored: Ignored::in_home(home),
            home: home.to_owned(),
            handle: HomeHandle::of(home).at("open", home)?,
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
    pub fn check(&mut self, suspects: impl FnOnce() -> Suspects, file: Option<&str>) -> Result<()> {
        self.update(suspects);
        let mut paragraphs = Vec::new();
        for mut finding in self.findings.drain(..) {
            finding.suspects.file = finding.suspects.file.or(file.map(String::from));
            paragraphs.push(finding.to_string());
        }
        if paragraphs.is_empty() || !self.is_on {
            return Ok(());
        }
        Err(FloorError::HomeTouched(paragraphs.join("\n\n")).into())
    }

    fn update(&mut self, suspects: impl FnOnce() -> Suspects) {
        if self.is_on
            && let Some(damage) = self.new_damage()
        {
            let suspects = suspects();
            self.findings.push(Finding { suspects, damage });
        }
    }

    fn new_damage(&mut self) -> Option<Damage> {
        if self.is_broken {
            return None;
        }
        let damage = if self.handle.is_at(&self.home) {
            match self.strays() {
                Ok(strays) => {
                    self.forget_all_but(&strays);
                    return self.unseen(strays);
                }
                Err(cause) => Damage::MadeUnreadable {
                    cause: cause.to_string(),
                },
            }
        } else {
            Damage::Deleted
        };
        self.is_broken = true;
        Some(damage)
    }

    /// Only what is left at the end counts, so a hook may tidy up after its tests.
    fn forget_all_but(&mut self, strays: &[String]) {
        let present: HashSet<_> = strays.iter().collect();
        self.seen.retain(|entry| present.contains(entry));
        self.findings.retain_mut(|finding| {
            let Damage::Wrote { entries } = &mut finding.damage else {
                return true;
            };
            entries.retain(|entry| present.contains(entry));
            !entries.is_empty()
        });
    }

    fn unseen(&mut self, mut entries: Vec<String>) -> Option<Damage> {
        entries.retain(|entry| self.seen.insert(entry.clone()));
        (!entries.is_empty()).then_some(Damage::Wrote { entries })
    }

    /// Every entry that is not ignored, apart from the folders that only lead to ignored ones.
    fn strays(&self) -> io::Result<Vec<String>> {
        let mut above_ignored = HashSet::new();
        let listed = entries_without(&self.home, |name| {
            let is_ignored = self.ignored.covers(name);
            if is_ignored {
                above_ignored.extend(Path::new(name).ancestors().map(PathBuf::from));
            }
            is_ignored
        });
        let mut strays = listed.map_err(|(_, cause)| cause)?;
        strays.retain(|name| !above_ignored.contains(Path::new(name)));
        Ok(strays)
    }
}

/// Tells the home from a folder that was made in its place: while it is open, its inode is not used again.
#[cfg(unix)]
struct HomeHandle(fs::File);

#[cfg(unix)]
impl HomeHandle {
    fn of(folder: &Path) -> io::Result<Self> {
        fs::File::open(folder).map(Self)
    }

    fn is_at(&self, path: &Path) -> bool {
        use std::os::unix::fs::MetadataExt;
        let both = self.0.metadata().ok().zip(fs::symlink_metadata(path).ok());
        both.is_some_and(|(open, found)| open.ino() == found.ino())
    }
}

/// An open handle would keep the home from being removed.
#[cfg(windows)]
struct HomeHandle;

#[cfg(windows)]
impl HomeHandle {
    fn of(_folder: &Path) -> io::Result<Self> {
        Ok(Self)
    }

    fn is_at(&self, path: &Path) -> bool {
        fs::symlink_metadata(path).is_ok_and(|found| found.is_dir())
    }
}
