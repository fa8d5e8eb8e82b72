//! Threads that do the slow work on the disk while a test runs. None starts before there is work for it.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::{iter, mem};

use crate::base::lock;

/// Builds the next homes.
pub static BUILDER: Background = Background::new(1);
/// Removes old ones. Some disks make each `rmdir` wait for the device, and several threads can wait at once.
pub static REMOVER: Background = Background::new(4);

/// Bounds the work, and so the disk, that can pile up.
const MOST_WAITING: usize = 4;

type Chore = Box<dyn FnOnce() + Send>;

pub struct Background {
    most_threads: usize,
    queue: Mutex<Queue>,
    changed: Condvar,
    /// Held by the one thread that is in `finish`.
    finisher: Mutex<()>,
}

struct Queue {
    waiting: VecDeque<Chore>,
    threads: Vec<JoinHandle<()>>,
    is_finishing: bool,
}

impl Background {
    const fn new(most_threads: usize) -> Self {
        Self {
            // Windows kills other threads before it runs `atexit`, which could then never wait for them.
            most_threads: if cfg!(windows) { 0 } else { most_threads },
            queue: Mutex::new(Queue {
                waiting: VecDeque::new(),
                threads: Vec::new(),
                is_finishing: false,
            }),
            changed: Condvar::new(),
            finisher: Mutex::new(()),
        }
    }

    /// Runs the chore on another thread, or on this one when they are behind or cannot start.
    pub fn run(&'static self, chore: impl FnOnce() + Send + 'static) {
        if let Err(chore) = self.offer(Box::new(chore)) {
            chore();
        }
    }

    /// Gives back a chore that no thread can take.
    pub fn offer(&'static self, chore: Chore) -> Result<(), Chore> {
        let mut queue = lock(&self.queue);
        if queue.is_finishing || queue.waiting.len() == MOST_WAITING {
            return Err(chore);
        }
        let is_behind = queue.waiting.len() >= queue.threads.len().min(2);
        if is_behind && queue.threads.len() < self.most_threads {
            let work = || iter::from_fn(|| self.next_chore()).for_each(|chore| chore());
            let builder = thread::Builder::new().name("stricttest".into());
            queue.threads.extend(builder.spawn(work));
        }
        if queue.threads.is_empty() {
            return Err(chore);
        }
        queue.waiting.push_back(chore);
        drop(queue);
        self.changed.notify_one();
        Ok(())
    }

    /// Waits for all chores. The threads end, and a later chore starts a new one.
    pub fn finish(&self) {
        let _alone = lock(&self.finisher);
        let mut queue = lock(&self.queue);
        queue.is_finishing = true;
        let threads = mem::take(&mut queue.threads);
        drop(queue);
        self.changed.notify_all();
        for thread in threads {
            let _ = thread.join();
        }
        lock(&self.queue).is_finishing = false;
    }

    fn next_chore(&self) -> Option<Chore> {
        let is_idle = |queue: &mut Queue| queue.waiting.is_empty() && !queue.is_finishing;
        let woken = self.changed.wait_while(lock(&self.queue), is_idle);
        let mut queue = woken.unwrap_or_else(PoisonError::into_inner);
        queue.waiting.pop_front()
    }
}
