//! A job object holds every process of the run, detached ones included. This process joins it first, so the command is
//! in it from its first instruction.

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::time::{Duration, Instant};
use std::{ptr, thread};

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, IsProcessInJob, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicProcessIdList,
    JobObjectExtendedLimitInformation, QueryInformationJobObject, SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, OpenProcess, PROCESS_QUERY_INFORMATION, PROCESS_TERMINATE, TerminateProcess,
};

use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::launch::{Job, run_and_wait, signals};

/// Helpers such as esbuild's end by themselves once their pipe is closed.
const TO_END_UNASKED: Duration = Duration::from_millis(300);
const TO_GIVE_UP: Duration = Duration::from_secs(10);
const LOOK_EVERY: Duration = Duration::from_millis(5);
const MOST_LISTED: usize = 1024;

/// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for more than one id.
#[repr(C)]
struct IdList {
    assigned: u32,
    listed: u32,
    ids: [usize; MOST_LISTED],
}

/// Whatever this process starts from now on ends with it, also if it is killed.
pub fn end_children_with_this_process() {
    join_new_job();
}

/// Windows ends a job's processes when its last handle is closed. This process is one of them, so the handle stays
/// open until it exits.
fn join_new_job() -> Option<&'static OwnedHandle> {
    // SAFETY: both arguments may be null, and the call returns null or a handle that nobody else owns.
    let job = unsafe { owned(CreateJobObjectW(ptr::null(), ptr::null())) }?;
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    // SAFETY: both handles are open, and the first call reads as many bytes as `limits` has.
    let has_joined = unsafe {
        SetInformationJobObject(
            job.as_raw_handle(),
            JobObjectExtendedLimitInformation,
            (&raw const limits).cast(),
            size_of_val(&limits) as u32,
        );
        AssignProcessToJobObject(job.as_raw_handle(), GetCurrentProcess()) != 0
    };
    has_joined.then(|| &*Box::leak(Box::new(job)))
}

pub fn run_and_end(job: &Job, env: &Snapshot, _variable: &str) -> Result<i32> {
    let joined = join_new_job();
    let ending = run_and_wait(job, env, signals::wait);
    let ended = Instant::now();
    // One of them may start another meanwhile.
    while let Some(others) = joined.map(others_in)
        && !others.is_empty()
        && ended.elapsed() < TO_GIVE_UP
    {
        for process in others.iter().filter(|_| ended.elapsed() > TO_END_UNASKED) {
            // SAFETY: the handle is open.
            unsafe { TerminateProcess(process.as_raw_handle(), 1) };
        }
        thread::sleep(LOOK_EVERY);
    }
    ending
}

fn others_in(job: &OwnedHandle) -> Vec<OwnedHandle> {
    let mut list = IdList {
        assigned: 0,
        listed: 0,
        ids: [0; MOST_LISTED],
    };
    let (job, size) = (job.as_raw_handle(), size_of::<IdList>() as u32);
    // SAFETY: the call writes at most `size` bytes. If there are more processes it fails, and lists those that fit.
    unsafe {
        QueryInformationJobObject(
            job,
            JobObjectBasicProcessIdList,
            (&raw mut list).cast(),
            size,
            ptr::null_mut(),
        )
    };
    let open = |id: u32| {
        let rights = PROCESS_QUERY_INFORMATION | PROCESS_TERMINATE;
        // SAFETY: the call takes integers, and returns null or a handle that nobody else owns.
        let process = unsafe { owned(OpenProcess(rights, 0, id)) }?;
        // The id may have gone to another process since the list was made.
        let mut is_in_job = 0;
        // SAFETY: both handles are open, and the call writes one integer to a place that is ours.
        unsafe { IsProcessInJob(process.as_raw_handle(), job, &raw mut is_in_job) };
        (is_in_job != 0).then_some(process)
    };
    let ids = list
        .ids
        .iter()
        .take(list.listed as usize)
        .map(|id| *id as u32);
    ids.filter(|id| *id != std::process::id())
        .filter_map(open)
        .collect()
}

/// # Safety
///
/// `handle` is null, or open and owned by nobody else.
unsafe fn owned(handle: HANDLE) -> Option<OwnedHandle> {
    // SAFETY: the caller promises what this call needs.
    unsafe { HandleOrNull::from_raw_handle(handle) }
        .try_into()
        .ok()
}
