//! What an editor or a debugger that has started the run needs: its own socket, and its own code where the command
//! line does not name that. The run gets nothing else on this account.

use std::path::PathBuf;

use crate::base::env::Snapshot;
use crate::base::path_glob::PathGlob;
use crate::launch::Job;
use crate::options::Options;
use crate::options::target::{Host, Target};

/// Below the home: `.vscode`, `.vscode-server` and the same folder of each editor that is built on VS Code.
const PLAYWRIGHT_EXTENSION: &str = ".*/extensions/ms-playwright.playwright-*";

pub fn let_through(job: &Job, options: &mut Options) {
    options.connect.extend(sockets(&job.env));
    options.read.extend(debuggers_files(&job.env));
    // The extension names its reporter only over the connection, when the walls already stand.
    if job.command.iter().any(|word| word == "test-server") {
        options.read.extend(playwright_extensions(job));
    }
}

fn sockets(env: &Snapshot) -> Vec<Target> {
    let text = |name| env.get(name).and_then(|value| value.to_str());
    let ports = [
        // VS Code's Vitest extension.
        text("VITEST_WS_ADDRESS").and_then(|url| url.strip_prefix("ws://localhost:")),
        // The debugger of JetBrains' IDEs, and that of their older versions.
        text("JB_IDE_PORT"),
        text("JB_PUBLISH_PORT"),
    ];
    let ports = ports.into_iter().filter_map(|port| port?.parse().ok());
    let mut sockets: Vec<_> = ports
        .map(|port| Target::Ports {
            host: Host::Local,
            ports: port..=port,
        })
        .collect();
    sockets.extend(text("VSCODE_INSPECTOR_OPTIONS").and_then(debuggers_socket));
    sockets
}

/// VS Code's debugger appends its options as JSON, and the last count.
fn debuggers_socket(options: &str) -> Option<Target> {
    let last = options.rsplit(":::").find(|part| !part.is_empty())?;
    let json: serde_json::Value = serde_json::from_str(last).ok()?;
    let path = PathBuf::from(json["inspectorIpc"].as_str()?);
    path.is_absolute().then_some(Target::Socket(path))
}

fn playwright_extensions(job: &Job) -> Vec<PathBuf> {
    let home = job.facts.developer.home.as_ref();
    let glob = home.and_then(|it| PathGlob::new(it.join(PLAYWRIGHT_EXTENSION), "the home").ok());
    glob.map(|it| it.existing()).unwrap_or_default()
}

/// A debugger preloads one file, which starts others that lie beside it.
fn debuggers_files(env: &Snapshot) -> Vec<PathBuf> {
    let options = env.get("NODE_OPTIONS").unwrap_or_default();
    let words = shlex::split(&options.to_string_lossy()).unwrap_or_default();
    let beside = |preload: PathBuf| {
        if preload.ends_with("bootloader.js") {
            return Some(preload.with_file_name("watchdog.js"));
        }
        let is_jetbrains = preload.ends_with("nodeDebugInitializer/debugConnector.js");
        Some(preload.parent().filter(|_| is_jetbrains)?.to_owned())
    };
    let files = words.into_iter().map(PathBuf::from).filter_map(beside);
    files.filter(|it| it.is_absolute() && it.exists()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn opened(name: &str, value: &str) -> Vec<String> {
        let env: Snapshot = [(name.to_owned(), value.to_owned())].into_iter().collect();
        sockets(&env).iter().map(Target::to_string).collect()
    }

    #[test]
    fn a_variable_opens_one_local_port_or_nothing() {
        assert_eq!(opened("VITEST_WS_ADDRESS", "ws://localhost:4000"), ["4000"]);
        assert_eq!(opened("JB_IDE_PORT", "4001"), ["4001"]);
        for address in [
            "ws://example.com:4000",
            "ws://localhost:*",
            "ws://localhost:1-9",
            "",
        ] {
            assert!(opened("VITEST_WS_ADDRESS", address).is_empty(), "{address}");
        }
    }

    #[test]
    #[cfg(unix)]
    fn only_the_last_debugger_counts() {
        let options =
            r#":::{"inspectorIpc":"/tmp/old.sock"}:::{"inspectorIpc":"/tmp/new.sock"}:::"#;
        assert_eq!(
            opened("VSCODE_INSPECTOR_OPTIONS", options),
            ["/tmp/new.sock"]
        );
        assert!(opened("VSCODE_INSPECTOR_OPTIONS", ":::{").is_empty());
    }
}
