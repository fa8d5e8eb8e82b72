//! The core of stricttest. `docs/architecture.md` shows how the modules fit together.

// A test build registers nothing with Node, and much serves only the walls. So only a real build for Linux can tell
// what is unused.
#![cfg_attr(any(test, not(target_os = "linux")), allow(dead_code))]
#![cfg_attr(not(target_os = "linux"), allow(unused_imports))]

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
