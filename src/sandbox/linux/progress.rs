//! The line that a terminal shows while a long copy runs.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use crate::base::error::{Result, SandboxError};
use crate::launch::signals;

const QUIET_FOR: Duration = Duration::from_millis(400);
const REDRAW_EVERY: Duration = Duration::from_millis(100);

pub struct Progress {
    /// Never, unless stderr is a terminal.
    next_redraw: Option<Instant>,
    is_drawn: bool,
}

impl Default for Progress {
    fn default() -> Self {
        Self {
            next_redraw: io::stderr()
                .is_terminal()
                .then(|| Instant::now() + QUIET_FOR),
            is_drawn: false,
        }
    }
}

impl Progress {
    /// Fails after Ctrl-C.
    pub fn report(&mut self, text: std::fmt::Arguments) -> Result<()> {
        if signals::received().is_some() {
            return Err(SandboxError::Interrupted.into());
        }
        if self.next_redraw.is_some_and(|due| Instant::now() >= due) {
            let _ = write!(io::stderr(), "\r\x1b[Kstricttest: {:.66}", text.to_string());
            self.next_redraw = Some(Instant::now() + REDRAW_EVERY);
            self.is_drawn = true;
        }
        Ok(())
    }

    pub fn clear(&mut self) {
        if std::mem::take(&mut self.is_drawn) {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }
}
