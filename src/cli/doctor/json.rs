//! The findings for programs.

use serde_json::{Value, json};

use super::findings::{Findings, PrivateFile, Readiness};
use super::variables::JudgedVariable;

pub fn render(findings: &Findings) -> String {
    let report = json!({
        "config": { "problem": findings.config_problem },
        "guard": readiness(&findings.guard),
        "sandbox": readiness(&findings.sandbox),
        "files": findings.files.iter().map(file).collect::<Value>(),
        "variables": findings.variables.iter().map(variable).collect::<Value>(),
    });
    format!("{report:#}\n")
}

fn readiness(readiness: &Readiness) -> Value {
    json!({
        "starts": readiness.problem().is_none(),
        "inside": matches!(readiness, Readiness::Inside),
        "problem": readiness.problem(),
    })
}

fn file(file: &PrivateFile) -> Value {
    json!({
        "path": file.path,
        "holds": file.holds,
        "hiddenByFloors": file.is_hidden_by_floors,
        "hiddenByGuard": file.is_hidden_by_walls,
        "hiddenBySandbox": file.is_hidden_by_walls,
    })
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
