//! What the tripwire found in the home of the process floor.

use super::Id;
use crate::base::error::TestName;

const MOST_LISTED: usize = 20;

/// Who can have written at some moment.
pub struct Suspects {
    pub file: Option<String>,
    /// The tests that were running.
    pub tests: Vec<(Id, Option<String>)>,
    /// An earlier test whose work was still under way.
    pub late: Option<TestName>,
    /// A test's own home was in place.
    pub had_own_home: bool,
}

pub enum Damage {
    Wrote(Vec<String>),
    Deleted,
    MadeUnreadable(String),
}

/// `script` stands in where no test tells its file.
pub fn describe(damage: &Damage, suspects: &Suspects, script: Option<&str>) -> String {
    let file = suspects.file.as_deref().or(script).unwrap_or("A test file");
    let mut when = String::new();
    let names = Vec::from_iter(suspects.tests.iter().filter_map(|it| it.1.as_deref()));
    if !names.is_empty() {
        when += &format!(", in \"{}\"", names.join("\" or \""));
    }
    if let Some(test) = &suspects.late {
        let test = test.or("an earlier test");
        when += &format!(", perhaps by work that {test} left running");
    }
    let deed = match damage {
        Damage::Wrote(entries) => {
            let mut list = entries[..entries.len().min(MOST_LISTED)].join("\n  ");
            if entries.len() > MOST_LISTED {
                list += &format!("\n  and {} more", entries.len() - MOST_LISTED);
            }
            format!(
                "wrote into the home{when}. Without stricttest, these would be in your real one:\n  {list}"
            )
        }
        Damage::Deleted => format!(
            "deleted or replaced the home{when}. Without stricttest, that would be your real one."
        ),
        Damage::MadeUnreadable(cause) => {
            format!("left a home that cannot be listed{when}. {cause}")
        }
    };
    let advice = if suspects.had_own_home {
        "The test had a home of its own, so the likely cause is a path that was read at import, \
         before isolate(t). Read it when it is used, or import that module inside the test."
    } else {
        "Call isolate(t) in the test that did it. If a tool keeps its own files there, list them \
         in `tripwire: { ignore: [...] }`. If this file's tests mean to share a home, set \
         `tripwire: false`."
    };
    format!("{file} {deed}\n{advice}")
}
