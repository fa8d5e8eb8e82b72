//! Mocha's settings as YAML. No library keeps a YAML file's form, so the text is edited and a parser checks the result.

use yaml_rust2::{Yaml, YamlLoader};

use super::{MODULE, line_end_of};

pub fn require_first(text: &str) -> Option<String> {
    let key = Yaml::String("require".into());
    let guard = Yaml::String(MODULE.into());
    let mut expected = match parse(text)? {
        Yaml::Null => Default::default(),
        settings => settings.into_hash()?,
    };
    let mut modules = match expected.get(&key).cloned() {
        Some(Yaml::Array(modules)) => modules,
        None | Some(Yaml::Null) => Vec::new(),
        Some(only) => vec![only],
    };
    if modules.first() == Some(&guard) {
        return Some(text.to_owned());
    }
    modules.insert(0, guard);
    expected.replace(key, Yaml::Array(modules));
    let expected = Yaml::Hash(expected);
    Some(with_guard(text)).filter(|new| parse(new).is_some_and(|it| it == expected))
}

fn parse(text: &str) -> Option<Yaml> {
    let documents = YamlLoader::load_from_str(text).ok()?;
    Some(documents.into_iter().next().unwrap_or(Yaml::Null))
}

fn with_guard(text: &str) -> String {
    let end = line_end_of(text);
    let mut lines: Vec<_> = text.split_inclusive('\n').map(String::from).collect();
    let is_key = |line: &String| {
        line.split(':')
            .next()
            .is_some_and(|it| it.trim_matches(['"', '\'', ' ']) == "require")
    };
    let Some(at) = lines.iter().position(is_key) else {
        let missing_end = if text.is_empty() || text.ends_with('\n') {
            ""
        } else {
            end
        };
        return format!("{text}{missing_end}require:{end}  - {MODULE}{end}");
    };
    let (key, rest) = lines[at].split_once(':').unwrap_or_default();
    let value = rest.split(" #").next().unwrap_or_default().trim();
    if value.is_empty() {
        let first_item = lines[at + 1..]
            .iter()
            .find(|line| line.trim_start().starts_with("- "));
        let indent = first_item
            .and_then(|item| item.split('-').next())
            .unwrap_or("  ");
        lines.insert(at + 1, format!("{indent}- {MODULE}{end}"));
    } else {
        let list = match value.strip_prefix('[') {
            Some(items) => format!("[{MODULE}, {items}"),
            None => format!("[{MODULE}, {value}]"),
        };
        lines[at] = format!("{key}:{}", rest.replacen(value, &list, 1));
    }
    lines.concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_guard_comes_first_in_each_form_of_a_list() {
        for (before, after) in [
            ("", "require:\n  - stricttest/guard\n"),
            (
                "# ours\r\nbail: true",
                "# ours\r\nbail: true\r\nrequire:\r\n  - stricttest/guard\r\n",
            ),
            (
                "require: # why\n- a\nbail: true\n",
                "require: # why\n- stricttest/guard\n- a\nbail: true\n",
            ),
            (
                "require: 'a' # why\n",
                "require: [stricttest/guard, 'a'] # why\n",
            ),
            (
                "\"require\": [a, b]\n",
                "\"require\": [stricttest/guard, a, b]\n",
            ),
        ] {
            assert_eq!(require_first(before).unwrap(), after);
            assert_eq!(require_first(after).unwrap(), after);
        }
    }

    #[test]
    fn an_edit_that_would_change_anything_else_is_not_made() {
        for text in [
            "{ bail: true }",
            "require: a,b",
            "require: >\n  a\n",
            "- a",
            "a: [",
        ] {
            assert_eq!(require_first(text), None, "{text}");
        }
    }
}
