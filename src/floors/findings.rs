//! What the tripwire found in the home of the process floor.

use std::fmt::{self, Display, Formatter};

use crate::base::error::TestName;

const MOST_LISTED: usize = 20;

/// Who can have written at some moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Suspects {
    pub file: Option<String>,
    /// The tests that were running.
    pub tests: Vec<String>,
    /// An earlier test whose work was still under way.
    pub late: Option<TestName>,
    /// A test's own home was in place.
    pub had_own_home: bool,
}

/// What the tripwire found, and who did it.
#[derive(Debug, PartialEq)]
pub struct Finding {
    pub suspects: Suspects,
    pub damage: Damage,
}

#[derive(Debug, PartialEq)]
pub enum Damage {
    Wrote { entries: Vec<String> },
    Deleted,
    MadeUnreadable { cause: String },
}

impl Display for Finding {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let suspects = &self.suspects;
        let file = suspects.file.as_deref().unwrap_or("A test file");
        match &self.damage {
            Damage::Wrote { entries } => {
                write!(out, "{file} wrote into the home{suspects}.")?;
                writeln!(out, " Without stricttest, these would be in your real one:")?;
                for entry in entries.iter().take(MOST_LISTED) {
                    writeln!(out, "  {entry}")?;
                }
                if entries.len() > MOST_LISTED {
                    writeln!(out, "  and {} more", entries.len() - MOST_LISTED)?;
                }
            }
            Damage::Deleted => {
                write!(out, "{file} deleted or replaced the home{suspects}.")?;
                writeln!(out, " Without stricttest, that would be your real one.")?;
            }
            Damage::MadeUnreadable { cause } => {
                write!(out, "{file} left a home that cannot be listed{suspects}")?;
                writeln!(out, " ({cause}).")?;
            }
        }
        out.write_str(if suspects.had_own_home {
            "The test had a home of its own, so the likely cause is a path that was read at import, \
             before isolate(t). Read it when it is used, or import that module inside the test."
        } else {
            "Call isolate(t) in the test that did it. If a tool keeps its own files there, list them \
             in `tripwire: { ignore: [...] }`. If this file's tests mean to share a home, set \
             `tripwire: false`."
        })
    }
}

/// Goes on from a sentence that has named the file.
impl Display for Suspects {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if !self.tests.is_empty() {
            write!(out, ", in \"{}\"", self.tests.join("\" or \""))?;
        }
        match &self.late {
            Some(test) => write!(
                out,
                ", perhaps by work that {} left running",
                test.or("an earlier test")
            ),
            None => Ok(()),
        }
    }
}
