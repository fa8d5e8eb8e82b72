//! Work on many files, spread over the cores.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

const MOST_THREADS: usize = 8;
const ITEMS_WORTH_A_THREAD: usize = 32;

/// The results come in the order of the items. Where no thread can start, this one does all the work.
pub fn map<Item: Sync, Outcome: Send + Sync>(
    items: &[Item],
    work: impl Fn(&Item) -> Outcome + Sync,
) -> Vec<Outcome> {
    let results: Vec<_> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let work_through = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else {
                return;
            };
            results[index].get_or_init(|| work(item));
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let helpers = (cores.min(MOST_THREADS) - 1).min(items.len() / ITEMS_WORTH_A_THREAD);
    thread::scope(|scope| {
        for _ in 0..helpers {
            let _ = thread::Builder::new().spawn_scoped(scope, work_through);
        }
        work_through();
    });
    results.into_iter().flat_map(OnceLock::into_inner).collect()
}
