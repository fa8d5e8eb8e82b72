//! JSON, which may have comments.

use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};

/// Prettier's, for a list on one line.
const MOST_WIDTH: usize = 80;

/// `keys` lead from the top to the string.
pub fn set(text: &str, keys: &[&str], value: &str) -> Option<String> {
    edit(text, keys, |object, key| {
        match member(object, key) {
            Some(member) => member.set_value(value.into()),
            None => _ = object.append(key, value.into()),
        }
        Some(())
    })
}

/// Makes a list start with these items. One string counts as a list too. `is_npms` gives each item its own line.
pub fn list_first(text: &str, keys: &[&str], items: &[&str], is_npms: bool) -> Option<String> {
    edit(text, keys, |object, key| {
        let created = || object.append(key, CstInputValue::Array(Vec::new()));
        let member = member(object, key).unwrap_or_else(created);
        let old = member.value()?.to_serde_value()?;
        let listed = old.as_array().cloned().unwrap_or(vec![old.clone()]);
        if listed.contains(&(*items.last()?).into()) {
            return listed
                .get(..items.len())
                .filter(|it| *it == items)
                .map(drop);
        }
        let list = member.array_value_or_set();
        if !old.is_array() {
            list.append(old.as_str()?.into());
        }
        for item in items.iter().rev() {
            list.insert(0, (*item).into());
        }
        let line = member.indent_text().unwrap_or_default() + &member.to_string();
        if is_npms || line.len() + usize::from(member.trailing_comma().is_some()) > MOST_WIDTH {
            list.ensure_multiline();
        }
        Some(())
    })
}

/// Hands `change` the object that holds the last key, and makes the objects on the way. A list's keys are numbers.
fn edit(
    text: &str,
    keys: &[&str],
    change: impl Fn(&CstObject, &str) -> Option<()>,
) -> Option<String> {
    let root = CstRootNode::parse(text, &Default::default()).ok()?;
    let (last, outer) = keys.split_last()?;
    // VS Code leaves its settings empty, or with nothing but comments.
    root.object_value_or_create()?;
    let mut node = root.value()?;
    for key in outer {
        node = match node.as_object() {
            Some(object) => {
                let created = || object.append(key, CstInputValue::Object(Vec::new()));
                member(&object, key).unwrap_or_else(created).value()?
            }
            None => node
                .as_array()?
                .elements()
                .into_iter()
                .nth(key.parse().ok()?)?,
        };
    }
    change(&node.as_object()?, last)?;
    Some(root.to_string())
}

/// Of two members with one key the last counts, as in JavaScript.
fn member(object: &CstObject, key: &str) -> Option<CstObjectProp> {
    let mut members = object.properties().into_iter();
    members.rfind(|it| it.decoded_name().is_some_and(|name| name == key))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_member_takes_the_form_of_the_file() {
        let text = "{\r\n\t// ours\r\n\t\"z\": 1.0,\r\n\t\"a\": \"\\u00e9\"\r\n}";
        assert_eq!(
            set(text, &["b", "c"], "say \"d\"").unwrap(),
            "{\r\n\t// ours\r\n\t\"z\": 1.0,\r\n\t\"a\": \"\\u00e9\",\r\n\t\"b\": {\r\n\t\t\"c\": \"say \\\"d\\\"\"\r\n\t}\r\n}"
        );
        assert_eq!(set(r#"{ "b": 1 }"#, &["b", "c"], "d"), None);
    }

    #[test]
    fn the_guard_comes_first_in_the_list_that_counts() {
        for (before, after) in [
            (r#"{ "r": "a" }"#, r#"{ "r": ["stricttest/guard", "a"] }"#),
            (r#"{ "r": ["a"] }"#, r#"{ "r": ["stricttest/guard", "a"] }"#),
            (
                r#"{ "r": 1, "r": ["a"] }"#,
                r#"{ "r": 1, "r": ["stricttest/guard", "a"] }"#,
            ),
        ] {
            assert_eq!(
                list_first(before, &["r"], &["stricttest/guard"], false).unwrap(),
                after
            );
            assert_eq!(
                list_first(after, &["r"], &["stricttest/guard"], false).unwrap(),
                after
            );
        }
    }
}
