//! What a run may reach: its own servers, and what `connect` names.

use std::net::{IpAddr, SocketAddr};
use std::path::Path;

use libc::{ECONNREFUSED, ENETUNREACH};

use super::files::Errno;
use super::run::RunPolicy;
use crate::options::target::{Database, Engine, Host, Names, Target};

pub const DNS_PORT: u16 = 53;

/// To sort the addresses of a name, glibc and musl connect a UDP socket to these ports, and send nothing.
const ROUTE_PROBE_PORTS: [u16; 2] = [0, 65535];

/// The C library asks these about users and groups, and they tell nothing else.
const USER_SERVICES: [&str; 5] = [
    "/run/systemd/userdb",
    "/run/nslcd/socket",
    "/run/samba/winbindd/pipe",
    "/run/winbindd/pipe",
    "/var/lib/sss/pipes/nss",
];

/// These would look up a host for the run. When they refuse, the C library turns to its files and to DNS.
const HOST_SERVICES: [&str; 3] = [
    "/run/nscd/socket",
    "/run/systemd/resolve/io.systemd.Resolve",
    "/run/avahi-daemon/socket",
];

/// A socket with a database's name in another folder may be a proxy's, and lead to production.
const DATABASE_SOCKET_FOLDERS: [&str; 6] = [
    "/tmp",
    "/run/postgresql",
    "/run/mysqld",
    "/var/lib/mysql",
    "/run/mongodb",
    "/run/redis",
];

#[derive(Clone, Copy)]
pub enum Destination<'a> {
    Internet(Endpoint<'a>),
    Socket {
        /// With its symlinks resolved.
        path: &'a Path,
        /// Whether the path of a target leads to it.
        is_named: bool,
    },
    /// A unix socket that has no file.
    Abstract,
}

#[derive(Clone, Copy)]
pub struct Endpoint<'a> {
    pub address: SocketAddr,
    pub traffic: Traffic,
    /// Whether the address is one of this machine's.
    pub is_local: bool,
    /// Whether the system's settings name it as a DNS server.
    pub is_name_server: bool,
    /// The hosts of the targets that have been seen at this address.
    pub names: &'a [String],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Traffic {
    Tcp,
    /// Sends nothing yet.
    UdpConnect,
    Datagram,
}

/// Whose server would get the traffic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    Nobody,
    Run,
    /// Also where the run shares the port with another program.
    Other,
}

#[derive(Debug, PartialEq)]
pub enum NetworkVerdict {
    Allow,
    /// Allow it through the relay, which keeps it to these databases.
    Relay(Gate),
    /// Block the DNS question, if one is sent. Go connects to port 53 only to sort a name's addresses.
    BlockQuestion,
    /// Refuse without an entry in the report, since nothing is kept from the run.
    Fail(Errno),
    Block(NetworkCause),
}

/// The databases that a connection to one server may use.
#[derive(Clone, Debug, PartialEq)]
pub struct Gate {
    pub engine: Engine,
    /// `HOST:PORT`, as the target has it.
    pub server: String,
    pub names: Vec<Names>,
}

/// Why a connection, or something on it, was blocked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NetworkCause {
    ForeignServer,
    AbstractSocket,
    Remote,
    Lookup,
    NamelessLookup,
    OtherProtocol,
    OtherDatabase(Engine),
    /// A command that reaches beyond one database, such as `FLUSHALL`.
    WholeServer,
    /// A statement that `postgres`, `template1` or `mysql` does not admit.
    MaintenanceDatabase,
    /// TLS, compression, or not this database's protocol.
    UnreadableTraffic,
    /// A MySQL client left after TLS was declined. So does a mere test of the port, so this is only a hint.
    PerhapsWantsTls,
}

impl Gate {
    pub fn allows(&self, name: &str) -> bool {
        self.names.iter().any(|names| names.contains(name)) || is_prismas_shadow(name)
    }

