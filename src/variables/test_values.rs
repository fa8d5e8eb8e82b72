//! The values that `.env.test` and `.env.test.local` have for the developer's settings.

use super::addresses::{self, is_address};
use super::env_files::Line;
use super::judge::{Judge, Variable};
use super::placeholder::{PLACEHOLDER, is_placeholder};
use super::{settings, table};
use crate::base::env::{Name, fold};

/// For one value, with all that it refers to. This ends a circle too.
const MOST_REFERENCES: usize = 64;

impl<'a> Judge<'a> {
    /// For a withheld value. One variable serves every package of a workspace, so those that have a value must agree.
    pub fn test_value(&self, name: &Name) -> Option<String> {
        let mut values = self.test_values(name).flatten();
        match values.next() {
            Some(first) => values.all(|value| value == first).then_some(first),
            None => self.harmless_default(name),
        }
    }

    /// For a plain setting of the developer's, where every package that has the setting would get this other value.
    pub fn overriding_value(&self, line: &Line) -> Option<String> {
        let name = Name::new(&line.setting.name);
        if line.file.is_for_tests
            || !self.files.lines(&name).any(|it| it.file.has_test_values())
            || self.is_judged_by_guard(line)
            || settings::is_set_by_floor(&name.folded())
        {
            return None;
        }
        let mut values = self.test_values(&name);
        let first = values.next()??;
        let is_agreed = values.all(|value| value.as_ref() == Some(&first));
        (is_agreed && first != line.setting.value && !line.file.is_committed()).then_some(first)
    }

    /// One for the project's own files, and one for each package of its workspace that has the variable.
    fn test_values(&self, name: &Name) -> impl Iterator<Item = Option<String>> {
        let mut places: Vec<_> = self.files.lines(name).collect();
        places.dedup_by(|later, first| !later.file.is_of_member || later.is_beside(first));
        let in_lines = move |is_wanted: &dyn Fn(&Line) -> bool| {
            let lines = self.files.lines(name);
            let mut wanted = lines.filter(|line| line.file.has_test_values() && is_wanted(line));
            wanted.find_map(|line| self.usable_value(line))
        };
        let of_project = in_lines(&|line| !line.file.is_of_member);
        places.into_iter().map(move |place| {
            let of_member = in_lines(&|line| line.file.is_of_member && line.is_beside(place));
            of_member.or(of_project.clone())
        })
    }

    /// Other files give only a committed secret or an allowed database. A plain value there may be the one for
    /// development, and dotenv-expand would fill in an empty one.
    fn harmless_default(&self, name: &Name) -> Option<String> {
        let lines = self.files.lines(name);
        let own = lines.filter(|line| {
            !line.file.is_of_member
                && !line.file.is_for_other_mode
                && !self.is_judged_by_guard(line)
        });
        let name = name.folded();
        own.filter_map(|line| self.usable_value(line))
            .find(|value| {
                table::is_secret(&name, value) || self.request.allows_database(&name, value)
            })
            .filter(|value| !value.is_empty())
    }

    fn usable_value(&self, line: &Line) -> Option<String> {
        if !self.may_be_copied(line) {
            return None;
        }
        let name = &*fold(&line.setting.name);
        let value = self.expanded(line, &mut 0)?;
        // Files for tests may describe a stage that the team shares.
        let is_safe = !is_address(name, &value)
            || self.request.allows_database(name, &value)
            || (line.file.is_for_tests && addresses::is_local(name, &value));
        // Dotenv-expand would run a command.
        (is_safe && !is_placeholder(&value) && !value.contains("$(")).then_some(value)
    }

    /// The run must not see the values of a hidden file, or of one outside the project, by way of a variable.
    fn may_be_copied(&self, line: &Line) -> bool {
        let is_closed = line.is_hidden || (self.request.scope.has_walls && !line.file.is_servable);
        !is_closed && !line.setting.is_encrypted() && !self.setting(line).goes()
    }

    /// With each `${NAME}` and `${NAME:-default}` filled in. `None` where there are too many.
    fn expanded(&self, line: &Line, references: &mut usize) -> Option<String> {
        let mut result = String::new();
        let mut rest = &*line.setting.value;
        while let Some((before, after)) = rest.split_once("${") {
            let Some((reference, after)) = after.split_once('}') else {
                break;
            };
            *references += 1;
            if *references > MOST_REFERENCES {
                return None;
            }
            let (name, default) = reference.split_once(":-").unwrap_or((reference, ""));
            result.push_str(before);
            // The place of a new home is not known yet, so that is left to the loader.
            if before.ends_with('\\') || settings::all().any(|setting| setting.name == name) {
                result.push_str(&format!("${{{reference}}}"));
            } else {
                let value = self.value_in_run(&Name::new(name), line, references)?;
                result.push_str(if value.is_empty() { default } else { &value });
            }
            rest = after;
        }
        Some(result + rest)
    }

    /// What the run gets for a variable that `asking` refers to, which is never a withheld value.
    fn value_in_run(&self, name: &Name, asking: &Line, references: &mut usize) -> Option<String> {
        let both = self.request.both_options();
        let mut given = both.iter().flat_map(|options| options.env.iter().rev());
        if let Some((_, value)) = given.find(|(other, _)| Name::new(other) == *name) {
            return Some(value.clone().unwrap_or_default());
        }
        let is_in_reach = |line: &&Line| {
            let is_itself = std::ptr::eq(*line, asking);
            let is_loaded = !line.file.is_of_member || line.is_beside(asking);
            is_loaded && !is_itself && !line.file.is_for_other_mode
        };
        let mut lines: Vec<_> = self.files.lines(name).filter(is_in_reach).collect();
        lines.sort_by_key(|line| !line.file.has_test_values());

        let variable = self.env.get(name).map(|value| Variable::new(name, value));
        if let Some(variable) = &variable
            && !self.variable(variable).goes()
            && !lines.iter().any(|it| it.setting.value == variable.value)
        {
            return Some(variable.value.to_string());
        }
        match lines.iter().find(|line| self.may_be_copied(line)) {
            Some(line) => self.expanded(line, references),
            None if variable.is_none() && lines.is_empty() => Some(String::new()),
            None => Some(PLACEHOLDER.to_owned()),
        }
    }
}
