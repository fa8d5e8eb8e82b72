//! The lists of variables: each rule is a class, a reason and the names it covers. The table of tools adds names to
//! two of them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use crate::base::env::fold;
use crate::base::secrets::CREDENTIAL_VARS;
use crate::facts::tools::TOOLS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    /// Goes, unless it is a committed fake.
    Credential,
    /// Goes, whoever set it.
    Redirector,
    /// Goes when inherited.
    Agent,
    /// Is not on the allowlist, and is never replaced by a placeholder, which would break every request.
    Proxy,
    /// Stays, even under the real home. The sandbox shows what it names in the way given.
    Needed(Shown),
    /// Is on the allowlist, unless its value is a secret or leads into the real home.
    Allowed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shown {
    Nothing,
    /// A program, with what it needs to start.
    Program,
    /// A list of files or folders, as they are.
    Paths,
    /// The root of a toolchain, without its settings.
    Toolchain,
}

#[derive(Debug)]
pub struct NameRule {
    pub class: Class,
    pub reason: &'static str,
    /// Separated by spaces. A trailing `*` matches a prefix; a full name wins over one.
    pub names: &'static str,
}

static CREDENTIAL: NameRule = NameRule {
    class: Class::Credential,
    reason: "a well-known credential",
    names: "",
};

static TOOL_REDIRECTOR: NameRule = NameRule {
    class: Class::Redirector,
    reason: "points a tool at your settings, accounts or agents",
    names: "",
};

static TOOL_ROOT: NameRule = NameRule {
    class: Class::Needed(Shown::Toolchain),
    reason: "the root of a toolchain",
    names: "",
};

