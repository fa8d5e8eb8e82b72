//! What in the process floor's home does not trip the wire.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crate::base::error::{Fault, Result};
use crate::base::path_glob::PathGlob;

const OPTION: &str = "tripwire.ignore";
/// What tools write on their own, whatever they are asked to do. No test can help it, and no developer would miss it.
const HOUSEKEEPING: [&str; 4] = [
    // npm logs every command, and notes when it looked for an update.
    "{.npm,**/npm-cache}/{_logs,_update-notifier-last-checked}",
    // Chromium prepares for a crash at each start, whichever profile it is given.
    "{.config,Library/Application Support,AppData/Local}/**/{Crash Reports,Crashpad}",
    // fontconfig caches the list of fonts for any program that draws text.
    "{.cache/fontconfig,.fontconfig}",
    // GLib keeps a flag there for any program that reads a desktop setting, as Chromium does.
    ".cache/dconf",
];

pub struct Ignored {
    home: PathBuf,
    own: Vec<PathGlob>,
    /// Built on first use, which a clean file never reaches.
    housekeeping: OnceCell<Vec<PathGlob>>,
}

impl Ignored {
    pub fn in_home(home: &Path) -> Self {
        Self {
            home: home.to_owned(),
            own: Vec::new(),
            housekeeping: OnceCell::new(),
        }
    }

    /// `patterns` are paths or globs in the home.
    pub fn add(&mut self, patterns: &[String]) -> Result<()> {
        let globs: Result<Vec<_>> = patterns.iter().map(|text| self.parse(text)).collect();
        self.own.extend(globs?);
        Ok(())
    }

    /// `entry` is relative to the home.
    pub fn covers(&self, entry: &str) -> bool {
        let parse_all = || HOUSEKEEPING.iter().flat_map(|it| self.parse(it)).collect();
        let mut globs = self
            .housekeeping
            .get_or_init(parse_all)
            .iter()
            .chain(&self.own);
        let path = self.home.join(entry);
        globs.any(|glob| glob.names(&path))
    }

    fn parse(&self, text: &str) -> Result<PathGlob> {
        let relative = text.trim_start_matches("~/").trim_start_matches("./");
        // A folder that is ignored takes its content with it, and may be empty.
        let relative = relative.trim_end_matches('/').trim_end_matches("/**");
        let mut names = relative.split('/');
        if Path::new(relative).has_root() || names.any(|name| matches!(name, ".." | "" | "~")) {
            return Err(Fault::OutsideHome.of_path(OPTION, text));
        }
        PathGlob::new(self.home.join(relative), OPTION)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn housekeeping_and_the_projects_patterns_are_covered_and_nothing_else() {
        let mut ignored = Ignored::in_home("/no/such/home".as_ref());
        let own = ["~/.cache/tool/", "*.log", "state/**/lock", ".app/**"];
        ignored.add(&own.map(String::from)).unwrap();
        let table = [
            (".npm/_logs", true),
            ("AppData/Local/npm-cache/_logs", true),
            (".npm/_cacache", false),
            (".npmrc", false),
            (".config/chromium/Crash Reports", true),
            (".config/chromium/Default", false),
            (".cache/fontconfig", true),
            (".cache/tool", true),
            (".cache/tools", false),
            (".cache", false),
            ("debug.log", true),
            ("folder/debug.log", false),
            ("state/a/b/lock", true),
            (".app", true),
        ];
        for (entry, expected) in table {
            assert_eq!(ignored.covers(entry), expected, "{entry}");
        }
    }

    #[test]
    fn a_pattern_that_cannot_match_in_the_home_is_refused() {
        let mut ignored = Ignored::in_home("/no/such/home".as_ref());
        for text in ["/etc", "../x", "~", "~/", "a/[", "a//b"] {
            assert!(ignored.add(&[text.into()]).is_err(), "{text}");
        }
    }
}
