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

pub fn is_secret(name: &str, value: &str) -> bool {
    CREDENTIAL_VARS.contains(&name) || name_reads_as_secret(name) || value_holds_secret(value)
}

pub fn words_of(name: &str) -> impl Iterator<Item = &str> {
    let parts = name.split(|letter: char| !letter.is_ascii_alphabetic());
    parts.filter(|word| !word.is_empty())
}

pub fn name_reads_as_secret(name: &str) -> bool {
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

/// Whether a value has the shape of a token that a large service issued.
pub fn looks_like_real_token(value: &str) -> bool {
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

/// Whether a setting may be the token of a service whose shape is not known. A secret that an application only
/// shares with itself, such as `JWT_SECRET`, is not.
pub fn may_be_service_token(name: &str, value: &str) -> bool {
    const SHORTEST_TOKEN: usize = 20;
    let name = name.to_ascii_uppercase();
    let is_named_so = ["TOKEN", "API_KEY", "APIKEY"]
        .iter()
        .any(|ending| name.ends_with(ending));
    let is_random = value.len() >= SHORTEST_TOKEN
        && value.contains(|letter: char| letter.is_ascii_digit())
        && !value.contains(' ');
    is_named_so && is_random
}

pub fn value_holds_secret(value: &str) -> bool {
    if looks_like_real_token(value) || value.contains("PRIVATE KEY-----") {
        return true;
    }

    if !value.contains("://") {
        return assigns_password(value) && !value.split([';', ' ']).any(names_local_server);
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
        value_holds_secret(line)
            || words.any(|word| name_reads_as_secret(word) || looks_like_real_token(word))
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

fn names_local_server(part: &str) -> bool {
    let Some((key, host)) = part.split_once('=') else {
        return false;
    };
    let is_key = |known: &&str| key.eq_ignore_ascii_case(known);
    ["host", "server", "source"].iter().any(is_key) && urls::is_local_host(host)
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
            assert!(looks_like_real_token(&value), "{value}");
        }
        for value in [
            "dummy",
            "ghp_fake",
            "sk-test-0123456789",
            "AKIAIOSFODNN7EXAMPLE",
            "ASIA_PACIFIC_NORTHEAST_1",
            "npm_config_a_very_long_name_of_some_setting",
        ] {
            assert!(!looks_like_real_token(value), "{value}");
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
            assert!(value_holds_secret(value), "{value}");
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
            assert!(!value_holds_secret(value), "{value}");
        }
    }
}
