//! What counts as a secret: a short list, and whatever reads like one by its name or its value.

use super::urls;

/// The same list as in the Go and Python packages named stricttest.
pub const CREDENTIAL_VARS: [&str; 18] = [
    "SSH_AUTH_SOCK",
    "GIT_ASKPASS",
    "GITHUB_TOKEN",
    "GH_TOKEN",
    "GITHUB_API_TOKEN",
    "NPM_TOKEN",
    "NODE_AUTH_TOKEN",
    "PYPI_TOKEN",
    "TWINE_PASSWORD",
    "TWINE_USERNAME",
    "CARGO_REGISTRY_TOKEN",
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "CLOUDFLARE_API_TOKEN",
    "CF_PAGES_API_TOKEN",
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
];

/// A word that ends like this is a secret, as in `PGPASSWORD` and `_authToken`.
const ENDINGS: &[&str] = &[
    "TOKEN",
    "SECRET",
    "SECRETS",
    "PASSWORD",
    "PASSWORDS",
    "PASSWD",
    "PASSPHRASE",
    "PASSCODE",
    "PASSFILE",
    "ASKPASS",
    "SSHPASS",
    "CREDENTIAL",
    "CREDENTIALS",
    "APIKEY",
    "ACCESSKEY",
    "SECRETKEY",
    "PRIVATEKEY",
    "AUTHKEY",
    "WEBHOOK",
];
/// These are too short or too common to count anywhere but as the last word.
const LAST_WORDS: &[&str] = &[
    "KEY",
    "KEYS",
    "PASS",
    "PWD",
    "PW",
    "PAT",
    "AUTH",
    "AUTHORIZATION",
    "BEARER",
    "JWT",
    "COOKIE",
    "CREDS",
    "OTP",
    "MNEMONIC",
    "KEYFILE",
    "KEYSTORE",
];
/// Before `KEY` or `TOKENS`, these make a secret wherever the pair stands.
const OF_ACCESS: &[&str] = &[
    "API",
    "ACCESS",
    "AUTH",
    "PRIVATE",
    "SIGNING",
    "ENCRYPTION",
    "MASTER",
    "SSH",
    "DEPLOY",
];
/// Before a last word, these say that it is no secret: `CACHE_KEY`, `SKIP_AUTH`.
const OF_NO_SECRET: &[&str] = &[
    "PUBLIC",
    "PUBLISHABLE",
    "CACHE",
    "SORT",
    "PRIMARY",
    "FOREIGN",
    "PARTITION",
    "PROJECT",
    "IDEMPOTENCY",
    "SKIP",
    "DISABLE",
    "ENABLE",
    "USE",
    "NO",
    "OLD",
    "INIT",
];
/// A name that ends in one of these describes a secret and does not hold it: `TOKEN_TTL`.
const MEASURES: &[&str] = &[
    "LENGTH",
    "LIMIT",
    "COUNT",
    "SIZE",
    "BUDGET",
    "TTL",
    "TIMEOUT",
    "LIFETIME",
    "EXPIRY",
    "EXPIRES",
    "EXPIRATION",
    "SECONDS",
    "MINUTES",
    "HOURS",
    "DAYS",
    "MS",
    "ROUNDS",
    "ENABLED",
    "DISABLED",
    "REQUIRED",
    "ALGORITHM",
];
/// How the tokens of large services start.
const TOKEN_PREFIXES: &[&str] = &[
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "sk-ant-",
    "sk-proj-",
    "sk-svcacct-",
    "sk_live_",
    "rk_live_",
    "xapp-",
    "pypi-AgE",
    "AIzaSy",
    "dop_v1_",
    "shpat_",
];
/// These starts are common in other text, so at least this many letters and digits must follow, and nothing else.
const SHORT_TOKEN_PREFIXES: &[(&str, usize)] = &[
    ("AKIA", 16),
    ("ASIA", 16),
    ("hf_", 30),
    ("npm_", 36),
    ("sk-", 40),
];

