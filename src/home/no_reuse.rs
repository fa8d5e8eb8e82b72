//! Only Linux can prove that nobody holds a used home, so elsewhere each test gets one that is newly built.

use std::path::Path;

pub struct ChildActivity;

impl ChildActivity {
    pub fn now() -> Self {
        Self
    }

    pub fn is_still_none(&self) -> bool {
        false
    }
}

pub struct Stamps;

impl Stamps {
    pub fn take(_home: &Path, _with_git_files: bool) -> Self {
        Self
    }

    pub fn scrub(&mut self, _home: &Path, _discard_folder: impl Fn(&Path) -> bool) -> bool {
        false
    }
}
