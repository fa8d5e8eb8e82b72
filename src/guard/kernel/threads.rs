//! The threads that answer a listener.
//!
//! For each call the kernel wakes every thread that waits for one. So only the first thread waits there. The others
//! sleep here, and join in only while calls are queueing up.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;
use std::{io, thread};

use super::{Answer, Call, Listener};
use crate::base::lock;

/// After so many answers a thread looks whether calls are queueing up.
const LOOK_AFTER: u32 = 32;
/// Sleeping threads look too, in case the first one is held up by a slow disk or a large rename.
const LOOK_EVERY: Duration = Duration::from_millis(250);

struct Threads<Find> {
    listener: Arc<Listener>,
    find: Find,
    is_busy: Condvar,
    sleeping: Mutex<()>,
}

impl Listener {
    /// Answers on up to that many threads, for as long as any process is under the filter.
    pub fn serve(
        self,
        threads: usize,
        find: impl Fn(&Call) -> Answer + Send + Sync + 'static,
    ) -> io::Result<()> {
        // An interrupted call comes again, and must find its first answer finished.
        let threads = if self.is_interruptible { 1 } else { threads };
        self.wake_on_callers_core();
        let shared = Arc::new(Threads {
            listener: Arc::new(self),
            find,
            is_busy: Condvar::new(),
            sleeping: Mutex::new(()),
        });
        for number in 0..threads {
            let shared = Arc::clone(&shared);
            thread::Builder::new().spawn(move || match number {
                0 => shared.answer_while(|| true),
                _ => shared.help(),
            })?;
        }
        Ok(())
    }
}

impl<Find: Fn(&Call) -> Answer> Threads<Find> {
    fn answer_while(&self, should_continue: impl Fn() -> bool) {
        let mut answered = 0_u32;
        let mut interrupted = HashMap::new();
        while should_continue()
            && let Some((id, mut call)) = self.listener.receive()
        {
            answered = answered.wrapping_add(1);
            if answered.is_multiple_of(LOOK_AFTER) && self.listener.has_waiting_call() {
                self.is_busy.notify_one();
            }
            let (thread, request) = (call.caller.thread, (call.number, call.arguments));
            call.was_carried_out = interrupted.remove(&thread) == Some(request);
            let came_too_late = self.listener.answer(id, || (self.find)(&call));
            if came_too_late && self.listener.is_interruptible {
                interrupted.insert(thread, request);
            }
        }
    }

    fn help(&self) {
        while !self.listener.has_no_processes() {
            drop(self.is_busy.wait_timeout(lock(&self.sleeping), LOOK_EVERY));
            self.answer_while(|| self.listener.has_waiting_call());
        }
    }
}
