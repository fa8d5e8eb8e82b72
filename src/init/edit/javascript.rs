//! A config in JavaScript or TypeScript. The line goes before its first statement, and the wrapper around its export.

use std::path::Path;

use super::style::Style;
use super::syntax::{code_of, has_name, is_at_top, is_in_name};
use super::{MODULE, line_end_of};

/// A comment with one of these works only right above its statement.
const ABOUT_THE_NEXT: &str =
    "@type @satisfies @ts-expect-error @ts-ignore -next-line prettier-ignore";
/// Xo, which often runs beside ava, fails on an import that binds no name and on an export that has none. Projects
/// differ in how they space and indent an object, so this has an empty one.
const NEW_FOR_AVA: &str = r#"import guard from "stricttest/guard";

guard();

const config = {};
config.require = ["stricttest/guard"];

export default config;
"#;

pub struct Script {
    is_module: bool,
    /// Babel moves imports above a `require`, also in a file that sets `module.exports`.
    has_imports: bool,
    style: Style,
}

/// Whether a module of stricttest's is named other than in the line.
pub fn lists_guard(text: &str) -> bool {
    text.matches("stricttest/").count() > usize::from(starts_with_line(text))
}

impl Script {
    pub fn new(file: &Path, text: &str) -> Self {
        let code = code_of(text);
        let is_commonjs = has_name(&code, "exports")
            || has_name(&code, "require")
            || file.extension() == Some("cjs".as_ref());
        let is_module = has_name(&code, "export") || !is_commonjs;
        let is_import =
            |line: &str| line.starts_with("import ") && !line.starts_with("import type");
        let has_imports = is_module || code.lines().any(is_import);
        let style = Style::of(file, &code);
        Self {
            is_module,
            has_imports,
            style,
        }
    }

