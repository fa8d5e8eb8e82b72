//! The lists of variables: each rule is a class, a reason and the names it covers.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use Class::{Agent, Allowed, Credential, Needed, OfShell, Redirector};

use crate::base::env::fold;
use crate::options::CREDENTIAL_VARS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    /// Goes, unless it is a committed fake.
    Credential,
    /// Goes, whoever set it.
    Redirector,
    /// Goes from a floor when inherited.
    Agent,
    /// Only `isolate` leaves it. It never gets a placeholder, and no failed run names it.
    OfShell,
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

const fn rule(class: Class, reason: &'static str, names: &'static str) -> NameRule {
    NameRule {
        class,
        reason,
        names,
    }
}

static CREDENTIAL: NameRule = rule(Credential, "a well-known credential", "");

#[rustfmt::skip]
static RULES: &[NameRule] = &[
    rule(Redirector, "points a tool at your settings, accounts or agents",
        "GOENV CARGO_HOME npm_config_* UV_CONFIG_FILE PIP_CONFIG_FILE GRADLE_USER_HOME pnpm_config_* PNPM_CONFIG_* \
         YARN_RC_FILENAME MISE_CACHE_DIR MISE_STATE_DIR CURL_HOME WGETRC NETRC DOCKER_CONFIG DOCKER_CERT_PATH \
         DOCKER_CONTEXT KUBECONFIG KUBERNETES_SERVICE_HOST GH_CONFIG_DIR VAULT_ADDR TF_WORKSPACE AZURE_CONFIG_DIR \
         AZURE_FEDERATED_TOKEN_FILE AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE \
         AWS_PROFILE AWS_DEFAULT_PROFILE AWS_CONTAINER_* CLOUDSDK_* PGSERVICEFILE PGPASSFILE GNUPGHOME GPG_AGENT_INFO \
         TMUX TMUX_TMPDIR KRB5CCNAME XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS SSH_AGENT_PID GNOME_KEYRING_CONTROL \
         WAYLAND_DISPLAY"),
    rule(Needed(Shown::Toolchain), "the root of a toolchain",
        "GOROOT PYENV_ROOT PYTHONHOME VIRTUAL_ENV CONDA_PREFIX RUSTUP_HOME JAVA_HOME PNPM_HOME BUN_INSTALL \
         DENO_INSTALL RBENV_ROOT GEM_HOME DOTNET_ROOT VOLTA_HOME ASDF_DATA_DIR NODENV_ROOT MISE_DATA_DIR"),
    rule(Redirector, "can point git at your repository or settings", "GIT_*"),
    rule(Redirector, "makes a shell or a tool run your own start-up files or editor",
        "ZDOTDIR BASH_ENV CDPATH EDITOR VISUAL PYTHONSTARTUP BASH_FUNC_*"),
    rule(Redirector, "holds a copy of the variables that a shell hook changed", "DIRENV_DIFF __MISE_DIFF"),
    rule(Redirector, "lets a test change the later steps of the CI job",
        "GITHUB_ENV GITHUB_OUTPUT GITHUB_PATH GITHUB_STATE GITHUB_STEP_SUMMARY"),
    rule(Agent, "makes tools behave differently under a coding agent",
        "AI_AGENT CLAUDECODE CLAUDE_* CURSOR_AGENT CURSOR_TRACE_ID CODEX_* GEMINI_CLI COPILOT_AGENT COPILOT_CLI \
         OPENCODE AUGMENT_AGENT GOOSE_PROVIDER JUNIE_*"),
    rule(OfShell, "a proxy setting",
        "HTTP_PROXY HTTPS_PROXY FTP_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy ftp_proxy all_proxy no_proxy"),
    rule(OfShell, "belongs to your terminal, editor or desktop",
        "OLDPWD LS_COLORS TERM_SESSION_ID ITERM_* KITTY_* ALACRITTY_* WEZTERM_* GHOSTTY_* VSCODE_* GNOME_* XDG_* \
         SESSION_MANAGER INVOCATION_ID SSH_TTY GPG_TTY HOMEBREW_* WSL_* STARSHIP_* LESSOPEN LESSCLOSE"),
    rule(Needed(Shown::Nothing), "finds programs",
        "PATH PATHEXT _ NODE_OPTIONS NVM_DIR NVM_BIN NVM_INC FNM_DIR FNM_MULTISHELL_PATH ASDF_DIR MANPATH \
         PKG_CONFIG_PATH LIBRARY_PATH CPATH"),
    rule(Needed(Shown::Program), "names a program",
        "NODE SHELL npm_execpath npm_node_execpath npm_config_node_gyp ESBUILD_BINARY_PATH \
         PUPPETEER_EXECUTABLE_PATH CYPRESS_RUN_BINARY MONGOMS_SYSTEM_BINARY"),
    rule(Needed(Shown::Paths), "finds libraries, modules or certificates",
        "LD_LIBRARY_PATH LD_PRELOAD DYLD_LIBRARY_PATH DYLD_FALLBACK_LIBRARY_PATH DYLD_FRAMEWORK_PATH NODE_PATH \
         NODE_ICU_DATA PYTHONPATH PERL5LIB RUBYLIB GEM_PATH CLASSPATH GIT_EXEC_PATH LOCALE_ARCHIVE NIX_LD \
         NIX_LD_LIBRARY_PATH TERMINFO TERMINFO_DIRS TZDIR NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSL_CERT_DIR \
         CURL_CA_BUNDLE REQUESTS_CA_BUNDLE AWS_CA_BUNDLE NIX_SSL_CERT_FILE PIP_CERT"),
    rule(Needed(Shown::Nothing), "says where the run is and how it was started",
        "PWD INIT_CWD TMPDIR TMP TEMP npm_lifecycle_event npm_lifecycle_script npm_package_json \
         npm_config_user_agent npm_config_npm_version npm_config_local_prefix STRICTTEST_*"),
    rule(Needed(Shown::Nothing), "connects a coverage tool, an editor or a debugger",
        "NODE_V8_COVERAGE NYC_* NODE_PRELOAD_* VSCODE_INSPECTOR_OPTIONS VITEST_VSCODE* VITEST_WS_ADDRESS \
         _JETBRAINS_* JB_DEBUG_FILE JB_IDE_HOST JB_IDE_PORT JB_PUBLISH_PORT JB_INTERPRETER_DIR PWDEBUG \
         PW_TEST_REPORTER PW_TEST_REPORTER_WS_ENDPOINT PW_TEST_CONNECT_WS_ENDPOINT PW_TEST_REUSE_CONTEXT \
         PW_TEST_SOURCE_TRANSFORM PW_TEST_SOURCE_TRANSFORM_SCOPE PW_TEST_HTML_REPORT_OPEN"),
    rule(Needed(Shown::Nothing), "the platform needs it",
        "SystemRoot SystemDrive windir ComSpec OS ProgramData ProgramFiles ProgramFiles(x86) ProgramW6432 \
         CommonProgramFiles CommonProgramFiles(x86) CommonProgramW6432 PSModulePath NUMBER_OF_PROCESSORS \
         PROCESSOR_* MSYSTEM __CF_USER_TEXT_ENCODING DEVELOPER_DIR SDKROOT"),
    rule(Allowed, "chooses a toolchain's version",
        "RUSTUP_TOOLCHAIN PYENV_VERSION RBENV_VERSION NODENV_VERSION ASDF_* MISE_* _VOLTA_TOOL_RECURSION"),
    rule(Allowed, "locale, time zone, terminal or colour",
        "LANG LANGUAGE LC_* TZ TERM TERM_PROGRAM TERM_PROGRAM_VERSION COLORTERM COLUMNS LINES NO_COLOR FORCE_COLOR \
         FORCE_TTY CLICOLOR CLICOLOR_FORCE COLOR WT_SESSION DISPLAY XAUTHORITY"),
    rule(Allowed, "turns telemetry off", "DO_NOT_TRACK"),
    rule(Allowed, "keeps an application from changing things", "DRY_RUN"),
    rule(Allowed, "the user's name", "USER LOGNAME USERNAME USERDOMAIN"),
    rule(Allowed, "Node or an npm script reads it",
        "CI GITHUB_ACTIONS NODE_ENV NODE_TEST_* NODE_CHANNEL_* NODE_UNIQUE_ID NODE_DEBUG* NODE_DISABLE_* NODE_NO_* \
         NODE_PENDING_* NODE_PRESERVE_* NODE_COMPILE_CACHE* NODE_RUN_* NODE_REDIRECT_WARNINGS \
         NODE_SKIP_PLATFORM_CHECK NODE_USE_SYSTEM_CA UV_THREADPOOL_SIZE UV_USE_IO_URING WATCH_REPORT_DEPENDENCIES \
         ELECTRON_RUN_AS_NODE npm_command npm_package_*"),
    rule(Allowed, "a test runner or a loader reads it",
        "TEST VITEST* TINYPOOL_* JEST_* MOCHA_* AVA_* TAP TAP_* _TAPJS_* TS_NODE_* TS_JEST* TSX_* SWC_NODE_* \
         BABEL_* C8_* __STRYKER_* UPDATE_SNAPSHOT DEBUG DEBUG_COLORS DEBUG_DEPTH"),
];

