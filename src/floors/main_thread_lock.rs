//! Lets one main thread at a time keep floors in the process's environment. Only Deno has several, under
//! `--parallel`.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::base::error::{FloorError, Result};

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub struct MainThreadLock(());

impl MainThreadLock {
    pub fn take() -> Result<Self> {
        if IS_TAKEN.swap(true, Ordering::AcqRel) {
            return Err(FloorError::OpenInAnotherThread.into());
        }
        Ok(Self(()))
    }
}

impl Drop for MainThreadLock {
    fn drop(&mut self) {
        IS_TAKEN.store(false, Ordering::Release);
    }
}
