//! One thread that does the slow work on the disk while the next test runs.

use std::sync::Mutex;
use std::sync::mpsc::{self, SyncSender, TrySendError};
use std::thread::{self, JoinHandle};

use crate::base::lock;

/// Bounds the work, and so the disk, that can pile up.
const MOST_WAITING: usize = 8;

type Job = Box<dyn FnOnce() + Send>;

static JANITOR: Mutex<Option<(SyncSender<Job>, JoinHandle<()>)>> = Mutex::new(None);

/// Runs the job on the janitor's thread, or on this one when that thread is behind or cannot start.
pub fn later(job: impl FnOnce() + Send + 'static) {
    if let Err(job) = hand_over(Box::new(job)) {
        job();
    }
}

fn hand_over(job: Job) -> Result<(), Job> {
    let mut janitor = lock(&JANITOR);
    // Windows kills other threads before it runs `atexit`, which could then never wait for this one.
    if janitor.is_none() && cfg!(unix) {
        let (sender, jobs) = mpsc::sync_channel::<Job>(MOST_WAITING);
        let thread = thread::Builder::new()
            .name("stricttest".into())
            .spawn(move || jobs.into_iter().for_each(|job| job()));
        *janitor = thread.ok().map(|thread| (sender, thread));
    }
    let Some((sender, _)) = &*janitor else {
        return Err(job);
    };
    sender
        .try_send(job)
        .map_err(|(TrySendError::Full(job) | TrySendError::Disconnected(job))| job)
}

/// Waits for all jobs.
pub fn finish() {
    let janitor = lock(&JANITOR).take();
    if let Some((sender, thread)) = janitor {
        drop(sender);
        let _ = thread.join();
    }
}