    /// One port has one server, so the first target says which engine that is.
    fn of<'a>(databases: impl Iterator<Item = &'a Database>) -> Option<Self> {
        let mut databases = databases.peekable();
        let first = *databases.peek()?;
        let of_engine = databases.filter(|it| it.engine == first.engine);
        Some(Self {
            engine: first.engine,
            server: format!("{}:{}", first.host, first.port),
            names: of_engine.map(|it| it.names.clone()).collect(),
        })
    }
}

/// `prisma migrate` tries its migrations on a database with this prefix and a new UUID, and then drops that.
fn is_prismas_shadow(name: &str) -> bool {
    const UUID_LENGTH: usize = 36;
    let id = name.strip_prefix("prisma_migrate_shadow_db_");
    let is_in_uuid = |letter: char| letter.is_ascii_hexdigit() || letter == '-';
    id.is_some_and(|id| id.len() == UUID_LENGTH && id.chars().all(is_in_uuid))
}

pub fn decide(policy: &RunPolicy, destination: Destination, owner: Owner) -> NetworkVerdict {
    match (destination, owner) {
        (_, Owner::Run) => NetworkVerdict::Allow,
        (Destination::Internet(endpoint), _) => decide_endpoint(policy, endpoint, owner),
        (_, Owner::Nobody) => NetworkVerdict::Fail(ECONNREFUSED),
        (Destination::Socket { path, is_named }, _) => decide_socket(policy, path, is_named),
        (Destination::Abstract, _) => NetworkVerdict::Block(NetworkCause::AbstractSocket),
    }
}

fn decide_endpoint(policy: &RunPolicy, endpoint: Endpoint, owner: Owner) -> NetworkVerdict {
    let Endpoint { traffic, .. } = endpoint;
    let port = endpoint.address.port();
    let is_open = policy.targets.iter().any(|target| match target {
        Target::Ports { host, ports } => ports.contains(&port) && endpoint.is_at(host),
        _ => false,
    });
    let is_here = |database: &&Database| match &database.host {
        host if host.is_loopback() => endpoint.is_local,
        // A name may have addresses that we have not seen, and a wider target must not open those.
        Host::Name(_) if is_open => true,
        host => endpoint.is_at(host),
    };
    let databases = databases(policy).filter(|it| it.port == port && traffic == Traffic::Tcp);
    if let Some(gate) = Gate::of(databases.filter(is_here)) {
        return NetworkVerdict::Relay(gate);
    }
    if is_open || (endpoint.is_name_server && lets_lookups_through(policy)) {
        return NetworkVerdict::Allow;
    }
    if traffic != Traffic::Tcp && port == DNS_PORT {
        return NetworkVerdict::BlockQuestion;
    }
    let is_route_probe = traffic == Traffic::UdpConnect && ROUTE_PROBE_PORTS.contains(&port);
    match owner {
        Owner::Nobody if is_route_probe || traffic == Traffic::Datagram => NetworkVerdict::Allow,
        // The kernel would refuse too, but a server could start in between, or later get what a UDP socket writes.
        Owner::Nobody => NetworkVerdict::Fail(ECONNREFUSED),
        _ if endpoint.is_local => NetworkVerdict::Block(NetworkCause::ForeignServer),
        _ if is_route_probe => NetworkVerdict::Fail(ENETUNREACH),
        _ => NetworkVerdict::Block(NetworkCause::Remote),
    }
}

fn decide_socket(policy: &RunPolicy, path: &Path, is_named: bool) -> NetworkVerdict {
    let is_in = |places: &[&str]| places.iter().any(|place| path.starts_with(place));
    let is_folder = |folder: &&str| path.parent() == Some(Path::new(folder));
    let server = Engine::of_socket(path);
    let server = server.filter(|_| is_named || DATABASE_SOCKET_FOLDERS.iter().any(is_folder));
    let is_here = |it: &&Database| it.host.is_loopback() && server == Some((it.engine, it.port));
    if let Some(gate) = Gate::of(databases(policy).filter(is_here)) {
        return NetworkVerdict::Relay(gate);
    }
    match is_in(&HOST_SERVICES) {
        _ if is_named || is_in(&USER_SERVICES) => NetworkVerdict::Allow,
        true if lets_lookups_through(policy) => NetworkVerdict::Allow,
        true => NetworkVerdict::Fail(ECONNREFUSED),
        false => NetworkVerdict::Block(NetworkCause::ForeignServer),
    }
}