static RULES: &[NameRule] = &[
    NameRule {
        class: Class::Redirector,
        reason: "can point git at your repository or settings",
        names: "GIT_*",
    },
    NameRule {
        class: Class::Redirector,
        reason: "makes a shell or a tool run your own start-up files or editor",
        names: "ZDOTDIR BASH_ENV CDPATH EDITOR VISUAL PYTHONSTARTUP",
    },
    NameRule {
        class: Class::Redirector,
        reason: "holds a copy of the variables that a shell hook changed",
        names: "DIRENV_DIFF __MISE_DIFF",
    },
    NameRule {
        class: Class::Redirector,
        reason: "lets a test change the later steps of the CI job",
        names: "GITHUB_ENV GITHUB_OUTPUT GITHUB_PATH GITHUB_STATE GITHUB_STEP_SUMMARY",
    },
    NameRule {
        class: Class::Agent,
        reason: "makes tools behave differently under a coding agent",
        names: "AI_AGENT CLAUDECODE CLAUDE_* CURSOR_AGENT CURSOR_TRACE_ID CODEX_* GEMINI_CLI COPILOT_AGENT \
                COPILOT_CLI OPENCODE AUGMENT_AGENT GOOSE_PROVIDER JUNIE_*",
    },
    NameRule {
        class: Class::Proxy,
        reason: "a proxy setting",
        names: "HTTP_PROXY HTTPS_PROXY FTP_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy ftp_proxy \
                all_proxy no_proxy",
    },
    NameRule {
        class: Class::Needed(Shown::Nothing),
        reason: "finds programs",
        names: "PATH PATHEXT _ NODE_OPTIONS NVM_DIR NVM_BIN NVM_INC FNM_DIR FNM_MULTISHELL_PATH ASDF_DIR MANPATH \
                PKG_CONFIG_PATH LIBRARY_PATH CPATH",
    },
    NameRule {
        class: Class::Needed(Shown::Program),
        reason: "names a program",
        names: "NODE SHELL npm_execpath npm_node_execpath npm_config_node_gyp ESBUILD_BINARY_PATH \
                PUPPETEER_EXECUTABLE_PATH CYPRESS_RUN_BINARY",
    },
    NameRule {
        class: Class::Needed(Shown::Paths),
        reason: "finds libraries, modules or certificates",
        names: "LD_LIBRARY_PATH LD_PRELOAD DYLD_LIBRARY_PATH DYLD_FALLBACK_LIBRARY_PATH DYLD_FRAMEWORK_PATH \
                NODE_PATH NODE_ICU_DATA PYTHONPATH PERL5LIB RUBYLIB GEM_PATH CLASSPATH GIT_EXEC_PATH LOCALE_ARCHIVE \
                NIX_LD NIX_LD_LIBRARY_PATH TERMINFO TERMINFO_DIRS TZDIR NODE_EXTRA_CA_CERTS SSL_CERT_FILE \
                SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE AWS_CA_BUNDLE NIX_SSL_CERT_FILE PIP_CERT",
    },
    NameRule {
        class: Class::Needed(Shown::Nothing),
        reason: "says where the run is and how it was started",
        names: "PWD INIT_CWD TMPDIR TMP TEMP npm_lifecycle_event npm_lifecycle_script npm_package_json \
                npm_config_user_agent npm_config_npm_version npm_config_local_prefix STRICTTEST_*",
    },
    NameRule {
        class: Class::Needed(Shown::Nothing),
        reason: "connects a coverage tool or a debugger",
        names: "NODE_V8_COVERAGE NYC_* NODE_PRELOAD_* VSCODE_INSPECTOR_OPTIONS JB_DEBUG_FILE",
    },
    NameRule {
        class: Class::Needed(Shown::Nothing),
        reason: "the platform needs it",
        names: "SystemRoot SystemDrive windir ComSpec OS ProgramData ProgramFiles ProgramFiles(x86) ProgramW6432 \
                CommonProgramFiles CommonProgramFiles(x86) CommonProgramW6432 PSModulePath NUMBER_OF_PROCESSORS \
                PROCESSOR_* MSYSTEM __CF_USER_TEXT_ENCODING DEVELOPER_DIR SDKROOT",
    },
    NameRule {
        class: Class::Allowed,
        reason: "chooses a toolchain's version",
        names: "RUSTUP_TOOLCHAIN PYENV_VERSION RBENV_VERSION NODENV_VERSION ASDF_* MISE_* _VOLTA_TOOL_RECURSION",
    },
    NameRule {
        class: Class::Allowed,
        reason: "locale, time zone, terminal or colour",
        names: "LANG LANGUAGE LC_* TZ TERM TERM_PROGRAM TERM_PROGRAM_VERSION COLORTERM COLUMNS LINES NO_COLOR \
                FORCE_COLOR FORCE_TTY CLICOLOR CLICOLOR_FORCE COLOR WT_SESSION DISPLAY XAUTHORITY",
    },
    NameRule {
        class: Class::Allowed,
        reason: "turns telemetry off",
        names: "DO_NOT_TRACK",
    },
    NameRule {
        class: Class::Allowed,
        reason: "the user's name",
        names: "USER LOGNAME USERNAME USERDOMAIN",
    },
    NameRule {
        class: Class::Allowed,
        reason: "Node or an npm script reads it",
        names: "CI GITHUB_ACTIONS NODE_ENV NODE_TEST_* NODE_CHANNEL_* NODE_UNIQUE_ID NODE_DEBUG* NODE_DISABLE_* \
                NODE_NO_* NODE_PENDING_* NODE_PRESERVE_* NODE_COMPILE_CACHE* NODE_RUN_* NODE_REDIRECT_WARNINGS \
                NODE_SKIP_PLATFORM_CHECK NODE_USE_SYSTEM_CA UV_THREADPOOL_SIZE UV_USE_IO_URING \
                WATCH_REPORT_DEPENDENCIES ELECTRON_RUN_AS_NODE npm_command npm_package_*",
    },
    NameRule {
        class: Class::Allowed,
        reason: "a test runner or a loader reads it",
        names: "TEST VITEST* TINYPOOL_* JEST_* MOCHA_* AVA_* TAP TAP_* _TAPJS_* TS_NODE_* TS_JEST* TSX_* SWC_NODE_* \
                BABEL_* C8_* __STRYKER_* UPDATE_SNAPSHOT DEBUG DEBUG_COLORS DEBUG_DEPTH",
    },
];

struct Listing {
    exact: HashMap<Cow<'static, str>, &'static NameRule>,
    prefixes: Vec<(Cow<'static, str>, &'static NameRule)>,
}

static LISTING: LazyLock<Listing> = LazyLock::new(|| {
    let mut listing = Listing {
        exact: HashMap::with_capacity(256),
        prefixes: Vec::new(),
    };
    for name in CREDENTIAL_VARS {
        listing.exact.insert(fold(name), &CREDENTIAL);
    }
    let of_tools = TOOLS.iter().flat_map(|tool| {
        [
            (tool.redirectors, &TOOL_REDIRECTOR),
            (tool.roots, &TOOL_ROOT),
        ]
    });
    for (names, rule) in of_tools.chain(RULES.iter().map(|rule| (rule.names, rule))) {
        for name in names.split_ascii_whitespace() {
            match name.strip_suffix('*') {
                Some(prefix) => listing.prefixes.push((fold(prefix), rule)),
                None => _ = listing.exact.insert(fold(name), rule),
            }
        }
    }
    listing
});

/// The rule that lists this name in full.
pub fn by_name(folded_name: &str) -> Option<&'static NameRule> {
    LISTING.exact.get(folded_name).copied()
}

pub fn by_prefix(folded_name: &str) -> Option<&'static NameRule> {
    let mut prefixes = LISTING.prefixes.iter();
    let found = prefixes.find(|(prefix, _)| folded_name.starts_with(&**prefix));
    found.map(|(_, rule)| *rule)
}
