//! The core of stricttest. `docs/architecture.md` shows how the modules fit together.

// A test build registers nothing with Node, so the entry points look unused there.
#![cfg_attr(test, allow(dead_code))]

mod bindings;
mod cli;
mod context;
mod env;
mod error;
mod fixtures;
mod floors;
mod home;
mod options;
mod paths;
mod policy;
mod sandbox;
mod value;
