//! Short names, so that whatever a test left running with the path of its home finds nothing of a later test there.
//! None comes twice in a run folder, and a run folder's comes again only after 46,656 others.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::base::throwaway::ID_LENGTH;

/// One case only: the usual disks of macOS and Windows do not tell the two apart.
const RADIX: u32 = 36;
pub const ID_COUNT: u64 = (RADIX as u64).pow(ID_LENGTH as u32);

/// Hands out each id in turn. It starts at a random one, so that two processes hardly ever share a path either.
pub struct Ids {
    first: u64,
    taken: AtomicU64,
}

impl Ids {
    pub fn new() -> Self {
        Self {
            first: fastrand::u64(..ID_COUNT),
            taken: AtomicU64::new(0),
        }
    }

    /// Starts over once all are taken.
    pub fn next(&self) -> String {
        spell(self.first + self.taken.fetch_add(1, Ordering::Relaxed))
    }

    pub fn are_all_taken(&self) -> bool {
        self.taken.load(Ordering::Relaxed) >= ID_COUNT
    }
}

fn spell(number: u64) -> String {
    let base = u64::from(RADIX);
    let digit = |place| char::from_digit((number / base.pow(place) % base) as u32, RADIX);
    (0..ID_LENGTH as u32).rev().filter_map(digit).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_id_is_short_and_comes_once() {
        let ids = Ids::new();
        let all: Vec<_> = (0..ID_COUNT).map(|_| ids.next()).collect();
        let distinct: HashSet<_> = all.iter().map(|id| id.to_uppercase()).collect();
        assert_eq!([all.len(), distinct.len()], [46_656; 2]);
        assert!(all.iter().all(|id| id.len() == 3));
        assert!(ids.are_all_taken());
    }
}