    /// The statement that loads the guard.
    pub fn line(&self, wrapper: Option<&str>) -> String {
        self.style.apply(&match (wrapper, self.has_imports) {
            (None, true) => format!(r#"import "{MODULE}";"#),
            (None, false) => format!(r#"require("{MODULE}");"#),
            (Some(name), true) => format!(r#"import {{ {name} }} from "{MODULE}";"#),
            (Some(name), false) => format!(r#"const {{ {name} }} = require("{MODULE}");"#),
        })
    }

    pub fn export(&self, wrapper: &str, value: &str) -> String {
        let start = self.start_of_export();
        self.style.apply(&format!("{start} {wrapper}({value});"))
    }

    fn start_of_export(&self) -> &'static str {
        if self.is_module {
            "export default"
        } else {
            "module.exports ="
        }
    }

    pub fn new_for_ava(&self) -> String {
        self.style.apply(NEW_FOR_AVA)
    }

    /// `None` where the line stands further down, and so has to be moved.
    pub fn with_line(&self, text: &str) -> Option<String> {
        if starts_with_line(text) {
            return Some(text.to_owned());
        }
        let code = code_of(text);
        let is_loaded = |(at, _): (usize, &str)| {
            let before = code[..at].trim_end_matches(['"', '\'', '(']).trim_end();
            ["import", "from", "require"]
                .iter()
                .any(|it| before.ends_with(it))
        };
        let is_late = text.match_indices(MODULE).any(is_loaded);
        (!is_late && !code.trim().is_empty()).then(|| start_with(text, &self.line(None)))
    }

    /// The export gets a name, and that is wrapped at the end. So no line moves or grows, and formatters agree. `None`
    /// unless the file has one plain export.
    pub fn with_wrapper(&self, text: &str, wrapper: &str) -> Option<String> {
        let (code, line) = (code_of(text), self.line(Some(wrapper)));
        if text.is_empty() {
            return Some(format!("{line}\n\n{}\n", self.export(wrapper, "{}")));
        }
        if has_name(&code, wrapper) {
            return Some(text.to_owned());
        }
        let export = self.start_of_export();
        let (before, after) = code.split_once(export)?;
        let value = after.trim().trim_end_matches(';');
        let is_declaration = value.trim_start_matches("async ").starts_with("function");
        let is_changed_later = code.matches("module.exports").count() > 1;
        if !is_at_top(before)
            || !is_at_top(&format!("{code}\n"))
            || is_declaration
            || is_changed_later
        {
            return None;
        }
        let mut new = text.to_owned();
        if value.chars().all(is_in_name) {
            let start = code.len() - after.trim_start().len();
            new.replace_range(start..start + value.len(), &format!("{wrapper}({value})"));
        } else {
            let mut names = ["config", "options", "plainConfig"].into_iter();
            let name = names.find(|it| !has_name(&code, it))?;
            let (place, end) = (before.len()..code.len() - after.len(), line_end_of(text));
            new.replace_range(place, &format!("const {name} ="));
            let wrapped = self.export(wrapper, name);
            new = format!("{}{end}{end}{wrapped}{end}", new.trim_end());
        }
        // The named import takes the place of a bare one.
        let (head, rest) = new.split_at(first_statement(text));
        let rest = rest.strip_prefix(&self.line(None)).unwrap_or(rest);
        Some(start_with(&format!("{head}{}", rest.trim_start()), &line))
    }
}

/// Where it starts. A `"use strict"` is none.
fn first_statement(text: &str) -> usize {
    let is_before_code = |letter: char| letter.is_whitespace() || "\"';".contains(letter);
    text.len() - code_of(text).trim_start_matches(is_before_code).len()
}

fn starts_with_line(text: &str) -> bool {
    let mut statements = text[first_statement(text)..].split(['\n', ';']);
    statements.next().is_some_and(|it| it.contains(MODULE))
}

fn start_with(text: &str, line: &str) -> String {
    let (head, code) = text.split_at(first_statement(text));
    let last_comment = if head.trim_end().ends_with("*/") {
        head.rfind("/*")
    } else {
        head.trim_end().rfind('\n').map(|at| at + 1)
    };
    let comment = &head[last_comment.unwrap_or(0)..];
    let is_attached = ABOUT_THE_NEXT.split(' ').any(|it| comment.contains(it));
    let (before, after) = text.split_at(head.len() - if is_attached { comment.len() } else { 0 });
    let next = code.lines().next().unwrap_or_default();
    let is_import =
        next.starts_with("import ") || next.contains("= require(") || next.starts_with("require(");
    let ends = line_end_of(text).repeat(if is_import { 1 } else { 2 });
    format!("{before}{line}{ends}{after}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn script(text: &str) -> Script {
        Script::new(Path::new("/no/such/folder/a.ts"), text)
    }

    #[test]
    fn the_line_comes_before_all_code_and_parts_no_comment_from_its_subject() {
        // `@@` stands for the line.
        for (marked, line) in [
            (
                "@@import a from 'a';\nmodule.exports = a;",
                "import 'stricttest/guard';\n",
            ),
            (
                "@@import a from 'a'\nexport default a\n",
                "import 'stricttest/guard'\n",
            ),
            (
                "@@/** @type {A} */\r\nmodule.exports = {};\r\n",
                "require(\"stricttest/guard\");\r\n\r\n",
            ),
            (
                "#!/bin/node\n'use strict';\n\n@@exports.a = 'a';",
                "require('stricttest/guard');\n\n",
            ),
            (
                "/// <reference types=\"a\" />\n// b\n@@/**\n * @type {A}\n */\nexport default {};",
                "import \"stricttest/guard\";\n\n",
            ),
            (
                "// import \"stricttest/guard\";\n@@// eslint-disable-next-line\na;",
                "import \"stricttest/guard\";\n\n",
            ),
            (
                "@@import type A from 'a';\nmodule.exports = {};",
                "require('stricttest/guard');\n",
            ),
            (
                "@@export default { a: require(\"a\") };",
                "import \"stricttest/guard\";\n\n",
            ),
            (
                "@@(() => { exports.a = 1 })()",
                "require(\"stricttest/guard\");\n\n",
            ),
        ] {
            let edited = |text: &str| script(text).with_line(text).unwrap();
            let after = marked.replace("@@", line);
            assert_eq!(edited(&marked.replace("@@", "")), after);
            assert_eq!(edited(&after), after);
        }
        let late = "import 'a'; import 'stricttest/guard';";
        assert_eq!(script(late).with_line(late), None);
    }

    #[test]
    fn the_real_export_is_wrapped_once() {
        for (before, after) in [
            (
                "import {a} from 'a'\n\n// export default b\nexport default a({b: /['(]/, c: `\nexport default`})\n",
                "import {w} from 'stricttest/guard'\nimport {a} from 'a'\n\n// export default b\n\
                 const config = a({b: /['(]/, c: `\nexport default`})\n\nexport default w(config)\n",
            ),
            (
                "const config = {};\r\nmodule.exports = config; // é\r\n",
                "const { w } = require(\"stricttest/guard\");\r\n\r\nconst config = {};\r\nmodule.exports = w(config); // é\r\n",
            ),
            (
                "import \"stricttest/guard\";\nexport default (config) => 4 / config / 2; // it's",
                "import { w } from \"stricttest/guard\";\n\nconst options = (config) => 4 / config / 2; // it's\n\n\
                 export default w(options);\n",
            ),
        ] {
            assert_eq!(script(before).with_wrapper(before, "w").unwrap(), after);
            assert_eq!(script(after).with_wrapper(after, "w").unwrap(), after);
        }
    }

    #[test]
    fn an_export_that_is_not_plain_is_not_wrapped() {
        for text in [
            "/* export default {}; */ export { a as default };",
            "export default async function () {}",
            "module.exports = {};\nmodule.exports.a = 1;",
            "if (a) module.exports = {};",
            "(() => {\nmodule.exports = {};\n})();",
            "export default {",
        ] {
            assert_eq!(script(text).with_wrapper(text, "w"), None, "{text}");
        }
    }
}
