//! How a secret reads: the words of its name, and the shapes of its value. Variables and files are judged by these.

use std::borrow::Cow;

use super::{urls, words};

/// A word that ends like this names a secret, as in `PGPASSWORD`.
#[rustfmt::skip]
const ENDINGS: &[&str] = &[
    "TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWORDS", "PASSWD", "PASSPHRASE", "PASSCODE", "PASSFILE", "ASKPASS",
    "SSHPASS", "CREDENTIAL", "CREDENTIALS", "APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY", "AUTHKEY", "WEBHOOK",
];
/// These count only as whole words: `MONKEY` and `BYPASS` are no secrets.
#[rustfmt::skip]
const WHOLE_WORDS: &[&str] = &[
    "KEY", "KEYS", "PASS", "PWD", "PW", "PAT", "CREDS", "MNEMONIC", "PHRASE", "PIN", "SALT", "PEPPER",
];
/// These count only as the last word: `AUTH_URL` is no secret.
#[rustfmt::skip]
const LAST_WORDS: &[&str] = &["AUTH", "AUTHORIZATION", "BEARER", "JWT", "COOKIE", "OTP", "KEYFILE", "KEYSTORE"];
/// `TOKENS` counts only after one of these, since `MAX_TOKENS` is a setting.
#[rustfmt::skip]
const OF_ACCESS: &[&str] = &["API", "ACCESS", "AUTH", "PRIVATE", "SIGNING", "ENCRYPTION", "MASTER", "SSH", "DEPLOY"];
/// After one of these, a whole word or a last word means no secret: `CACHE_KEY`, `SKIP_AUTH`.
#[rustfmt::skip]
const OF_NO_SECRET: &[&str] = &[
    "PUBLIC", "PUBLISHABLE", "CACHE", "SORT", "PRIMARY", "FOREIGN", "PARTITION", "PROJECT", "IDEMPOTENCY", "SKIP",
    "DISABLE", "ENABLE", "USE", "NO",
];
/// A name that ends in one of these describes a secret and does not hold it: `TOKEN_TTL`, `TOKEN_EXPIRES_IN`.
#[rustfmt::skip]
const DESCRIPTIONS: &[&str] = &[
    "LENGTH", "LIMIT", "COUNT", "SIZE", "BUDGET", "TTL", "TIMEOUT", "LIFETIME", "EXPIRY", "EXPIRES", "EXPIRATION",
    "SECONDS", "MINUTES", "HOURS", "DAYS", "MS", "ROUNDS", "ENABLED", "DISABLED", "REQUIRED", "TYPE", "NAME", "HEADER",
    "ISSUER", "AUDIENCE", "ALG", "ALGORITHM", "PREFIX", "PATH", "FILE", "DIR",
];
/// How the tokens of large services start.
#[rustfmt::skip]
const TOKEN_PREFIXES: &[&str] = &[
    "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "sk-ant-", "sk-proj-", "sk-svcacct-",
    "sk_live_", "rk_live_", "xapp-", "pypi-AgE", "AIzaSy", "dop_v1_", "shpat_",
];
/// These starts are common in other text, so at least this many letters and digits must follow, and nothing else.
#[rustfmt::skip]
const SHORT_TOKEN_PREFIXES: &[(&str, usize)] = &[("AKIA", 16), ("ASIA", 16), ("hf_", 30), ("npm_", 36), ("sk-", 40)];

/// The lists, each with what it is for.
pub const WORD_LISTS: [(&str, &[&str]); 5] = [
    ("Secret words, also as a word's ending", ENDINGS),
    ("Secret words, as whole words", WHOLE_WORDS),
    ("Secret words, as the last word", LAST_WORDS),
    ("No secret follows these words", OF_NO_SECRET),
    ("Last words that only describe a secret", DESCRIPTIONS),
];

pub type Word<'a> = Cow<'a, str>;

/// In capitals, and without the numbers of `API_KEY_2` and `DB1_HOST`.
pub fn words_of(name: &str) -> Vec<Word<'_>> {
    let mut all = Vec::with_capacity(4);
    for word in words::words(name) {
        let word = match word {
            "S3" | "s3" => word,
            _ => word.trim_end_matches(char::is_numeric),
        };
        match word.bytes().any(|byte| byte.is_ascii_lowercase()) {
            true => all.push(word.to_ascii_uppercase().into()),
            false if word.is_empty() => {}
            false => all.push(word.into()),
        }
    }
    all
}

/// Whether the last of these words is a secret word, other than `TOKENS`.
pub fn ends_in_secret_word(words: &[Word]) -> bool {
    let Some(last) = words.len().checked_sub(1) else {
        return false;
    };
    has_secret_ending(&words[last])
        || counts_as_one_of(WHOLE_WORDS, words, last)
        || counts_as_one_of(LAST_WORDS, words, last)
}

pub fn names_secret(name: &str) -> bool {
    has_secret_word(&words_of(name))
}

pub fn has_secret_word(words: &[Word]) -> bool {
    let is_description = match words {
        [.., before, last] if last == "IN" => before == "EXPIRES",
        [.., last] => DESCRIPTIONS.contains(&&**last),
        [] => false,
    };
    let is_secret_word = |index: usize| {
        let word = &words[index];
        has_secret_ending(word)
            || counts_as_one_of(WHOLE_WORDS, words, index)
            || (word == "TOKENS" && OF_ACCESS.contains(&word_before(words, index)))
    };
    ends_in_secret_word(words) || (!is_description && (0..words.len()).any(is_secret_word))
}

fn has_secret_ending(word: &str) -> bool {
    ENDINGS.iter().any(|ending| word.ends_with(ending))
}

