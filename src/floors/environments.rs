//! A thread's environments as values. A floor works out what each should become, and writes the difference.

use crate::base::env::{Change, Snapshot};
use crate::base::error::{FloorError, Obstacle, Result};

/// One thread can have several: the process's or the worker's own, which comes first, and the copies that a runner
/// or a suite has put in `process.env`. A floor edits them all.
#[derive(Clone, Debug, Default)]
pub struct Environments {
    pub all: Vec<Snapshot>,
    /// Which of them `process.env` is.
    pub visible: usize,
    pub obstacle: Option<Obstacle>,
}

impl Environments {
    pub fn visible(&self) -> &Snapshot {
        &self.all[self.visible]
    }

    /// For a call that opens a floor, which holds completely or refuses.
    pub fn if_isolable(self) -> Result<Self> {
        match self.obstacle {
            Some(obstacle) => Err(FloorError::from(obstacle).into()),
            None => Ok(self),
        }
    }

    /// What `current` goes back to. A copy of `process.env` made in the meantime becomes what `process.env` was.
    pub fn extended_to(mut self, current: &Self) -> Self {
        while self.all.len() < current.all.len() {
            self.all.push(self.visible().clone());
        }
        self.visible = current.visible;
        self
    }

    pub fn apply(&mut self, change: Change) {
        for environment in &mut self.all {
            environment.apply(change);
        }
    }
}
