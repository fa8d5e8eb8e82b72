//! Threads that do the slow work on the disk while a test runs. None starts before there is work for it.

use std::collections::VecDeque;
use std::mem;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use crate::base::lock;

/// Builds the next homes.
pub static BUILDER: Background = Background::new(1);
/// Removes old ones. Some disks make each `rmdir` wait for the device, and several threads can wait at once.
pub static REMOVER: Background = Background::new(4);

/// Bounds the work, and so the disk, that can pile up.
const MOST_WAITING: usize = 8;

type Job = Box<dyn FnOnce() + Send>;

pub struct Background {
    most_threads: usize,
    state: Mutex<State>,
    changed: Condvar,
    /// Held by the one thread that is in `finish`.
    finisher: Mutex<()>,
}

struct State {
    waiting: VecDeque<Job>,
    threads: Vec<JoinHandle<()>>,
    is_finishing: bool,
}

impl Background {
    const fn new(most_threads: usize) -> Self {
        Self {
            // Windows kills other threads before it runs `atexit`, which could then never wait for them.
            most_threads: if cfg!(windows) { 0 } else { most_threads },
            state: Mutex::new(State {
                waiting: VecDeque::new(),
                threads: Vec::new(),
                is_finishing: false,
            }),
            changed: Condvar::new(),
            finisher: Mutex::new(()),
        }
    }

    /// Runs the job on another thread, or on this one when they are behind or cannot start.
    pub fn run(&'static self, job: impl FnOnce() + Send + 'static) {
        if let Err(job) = self.offer(Box::new(job)) {
            job();
        }
    }

    /// Gives back a job that no thread can take.
    pub fn offer(&'static self, job: Job) -> Result<(), Job> {
        let mut state = lock(&self.state);
        if state.is_finishing || state.waiting.len() == MOST_WAITING {
            return Err(job);
        }
        let is_behind = state.waiting.len() >= state.threads.len().min(2);
        if is_behind && state.threads.len() < self.most_threads {
            let builder = thread::Builder::new().name("stricttest".into());
            state.threads.extend(builder.spawn(|| self.work()));
        }
        if state.threads.is_empty() {
            return Err(job);
        }
        state.waiting.push_back(job);
        drop(state);
        self.changed.notify_one();
        Ok(())
    }

    /// Waits for all jobs. The threads end, and a later job starts a new one.
    pub fn finish(&self) {
        let _alone = lock(&self.finisher);
        let mut state = lock(&self.state);
        state.is_finishing = true;
        let threads = mem::take(&mut state.threads);
        drop(state);
        self.changed.notify_all();
        for thread in threads {
            let _ = thread.join();
        }
        lock(&self.state).is_finishing = false;
    }

    fn work(&self) {
        while let Some(job) = self.next_job() {
            job();
        }
    }

    fn next_job(&self) -> Option<Job> {
        let is_idle = |state: &mut State| state.waiting.is_empty() && !state.is_finishing;
        let woken = self.changed.wait_while(lock(&self.state), is_idle);
        let mut state = woken.unwrap_or_else(PoisonError::into_inner);
        state.waiting.pop_front()
    }
}
