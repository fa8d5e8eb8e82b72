//! `stricttest doctor`: what would reach an unprotected test, and what each layer does about it.

mod findings;
mod json;
mod text;
mod variables;

use std::rc::Rc;

use crate::base::error::Result;
use crate::facts::Facts;
use crate::launch::Installation;

/// With `has_variables`, their pages take the place of the findings. JSON always has both.
pub fn print(
    facts: Result<Rc<Facts>>,
    installation: &Installation,
    is_json: bool,
    has_variables: bool,
) -> Result<String> {
    let findings = findings::Findings::gather(facts, installation)?;
    Ok(if is_json {
        json::render(&findings)
    } else {
        text::render(&findings, has_variables)
    })
}
