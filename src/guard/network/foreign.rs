//! What kind of program a blocked local server is. Only the report's advice depends on it.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::base::lock;
use crate::options::target::Engine;
use crate::policy::net::Cause;

const MOST_REMEMBERED: usize = 1024;

/// By the inode of the server's socket. A client may try again many times a second, and the search is slow.
#[derive(Default)]
pub struct ForeignServers(Mutex<HashMap<u64, Cause>>);

impl ForeignServers {
    pub fn identify(&self, inode: u64, project: &Path) -> Cause {
        if let Some(cause) = lock(&self.0).get(&inode) {
            return *cause;
        }
        let cause = search(inode, project).unwrap_or(Cause::ForeignServer);
        let mut known = lock(&self.0);
        if known.len() < MOST_REMEMBERED {
            known.insert(inode, cause);
        }
        cause
    }
}

/// The kernel shows no other user's descriptors, except to root.
fn search(inode: u64, project: &Path) -> Option<Cause> {
    let socket = PathBuf::from(format!("socket:[{inode}]"));
    let holds_socket = |process: &Path| {
        let descriptors = fs::read_dir(process.join("fd")).into_iter().flatten();
        let mut links = descriptors.flatten().map(|it| fs::read_link(it.path()));
        links.any(|link| link.is_ok_and(|link| link == socket))
    };
    let entries = fs::read_dir("/proc").ok()?.flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok());
    // Our own servers are those of the proof at the start.
    ids.filter(|id| *id != std::process::id()).find_map(|id| {
        let process = PathBuf::from(format!("/proc/{id}"));
        kind_of(&process, project).filter(|_| holds_socket(&process))
    })
}

fn kind_of(process: &Path, project: &Path) -> Option<Cause> {
    let engine = match fs::read_to_string(process.join("comm")).ok()?.trim_end() {
        "postgres" | "postmaster" | "pgbouncer" => Engine::Postgres,
        "mysqld" | "mariadbd" => Engine::Mysql,
        "mongod" | "mongos" => Engine::Mongodb,
        "redis-server" | "valkey-server" => Engine::Redis,
        _ => {
            let folder = fs::read_link(process.join("cwd")).ok()?;
            return folder.starts_with(project).then_some(Cause::DevServer);
        }
    };
    Some(Cause::DatabaseServer(engine))
}
