//! `stricttest doctor`: what would reach an unprotected test, and what each layer does about it.

mod findings;
mod json;
mod text;
mod variables;

use std::rc::Rc;

use crate::base::error::Result;
use crate::facts::Facts;
use crate::launch::Installation;

pub struct Output {
    pub json: bool,
    /// For the pages of variables, in place of the findings. JSON always has both.
    pub variables: bool,
}

pub fn print(
    facts: Result<Rc<Facts>>,
    installation: &Installation,
    output: Output,
) -> Result<String> {
    let findings = findings::Findings::gather(facts, installation)?;
    Ok(if output.json {
        json::render(&findings)
    } else {
        text::render(&findings, output.variables)
    })
}
