//! What a runner tells about a test.

use serde::Deserialize;

use crate::base::error::TestName;

/// Floors and tests are numbered together, in the order in which they begin.
pub type Id = u32;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Test {
    pub id: Id,
    pub name: TestName,
    /// How the names of the tests inside it start. `None` when the runner does not tell.
    pub prefix_of_inner: Option<String>,
    pub file: Option<String>,
    /// The thread runs no other file, before or after.
    pub is_only_file: bool,
    /// Declared as concurrent, which rules out a floor of its own.
    pub is_concurrent: bool,
    /// Others may run meanwhile, and nothing reports them.
    pub is_beside_others: bool,
    /// An earlier call has opened its floor.
    pub has_floor: bool,
}

impl Test {
    /// `None` where the names do not tell.
    pub fn encloses(&self, other: &Self) -> Option<bool> {
        let prefix = self.prefix_of_inner.as_ref()?;
        Some(other.name.0.as_ref()?.starts_with(prefix))
    }
}

/// How a test ended, from the best to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    #[default]
    Passed,
    /// It failed, or its `t` does not say.
    Ended,
    /// The runner describes it in a way that we do not know.
    UnknownRunner,
    /// An uncaught error ended it, perhaps while its own code was waiting for something.
    Interrupted,
    /// It timed out or was cancelled, so its code goes on.
    GivenUp,
}
