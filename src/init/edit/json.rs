//! JSON, which may have comments.

use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};

use super::MODULE;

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

/// Makes the guard the first of a list. One string counts as a list too.
pub fn list_first(text: &str, keys: &[&str]) -> Option<String> {
    edit(text, keys, |object, key| {
        let Some(member) = member(object, key) else {
            object.append(key, CstInputValue::Array(vec![MODULE.into()]));
            return Some(());
        };
        let Some(list) = member.array_value() else {
            let only = string_in(&member.value()?)?;
            if only != MODULE {
                member.set_value(CstInputValue::Array(vec![MODULE.into(), only.into()]));
            }
            return Some(());
        };
        let is_guard = |item: &CstNode| string_in(item).is_some_and(|it| it == MODULE);
        if !list.elements().first().is_some_and(is_guard) {
            list.elements()
                .into_iter()
                .filter(is_guard)
                .for_each(CstNode::remove);
            list.insert(0, MODULE.into());
        }
        Some(())
    })
}

/// Hands `change` the object that holds the last key, and makes the objects on the way.
fn edit(
    text: &str,
    keys: &[&str],
    change: impl Fn(&CstObject, &str) -> Option<()>,
) -> Option<String> {
    let root = CstRootNode::parse(text, &Default::default()).ok()?;
    let (last, outer) = keys.split_last()?;
    let mut object = root.object_value()?;
    for key in outer {
        let created = || object.append(key, CstInputValue::Object(Vec::new()));
        object = member(&object, key)
            .unwrap_or_else(created)
            .object_value()?;
    }
    change(&object, last)?;
    Some(root.to_string())
}

/// Of two members with one key the last counts, as in JavaScript.
fn member(object: &CstObject, key: &str) -> Option<CstObjectProp> {
    let mut members = object.properties().into_iter();
    members.rfind(|it| it.decoded_name().is_some_and(|name| name == key))
}

fn string_in(node: &CstNode) -> Option<String> {
    node.as_string_lit()?.decoded_value().ok()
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
                r#"{ "r": ["a", "stricttest/guard"] }"#,
                r#"{ "r": ["stricttest/guard", "a"] }"#,
            ),
            (
                r#"{ "r": 1, "r": ["a"] }"#,
                r#"{ "r": 1, "r": ["stricttest/guard", "a"] }"#,
            ),
        ] {
            assert_eq!(list_first(before, &["r"]).unwrap(), after);
            assert_eq!(list_first(after, &["r"]).unwrap(), after);
        }
    }
}
