//! A config in JavaScript or TypeScript. The line goes before its first statement, so only its head is understood.

use std::path::Path;

use super::{MODULE, line_end_of};

pub const IMPORT: &str = r#"import "stricttest/guard";"#;

/// A comment with one of these is about the whole file, and works only at its top.
const ABOUT_THE_FILE: [&str; 10] = [
    "/// <",
    "@ts-check",
    "@ts-nocheck",
    "@jest-config-loader",
    "@flow",
    "@license",
    "Copyright",
    "SPDX-",
    "eslint-env",
    "eslint-disable ",
];

pub fn is_script(file: &Path) -> bool {
    let extensions = ["js", "mjs", "cjs", "ts", "mts", "cts"];
    extensions
        .iter()
        .any(|it| file.extension() == Some(it.as_ref()))
}

/// Xo, which often runs in the same script, fails on an import that binds no name.
pub fn new_config(is_linted_by_xo: bool) -> &'static str {
    if is_linted_by_xo {
        "import guard from 'stricttest/guard';\n\nguard();\n\nconst config = {};\n\nexport default config;\n"
    } else {
        "import \"stricttest/guard\";\n\nexport default {};\n"
    }
}

/// In the file's kind of module, with its quotes and its use of semicolons, since a linter may check those.
pub fn line_for(file: &Path, text: &str) -> String {
    let code = &text[head_of(text).code..];
    let has_statement = |starts: &[&str]| {
        let mut statements = code.split(['\n', ';']).map(str::trim_start);
        statements.any(|it| starts.iter().any(|start| it.starts_with(start)))
    };
    let is_module = match file.extension().and_then(|it| it.to_str()) {
        Some("mjs" | "mts") => true,
        Some("cjs") => false,
        _ => {
            has_statement(&["export ", "export{"])
                || !(code.contains("exports") || code.contains("require("))
        }
    };
    let quote = if code.matches('\'').count() > code.matches('"').count() {
        '\''
    } else {
        '"'
    };
    let has_semicolons = code.lines().any(|line| line.trim_end().ends_with(';'));
    // Without one, a line that starts with a bracket would go on with the call.
    let end = if has_semicolons || code.starts_with(['(', '[', '`']) {
        ";"
    } else {
        ""
    };
    if is_module {
        format!("import {quote}{MODULE}{quote}{end}")
    } else {
        format!("require({quote}{MODULE}{quote}){end}")
    }
}

/// `None` where the line stands further down, and so has to be moved.
pub fn start_with(text: &str, line: &str) -> Option<String> {
    let head = head_of(text);
    let loads_guard = |statement: &str| {
        let statement = statement.trim_start();
        statement.contains(MODULE)
            && ["import", "require"]
                .iter()
                .any(|it| statement.starts_with(it))
    };
    let mut statements = text[head.code..].split(['\n', ';']);
    if statements.next().is_some_and(loads_guard) {
        return Some(text.to_owned());
    }
    if statements.any(loads_guard) {
        return None;
    }
    let (before, after) = text.split_at(head.kept_on_top);
    let end = line_end_of(text);
    let missing_end = if before.is_empty() || before.ends_with('\n') {
        ""
    } else {
        end
    };
    Some(format!("{before}{missing_end}{line}{end}{after}"))
}

/// Positions in the text.
struct Head {
    /// The end of the last comment or directive that must stay above the line. The comments after it are about the
    /// first statement, as a `@type` is.
    kept_on_top: usize,
    /// The start of the first statement.
    code: usize,
}

fn head_of(text: &str) -> Head {
    let mut kept_on_top = 0;
    let mut rest = text.trim_start();
    while let Some((item, after)) = split_head_item(rest) {
        rest = after.trim_start();
        let space = &after[..after.len() - rest.len()];
        let is_apart = space.matches('\n').count() > 1;
        if is_apart || !item.starts_with('/') || ABOUT_THE_FILE.iter().any(|it| item.contains(it)) {
            let whole_lines = space.rfind('\n').map_or(0, |at| at + 1);
            kept_on_top = text.len() - after.len() + whole_lines;
        }
    }
    let code = text.len() - rest.len();
    Head { kept_on_top, code }
}

/// A comment, a `#!` line or a `"use strict"`, and what follows it.
fn split_head_item(text: &str) -> Option<(&str, &str)> {
    let length = if text.starts_with("//") || text.starts_with("#!") {
        text.find(['\r', '\n']).unwrap_or(text.len())
    } else if let Some(comment) = text.strip_prefix("/*") {
        comment.find("*/")? + "/**/".len()
    } else {
        let directives = [
            r#""use strict";"#,
            "'use strict';",
            r#""use strict""#,
            "'use strict'",
        ];
        directives.iter().find(|it| text.starts_with(**it))?.len()
    };
    Some(text.split_at(length))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_comes_before_all_code_and_parts_no_comment_from_its_subject() {
        // `@@` stands for the line.
        for (name, marked, line) in [
            (
                "a.ts",
                "@@import a from 'a'\nexport default a\n",
                "import 'stricttest/guard'\n",
            ),
            (
                "a.js",
                "@@/** @type {A} */\r\nmodule.exports = {};\r\n",
                "require(\"stricttest/guard\");\r\n",
            ),
            (
                "a.js",
                "#!/bin/node\n'use strict';\n\n@@exports.a = 'a';",
                "require('stricttest/guard');\n",
            ),
            (
                "a.ts",
                "/// <reference types=\"a\" />\n@@// b\nexport default {};",
                "import \"stricttest/guard\";\n",
            ),
            (
                "a.ts",
                "/** @jest-config-loader a */\n@@export default {};",
                "import \"stricttest/guard\";\n",
            ),
            (
                "a.mjs",
                "// Ours\n\n@@// import \"stricttest/guard\";\na;",
                "import \"stricttest/guard\";\n",
            ),
            (
                "a.cts",
                "@@import type A from 'a';\nmodule.exports = {};",
                "require('stricttest/guard');\n",
            ),
            (
                "a.js",
                "@@export default { a: require(\"a\") };",
                "import \"stricttest/guard\";\n",
            ),
            (
                "a.cjs",
                "@@(() => {})()",
                "require(\"stricttest/guard\");\n",
            ),
        ] {
            let edited = |text: &str| start_with(text, &line_for(Path::new(name), text)).unwrap();
            let after = marked.replace("@@", line);
            assert_eq!(edited(&marked.replace("@@", "")), after);
            assert_eq!(edited(&after), after);
        }
    }

    #[test]
    fn a_line_that_is_not_first_is_not_written_twice() {
        assert_eq!(
            start_with("import 'a'; import 'stricttest/guard';", IMPORT),
            None
        );
    }
}
