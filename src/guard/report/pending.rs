//! Cautious answers, until the policy and the facts give their own.
#![allow(dead_code)]

use std::path::Path;

pub trait Pending {
    fn outermost_ignored<'a>(&self, _path: &'a Path, _is_folder: bool) -> Option<&'a Path> {
        None
    }
    fn can_restore(&self, _path: &Path) -> bool {
        false
    }
    fn credential_at(&self, _path: &Path) -> Option<&'static str> {
        None
    }
}

impl Pending for crate::facts::git::Worktree {}
impl Pending for crate::policy::run::RunPolicy {}

impl super::Report {
    pub fn withdraw(&self, _caller: crate::guard::kernel::Caller, blocked: super::Blocked) {
        let all = &mut crate::base::lock(&self.log).all;
        for (entry, count) in std::mem::take(all).counted {
            for _ in u64::from(entry.blocked == blocked)..count {
                all.add(entry.clone());
            }
        }
    }
}
