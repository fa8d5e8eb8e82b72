//! What to do about a blocked connection. People and agents paste what they are told, so the settings get nothing that
//! would open a development database, a credential or a whole server.

use std::net::{IpAddr, SocketAddr};
use std::path::Path;

use super::settings::{Advice, Suggestion};
use crate::base::text::{printable, quoted, some_of};
use crate::base::words::has_word;
use crate::options::caches::Cache;
use crate::options::target::{Database, Engine, Suggestions, Target};
use crate::policy::net::NetworkCause;
use crate::variables::{PLACEHOLDER, Withheld};

/// The defaults of Next.js, Angular, Astro, Vite, Storybook, Gatsby and webpack.
const DEV_SERVER_PORTS: [u16; 10] = [3000, 3001, 4173, 4200, 4321, 5173, 5174, 6006, 8000, 8080];
const DOCKER_PORTS: [u16; 2] = [2375, 2376];
/// A second server of a kind usually takes one of the next ports.
const PORTS_AFTER_USUAL: u16 = 3;

const DEV_SERVER: &str =
    "probably your dev server, with your data; let the tests start their own on another port";
const DOCKER: &str = "Docker could reach all of your files; start the containers before the run, and allow their databases";
const METADATA: &str = "it hands out this machine's cloud credentials; give the test fake ones";

/// For a socket with one of these words in its path.
#[rustfmt::skip]
const SOCKETS: [(&[&str], &str); 3] = [
    (&["docker", "podman", "containerd", "colima", "libvirt"], DOCKER),
    (&["agent", "ssh", "gnupg", "keyring", "bus", "dbus", "systemd", "tmux", "password"],
        "it acts with your keys or your session; let the test start its own, or use a fake"),
    (&["mysql", "mysqld", "mariadb", "redis", "valkey", "mongodb"],
        "a database server; connect by TCP, and allow only the tests' database by its URL"),
];

/// `shown` is the target as the report prints it. `withheld` knows the databases that the project's settings name.
pub fn about_connection(
    cause: NetworkCause,
    target: &str,
    shown: &str,
    program: &str,
    withheld: &Withheld,
) -> Advice {
    let known = Suggestions(&withheld.databases);
    match (cause, target.parse::<SocketAddr>()) {
        _ if target.contains(PLACEHOLDER) => about_placeholder(withheld),
        (NetworkCause::ForeignServer, Ok(address)) => about_address(address, false, known),
        (NetworkCause::Remote, Ok(address)) => about_address(address, true, known),
        (NetworkCause::ForeignServer, Err(_)) => about_socket(target, shown, known),
        (NetworkCause::Lookup, _) => about_name(target, program),
        (NetworkCause::OtherDatabase(engine), _) => about_database(known, engine, target),
        _ => only(sentence_for(cause)),
    }
}

#[rustfmt::skip]
fn sentence_for(cause: NetworkCause) -> &'static str {
    match cause {
        NetworkCause::NamelessLookup => "a name look-up; allow with --connect HOST:PORT",
        NetworkCause::OtherProtocol => "only TCP, UDP and unix sockets can be guarded",
        NetworkCause::WholeServer => "a command that reaches beyond one database, as FLUSHALL does; use one that stays inside, such as FLUSHDB",
        NetworkCause::MaintenanceDatabase => "a system database, open only to create and drop the allowed ones; connect to one of those",
        NetworkCause::UnreadableTraffic => "turn off TLS and compression in the client; where it insists, only the whole port can be allowed",
        NetworkCause::PerhapsWantsTls => "the client left when TLS and compression were declined; where it insists, only the whole port can be allowed",
        _ => "not started by this run",
    }
}

fn about_placeholder(withheld: &Withheld) -> Advice {
    let names = some_of(withheld.hosts.iter().cloned());
    let start = match withheld.hosts.len() {
        0 => "the placeholder in a variable".to_owned(),
        1 => format!("the placeholder in {names}"),
        _ => format!("the placeholder in one of {names}"),
    };

    match Suggestions(&withheld.databases).local() {
        targets if targets.is_empty() => only(&format!(
            "{start}; give it a value for the tests in .env.test"
        )),
        targets => offer(&start, targets),
    }
}

fn about_socket(path: &str, shown: &str, known: Suggestions) -> Advice {
    if let Some((engine, port)) = Engine::of_socket(Path::new(path)) {
        return about_server(known, engine, "localhost", port);
    }
    // The project's own folders may be called anything, so the words are those of the short path.
    match SOCKETS.iter().find(|(words, _)| has_word(shown, words)) {
        Some((_, text)) => only(text),
        None if shown.contains('/') => about_whole_server(shown),
        None => about_whole_server(&format!("./{shown}")),
    }
}

