//! What stricttest reads of a `package.json`.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::base::error::{Mistake, Result};
use crate::base::options::{self, Options};

const DEPENDENCY_KINDS: [&str; 4] = [
    "dependencies",
    "devDependencies",
    "optionalDependencies",
    "peerDependencies",
];

/// Node checks only the outer object of a `package.json`, and the members that it uses. So it loads files that a
/// JSON parser refuses, and here too a member is parsed only when it is needed.
pub struct Manifest<'a> {
    file: PathBuf,
    members: Vec<Member<'a>>,
}

/// A key without its quotes, and the JSON text of its value.
type Member<'a> = (&'a str, &'a str);

impl<'a> Manifest<'a> {
    pub fn parse(text: &'a str, file: &Path) -> Result<Self> {
        let file = file.to_owned();
        let Some(members) = members_of(text) else {
            // The parser can say where the fault is.
            let parsed = serde_json::from_str::<serde_json::Map<_, _>>(text);
            let cause = parsed
                .err()
                .map(|cause| cause.to_string())
                .unwrap_or_default();
            return Err(Mistake::InvalidManifest { file, cause }.into());
        };
        Ok(Self { file, members })
    }

    /// Of two members with one key the last counts, as in JavaScript.
    pub fn member(&self, key: &str) -> Option<&'a str> {
        let found = self.members.iter().rfind(|(known, _)| *known == key);
        found.map(|(_, value)| *value)
    }

    fn members_below(&self, key: &str) -> Vec<Member<'a>> {
        self.member(key).and_then(members_of).unwrap_or_default()
    }

    pub fn options(&self) -> Result<Options> {
        let Some(text) = self.member("stricttest") else {
            return Ok(Options::default());
        };
        let label = format!("In {}: stricttest", self.file.display());
        match serde_json::from_str::<Json>(text) {
            Ok(json) => Options::parse(&(&json).into(), &label, options::OF_PACKAGE),
            Err(cause) => Err(Mistake::InvalidOptions { label, cause }.into()),
        }
    }

    pub fn scripts(&self) -> impl Iterator<Item = String> {
        let scripts = self.members_below("scripts").into_iter();
        scripts.filter_map(|(_, text)| serde_json::from_str(text).ok())
    }

    pub fn dependencies(&self) -> impl Iterator<Item = String> {
        let kinds = DEPENDENCY_KINDS.iter();
        let all = kinds.flat_map(|kind| self.members_below(kind));
        all.map(|(name, _)| name.to_owned())
    }

    /// The two places in which corepack looks.
    pub fn names_package_manager(&self) -> bool {
        let engines = self.members_below("devEngines");
        let mut both = self.members.iter().chain(&engines);
        both.any(|(key, _)| *key == "packageManager")
    }
}

/// Nothing unless the text starts with an object. Counts brackets instead of descending, so depth costs nothing.
fn members_of(text: &str) -> Option<Vec<Member<'_>>> {
    let body = text.trim_start().strip_prefix('{')?;
    let mut members = Vec::new();
    let mut depth = 0_usize;
    let mut member_start = 0;
    let mut colon = None;
    let mut bytes = body.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => skip_string(&mut bytes)?,
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth > 0 => depth -= 1,
            b':' if depth == 0 && colon.is_some() => return None,
            b':' if depth == 0 => colon = Some(at),
            b',' | b'}' if depth == 0 => {
                if let Some(colon) = colon.take() {
                    let quoted = body[member_start..colon].trim();
                    let key = quoted.strip_prefix('"')?.strip_suffix('"')?;
                    members.push((key, body[colon + 1..at].trim()));
                } else if !body[member_start..at].trim().is_empty() {
                    return None;
                }
                if byte == b'}' {
                    return Some(members);
                }
                member_start = at + 1;
            }
            _ => {}
        }
    }
    None
}

fn skip_string(bytes: &mut impl Iterator<Item = (usize, u8)>) -> Option<()> {
    loop {
        match bytes.next()?.1 {
            b'"' => return Some(()),
            b'\\' => _ = bytes.next(),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Manifest<'_>> {
        Manifest::parse(text, Path::new("package.json"))
    }

    #[test]
    fn the_options_are_found_beside_whatever_node_loads() {
        let deep = format!(r#""a": {}{}"#, "[".repeat(100_000), "]".repeat(100_000));
        for member in [
            &deep,
            r#""a": "\ud800""#,
            r#""\udc00": 1"#,
            r#""a": 1e999"#,
            r#""a": "}\",\\""#,
            r#""a": { "stricttest": 1, }"#,
            r#""a": [1,,]"#,
            r#""stricttest": "overridden""#,
        ] {
            let text = format!(r#"{{ {member}, "stricttest": {{ "copy": true }} }}"#);
            assert_eq!(parse(&text).unwrap().options().unwrap().copy, Some(true));
        }
    }

    #[test]
    fn a_broken_outer_object_is_refused() {
        for text in [
            "",
            "[]",
            "{",
            r#"{ "a": "b }"#,
            r#"{ "a": 1 "stricttest": {} }"#,
            r#"{ stricttest: {} }"#,
            r#"{ "stricttest" {} }"#,
        ] {
            let message = parse(text).err().expect(text).to_string();
            assert!(message.starts_with("package.json is not valid JSON"));
        }
    }

    #[test]
    fn a_script_that_cannot_be_decoded_hides_no_other() {
        let manifest = parse(r#"{ "scripts": { "a": "\ud800", "b": 1, "c": "A=\"b\" c" } }"#);
        let scripts: Vec<_> = manifest.unwrap().scripts().collect();
        assert_eq!(scripts, [r#"A="b" c"#]);
    }
}
