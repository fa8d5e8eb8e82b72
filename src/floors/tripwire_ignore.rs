//! What in the process floor's home does not trip the wire.

use std::cell::OnceCell;

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};

use crate::base::error::{Fault, Result};

/// What tools write on their own, whatever they are asked to do. No test can help it, and no developer would miss it.
const HOUSEKEEPING: &[(&str, &str)] = &[
    (
        "{.npm,**/npm-cache}/{_logs,_update-notifier-last-checked}",
        "npm logs every command, and notes when it looked for an update",
    ),
    (
        "{.config,Library/Application Support,AppData/Local}/**/{Crash Reports,Crashpad}",
        "Chromium prepares for a crash at each start, whichever profile it is given",
    ),
    (
        "{.cache/fontconfig,.fontconfig}",
        "fontconfig caches the list of fonts for any program that draws text",
    ),
    (
        ".cache/dconf",
        "GLib keeps a flag there for any program that reads a desktop setting, as Chromium does",
    ),
];

#[derive(Default)]
pub struct Ignored {
    own: Vec<Glob>,
    /// Built on first use, which a clean file never reaches.
    all: OnceCell<GlobSet>,
}

impl Ignored {
    /// `patterns` are paths or globs in the home.
    pub fn add(&mut self, patterns: &[String]) -> Result<()> {
        let globs: Result<Vec<_>> = patterns.iter().map(|text| parse(text)).collect();
        self.own.extend(globs?);
        self.all.take();
        Ok(())
    }

    /// `entry` is relative to the home, with `/` between names.
    pub fn covers(&self, entry: &str) -> bool {
        self.all.get_or_init(|| self.build()).is_match(entry)
    }

    fn build(&self) -> GlobSet {
        let usual = HOUSEKEEPING.iter().flat_map(|(text, _reason)| parse(text));
        let mut builder = GlobSetBuilder::new();
        for glob in usual.chain(self.own.iter().cloned()) {
            builder.add(glob);
        }
        // One that is too large to build ignores nothing.
        builder.build().unwrap_or_default()
    }
}

fn parse(text: &str) -> Result<Glob> {
    let refuse = |fault: Fault| fault.of_path("tripwire.ignore", text);
    let relative = text.trim_start_matches("~/").trim_start_matches("./");
    // A folder that is ignored takes its content with it, and may be empty.
    let relative = relative.trim_end_matches('/').trim_end_matches("/**");
    let is_outside = std::path::Path::new(relative).has_root()
        || relative
            .split('/')
            .any(|name| matches!(name, ".." | "" | "~"));
    if is_outside {
        return Err(refuse(Fault::OutsideHome));
    }
    let glob = GlobBuilder::new(relative).literal_separator(true).build();
    glob.map_err(|cause| refuse(Fault::BadGlob(cause.into())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn housekeeping_and_the_projects_patterns_are_covered_and_nothing_else() {
        let mut ignored = Ignored::default();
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
        for text in ["/etc", "../x", "~", "~/", "a/[", "a//b"] {
            assert!(parse(text).is_err(), "{text}");
        }
        for (text, _) in HOUSEKEEPING {
            assert!(parse(text).is_ok(), "{text}");
        }
    }
}
