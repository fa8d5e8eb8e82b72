//! Only the run's own processes can be signalled or traced.

use nix::errno::Errno;

use super::calls::operation::Recipient;
use super::kernel::{Answer, Caller};
use crate::base::process_status::ProcessStatus;
use crate::launch::processes::{Process, ProcessTree};
use crate::report::{Blocked, Report};

/// `number` is `None` where the call only says who is to get signals later, as `F_SETOWN` does.
pub fn decide_signal(
    tree: ProcessTree,
    report: &Report,
    caller: Caller,
    to: Recipient,
    number: Option<i32>,
) -> Result<Answer, Errno> {
    // Signal 0 only asks whether a process exists.
    if number == Some(0) {
        return Ok(Answer::Proceed);
    }
    let sender = Process::read(caller.thread).ok_or(Errno::EPERM)?;
    let mut recipients = match to {
        Recipient::Descriptor(descriptor) => {
            Vec::from_iter(Process::read(process_of_pidfd(caller, descriptor)?))
        }
        Recipient::Group(0) => members_of(sender.group),
        // The run has made that namespace, and an id in it cannot name a process outside.
        _ if sender.is_in_pid_namespace => return Ok(Answer::Proceed),
        Recipient::Process(id) if id == sender.id => return Ok(Answer::Proceed),
        Recipient::Process(id) => Vec::from_iter(Process::read(id)),
        Recipient::Group(group) => members_of(group),
        Recipient::Everyone => Process::all()
            .into_iter()
            .filter(|it| it.id != sender.id)
            .collect(),
    };
    if recipients.is_empty() {
        return Err(Errno::ESRCH);
    }
    recipients.retain(|process| !process.is_zombie);
    let (own, others): (Vec<_>, Vec<_>) = recipients.into_iter().partition(|it| tree.includes(it));
    if others.is_empty() {
        return Ok(Answer::Proceed);
    }
    let is_for_supervisor = others.iter().any(|process| process.id == tree.supervisor);
    // A runner that reads Ctrl-Z itself stops its parent and then itself. `wait_for` then suspends the job.
    if own.is_empty() && is_for_supervisor && number == Some(libc::SIGTSTP) {
        return Ok(Answer::Return(0));
    }
    // On a terminal, `kill 0` would reach the supervisor and the npm that started it. That is not the run's mistake.
    let is_own_group = is_for_supervisor && matches!(to, Recipient::Group(_));
    if !is_own_group {
        let target = if matches!(to, Recipient::Everyone) {
            -1
        } else {
            others[0].id
        };
        report.note(caller, Blocked::signal(target));
    }
    let number = number.filter(|_| !own.is_empty()).ok_or(Errno::EPERM)?;
    for process in own {
        // SAFETY: the call takes integers only. nix knows no real-time signals.
        unsafe { libc::kill(process.id, number) };
    }
    Ok(Answer::Return(0))
}

/// Debuggers are used to this refusal, so it is not reported.
pub fn decide_trace(tree: ProcessTree, caller: Caller, to: Recipient) -> Result<Answer, Errno> {
    let tracer = Process::read(caller.thread).ok_or(Errno::EPERM)?;
    let id = match to {
        Recipient::Process(_) if tracer.is_in_pid_namespace => return Ok(Answer::Proceed),
        Recipient::Process(id) => id,
        Recipient::Descriptor(descriptor) => process_of_pidfd(caller, descriptor)?,
        Recipient::Group(_) | Recipient::Everyone => return Err(Errno::EPERM),
    };
    match tree.includes(&Process::read(id).ok_or(Errno::ESRCH)?) {
        true => Ok(Answer::Proceed),
        false => Err(Errno::EPERM),
    }
}

fn members_of(group: i32) -> Vec<Process> {
    let mut processes = Process::all();
    processes.retain(|process| process.group == group);
    processes
}

fn process_of_pidfd(caller: Caller, descriptor: i32) -> Result<i32, Errno> {
    let about = ProcessStatus::of_descriptor(caller.thread, descriptor);
    about.number("Pid").ok_or(Errno::EBADF)
}