impl Endpoint<'_> {
    fn is_at(&self, host: &Host) -> bool {
        let address = self.address.ip();
        match host {
            Host::Local => self.is_local,
            Host::Address(named) => *named == address,
            Host::Name(name) => self.names.contains(name),
            // What is sent to a group comes back to this machine too.
            Host::AnyRemote => {
                let is_broadcast = address == IpAddr::from([255; 4]);
                !self.is_local && !address.is_multicast() && !is_broadcast
            }
        }
    }
}

fn databases(policy: &RunPolicy) -> impl Iterator<Item = &Database> {
    policy.targets.iter().filter_map(Target::database)
}

/// An X server listens on a file, and on an abstract socket of the same name, which its clients try first.
pub fn is_second_name_of_file(abstract_name: &str) -> bool {
    let display = abstract_name.strip_prefix("/tmp/.X11-unix/X");
    display.is_some_and(|number| number.parse::<u16>().is_ok())
}

/// A host that is named by a target has to be looked up, and the run then may look up any name.
pub fn lets_lookups_through(policy: &RunPolicy) -> bool {
    let mut servers = policy.targets.iter().filter_map(Target::server);
    servers.any(|(host, _)| matches!(host, Host::Name(_) | Host::AnyRemote))
}

/// Whether a DNS question is about this machine, which every resolver answers from its files in the end. It is asked
/// when `/etc/hosts` lacks one of the two families, and again with each search domain.
pub fn is_about_localhost(name: &str, search_domains: &[String]) -> bool {
    let name = name.to_ascii_lowercase();
    match name.strip_prefix("localhost.") {
        Some(domain) => search_domains.iter().any(|it| it == domain),
        None => name == "localhost",
    }
}

#[cfg(test)]
mod tests {
    use super::Owner::{Nobody, Other, Run};
    use super::Traffic::{Datagram, Tcp, UdpConnect};
    use super::*;

    fn policy(targets: &str) -> RunPolicy {
        let mut policy = RunPolicy::default();
        let parse = |text| Target::parse_text(text, "connect").unwrap();
        policy.targets = targets.split_whitespace().map(parse).collect();
        policy
    }

    fn shown(verdict: NetworkVerdict) -> String {
        match verdict {
            NetworkVerdict::Relay(gate) => {
                let names: Vec<_> = gate.names.iter().map(Names::to_string).collect();
                format!("Relay {}", names.join(" "))
            }
            NetworkVerdict::Block(cause) => format!("{cause:?}"),
            NetworkVerdict::Fail(_) => "Fail".into(),
            verdict => format!("{verdict:?}"),
        }
    }

    /// This machine is also 192.0.2.1, `db` is 192.0.2.2, and the name servers end in 53.
    fn reach(targets: &str, traffic: Traffic, address: &str, owner: Owner) -> String {
        let address: SocketAddr = address.parse().unwrap();
        let host = address.ip().to_string();
        let endpoint = Endpoint {
            address,
            traffic,
            is_local: address.ip().is_loopback() || host == "192.0.2.1",
            is_name_server: host.ends_with(".53") && address.port() == DNS_PORT,
            names: &Vec::from_iter((host == "192.0.2.2").then(|| "db".to_owned())),
        };
        let destination = Destination::Internet(endpoint);
        shown(decide(&policy(targets), destination, owner))
    }

