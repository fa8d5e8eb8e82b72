//! A thread's environments as values. A floor works out what each should become, and writes the difference.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use super::Host;
use crate::base::env::{Change, Name, Snapshot};
use crate::base::error::{FloorError, Obstacle, Result};

#[derive(Clone, Debug, Default)]
pub struct Environment {
    variables: Snapshot,
    /// Only on Windows. It ignores case in names, but a worker's `process.env` does not, so that one can hold
    /// `Gitlab_Token` beside `GITLAB_TOKEN`. The first spelling is the one that a child gets.
    spellings: BTreeMap<Name, Vec<(Name, OsString)>>,
}

impl Environment {
    pub fn of_object(mut entries: Vec<(String, String)>) -> Self {
        if !cfg!(windows) {
            return entries.into_iter().collect::<Snapshot>().into();
        }
        entries.sort();
        let mut environment = Self::default();
        for (name, value) in entries {
            let name = Name::new(name);
            let spellings = environment.spellings.entry(name.clone()).or_default();
            if spellings.is_empty() {
                environment.variables.apply((&name, Some(value.as_ref())));
            }
            spellings.push((name, value.into()));
        }
        environment
    }

    pub fn variables(&self) -> &Snapshot {
        &self.variables
    }

    /// Sets or removes a variable, in every spelling.
    pub fn apply(&mut self, (name, value): Change) {
        self.variables.apply((name, value));
        let Some(value) = value.filter(|_| cfg!(windows)) else {
            self.spellings.remove(name);
            return;
        };
        let spellings = self.spellings.entry(name.clone()).or_default();
        spellings.retain(|(known, _)| known.as_os_str() != name.as_os_str());
        spellings.push((name.clone(), OsString::new()));
        for (_, old) in spellings {
            value.clone_into(old);
        }
    }

    /// A plan judges one value for each variable, so no other spelling may keep a different one.
    pub fn align_spellings(&mut self) {
        for (name, spellings) in &mut self.spellings {
            let judged = self.variables.value(name).unwrap_or_default();
            for (_, value) in spellings {
                judged.clone_into(value);
            }
        }
    }

    /// Makes a variable what it is in `source`.
    pub fn copy_from(&mut self, source: &Self, name: &Name) {
        self.variables.apply((name, source.variables.value(name)));
        match source.spellings.get(name) {
            Some(spellings) => self.spellings.insert(name.clone(), spellings.clone()),
            None => self.spellings.remove(name),
        };
    }

    pub fn changes_to<'a>(&'a self, target: &'a Self) -> Vec<Change<'a>> {
        if !cfg!(windows) {
            return self.variables.changes_to(&target.variables);
        }
        let current = self.by_spelling();
        let wanted = target.by_spelling();
        // Removals come first, because where case is ignored they take every spelling.
        let mut changes = Vec::new();
        for (spelling, (name, _)) in &current {
            if !wanted.contains_key(spelling) {
                changes.push((*name, None));
            }
        }
        for (spelling, change) in &wanted {
            if current.get(spelling) != Some(change) {
                changes.push(*change);
            }
        }
        changes
    }

    fn by_spelling(&self) -> BTreeMap<&OsStr, Change<'_>> {
        let all = self.spellings.values().flatten();
        all.map(|(name, value)| (name.as_os_str(), (name, Some(value.as_os_str()))))
            .collect()
    }
}

impl From<Snapshot> for Environment {
    fn from(variables: Snapshot) -> Self {
        let mut spellings = BTreeMap::new();
        if cfg!(windows) {
            for (name, value) in variables.iter() {
                spellings.insert(name.clone(), vec![(name.clone(), value.to_owned())]);
            }
        }
        Self {
            variables,
            spellings,
        }
    }
}

/// One thread can have several: the process's or the worker's own, which comes first, and the copies that a runner
/// or a suite has put in `process.env`. A floor edits them all.
#[derive(Clone, Debug)]
pub struct Environments {
    pub all: Vec<Environment>,
    /// Which of them `process.env` is.
    pub visible: usize,
    pub obstacle: Option<Obstacle>,
}

impl Environments {
    pub fn visible(&self) -> &Environment {
        &self.all[self.visible]
    }

    /// For a call that opens a floor, which holds completely or refuses.
    pub fn if_isolable(self) -> Result<Self> {
        match self.obstacle {
            Some(obstacle) => Err(FloorError::from(obstacle).into()),
            None => Ok(self),
        }
    }

    /// What `current` goes back to. A copy of `process.env` made in the meantime becomes what `process.env` was.
    pub fn extended_to(mut self, current: &Self) -> Self {
        while self.all.len() < current.all.len() {
            self.all.push(self.visible().clone());
        }
        self.visible = current.visible;
        self
    }

    /// Moves the content out.
    pub fn take(&mut self) -> Self {
        Self {
            all: std::mem::take(&mut self.all),
            ..*self
        }
    }

    pub fn apply(&mut self, change: Change) {
        for environment in &mut self.all {
            environment.apply(change);
        }
    }

    /// Writes every one, and returns the first failure.
    pub fn change_to(&self, target: &Self, host: &dyn Host) -> Result<()> {
        #[cfg(target_os = "linux")]
        if let Some(own) = target.all.first() {
            super::environ::expect(own.variables());
        }
        let mut result = Ok(());
        for (index, (current, wanted)) in self.all.iter().zip(&target.all).enumerate() {
            result = result.and(host.write(index, &current.changes_to(wanted)));
        }
        result
    }
}
