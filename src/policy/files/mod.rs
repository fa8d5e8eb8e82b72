//! What a run may do with a file: `decide` is the one judgement. It reads no disk. What it must know it asks of
//! `EntryFacts`, and only when the answer matters.

mod above;
mod changing;
mod checkout;
mod env_files;
mod facts;
mod judge;

mod operation;
mod outputs;
mod permission;
mod place;
mod reading;
#[cfg(all(test, unix))]
mod tests;
mod verdict;

use super::names;
use super::run::RunPolicy;
use judge::Judge;

pub use checkout::{Standing, outermost_ignored, standing};
pub use facts::{Entry, EntryFacts, EntryKind, Program, ProjectFacts, Right, Tracking};
pub use names::{
    HARMLESS_DEVICES, STORES, has_key_ending, is_database, is_env_file, is_key, process_in,
    store_around,
};
pub use operation::{Alteration, Operation};
pub use permission::{Permission, permission};
pub use verdict::{Content, Errno, FileCause, Verdict};

pub fn decide(policy: &RunPolicy, operation: Operation, facts: &impl EntryFacts) -> Verdict {
    let judge = Judge { policy, facts };
    let verdict = match operation {
        Operation::Read {
            path,
            link,
            wants_folder,
        } => judge.read(path, link, wants_folder),
        Operation::Inspect(path) => judge.inspect(path),
        Operation::AskToWrite(path) => judge.ask_to_write(path),
        Operation::Write { path, creates } => judge.write(path, creates),
        Operation::Create(path) => judge.create(path),
        Operation::CreateUnnamed(folder) => Ok(judge.create_unnamed(folder)),
        Operation::Remove(path) => judge.remove(path),
        Operation::Alter(path, alteration) => judge.alter(path, alteration),
        Operation::Move(path) => judge.move_away(path),
        Operation::MoveOnto(path) => judge.move_onto(path),
        Operation::HardLink(path) => judge.hard_link(path),
    };
    verdict.unwrap_or_else(Verdict::Fail)
}