    #[test]
    #[rustfmt::skip]
    fn each_target_opens_what_the_manual_says_and_no_more() {
        for (targets, address, expected) in [
            ("", "127.0.0.1:5432", "ForeignServer"),
            ("", "192.0.2.2:443", "Remote"),
            ("5432", "127.0.0.1:5432", "Allow"),
            ("5432", "[::1]:5432", "Allow"),
            ("5432", "192.0.2.1:5432", "Allow"),
            ("5432", "127.0.0.1:5433", "ForeignServer"),
            ("5432", "192.0.2.2:5432", "Remote"),
            ("127.0.0.1:80", "127.0.0.2:80", "ForeignServer"),
            ("192.0.2.3:80", "192.0.2.3:80", "Allow"),
            ("db:80", "192.0.2.2:80", "Allow"),
            ("db:80", "192.0.2.2:81", "Remote"),
            ("db:80", "192.0.2.3:80", "Remote"),
            ("32768-60999", "127.0.0.1:32768", "Allow"),
            ("32768-60999", "127.0.0.1:60999", "Allow"),
            ("32768-60999", "127.0.0.1:61000", "ForeignServer"),
            ("32768-60999", "192.0.2.2:40000", "Remote"),
            ("db:*", "192.0.2.2:7", "Allow"),
            ("db:*", "192.0.2.3:7", "Remote"),
            ("*:443", "192.0.2.3:443", "Allow"),
            ("*:443", "192.0.2.3:80", "Remote"),
            ("*", "[2001:db8::1]:80", "Allow"),
            ("*", "127.0.0.1:80", "ForeignServer"),
            ("*", "192.0.2.1:80", "ForeignServer"),
            ("*", "224.0.0.251:5353", "Remote"),
            ("http://db", "192.0.2.2:80", "Allow"),
            ("https://db", "192.0.2.2:443", "Allow"),
            ("https://db", "192.0.2.2:80", "Remote"),
            ("postgres://localhost/a", "127.0.0.1:5432", "Relay a"),
            ("postgres://127.0.0.1/a", "[::1]:5432", "Relay a"),
            ("postgres://localhost/a", "127.0.0.1:5433", "ForeignServer"),
            ("postgres://localhost/a", "192.0.2.2:5432", "Remote"),
            ("mysql://db/a mysql://db/b* mysql://localhost/c", "192.0.2.2:3306", "Relay a b*"),
            ("mongodb://db/a", "192.0.2.3:27017", "Remote"),
            ("redis://localhost/1-15 mysql://localhost:6379/0", "127.0.0.1:6379", "Relay 1-15"),
        ] {
            assert_eq!(reach(targets, Tcp, address, Other), expected, "{targets} {address}");
        }
    }

    #[test]
    fn the_port_of_a_database_is_relayed_whatever_else_covers_it() {
        for (targets, address) in [
            ("5432 postgres://localhost/a", "127.0.0.1:5432"),
            ("1-65535 postgres://127.0.0.1/a", "192.0.2.1:5432"),
            ("db:* postgres://192.0.2.2/a", "192.0.2.2:5432"),
            ("* postgres://db/a", "192.0.2.3:5432"),
        ] {
            assert_eq!(reach(targets, Tcp, address, Other), "Relay a", "{targets}");
        }
    }

    #[test]
    #[rustfmt::skip]
    fn the_owner_and_the_kind_of_traffic_count() {
        let database = "postgres://localhost/a";
        for (targets, traffic, address, owner, expected) in [
            ("", Tcp, "127.0.0.1:80", Run, "Allow"),
            (database, Tcp, "127.0.0.1:5432", Run, "Allow"),
            (database, Tcp, "127.0.0.1:5432", Nobody, "Relay a"),
            (database, Datagram, "127.0.0.1:5432", Other, "ForeignServer"),
            ("", Tcp, "127.0.0.1:80", Nobody, "Fail"),
            ("", UdpConnect, "127.0.0.1:80", Nobody, "Fail"),
            ("", Datagram, "127.0.0.1:80", Nobody, "Allow"),
            ("", UdpConnect, "127.0.0.1:0", Nobody, "Allow"),
            ("", UdpConnect, "192.0.2.2:65535", Other, "Fail"),
            ("", Datagram, "192.0.2.2:65535", Other, "Remote"),
        ] {
            assert_eq!(reach(targets, traffic, address, owner), expected, "{traffic:?} {address} {owner:?}");
        }
    }

