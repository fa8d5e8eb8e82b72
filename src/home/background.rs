//! Two threads that do the slow work on the disk while a test runs. Each starts with its first job.

use std::sync::Mutex;
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};

use crate::base::lock;

/// Builds the next homes.
pub static BUILDER: Background = Background::new();
/// Removes old ones. A large one does not hold up the builder.
pub static REMOVER: Background = Background::new();

/// Bounds the work, and so the disk, that can pile up.
const MOST_WAITING: usize = 8;

type Job = Box<dyn FnOnce() + Send>;

pub struct Background(Mutex<Option<Started>>);

struct Started {
    jobs: SyncSender<Job>,
    thread: JoinHandle<()>,
}

impl Background {
    const fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// Runs the job on the thread, or on this one when that thread is behind or cannot start.
    pub fn run(&self, job: impl FnOnce() + Send + 'static) {
        if let Err(job) = self.offer(Box::new(job)) {
            job();
        }
    }

    /// Gives back a job that the thread cannot take.
    pub fn offer(&self, job: Job) -> Result<(), Job> {
        let mut started = lock(&self.0);
        if started.is_none() {
            *started = start();
        }
        let Some(Started { jobs, .. }) = &*started else {
            return Err(job);
        };
        jobs.try_send(job).map_err(|refusal| match refusal {
            mpsc::TrySendError::Full(job) | mpsc::TrySendError::Disconnected(job) => job,
        })
    }

    /// Waits for all jobs.
    pub fn finish(&self) {
        let started = lock(&self.0).take();
        if let Some(Started { jobs, thread }) = started {
            drop(jobs);
            let _ = thread.join();
        }
    }
}

fn start() -> Option<Started> {
    // Windows kills other threads before it runs `atexit`, which could then never wait for this one.
    if cfg!(windows) {
        return None;
    }
    let (jobs, queue) = mpsc::sync_channel::<Job>(MOST_WAITING);
    let work = move || {
        for job in queue {
            job();
        }
    };
    let builder = thread::Builder::new().name("stricttest".into());
    let thread = builder.spawn(work).ok()?;
    Some(Started { jobs, thread })
}
