//! What one command of a script starts, and whether that belongs under the guard.

use std::path::Path;

use super::runner::Runner;
use crate::facts::script::{self, Command, as_assignment};

/// Programs whose arguments name another.
const LAUNCHERS: &str = "npx npm pnpm pnpx yarn bun bunx node tsx ts-node c8 nyc istanbul env cross-env dotenv \
    dotenvx env-cmd xvfb-run stricttest";
/// Words before a program that only find it or set its variables.
const PLAIN_LAUNCHERS: &str = "npx npm pnpm pnpx yarn bunx node env cross-env exec run";
pub const PACKAGE_MANAGERS: &str = "npm pnpm yarn bun";
const WORKSPACE_OPTIONS: &str =
    "-r --recursive --filter -F -w -ws --workspace --workspaces --prefix";

/// In these, `vite:build` stands for `vite build`.
const ROLES: [(Role, &str); 6] = [
    (
        Role::Builtin,
        ": [ cd chdir cls dir echo exit export false popd printf pushd pwd rem return set sleep test true type ulimit \
         umask unset wait",
    ),
    (
        Role::Tool,
        "tsc tsgo vue-tsc svelte-check babel swc flow node-gyp prisma:generate esbuild rollup rolldown webpack rspack \
         browserify tsup tsdown tshy unbuild microbundle bunchee ncc parcel:build vite:build next:build nest:build \
         nuxt:build eslint oxlint oxfmt biome prettier xo standard semistandard ts-standard jshint tslint stylelint \
         markdownlint tsd knip publint attw",
    ),
    (Role::Cleaner, "rm rimraf mkdir"),
    (Role::Server, "pm2 forever pg_ctl"),
    (
        Role::Outsider,
        "docker docker-compose podman supabase sudo codecov coveralls playwright:install npm:ci npm:install npm:audit \
         turbo nx lerna wireit rush moon",
    ),
    // The builtins of sh and cmd that do real work.
    (
        Role::Outsider,
        ". source eval command trap call start copy move ren del erase md mklink rd rmdir",
    ),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// The shell carries it out, and it changes no file.
    Builtin,
    /// A compiler, bundler or linter. It writes where tests may not.
    Tool,
    /// Beside a tool, it tends that tool's output.
    Cleaner,
    /// It starts something that must outlive it.
    Server,
    /// It cannot work under the guard. Around turbo or nx, a failed strict run would be cached as a pass.
    Outsider,
    /// A runner, or anything unknown.
    Other,
}

/// Whether a list of words with spaces between them has this one.
pub fn lists(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|it| it == word)
}

/// The value of one of these options, in either form.
pub fn value_of<'a>(options: &str, arguments: &'a [String]) -> Option<&'a str> {
    let found = script::options(arguments).find(|(option, _)| lists(options, option));
    found.map(|(_, value)| value.unwrap_or_default())
}

/// Such as `jest` for `node_modules/jest/bin/jest.js`.
fn program_in(word: &str) -> &str {
    if word.contains("stricttest/dist/cli") || word.starts_with("stricttest@") {
        return "stricttest";
    }
    // Elsewhere `test/mocha.js` is a file of the project's own.
    let name = Path::new(word).file_stem().and_then(|it| it.to_str());
    name.filter(|_| word.contains("node_modules/"))
        .unwrap_or(word)
}

impl Command {
    /// The number of words that the shell itself reads, before the program.
    pub fn program_index(&self) -> usize {
        let is_for_shell =
            |word: &&String| as_assignment(word).is_some() || lists("exec time", word);
        self.words.iter().take_while(is_for_shell).count()
    }

    /// From the program on.
    pub fn own_words(&self) -> &[String] {
        &self.words[self.program_index()..]
    }

    /// Each word that may be a program, with its arguments.
    pub fn programs(&self) -> impl Iterator<Item = (&str, &[String])> {
        let words = self.own_words();
        let is_launcher = words
            .first()
            .is_some_and(|it| lists(LAUNCHERS, program_in(it)));
        let indexes = (0..words.len()).take(if is_launcher { usize::MAX } else { 1 });
        indexes.map(|at| (program_in(&words[at]), &words[at + 1..]))
    }

    /// With the runner's own arguments.
    pub fn runner(&self) -> Option<(Runner, &[String])> {
        let mut programs = self.programs();
        programs.find_map(|(program, rest)| Some((Runner::started_by(program, rest)?, rest)))
    }

    pub fn role(&self) -> Role {
        if self.own_words().is_empty() {
            return Role::Builtin;
        }
        if self.is_for_other_packages() {
            return Role::Outsider;
        }
        for (program, rest) in self.programs() {
            let with_verb = format!("{program}:{}", rest.first().map_or("", String::as_str));
            let is_listed = |list| lists(list, program) || lists(list, &with_verb);
            match ROLES.iter().find(|(_, list)| is_listed(list)) {
                // The `test` of `npm test` is not the shell's.
                Some((Role::Builtin, _)) if program != self.own_words()[0] => break,
                Some((role, _)) => return *role,
                None if lists(PLAIN_LAUNCHERS, program) => {}
                None if program.starts_with('-') || as_assignment(program).is_some() => {}
                None => break,
            }
        }
        Role::Other
    }

    /// Whether it runs the scripts of a workspace's packages, which get their own guards.
    pub fn is_for_other_packages(&self) -> bool {
        match self.own_words().split(|word| word == "--").next() {
            Some([manager, rest @ ..]) if lists(PACKAGE_MANAGERS, manager) => {
                value_of(WORKSPACE_OPTIONS, rest).is_some()
                    || rest.first().is_some_and(|it| it.starts_with("workspace"))
            }
            _ => false,
        }
    }

    /// What runs behind walls, if this is `stricttest guard` or `stricttest run`.
    pub fn guarded_commands(&self) -> Option<Vec<Command>> {
        let (_, rest) = self.programs().find(|(it, _)| *it == "stricttest")?;
        let (layer, rest) = rest.split_first()?;
        if !lists("guard run", layer) || value_of("--no-sandbox", rest).is_some() {
            return None;
        }
        let words = match rest.iter().position(|word| lists("-- -c", word)) {
            Some(at) if rest[at] == "-c" => return Some(script::commands(rest.get(at + 1)?)),
            Some(at) => rest[at + 1..].to_vec(),
            None => rest.to_vec(),
        };
        Some(vec![Command {
            words,
            ..Command::default()
        }])
    }
}
