//! `stricttest doctor`: what would reach an unprotected test, and what each layer does about it.

mod findings;
mod json;
mod text;
mod variables;

use std::rc::Rc;

use crate::base::error::Result;
use crate::facts::Facts;
use crate::launch::Installation;

pub fn report(facts: Result<Rc<Facts>>, installation: &Installation, json: bool) -> Result<String> {
    let findings = findings::Findings::gather(facts, installation)?;
    Ok(if json {
        json::render(&findings)
    } else {
        text::render(&findings)
    })
}
