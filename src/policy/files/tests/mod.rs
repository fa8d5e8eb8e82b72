//! The manual's tables, on a made-up disk. Each row goes through each operation that could lose its entry.

mod checkout;
mod disk;
mod env_files;
mod operations;
mod options;
mod outputs;
mod reading;

use std::path::Path;

use libc::{EACCES, EEXIST, EISDIR, ENOENT, ENOTDIR, ENOTEMPTY, EOPNOTSUPP, EPERM};

use super::FileCause::*;
use super::*;
use disk::{Disk, at, policy};

/// The operations that make sense for what is at the path.
fn changes_of<'a>(path: &'a Path, disk: &Disk) -> Vec<Operation<'a>> {
    let Ok(entry) = disk.entry(path) else {
        return vec![
            Operation::Create(path),
            write(path),
            Operation::MoveOnto(path),
        ];
    };
    let owner = Alteration::Owner { user: 0, group: 0 };
    let mut changes = vec![
        Operation::Move(path),
        Operation::MoveOnto(path),
        Operation::Alter(path, Alteration::Mode(0)),
        Operation::Alter(path, owner),
        Operation::Alter(path, Alteration::Other),
    ];
    if entry.kind == EntryKind::File {
        let in_place = Operation::Write {
            path,
            creates: false,
        };
        changes.extend([
            in_place,
            write(path),
            Operation::Alter(path, Alteration::Length),
        ]);
        changes.push(Operation::HardLink(path));
    }
    if entry.kind == EntryKind::File || disk.is_empty_folder(path) {
        changes.push(Operation::Remove(path));
    }
    changes
}

/// What keeps the entry from being changed, or with `None` that nothing does.
#[track_caller]
fn check(options: &str, disk: &str, table: &[(&str, Option<FileCause>)]) {
    let (policy, disk) = (policy(options), Disk::with(disk));
    for (path, cause) in table {
        for operation in changes_of(&at(path), &disk) {
            let found = match decide(&policy, operation, &disk) {
                Verdict::Block { cause, .. } => Some(cause),
                Verdict::Allow | Verdict::AllowAndRecord | Verdict::Lend => None,
                other => panic!("{operation:?}: {other:?}"),
            };
            let expected = match operation {
                Operation::HardLink(_) => cause.map(|_| HardLink),
                _ => *cause,
            };
            assert_eq!(found, expected, "{options} {operation:?}");
        }
    }
}

/// For a table in which each row is a line of the disk too.
#[track_caller]
fn check_each(options: &str, around: &str, table: &[(&str, Option<FileCause>)]) {
    for (line, expected) in table {
        let path = line.split(' ').next().unwrap();
        check(options, &format!("{around}\n{line}"), &[(path, *expected)]);
    }
}

fn verdict(options: &str, disk: &str, operation: Operation) -> Verdict {
    decide(&policy(options), operation, &Disk::with(disk))
}

fn blocked(cause: FileCause, path: &Path) -> Verdict {
    Verdict::Block {
        cause,
        target: path.to_owned(),
    }
}

fn read(path: &Path) -> Operation<'_> {
    Operation::Read {
        path,
        link: None,
        wants_folder: false,
    }
}

fn write(path: &Path) -> Operation<'_> {
    Operation::Write {
        path,
        creates: true,
    }
}