/// How sure it is that a variable holds something real.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    None,
    /// Its name or its value reads as a secret. One for tests may be among these.
    Secret,
    /// A well-known credential, or a random text under a name such as `MAIL_API_KEY`. Only a committed one is a fake.
    Credential,
    /// It has the shape of a token that a large service issued, and is real wherever it stands.
    Token,
}

impl Secrecy {
    pub fn of(name: &str, value: &str) -> Self {
        if has_token_shape(value) {
            Self::Token
        } else if CREDENTIAL_VARS.contains(&name) {
            Self::Credential
        } else if name_reads_as_secret(name) {
            let name = name.to_ascii_uppercase();
            let is_services = ["TOKEN", "API_KEY", "APIKEY"]
                .iter()
                .any(|it| name.ends_with(it));
            if is_services && looks_random(value) {
                Self::Credential
            } else {
                Self::Secret
            }
        } else if value_holds_secret(value) {
            Self::Secret
        } else {
            Self::None
        }
    }
}

/// Either may be empty, to ask about the other alone.
pub fn is_secret(name: &str, value: &str) -> bool {
    Secrecy::of(name, value) > Secrecy::None
}

/// Whether a machine may have made it, as it makes a key.
pub fn looks_random(text: &str) -> bool {
    text.len() >= 20 && text.contains(|it: char| it.is_ascii_digit()) && !text.contains(' ')
}

pub fn words_of(name: &str) -> impl Iterator<Item = &str> {
    let parts = name.split(|letter: char| !letter.is_ascii_alphabetic());
    parts.filter(|word| !word.is_empty())
}

fn name_reads_as_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let mut before = "";
    let mut last = "";
    let mut has_secret_word = false;
    for word in words_of(&name) {
        before = last;
        last = word;
        has_secret_word |= ENDINGS.iter().any(|ending| word.ends_with(ending));
        has_secret_word |= matches!(word, "KEY" | "KEYS" | "TOKENS") && OF_ACCESS.contains(&before);
    }
    if has_secret_word {
        return !MEASURES.contains(&last) && (before, last) != ("EXPIRES", "IN");
    }
    LAST_WORDS.contains(&last) && !OF_NO_SECRET.contains(&before) && (before, last) != ("", "PWD")
}