fn about_address(address: SocketAddr, is_remote: bool, known: Suggestions) -> Advice {
    let port = address.port();
    let (host, is_metadata) = match address.ip() {
        _ if !is_remote => ("localhost".into(), false),
        IpAddr::V4(host) => (host.to_string(), host.is_link_local()),
        IpAddr::V6(host) => (format!("[{host}]"), host.segments()[..2] == [0xfd00, 0xec2]),
    };
    let named = known
        .0
        .iter()
        .find(|(it, _)| it.is_at(&format!("{host}:{port}")));
    let by_port = (port.saturating_sub(PORTS_AFTER_USUAL)..=port).find_map(Engine::of_port);
    match named.map(|(it, _)| it.engine).or(by_port) {
        _ if is_metadata => only(METADATA),
        Some(engine) => about_server(known, engine, &host, port),
        None if DOCKER_PORTS.contains(&port) => only(DOCKER),
        None if is_remote => about_whole_server(&address.to_string()),
        None if DEV_SERVER_PORTS.contains(&port) => only(DEV_SERVER),
        None => about_whole_server(&port.to_string()),
    }
}

fn about_whole_server(target: &str) -> Advice {
    let option = quoted(target);
    only(&format!(
        "not started by this run; let the tests start their own, since --connect {option} opens all that this server holds"
    ))
}

/// A question holds no port, so the settings get that of HTTPS, which opens no database.
fn about_name(name: &str, program: &str) -> Advice {
    // A test that fetches from such a host itself has no use for the tool's cache.
    if let Some(cache) = Cache::of_host(name).filter(|_| program != "node") {
        let text = format!(
            "a download that your cache may hold; allow with --preserve {}",
            cache.name
        );
        return (text, Some(Suggestion::Preserve(cache.name)));
    }
    match Target::parse_text(&format!("{name}:443"), "") {
        _ if name.starts_with("metadata.google.internal") => only(METADATA),
        // The run chose the name, which must not act as a wildcard or a path.
        Ok(target) if !name.contains(['*', '/']) => (
            format!("a name look-up; allow with --connect {name}:PORT, or a database by its URL"),
            Some(Suggestion::Connect(vec![target])),
        ),
        _ => only("a look-up of a name that no host has"),
    }
}

/// We have not seen which database the client wants.
fn about_server(known: Suggestions, engine: Engine, host: &str, port: u16) -> Advice {
    let server = format!("{host}:{port}");
    let targets = known.among(|it| it.engine == engine && it.is_at(&server));
    if !targets.is_empty() {
        return offer(&format!("a {engine} server"), targets);
    }
    let (which, name) = match engine {
        Engine::Redis => ("other than 0", "NUMBER"),
        _ => ("with \"test\" in its name", "NAME"),
    };
    let url = format!("{}://{server}/{name}", engine.scheme());
    only(&format!(
        "a {engine} server; give the tests a database {which}, and allow it with --connect {url}"
    ))
}

/// `target` is `HOST:PORT/NAME`.
fn about_database(known: Suggestions, engine: Engine, target: &str) -> Advice {
    let name = target.split_once('/').map_or("", |(_, name)| name);
    // The client chose the name, so it must not act as another part of a URL.
    let tried = Target::of_url(&format!("{}://{target}", engine.scheme()))
        .filter(|_| !name.contains(['%', '?']));
    match tried
        .as_ref()
        .and_then(|it| known.for_database(it.database()?))
    {
        Some(target) => offer("not in connect", vec![target]),
        None if engine.is_system_database(name) => only(
            "a system database, with the server's users and settings; let the test use its own",
        ),
        None if engine == Engine::Redis => {
            only("holds your own keys; let the client select another database, and allow that")
        }
        None => only("may be a development database; give the tests one with \"test\" in its name"),
    }
}

fn offer(start: &str, databases: Vec<Database>) -> Advice {
    let targets: Vec<_> = databases.into_iter().map(Target::Database).collect();
    let option =
        |target: &Target| format!(" --connect {}", quoted(&printable(&target.to_string())));
    let options: String = targets.iter().map(option).collect();
    (
        format!("{start}; allow with{options}"),
        Some(Suggestion::Connect(targets)),
    )
}

fn only(text: &str) -> Advice {
    (text.to_owned(), None)
}

#[cfg(test)]
mod tests {
    use super::Engine::{Mongodb, Mysql, Postgres, Redis};
    use super::NetworkCause::*;
    use super::*;

