//! Answers each call that the filter holds. What it cannot read or understand, it refuses.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{io, thread};

use nix::errno::Errno;

use super::calls;
use super::calls::operation::{FileOperation, Operation};
use super::files::Files;
use super::kernel::file_holding;
use super::kernel::{self, Answer, Call, Listener};
use super::network::Network;
use super::processes::{decide_signal, decide_trace};
use crate::base::supervisor::ANSWER;
use crate::report::{Blocked, Cause};

/// One more than a single core needs, so that reads go on while a large folder is judged for a rename.
const FEWEST_THREADS: usize = 2;
const MOST_THREADS: usize = 8;

pub struct Supervisor {
    pub files: Files,
    pub network: Arc<Network>,
    /// The kernel has refused to show us a process's memory.
    pub was_shut_out: AtomicBool,
}

impl Supervisor {
    pub fn serve(self: &Arc<Self>, listener: Listener) -> io::Result<()> {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let supervisor = Arc::clone(self);
        let answer = move |call: &Call| supervisor.answer(call).unwrap_or_else(Answer::Fail);
        listener.serve(cores.clamp(FEWEST_THREADS, MOST_THREADS), answer)
    }

    fn answer(&self, call: &Call) -> Result<Answer, Errno> {
        let Self { files, network, .. } = self;
        let caller = call.caller;
        files.report.speaker.note_call();
        let operation = calls::decode(call).inspect_err(|errno| {
            if matches!(errno, Errno::EPERM | Errno::EACCES | Errno::ENOSYS) {
                self.was_shut_out.store(true, Ordering::SeqCst);
                let process = Path::new("/proc").join(caller.thread.to_string());
                files
                    .report
                    .note(caller, Blocked::read(&process, Cause::Unreadable));
            }
        })?;
        match operation {
            // We carry these out ourselves, and must not do so twice.
            Operation::File(FileOperation::Rename { .. }) | Operation::Signal { .. }
                if call.was_carried_out =>
            {
                Ok(Answer::Return(0))
            }
            Operation::File(operation) => files.answer(caller, &operation),
            Operation::Socket(operation) => network.decide(files, caller, &operation),
            Operation::Signal { to, number } => {
                decide_signal(files.tree, &files.report, caller, to, number)
            }
            Operation::Trace(process) => decide_trace(files.tree, caller, process),
            Operation::Announce(message) => Ok(match files.report.answer(caller, &message) {
                None => Answer::Return(ANSWER.into()),
                Some(blocks) => Answer::Hand {
                    in_place_of: None,
                    file: file_holding(&blocks[..])?,
                    closes_on_exec: true,
                },
            }),
            Operation::ChangeRoot => {
                kernel::note_chroot();
                Ok(Answer::Proceed)
            }
            Operation::Harmless => Ok(Answer::Proceed),
        }
    }
}
