//! The findings for programs.

use serde_json::json;

use super::findings::{File, Findings, Variable};

pub fn render(findings: &Findings) -> String {
    let file = |file: &File| json!({ "path": file.path, "holds": file.holds, "hiddenByFloors": file.is_hidden_by_floors });
    let variable = |Variable {
                        name,
                        group,
                        fates: [test, process, sandbox],
                        reason,
                    }: &Variable| {
        json!({
            "name": name,
            "group": group.describe().0,
            "testFloor": test,
            "processFloor": process,
            "sandbox": sandbox,
            "reason": reason,
        })
    };
    let problem = &findings.sandbox_problem;
    let report = json!({
        "config": { "problem": findings.config_problem },
        "sandbox": { "starts": problem.is_none(), "inside": findings.is_inside_sandbox, "problem": problem },
        "files": findings.files.iter().map(file).collect::<Vec<_>>(),
        "variables": findings.variables.iter().map(variable).collect::<Vec<_>>(),
    });
    format!("{report:#}\n")
}
