//! Edits of a text that leave the rest of it as it is. Each gives the same text where there is nothing to do, and
//! `None` where it cannot be sure of the result.

pub mod javascript;
pub mod json;
mod style;
mod syntax;
pub mod yaml;

pub const MODULE: &str = "stricttest/guard";

fn line_end_of(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
