//! The findings for programs.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::findings::Findings;
use super::variables::JudgedVariable;
use crate::init::{Notes, Setup};

pub fn render(findings: &Findings) -> String {
    let report = json!({
        "config": { "problem": findings.config_problem },
        "project": findings.project.as_ref().map(project),
        "guard": findings.guard,
        "sandbox": findings.sandbox,
        "files": findings.files,
        "variables": findings.variables.iter().map(variable).collect::<Value>(),
    });
    format!("{report:#}\n")
}

fn project(setup: &Setup) -> Value {
    json!({
        "packages": paths(&setup.packages),
        "changes": by_file(&setup.draft.changes),
        "unguarded": by_file(&setup.draft.left),
        "outside": by_file(&setup.draft.outside),
        "proposed": setup.proposed.iter().map(ToString::to_string).collect::<Value>(),
        "barePorts": setup.bare_ports.iter().map(ToString::to_string).collect::<Value>(),
        "protected": paths(&setup.ignored.protected),
        "changeable": paths(&setup.ignored.changeable),
    })
}

fn paths<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Value {
    paths.into_iter().map(|it| it.to_string_lossy()).collect()
}

fn by_file(notes: &Notes) -> Value {
    let mut entries = Vec::new();
    for (file, texts) in &notes.0 {
        let entry = |text| json!({ "file": file.to_string_lossy(), "text": text });
        entries.extend(texts.iter().map(entry));
    }
    entries.into()
}

fn variable(variable: &JudgedVariable) -> Value {
    let [test_floor, process_floor, guard, sandbox] = variable.fates;
    json!({
        "name": variable.name,
        "group": variable.concern,
        "testFloor": test_floor,
        "processFloor": process_floor,
        "guard": guard,
        "sandbox": sandbox,
        "reason": variable.reason,
    })
}