    #[test]
    #[rustfmt::skip]
    fn names_are_looked_up_only_where_a_target_needs_it() {
        for (targets, address, expected) in [
            ("", "192.0.2.53:53", "BlockQuestion"),
            ("5432 192.0.2.2:80 redis://localhost/1", "127.0.0.53:53", "BlockQuestion"),
            ("db:80", "192.0.2.53:53", "Allow"),
            ("redis://db/1", "192.0.2.53:53", "Allow"),
            ("*:443", "127.0.0.53:53", "Allow"),
            ("db:80", "192.0.2.3:53", "BlockQuestion"),
        ] {
            assert_eq!(reach(targets, UdpConnect, address, Other), expected, "{targets} {address}");
        }
    }

    #[test]
    #[rustfmt::skip]
    fn a_socket_is_open_if_it_is_named_or_an_allowed_databases_usual_one() {
        let database = "postgres://localhost/a";
        for (targets, path, is_named, expected) in [
            ("", "/run/docker.sock", false, "ForeignServer"),
            ("", "/run/docker.sock", true, "Allow"),
            ("", "/run/systemd/userdb/io.systemd.Multiplexer", false, "Allow"),
            ("", "/run/nscd/socket", false, "Fail"),
            ("db:80", "/run/nscd/socket", false, "Allow"),
            (database, "/run/postgresql/.s.PGSQL.5432", false, "Relay a"),
            (database, "/tmp/.s.PGSQL.5432", true, "Relay a"),
            (database, "/srv/.s.PGSQL.5432", true, "Relay a"),
            (database, "/tmp/.s.PGSQL.5433", false, "ForeignServer"),
            (database, "/tmp/cloudsql/.s.PGSQL.5432", false, "ForeignServer"),
            ("postgres://db/a", "/tmp/.s.PGSQL.5432", false, "ForeignServer"),
            ("mysql://localhost/a", "/run/mysqld/mysqld.sock", false, "Relay a"),
            ("mysql://localhost:3307/a", "/run/mysqld/mysqld.sock", false, "ForeignServer"),
            ("mongodb://localhost/a", "/tmp/mongodb-27017.sock", false, "Relay a"),
            ("redis://localhost/1", "/run/redis/redis-server.sock", false, "Relay 1"),
        ] {
            let socket = Destination::Socket { path: Path::new(path), is_named };
            assert_eq!(shown(decide(&policy(targets), socket, Other)), expected, "{targets} {path}");
        }
        for (owner, expected) in [(Run, "Allow"), (Nobody, "Fail"), (Other, "AbstractSocket")] {
            assert_eq!(shown(decide(&policy("*"), Destination::Abstract, owner)), expected);
        }
    }

    #[test]
    fn only_the_abstract_socket_of_a_display_counts_as_its_file() {
        assert!(is_second_name_of_file("/tmp/.X11-unix/X99"));
        assert!(!is_second_name_of_file(
            "/tmp/.X11-unix/X0/../../mysql.sock"
        ));
        assert!(!is_second_name_of_file("/run/nscd/socket"));
    }

    #[test]
    fn a_gate_admits_its_names_and_the_shadow_databases_of_prisma() {
        let targets = policy("postgres://localhost/app_test").targets;
        let gate = Gate::of(targets.iter().filter_map(Target::database)).unwrap();
        let shadow = "prisma_migrate_shadow_db_0b7f4c1e-52aa-4d0e-9c3b-7e1f20a9d6c4";
        assert!(gate.allows("app_test") && gate.allows(shadow));
        for name in ["app_dev", &shadow[..60], &shadow.replace('4', "x")] {
            assert!(!gate.allows(name), "{name}");
        }
    }

    #[test]
    fn only_localhost_itself_is_about_this_machine() {
        let search = ["corp.example".to_owned()];
        assert!(is_about_localhost("LocalHost", &search));
        assert!(is_about_localhost("localhost.corp.example", &search));
        assert!(!is_about_localhost("localhost.example.com", &search));
        assert!(!is_about_localhost("db.corp.example", &search));
    }
}
