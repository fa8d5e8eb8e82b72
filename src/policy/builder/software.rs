//! Lets programs in with what they need to start, and without the secrets beside them.

use std::path::{Path, PathBuf};

use super::{Access, PolicyBuilder};
use crate::facts::disk::{Found, Software};

/// Each rule slows the start, so beyond this a folder is let in whole and its other entries are taken out again.
const MOST_SINGLE_PROGRAMS: usize = 64;

impl PolicyBuilder {
    pub fn add_software(&mut self, all: &[Software]) {
        for software in all {
            match software {
                Software::Part(found) => self.add_part(found),
                Software::Programs {
                    folder,
                    programs,
                    others,
                } => self.add_programs(folder, programs, others),
                Software::Prefix {
                    path,
                    libraries,
                    resources,
                } => self.add_prefix(path, libraries, resources),
                Software::Toolchain {
                    root,
                    parts,
                    settings,
                } => self.add_toolchain(root, parts, settings),
                Software::NpmSettings(file) => self.blank(file),
                Software::Checkouts(folder) => self.policy.left_out.push(folder.path.clone()),
            }
        }
    }

    fn add_part(&mut self, found: &Found) {
        if self.is_readable(&found.path) || !self.holds_private(&found.path) {
            self.allow(found);
        }
    }

    fn add_programs(&mut self, folder: &Found, programs: &[PathBuf], others: &[PathBuf]) {
        self.keep_links(folder);
        if self.is_readable(&folder.path) {
            return;
        }
        let is_better_whole = others.is_empty() || programs.len() > MOST_SINGLE_PROGRAMS;
        if is_better_whole && !self.holds_private(&folder.path) {
            for other in others {
                self.set(other, self.policy.explain(other).access);
            }
            self.allow(folder);
        } else {
            for program in programs {
                self.add_part(&program.into());
            }
        }
    }

    fn add_prefix(&mut self, prefix: &Path, libraries: &[Found], resources: &[Found]) {
        if self.is_shared(prefix) {
            return;
        }
        let resources = if prefix.ends_with(".local") {
            &[]
        } else {
            resources
        };
        for part in libraries.iter().chain(resources) {
            self.add_part(part);
        }
    }

    fn add_toolchain(&mut self, root: &Found, parts: &[Found], settings: &[Found]) {
        if self.is_shared(&root.path) || root.path.ends_with(".local") {
            return;
        }
        self.keep_links(root);
        parts.iter().for_each(|part| self.add_part(part));
        settings.iter().for_each(|file| self.blank(file));
    }

    /// What the developer named with `--read` stays as it is.
    fn blank(&mut self, file: &Found) {
        let rule = self.policy.explain(&file.path);
        let is_named = rule.access == Access::Read && rule.path == file.path;
        if !is_named && !self.is_worked_on(&file.path) {
            self.set(&file.path, Access::Blank);
        }
    }
}
