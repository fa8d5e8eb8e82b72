//! A `package.json`.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value as Json};

use crate::base::error::{Mistake, Result};
use crate::options::{self, Options};

const DEPENDENCY_KINDS: [&str; 4] = [
    "dependencies",
    "devDependencies",
    "optionalDependencies",
    "peerDependencies",
];

pub struct Manifest {
    pub file: PathBuf,
    /// Always an object.
    pub json: Json,
}

impl Manifest {
    pub fn parse(text: &str, file: &Path) -> Result<Self> {
        let invalid = |cause: serde_json::Error| Mistake::InvalidManifest {
            file: file.to_owned(),
            cause: cause.to_string(),
        };
        let members = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(invalid)?;
        let (file, json) = (file.to_owned(), Json::Object(members));
        Ok(Self { file, json })
    }

    pub fn options(&self) -> Result<Options> {
        let Some(json) = self.json.get("stricttest") else {
            return Ok(Options::default());
        };
        let label = format!("In {}: stricttest", self.file.display());
        Options::parse(&json.into(), &label, options::OF_PACKAGE)
    }

    pub fn scripts(&self) -> impl Iterator<Item = &str> {
        let scripts = self.json["scripts"].as_object().into_iter();
        scripts.flat_map(Map::values).filter_map(Json::as_str)
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &String> {
        let lists = DEPENDENCY_KINDS
            .iter()
            .filter_map(|kind| self.json[kind].as_object());
        lists.flat_map(Map::keys)
    }

    pub fn depends_on(&self, package: &str) -> bool {
        let mut kinds = DEPENDENCY_KINDS.iter();
        kinds.any(|kind| self.json[kind].get(package).is_some())
    }

    /// In either of the two places in which corepack looks.
    pub fn names_package_manager(&self) -> bool {
        let places = [&self.json, &self.json["devEngines"]];
        places.iter().any(|it| it.get("packageManager").is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Manifest> {
        Manifest::parse(text, Path::new("package.json"))
    }

    #[test]
    fn what_is_no_json_object_is_refused_with_its_place() {
        for text in ["", "[]", "{", r#"{ "a": 1, }"#, "{ stricttest: {} }"] {
            let message = parse(text).err().expect(text).to_string();
            assert!(message.starts_with("package.json is not valid JSON"));
            assert!(message.contains("line 1"), "{message}");
        }
    }

    #[test]
    fn a_member_of_the_wrong_type_hides_no_other() {
        let text = r#"{ "scripts": { "a": 1, "b": "c" }, "dependencies": 1, "devEngines": [] }"#;
        let manifest = parse(text).unwrap();
        assert_eq!(manifest.scripts().collect::<Vec<_>>(), ["c"]);
        assert!(!manifest.depends_on("a") && !manifest.names_package_manager());
    }
}
