//! The core of stricttest. `docs/architecture.md` shows how the modules fit together.

// A test build registers nothing with Node, so the entry points look unused there.
#![cfg_attr(test, allow(dead_code))]
// Much serves only the walls, so Linux alone can tell what is unused.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_imports))]

mod base;
mod bindings;
mod cli;
#[cfg(target_os = "linux")]
mod databases;
mod doctor;
mod facts;
mod fixtures;
mod floors;
#[cfg_attr(not(target_os = "linux"), path = "guard/unavailable.rs")]
mod guard;
mod home;
mod init;
mod launch;
mod options;
mod policy;
#[cfg(target_os = "linux")]
mod report;
mod safety_net;
mod sandbox;
mod variables;