fn has_token_shape(value: &str) -> bool {
    const SHORTEST_TOKEN: usize = 24;
    let has_prefix = |prefix: &&str| value.len() >= SHORTEST_TOKEN && value.starts_with(prefix);
    let has_short_prefix = |(prefix, shortest): &(&str, usize)| {
        let rest = value.strip_prefix(prefix).unwrap_or_default();
        rest.len() >= *shortest && rest.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    let has_shape =
        TOKEN_PREFIXES.iter().any(has_prefix) || SHORT_TOKEN_PREFIXES.iter().any(has_short_prefix);
    // That is how the keys in AWS's manuals end, which many suites use as fakes.
    has_shape && !value.ends_with("EXAMPLE")
}

fn value_holds_secret(value: &str) -> bool {
    if value.contains("PRIVATE KEY-----") {
        return true;
    }

    if !value.contains("://") {
        return assigns_password(value)
            && !value
                .split([';', ' '])
                .any(|it| urls::host_in_pair(it).is_some_and(urls::is_local_host));
    }
    let mut remote = urls::find_all(value).filter(|url| !url.is_local());
    remote.any(|url| url.carries_password() || assigns_password(url.rest))
}

/// Whether a tool's settings file may hold a secret. In doubt it does.
pub fn mentions_secret(settings: &str) -> bool {
    let is_comment = |line: &&str| line.trim_start().starts_with('#');
    let mut lines = settings.lines().filter(|line| !is_comment(line));
    lines.any(|line| {
        let mut words = line.split(['=', ' ', '{', '(', '"', '\'']);
        is_secret("", line) || words.any(|word| is_secret(word, word))
    })
}

/// As in a URL's query, or in a connection string such as `Server=db;Password=x`.
fn assigns_password(text: &str) -> bool {
    let is_password = |part: &str| match part.split_once('=') {
        None | Some((_, "")) => false,
        Some((key, _)) => key.eq_ignore_ascii_case("pwd") || name_reads_as_secret(key),
    };
    text.split(['?', '&', ';', ' ']).any(is_password)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_read_as_secrets() {
        let secret = "GITLAB_TOKEN STRIPE_SECRET_KEY PGPASSWORD GEMINI_API_KEY npm_config__authToken SSH_ASKPASS \
            GOOGLE_APPLICATION_CREDENTIALS MYSQL_PWD DB_PASS SSHPASS OPENAI_KEY AZURE_DEVOPS_EXT_PAT TF_TOKEN_app_io \
            AWS_WEB_IDENTITY_TOKEN_FILE SLACK_WEBHOOK_URL SECRET_KEY_BASE API_KEY_2 apiKey SSH_PRIVATE_KEY_BASE64 \
            REDISCLI_AUTH ACCESS_TOKENS";
        let harmless = "TOKENIZERS_PARALLELISM MAX_TOKENS PWD OLDPWD CACHE_KEY STRIPE_PUBLIC_KEY TOKEN_TTL KEYBOARD \
            PASSWORD_MIN_LENGTH JWT_TOKEN_EXPIRES_IN AUTHOR BYPASS COMPASS SKIP_AUTH AUTH_URL PASS_RATE PATH MONKEY";
        for name in secret.split_whitespace() {
            assert!(name_reads_as_secret(name), "{name}");
        }
        for name in harmless.split_whitespace() {
            assert!(!name_reads_as_secret(name), "{name}");
        }
    }

    #[test]
    fn values_that_look_like_real_tokens() {
        for (prefix, length) in [("ghp_", 36), ("npm_", 36), ("AKIA", 16), ("sk-", 48)] {
            let value = format!("{prefix}{}", "X".repeat(length));
            assert!(has_token_shape(&value), "{value}");
        }
        for value in [
            "dummy",
            "ghp_fake",
            "sk-test-0123456789",
            "AKIAIOSFODNN7EXAMPLE",
            "ASIA_PACIFIC_NORTHEAST_1",
            "npm_config_a_very_long_name_of_some_setting",
        ] {
            assert!(!has_token_shape(value), "{value}");
        }
    }

    #[test]
    fn values_that_hold_secrets() {
        for value in [
            "postgres://app:fake@db.example.invalid/shop",
            "redis://:fake@cache.example.invalid:6379",
            "postgres://app:fa/k#e@db.example.invalid/shop",
            "postgres://app:fa@ke@db.example.invalid/shop",
            "postgres://app:fa@k/e@db.example.invalid/shop",
            "postgres://app:123/x@db.example.invalid/shop",
            "mongodb://app:fake@localhost:1,b.example.invalid:2/shop",
            "jdbc:postgresql://db.example.invalid/shop?user=app&password=fake",
            "sqlserver://db.example.invalid:1433;user=app;password=fake",
            "postgres://app:fake@localhost.example.invalid/shop",
            "postgres://app:fake@127.0.0.1.example.invalid/shop",
            "postgres://app:fake@[2001:db8::1]/shop",
            "https://0123456789abcdef0123456789abcdef@errors.example.invalid/1",
            "--index https://example.invalid/a --extra https://app:fake@example.invalid/b",
            "Server=db.example.invalid;Database=shop;Password=fake",
            "-----BEGIN OPENSSH PRIVATE KEY-----\nfake",
            "ghp_fakefakefakefakefakefakefake",
        ] {
            assert!(is_secret("", value), "{value}");
        }
        for value in [
            "postgres://app:fake@localhost/shop",
            "postgres://app:fake@127.0.0.1:5432/shop",
            "postgres://app:fake@[::1]:5432/shop",
            "postgres://app:fake@postgres:5432/shop",
            "postgres://localhost/shop?password=fake",
            "https://example.invalid:8443/@scope/name",
            "https://example.invalid/?mail=a@example.invalid",
            "ssh://git@example.invalid/repo",
            "host=localhost password=fake",
            "rs=0:di=01;34",
        ] {
            assert!(!is_secret("", value), "{value}");
        }
    }
}
