//! `stricttest doctor`: what would reach an unprotected test, and what each layer does about it.

mod findings;
mod json;
mod text;

use std::rc::Rc;

use super::Installation;
use crate::context::Context;
use crate::error::Result;

pub fn report(context: Result<Rc<Context>>, installation: &Installation, json: bool) -> Result<String> {
    let findings = findings::Findings::gather(context, installation)?;
    Ok(if json { json::render(&findings) } else { text::render(&findings) })
}