    /// The sentence, and the targets for the settings. A URL that starts with `+` is in a file for tests.
    fn advised(cause: NetworkCause, target: &str, urls: &str) -> (String, String) {
        let mut withheld = Withheld::default();
        withheld.hosts.insert("PGHOST".into());
        for url in urls.split_whitespace() {
            let target = Target::of_url(url.trim_start_matches('+')).unwrap();
            withheld
                .databases
                .push((target.database().unwrap().clone(), url.starts_with('+')));
        }
        let (text, setting) = about_connection(cause, target, target, "node", &withheld);
        let Some(Suggestion::Connect(targets)) = setting else {
            return (text, String::new());
        };
        let targets: Vec<_> = targets.iter().map(Target::to_string).collect();
        (text, targets.join(" "))
    }

    #[test]
    #[rustfmt::skip]
    fn the_settings_get_this_projects_test_databases_and_no_others() {
        let shop = "postgres://localhost/shop_dev postgres://127.0.0.1/shop_test +redis://localhost/2";
        for (cause, target, urls, expected) in [
            (ForeignServer, "[::1]:5432", shop, "postgres://127.0.0.1/shop_test*"),
            (ForeignServer, "/tmp/.s.PGSQL.5432", shop, "postgres://127.0.0.1/shop_test*"),
            (ForeignServer, "127.0.0.1:5433", shop, ""),
            (ForeignServer, "127.0.0.1:4000", "mysql://localhost:4000/a_test", "mysql://localhost:4000/a_test*"),
            (ForeignServer, "127.0.0.1:6379", shop, "redis://localhost/2-15"),
            (ForeignServer, "127.0.0.1:6379", "redis://localhost/2", ""),
            (ForeignServer, "127.0.0.1:6379", "+redis://localhost/2 redis://localhost/3", "redis://localhost/2"),
            (ForeignServer, "127.0.0.1:3306", "+mysql://localhost/shop", ""),
            (Remote, "192.0.2.1:5432", shop, ""),
            (Lookup, PLACEHOLDER, shop, "postgres://127.0.0.1/shop_test* redis://localhost/2-15"),
            (Lookup, PLACEHOLDER, "postgres://stage/shop_test", ""),
            (OtherDatabase(Postgres), "localhost:5432/shop_test_3", "", "postgres://localhost/shop_test*"),
            (OtherDatabase(Postgres), "localhost:5432/a_test", "postgres://localhost/a_testimony", "postgres://localhost/a_test"),
            (OtherDatabase(Redis), "cache:6379/2", "", "redis://cache/2-15"),
            (OtherDatabase(Redis), "localhost:6379/0", "", ""),
            (OtherDatabase(Postgres), "localhost:5432/app_dev", "", ""),
            (OtherDatabase(Mongodb), "localhost:27017/test*", "", ""),
            (OtherDatabase(Mysql), "localhost:3306/test?a", "", ""),
            (Lookup, "api.example.com", "", "api.example.com:443"),
            (Lookup, "*", "", ""),
            (Lookup, "$(a).example", "", ""),
        ] {
            assert_eq!(advised(cause, target, urls).1, expected, "{target} {urls}");
        }
    }

    #[test]
    #[rustfmt::skip]
    fn what_is_not_safe_to_paste_is_only_explained() {
        for (cause, target, expected) in [
            (ForeignServer, "127.0.0.1:9999", "--connect 9999 opens all that this server holds"),
            (ForeignServer, "mail.sock", "--connect ./mail.sock opens all"),
            (Remote, "192.0.2.1:3000", "--connect 192.0.2.1:3000 opens all"),
            (ForeignServer, "127.0.0.1:6380", "--connect redis://localhost:6380/NUMBER"),
            (Remote, "192.0.2.1:27017", "--connect mongodb://192.0.2.1:27017/NAME"),
            (Lookup, PLACEHOLDER, "the placeholder in PGHOST; give it a value"),
            (OtherDatabase(Mongodb), "localhost:27017/admin", "a system database"),
            (OtherDatabase(Mysql), "localhost:3306/mysql", "a system database"),
            (ForeignServer, "127.0.0.1:5173", "dev server"),
            (ForeignServer, "/run/user/1/podman/podman.sock", "Docker"),
            (ForeignServer, "127.0.0.1:2375", "Docker"),
            (ForeignServer, "/tmp/ssh-abc/agent.1", "your keys"),
            (ForeignServer, "/srv/redis.sock", "a database server"),
            (Remote, "169.254.169.254:80", "cloud credentials"),
            (Lookup, "metadata.google.internal", "cloud credentials"),
        ] {
            let (text, targets) = advised(cause, target, "");
            assert!(text.contains(expected) && targets.is_empty(), "{target}: {text}");
        }
    }

    #[test]
    fn a_tools_download_is_answered_with_its_cache() {
        let (_, setting) =
            about_connection(Lookup, "nodejs.org", "", "node-gyp", &Withheld::default());
        assert!(setting == Some(Suggestion::Preserve("nodeGypHeaders")));
    }
}
