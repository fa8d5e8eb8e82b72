//! What to do about a blocked connection. People and agents paste what they are told, so no option is offered that
//! would open a development database, a credential or the Docker socket.

use std::net::{IpAddr, SocketAddr};
use std::path::Path;

use crate::base::text::{printable, quoted};
use crate::base::words::has_word;
use crate::options::caches::Cache;
use crate::options::target::{Engine, Target};
use crate::policy::net::Cause;

/// The defaults of Next.js, Angular, Astro, Vite, Storybook, Gatsby and webpack. Where the server's program can be
/// seen, its folder tells more.
const DEV_SERVER_PORTS: [u16; 10] = [3000, 3001, 4173, 4200, 4321, 5173, 5174, 6006, 8000, 8080];
const DOCKER_PORTS: [u16; 2] = [2375, 2376];
/// A second server of a kind usually takes one of the next ports.
const PORTS_AFTER_USUAL: u16 = 3;

/// Words in the path of a socket.
const CONTAINER_WORDS: [&str; 5] = ["docker", "podman", "containerd", "colima", "libvirt"];
const AGENT_WORDS: [&str; 9] = [
    "agent", "ssh", "gnupg", "keyring", "bus", "dbus", "systemd", "tmux", "password",
];

const DEV_SERVER: &str =
    "probably your dev server, with your data; let the tests start their own on another port";
const DOCKER: &str = "Docker could reach all of your files; start the containers before the run, and allow their databases";
const AGENT: &str =
    "it acts with your keys or your session; let the test start its own, or use a fake";
const METADATA: &str = "it hands out this machine's cloud credentials; give the test fake ones";
const ONLY_A_PORT: &str = "where a client insists on them, only the whole port can be allowed";

#[derive(Default)]
pub struct NetworkAdvice {
    pub text: String,
    /// For the settings that end the report.
    pub connect: Option<Target>,
    pub preserve: Option<&'static str>,
}

/// `shown` is the target as the report prints it.
pub fn advise(cause: Cause, target: &str, shown: &str, program: &str) -> NetworkAdvice {
    let address = target.parse::<SocketAddr>().ok();
    match (cause, address) {
        (Cause::ForeignServer, None) => about_socket(target, shown),
        (Cause::ForeignServer, Some(address)) => about_port(address.port()),
        (Cause::DatabaseServer(engine), Some(address)) => {
            about_server(engine, "localhost", address.port())
        }
        (Cause::Remote, Some(address)) => about_remote(address),
        (Cause::Lookup, _) => about_name(target, program),
        (Cause::OtherDatabase(engine), _) => about_database(engine, target),
        (Cause::DevServer, _) => only(DEV_SERVER),
        (Cause::NamelessLookup, _) => only("a name look-up; allow with --connect HOST:PORT"),
        (Cause::OtherProtocol, _) => only("only TCP, UDP and unix sockets can be guarded"),
        (Cause::WholeServer, _) => only(
            "a command that reaches beyond one database, as FLUSHALL does; use one that stays inside, such as FLUSHDB",
        ),
        (Cause::MaintenanceDatabase, _) => only(
            "open only to create and drop the allowed databases; point the tests at one of those",
        ),
        (Cause::UnreadableTraffic, _) => only(&format!(
            "turn off TLS and compression in the client; {ONLY_A_PORT}"
        )),
        (Cause::PerhapsWantsTls, _) => only(&format!(
            "the client left when TLS and compression were declined; {ONLY_A_PORT}"
        )),
        (Cause::AbstractSocket | Cause::DatabaseServer(_) | Cause::Remote, _) => {
            only("not started by this run")
        }
    }
}

fn about_socket(path: &str, shown: &str) -> NetworkAdvice {
    if let Some((engine, port)) = Engine::of_socket(Path::new(path)) {
        return about_server(engine, "localhost", port);
    }
    // The project's own folders may be called anything.
    if has_word(shown, &CONTAINER_WORDS) {
        return only(DOCKER);
    }
    if has_word(shown, &AGENT_WORDS) {
        return only(AGENT);
    }
    if has_word(
        shown,
        &["mysql", "mysqld", "mariadb", "redis", "valkey", "mongodb"],
    ) {
        return only(
            "a database server; connect by TCP, and allow only the tests' database by its URL",
        );
    }
    let start = if shown.contains('/') { "" } else { "./" };
    let option = quoted(&format!("{start}{shown}"));
    NetworkAdvice {
        text: format!("not started by this run; allow with --connect {option}"),
        connect: Some(Target::Socket(path.into())),
        preserve: None,
    }
}

fn about_port(port: u16) -> NetworkAdvice {
    match engine_near(port) {
        Some(engine) => about_server(engine, "localhost", port),
        None if DOCKER_PORTS.contains(&port) => only(DOCKER),
        None if DEV_SERVER_PORTS.contains(&port) => only(DEV_SERVER),
        None => offer("not started by this run; ", &port.to_string()),
    }
}

fn about_remote(address: SocketAddr) -> NetworkAdvice {
    let (host, is_metadata) = match address.ip() {
        IpAddr::V4(host) => (host.to_string(), host.is_link_local()),
        IpAddr::V6(host) => (format!("[{host}]"), host.segments()[..2] == [0xfd00, 0xec2]),
    };
    match engine_near(address.port()) {
        _ if is_metadata => only(METADATA),
        Some(engine) => about_server(engine, &host, address.port()),
        None if DOCKER_PORTS.contains(&address.port()) => only(DOCKER),
        None => offer("", &address.to_string()),
    }
}

