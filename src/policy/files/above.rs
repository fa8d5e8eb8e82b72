//! Tools search the folders above the project for their config, and crash on a file that they see but cannot open.

use std::path::Path;

use crate::base::paths::{ends_with_any, file_name};

/// These say how to build and which versions to use, and are no place for a secret.
const HARMLESS: &[&str] = &[
    "package.json",
    "tsconfig.json",
    "jsconfig.json",
    ".editorconfig",
    ".browserslistrc",
    ".nvmrc",
    ".node-version",
    ".bun-version",
    ".python-version",
    ".ruby-version",
    ".tool-versions",
    "rust-toolchain",
    "rust-toolchain.toml",
];

/// JSON, although the name does not say so. An empty one would be a syntax error.
const JSON: &[&str] = &[
    ".nycrc",
    ".c8rc",
    ".babelrc",
    ".swcrc",
    ".eslintrc",
    ".prettierrc",
    ".stylelintrc",
    ".postcssrc",
    ".lintstagedrc",
    ".jshintrc",
    ".parcelrc",
    ".bowerrc",
    ".watchmanconfig",
];

/// The one config that a tool looks for a level deeper.
const IN_SUBFOLDER: [&str; 2] = [".cargo/config.toml", ".cargo/config"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Above {
    Itself,
    Text(&'static str),
}

/// What a private file reads as. `None` unless it lies directly in a folder above the project.
pub fn served_as(file: &Path, project: &Path) -> Option<Above> {
    let is_deeper = IN_SUBFOLDER.iter().any(|name| file.ends_with(name));
    let folder = file.ancestors().nth(if is_deeper { 2 } else { 1 })?;
    if folder == project || !project.starts_with(folder) {
        return None;
    }
    let name = &*file_name(file);
    let is_json = ends_with_any(file, &[".json", ".jsonc", ".json5"]);
    Some(if HARMLESS.contains(&name) {
        Above::Itself
    } else if is_json || JSON.contains(&name) {
        Above::Text("{}")
    } else {
        Above::Text("")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_directly_above_the_project_is_served() {
        for (file, expected) in [
            ("/home/dev/.npmrc", Some(Above::Text(""))),
            ("/home/dev/.cargo/config.toml", Some(Above::Text(""))),
            ("/home/dev/code/.nycrc", Some(Above::Text("{}"))),
            ("/home/dev/secrets.json", Some(Above::Text("{}"))),
            ("/home/dev/code/package.json", Some(Above::Itself)),
            ("/home/dev/code/other/package.json", None),
            ("/home/dev/.cargo/credentials.toml", None),
            ("/home/dev/.ssh/config", None),
            ("/home/dev/code/app/link.json", None),
        ] {
            let project = Path::new("/home/dev/code/app");
            assert_eq!(served_as(file.as_ref(), project), expected, "{file}");
        }
    }
}