fn counts_as_one_of(list: &[&str], words: &[Word], index: usize) -> bool {
    list.contains(&&*words[index]) && !OF_NO_SECRET.contains(&word_before(words, index))
}

fn word_before<'a>(words: &'a [Word], index: usize) -> &'a str {
    words[..index].last().map_or("", |word| word)
}

/// Its start, if the value has the shape of a token that a large service issued. That is real wherever it stands.
pub fn token_prefix(value: &str) -> Option<&'static str> {
    const SHORTEST_TOKEN: usize = 24;
    let is_long = |prefix: &&str| value.len() >= SHORTEST_TOKEN && value.starts_with(prefix);
    let is_short = |(prefix, shortest): &&(&str, usize)| {
        let rest = value.strip_prefix(prefix).unwrap_or_default();
        rest.len() >= *shortest && rest.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    let short = || Some(SHORT_TOKEN_PREFIXES.iter().find(is_short)?.0);
    let long = TOKEN_PREFIXES.iter().copied().find(is_long);
    let prefix = long.or_else(short)?;
    // Many suites take the keys of AWS's manuals as fakes, and our own placeholders keep a token's prefix.
    let is_fake = value.ends_with("EXAMPLE") || value.to_ascii_lowercase().contains("stricttest");
    (!is_fake).then_some(prefix)
}

/// Whether it holds a private key, a URL's password, or `password=x` and its like.
pub fn holds_secret(value: &str) -> bool {
    value.contains("PRIVATE KEY-----")
        || urls::find_all(value).any(|url| url.carries_password())
        || assigns_secret(value)
}

/// As in a URL's query, a connection string, a header or JSON.
fn assigns_secret(text: &str) -> bool {
    let in_name = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
    text.match_indices(['=', ':']).any(|(at, sign)| {
        let (before, after) = (text[..at].trim_end_matches(['"', '\'']), &text[at + 1..]);
        let before_name = before.trim_end_matches(in_name);
        let name = &before[before_name.len()..];
        if after.is_empty() || after.starts_with(['&', ';', '*']) {
            false
        } else if sign == "=" || after.starts_with([' ', '"', '\'']) {
            names_secret(name)
        } else {
            // A bare colon also parts a host from its port, and the words of `DEBUG=app:auth:login`.
            !before_name.ends_with(['/', '@', ':']) && has_secret_ending(&name.to_ascii_uppercase())
        }
    })
}

/// By its name or its value; either may be empty. The password of a local server, or of a service container of CI, is
/// no secret here.
pub fn is_secret(name: &str, value: &str) -> bool {
    let is_for_local_server = || {
        let pairs = value.split([';', ' ']).filter_map(urls::host_in_pair);
        let in_urls = urls::find_all(value).flat_map(|url| url.hosts.split(','));
        let mut hosts = in_urls.chain(pairs).peekable();
        hosts.peek().is_some() && hosts.all(urls::is_local_host)
    };
    names_secret(name)
        || token_prefix(value).is_some()
        || (holds_secret(value) && !is_for_local_server())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_read_as_secrets() {
        let secret = "GITLAB_TOKEN STRIPE_SECRET_KEY PGPASSWORD GEMINI_API_KEY npm_config__authToken SSH_ASKPASS \
            GOOGLE_APPLICATION_CREDENTIALS MYSQL_PWD DB_PASS SSHPASS OPENAI_KEY AZURE_DEVOPS_EXT_PAT TF_TOKEN_app_io \
            SLACK_WEBHOOK_URL SECRET_KEY_BASE API_KEY_2 KEY1 mailerApiKey SSH_PRIVATE_KEY_BASE64 REDISCLI_AUTH \
            ACCESS_TOKENS DB_PASS_PROD SEED_PHRASE HASH_SALT TOKEN_LOG_IN";
        let harmless = "TOKENIZERS_PARALLELISM MAX_TOKENS OLDPWD CACHE_KEY STRIPE_PUBLIC_KEY TOKEN_TTL KEYBOARD \
            PASSWORD_MIN_LENGTH JWT_TOKEN_EXPIRES_IN AUTHOR BYPASS SKIP_AUTH AUTH_URL PATH MONKEY TOKEN_TYPE \
            API_KEY_HEADER TLS_KEY_FILE SORT_KEY_ORDER _";
        for name in secret.split_whitespace() {
            assert!(names_secret(name), "{name}");
        }
        for name in harmless.split_whitespace() {
            assert!(!names_secret(name), "{name}");
        }
    }

    #[test]
    fn values_that_look_like_real_tokens() {
        for (prefix, length) in [("ghp_", 36), ("npm_", 36), ("AKIA", 16), ("sk-", 48)] {
            let value = format!("{prefix}{}", "X".repeat(length));
            assert_eq!(token_prefix(&value), Some(prefix));
        }
        for value in [
            "dummy",
            "ghp_fake",
            "sk-test-0123456789",
            "AKIAIOSFODNN7EXAMPLE",
            "AKIASTRICTTEST234567",
            "ASIA_PACIFIC_NORTHEAST_1",
            "npm_config_a_very_long_name_of_some_setting",
        ] {
            assert_eq!(token_prefix(value), None, "{value}");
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
            "Server=db.example.invalid;Database=shop;Pwd=fake",
            "-----BEGIN OPENSSH PRIVATE KEY-----\nfake",
            "ghp_fakefakefakefakefakefakefake",
            r#"{"user":"a","apiKey":"fake"}"#,
            "Authorization: Bearer fake",
            "id:1,secret:fake",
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
            "https://example.invalid/?mail=a@example.invalid&key=",
            "ssh://git@example.invalid/repo",
            "host=localhost password=fake",
            "rs=0:di=01;34",
            "auth:login,app:token:check,token:*",
        ] {
            assert!(!is_secret("", value), "{value}");
        }
    }
}
