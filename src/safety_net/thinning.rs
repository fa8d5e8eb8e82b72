//! Bounds what a project's kept copies take, where run after run changes the same large file.
//!
//! Of each path the oldest copy stays until it expires, since it may be the only good one, and so does the newest.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::changes;
use super::copying::{FILES, LARGEST_SMALL_FILE, RECORD, files_in};
use crate::base::error::notice;
use crate::launch::KeptCopies;

const MOST_MEGABYTES: u64 = 256;

/// The copies of this run stay too, since its report has just named them.
pub fn thin_out(copies: &KeptCopies) {
    let mut sum = 0;
    // From the oldest, each with its path in the project. Removing a small one would gain nothing.
    let mut large = Vec::new();
    for (_, run) in copies.runs_of_project() {
        let tree = run.join(FILES);
        if run.join(RECORD).exists() {
            continue;
        }
        for (copy, found) in files_in(&tree) {
            sum += found.len();
            if found.len() > LARGEST_SMALL_FILE {
                let path = copy.strip_prefix(&tree).unwrap_or(&copy).to_owned();
                large.push((path, copy, found.len()));
            }
        }
    }
    let mut ends = BTreeMap::<&Path, [&Path; 2]>::new();
    for (path, copy, _) in &large {
        let [_, newest] = ends.entry(path).or_insert([copy, copy]);
        *newest = copy;
    }
    let mut thinned = BTreeSet::new();
    for (path, copy, size) in &large {
        let is_this_runs = copies.path().is_some_and(|own| copy.starts_with(own));
        if sum > MOST_MEGABYTES << 20 && !is_this_runs && !ends[&**path].contains(&&**copy) {
            copies.discard(copy);
            sum -= size;
            thinned.insert(&**path);
        }
    }
    if !thinned.is_empty() {
        let names = changes::first_few_paths(thinned);
        notice(format_args!(
            "the kept copies of this project took more than {MOST_MEGABYTES} MB, so some of {names} were removed. \
             The oldest and the newest copy of each file stay."
        ));
    }
}
