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
    "sk_live_",
];

pub fn is_secret(name: &str, value: &str) -> bool {
    CREDENTIAL_VARS.contains(&name) || name_reads_as_secret(name) || value_holds_secret(value)
}

pub fn name_reads_as_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let is_separator = |letter: char| !letter.is_ascii_alphabetic();
    let words = || name.split(is_separator).filter(|word| !word.is_empty());
    let mut from_end = words().rev();
    let (last, before) = (from_end.next().unwrap_or_default(), from_end.next());
    if MEASURES.contains(&last) || (last == "IN" && before == Some("EXPIRES")) {
        return false;
    }
    let is_access_pair =
        |(first, second)| matches!(second, "KEY" | "KEYS" | "TOKENS") && OF_ACCESS.contains(&first);
    words().any(|word| ENDINGS.iter().any(|ending| word.ends_with(ending)))
        || words().zip(words().skip(1)).any(is_access_pair)
        || (LAST_WORDS.contains(&last)
            && before.map_or(last != "PWD", |word| !OF_NO_SECRET.contains(&word)))
}

pub fn value_holds_secret(value: &str) -> bool {
    const SHORTEST_TOKEN: usize = 24;
    if value.len() >= SHORTEST_TOKEN
        && (TOKEN_PREFIXES
            .iter()
            .any(|prefix| value.starts_with(prefix))
            || value.contains("PRIVATE KEY-----"))
    {
        return true;
    }
    let mut urls = urls::find_all(value).peekable();
    if urls.peek().is_none() {
        return assigns_password(value) && !value.split([';', ' ']).any(names_local_server);
    }
    urls.any(|url| !url.is_local() && (url.carries_password() || assigns_password(url.rest)))
}

/// Whether a tool's settings file may hold a secret. In doubt it does.
pub fn mentions_secret(settings: &str) -> bool {
    let mut lines = settings
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    lines.any(|line| {
        value_holds_secret(line) || line.split(['=', ' ', '{', '(']).any(name_reads_as_secret)
    })
}

/// As in a URL's query, or in a connection string such as `Server=db;Password=x`.
fn assigns_password(text: &str) -> bool {
    let pairs = text
        .split(['?', '&', ';', ' '])
        .filter_map(|part| part.split_once('='));
    pairs
        .filter(|(_, value)| !value.is_empty())
        .any(|(key, _)| key.eq_ignore_ascii_case("pwd") || name_reads_as_secret(key))
}

fn names_local_server(part: &str) -> bool {
    part.split_once('=').is_some_and(|(key, host)| {
        ["host", "server", "source"]
            .iter()
            .any(|known| key.eq_ignore_ascii_case(known))
            && urls::is_local_host(host)
    })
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