/// A question holds no port, so the settings get that of HTTPS, which opens no database.
fn about_name(name: &str, program: &str) -> NetworkAdvice {
    if name.starts_with("metadata.google.internal") {
        return only(METADATA);
    }
    // A test that fetches from such a host itself has no use for the tool's cache.
    if let Some(cache) = Cache::of_host(name).filter(|_| program != "node") {
        return NetworkAdvice {
            text: format!(
                "a download that your cache may hold; allow with --preserve {}",
                cache.name
            ),
            connect: None,
            preserve: Some(cache.name),
        };
    }
    match Target::parse_text(&format!("https://{name}"), "") {
        // The run chose the name, and `a@b` would parse as the host `b`.
        Ok(target) if !name.contains(['@', ':', '/']) => NetworkAdvice {
            text: format!(
                "a name look-up; allow with --connect {name}:PORT, or a database by its URL"
            ),
            connect: Some(target),
            preserve: None,
        },
        _ => only("a look-up of a name that no host has"),
    }
}

/// We have not seen which database the client wants.
fn about_server(engine: Engine, host: &str, port: u16) -> NetworkAdvice {
    let names = if engine == Engine::Redis {
        "1"
    } else {
        "*_test*"
    };
    let start = format!("a {engine} server; give the tests a database of their own, and ");
    offer(
        &start,
        &format!("{}://{host}:{port}/{names}", engine.scheme()),
    )
}

/// `target` is `HOST:PORT/NAME`.
fn about_database(engine: Engine, target: &str) -> NetworkAdvice {
    let url = format!("{}://{target}", engine.scheme());
    // The client chose the name, so it must not act as a pattern or as another part of a URL.
    let database = Target::of_url(&url).filter(|_| !target.contains(['%', '?']));
    match engine {
        _ if database.is_some_and(|it| it.is_test_database()) => offer("", &url),
        Engine::Redis => only(
            "database 0 holds your own keys; let the client select another, as in redis://localhost/1",
        ),
        _ => only("may be a development database; give the tests one with \"test\" in its name"),
    }
}

fn engine_near(port: u16) -> Option<Engine> {
    (port.saturating_sub(PORTS_AFTER_USUAL)..=port).find_map(Engine::of_port)
}

fn offer(start: &str, target: &str) -> NetworkAdvice {
    let Ok(target) = Target::parse_text(target, "") else {
        return only("no option can name it");
    };
    let option = quoted(&printable(&target.to_string()));
    NetworkAdvice {
        text: format!("{start}allow with --connect {option}"),
        connect: Some(target),
        preserve: None,
    }
}

fn only(text: &str) -> NetworkAdvice {
    NetworkAdvice {
        text: text.to_owned(),
        ..NetworkAdvice::default()
    }
}

#[cfg(test)]
mod tests {
    use super::Cause::*;
    use super::Engine::{Mongodb, Mysql, Postgres, Redis};
    use super::*;

    #[test]
    #[rustfmt::skip]
    fn an_option_is_offered_only_where_it_is_safe_to_paste() {
        for (cause, target, expected) in [
            (ForeignServer, "127.0.0.1:9999", "9999"),
            (ForeignServer, "/srv/mail.sock", "/srv/mail.sock"),
            (Remote, "192.0.2.1:443", "192.0.2.1:443"),
            (Lookup, "api.example.com", "api.example.com:443"),
            (ForeignServer, "[::1]:5432", "postgres://localhost/*_test*"),
            (ForeignServer, "127.0.0.1:6380", "redis://localhost:6380/1"),
            (ForeignServer, "/run/mysqld/mysqld.sock", "mysql://localhost/*_test*"),
            (DatabaseServer(Mysql), "127.0.0.1:4000", "mysql://localhost:4000/*_test*"),
            (Remote, "192.0.2.1:27017", "mongodb://192.0.2.1/*_test*"),
            (OtherDatabase(Postgres), "localhost:5432/shop_test", "postgres://localhost/shop_test"),
            (OtherDatabase(Redis), "cache:6379/2", "redis://cache/2"),
            (OtherDatabase(Redis), "localhost:6379/0", ""),
            (OtherDatabase(Postgres), "localhost:5432/app_dev", ""),
            (OtherDatabase(Mongodb), "localhost:27017/test*", ""),
            (OtherDatabase(Mysql), "localhost:3306/test?a", ""),
            (MaintenanceDatabase, "localhost:5432/postgres", ""),
            (WholeServer, "localhost:6379/*", ""),
            (UnreadableTraffic, "localhost:5432", ""),
            (DevServer, "127.0.0.1:9999", ""),
            (ForeignServer, "127.0.0.1:5173", ""),
            (ForeignServer, "/run/docker.sock", ""),
            (ForeignServer, "/run/user/1/podman/podman.sock", ""),
            (ForeignServer, "127.0.0.1:2375", ""),
            (ForeignServer, "/tmp/ssh-abc/agent.1", ""),
            (ForeignServer, "/srv/redis.sock", ""),
            (Remote, "169.254.169.254:80", ""),
            (Lookup, "$(a).example", ""),
        ] {
            let advice = advise(cause, target, target, "node");
            let offered = advice.connect.map(|it| it.to_string()).unwrap_or_default();
            assert_eq!(offered, expected, "{target}");
            assert_eq!(advice.text.contains("--connect"), !expected.is_empty(), "{target}");
        }
    }

    #[test]
    fn a_tools_download_is_answered_with_its_cache() {
        let advice = advise(Lookup, "nodejs.org", "nodejs.org", "node-gyp");
        assert_eq!(
            (advice.preserve, advice.connect),
            (Some("nodeGypHeaders"), None)
        );
    }
}
