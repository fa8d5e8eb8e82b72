//! What a run did not get, for the advice after it. This holds names, and never a secret.

use std::collections::BTreeSet;

use crate::options::target::Database;

#[derive(Clone, Debug, Default)]
pub struct Withheld {
    pub in_files: BTreeSet<String>,
    pub in_shell: BTreeSet<String>,
    /// The variables whose URL or host is the placeholder.
    pub hosts: BTreeSet<String>,
    /// Those that the real settings name, each with whether its file or its variable is for tests.
    pub databases: Vec<(Database, bool)>,
}

impl Withheld {
    pub fn add(&mut self, other: Self) {
        self.in_files.extend(other.in_files);
        self.in_shell.extend(other.in_shell);
        self.hosts.extend(other.hosts);
        for database in other.databases {
            if !self.databases.contains(&database) {
                self.databases.push(database);
            }
        }
    }

    /// Those of env files come first, since the application asks for them.
    pub fn names(&self) -> Vec<String> {
        let only_in_shell = self.in_shell.difference(&self.in_files);
        self.in_files.iter().chain(only_in_shell).cloned().collect()
    }
}