/// Each rule with all its names.
pub fn all() -> Vec<(&'static NameRule, Vec<&'static str>)> {
    let mut all = vec![(&CREDENTIAL, CREDENTIAL_VARS.to_vec())];
    for rule in RULES {
        all.push((rule, rule.names.split_ascii_whitespace().collect()));
    }
    all
}

struct Listing {
    exact: HashMap<Cow<'static, str>, &'static NameRule>,
    prefixes: Vec<(Cow<'static, str>, &'static NameRule)>,
}

static LISTING: LazyLock<Listing> = LazyLock::new(|| {
    let mut listing = Listing {
        exact: HashMap::with_capacity(256),
        prefixes: Vec::new(),
    };
    for (rule, names) in all() {
        for name in names {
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

/// The rule that lists this name, or else its start.
pub fn of(folded_name: &str) -> Option<&'static NameRule> {
    let mut prefixes = LISTING.prefixes.iter();
    let mut by_prefix = || prefixes.find(|(prefix, _)| folded_name.starts_with(&**prefix));
    by_name(folded_name).or_else(|| Some(by_prefix()?.1))
}

/// Whether programs need it by its full name, so that it stays whatever its value.
pub fn is_needed(folded_name: &str) -> bool {
    by_name(folded_name).is_some_and(|rule| matches!(rule.class, Class::Needed(_)))
}
