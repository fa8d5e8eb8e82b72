//! What holds for every reader, on conversations that are generated from a fixed seed.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::session::{Output, Session};
use super::sql::LONGEST_HELD;
use super::{mongodb, mysql, postgres, redis};
use crate::options::target::{Engine, Names};
use crate::policy::net::{Cause, Gate};

const ENGINES: [Engine; 4] = [
    Engine::Postgres,
    Engine::Mysql,
    Engine::Mongodb,
    Engine::Redis,
];
/// Stands in each message that the server must never get, and in no other.
const FORBIDDEN: &str = "FORBIDDEN";
const MYSQL_CAPABILITIES: u32 = 1 << 3 | 1 << 9 | 1 << 15;

pub fn gate(engine: Engine) -> Gate {
    let names = match engine {
        Engine::Redis => Names::Numbers(1..=20),
        _ => Names::Pattern("app_test*".into()),
    };
    Gate {
        engine,
        server: "db:1".into(),
        names: vec![names],
    }
}

fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|it| it == text.as_bytes())
}

fn postgres_startup(parameters: &str) -> Vec<u8> {
    postgres::message(0, &[&[0, 3, 0, 0], parameters.as_bytes(), b"\0"].concat())[1..].to_vec()
}

fn mysql_login(capabilities: u32, database: &str) -> Vec<u8> {
    let rest = format!("me\0\x02pw{database}\0plugin\0");
    mysql::packet(
        1,
        &[&capabilities.to_le_bytes()[..], &[0; 28], rest.as_bytes()].concat(),
    )
}

fn op_msg(fields: &[(&str, &str)]) -> Vec<u8> {
    let documents = mongodb::with_length(&[b"documents\0", &mongodb::document(&[])[..]].concat());
    let header = [7, 0, 2013, 0].map(u32::to_le_bytes).concat();
    mongodb::with_length(
        &[
            &header[..],
            &[1],
            &documents,
            &[0],
            &mongodb::document(fields),
        ]
        .concat(),
    )
}

fn op_query(namespace: &str, fields: &[(&str, &str)]) -> Vec<u8> {
    let header = [7, 0, 2004, 0].map(u32::to_le_bytes).concat();
    mongodb::with_length(
        &[
            &header,
            namespace.as_bytes(),
            &[0; 9],
            &mongodb::document(fields),
        ]
        .concat(),
    )
}

/// What opens a connection on an allowed database.
fn opening(engine: Engine) -> Vec<u8> {
    match engine {
        Engine::Postgres => postgres_startup("user\0me\0database\0app_test\0"),
        Engine::Mysql => mysql_login(MYSQL_CAPABILITIES, "app_test"),
        Engine::Mongodb => op_query("admin.$cmd", &[("ismaster", "")]),
        Engine::Redis => redis::command(&["SELECT", "1"]),
    }
}

#[rustfmt::skip]
fn messages(engine: Engine) -> Vec<Vec<u8>> {
    let long = "x".repeat(5000);
    match engine {
        Engine::Postgres => [
            (b'Q', "select 'a;''b', $q$ drop database x; $q$ /* /* */ */\0"),
            (b'P', "one\0drop database app_test_2\0\0\0"),
            (b'd', "Q\0\0\0\x05"),
            (b'S', ""),
            (b'Q', "select E'\\''; DROP DATABASE app_dev -- FORBIDDEN\0"),
            (b'P', "\0alter database \"app_dev\" owner to FORBIDDEN\0\0\0"),
        ].map(|(kind, body)| postgres::message(kind, body.as_bytes())).into(),
        Engine::Mysql => [
            (0, "\x03select 'it\\'s; use x' # '"),
            (0, "\x02app_test_2"),
            (0, "\x11me\0\x02pw\0"),
            (2, "\x02data of an upload"),
            (0, "\x03/*!1 use app_dev */ -- FORBIDDEN"),
            (0, "\x16drop schema `app_dev` # FORBIDDEN"),
            (0, "\x11FORBIDDEN\0\x02pwapp_dev\0"),
            (0, "\x08FORBIDDEN"),
        ].map(|(number, body)| mysql::packet(number, body.as_bytes())).into(),
        Engine::Mongodb => vec![
            op_msg(&[("insert", "users"), ("$db", "app_test")]),
            op_msg(&[("endSessions", ""), ("$db", "admin")]),
            op_msg(&[("renameCollection", "app_test.a"), ("to", "app_test.b"), ("$db", "admin")]),
            op_msg(&[("renameCollection", "app_test.a"), ("to", "app_dev.FORBIDDEN"), ("$db", "admin")]),
            op_msg(&[("drop", FORBIDDEN), ("ping", ""), ("$db", "app_dev")]),
            op_msg(&[("shutdown", FORBIDDEN), ("$db", "admin")]),
            op_query("app_dev.users", &[("ping", FORBIDDEN)]),
        ],
        Engine::Redis => vec![
            redis::command(&["set", "a", "*1\r\n$8\r\nFLUSHALL\r\n"]),
            redis::command(&["mset", "a", &long, "b", "2", "c", "3", "d", "4"]),
            redis::command(&["select", "2"]),
            b"PING\r\n".to_vec(),
            redis::command(&["FlushAll", &long, FORBIDDEN]),
            redis::command(&["move", FORBIDDEN, "0"]),
            redis::command(&["copy", "a", FORBIDDEN, "DB", "0", "REPLACE"]),
            redis::command(&["copy", &long, FORBIDDEN, "DB", "0"]),
            b"swapdb 0 1 FORBIDDEN\n".to_vec(),
        ],
    }
}

/// Sends the pieces as a client would. Redis answers each `SELECT` with `select_reply`.
fn converse<'a>(
    engine: Engine,
    pieces: impl IntoIterator<Item = &'a [u8]>,
    select_reply: &str,
) -> Output {
    let mut session = Session::new(gate(engine));
    let mut output = Output::default();
    for piece in pieces {
        session.read_client(piece, &mut output);
        while session.waits_for_server() {
            let replies = format!(
                "{select_reply}\r\n-ERR unknown command '{}'\r\n",
                redis::MARKER
            );
            session.read_server(replies.as_bytes(), &mut output);
            session.read_client(&[], &mut output);
        }
    }
    session.end_server(&mut output);
    output
}

fn split<'a>(bytes: &'a [u8], cuts: &[Index]) -> Vec<&'a [u8]> {
    let mut places: Vec<_> = cuts.iter().map(|cut| cut.index(bytes.len() + 1)).collect();
    places.extend([0, bytes.len()]);
    places.sort();
    places
        .windows(2)
        .map(|pair| &bytes[pair[0]..pair[1]])
        .collect()
}

fn conversation() -> impl Strategy<Value = (Engine, Vec<Vec<u8>>)> {
    select(&ENGINES[..]).prop_flat_map(|engine| (Just(engine), vec(select(messages(engine)), 0..8)))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_forbidden_message_is_refused_and_every_other_passes(
        (engine, messages) in conversation(),
        cuts in vec(any::<Index>(), 0..40),
    ) {
        let bytes = [opening(engine), messages.concat()].concat();
        let output = converse(engine, split(&bytes, &cuts), "+OK");
        let (forbidden, allowed): (Vec<_>, Vec<_>) = messages.iter().partition(|it| contains(it, FORBIDDEN));
        prop_assert!(!contains(&output.to_server, FORBIDDEN) && !output.is_closing);
        prop_assert_eq!(output.blocked.len(), forbidden.len());
        for message in allowed {
            prop_assert!(output.to_server.windows(message.len()).any(|it| it == message));
        }
    }

    #[test]
    fn damaged_input_gets_one_verdict_wherever_it_is_split(
        (engine, messages) in conversation(),
        damage in vec(any::<(Index, u8)>(), 0..4),
        cuts in vec(any::<Index>(), 0..40),
    ) {
        let mut bytes = [opening(engine), messages.concat()].concat();
        for (place, byte) in damage {
            *place.get_mut(&mut bytes) = byte;
        }
        let whole = converse(engine, [&bytes[..]], "+OK");
        prop_assert_eq!(&converse(engine, split(&bytes, &cuts), "+OK"), &whole);
        prop_assert_eq!(&converse(engine, bytes.chunks(1), "+OK"), &whole);
    }

    #[test]
    fn noise_never_reaches_the_server(engine in select(&ENGINES[..]), noise in vec(any::<u8>(), 8..200)) {
        // MySQL's packets have no mark that noise would lack, but a login is longer than this.
        let length = if engine == Engine::Mysql { noise.len().min(35) } else { noise.len() };
        let output = converse(engine, [&noise[..length]], "+OK");
        prop_assert!(!output.to_server.windows(8).any(|it| it == &noise[..8]));
    }

    #[test]
    fn replies_arrive_unchanged_wherever_they_are_split(
        engine in select(&[Engine::Postgres, Engine::Mongodb, Engine::Redis][..]),
        lines in vec("[-+$*:=>][0-9a-z]{0,3}x{0,300}\r\n", 0..10),
        cuts in vec(any::<Index>(), 0..20),
    ) {
        let bytes = lines.concat().into_bytes();
        let mut session = Session::new(gate(engine));
        let mut output = Output::default();
        for piece in split(&bytes, &cuts) {
            session.read_server(piece, &mut output);
        }
        prop_assert_eq!(output.to_client, bytes);
    }
}

fn blocked(engine: Engine, messages: &[Vec<u8>], select_reply: &str) -> Vec<String> {
    let output = converse(engine, [&messages.concat()[..]], select_reply);
    output
        .blocked
        .into_iter()
        .map(|(target, _)| target)
        .collect()
}

#[test]
fn a_postgres_connection_starts_only_on_an_allowed_database() {
    for (parameters, expected) in [
        ("user\0app_test\0", ""),
        ("user\0postgres\0", ""),
        ("user\0me\0database\0\0", "db:1/me"),
        ("database\0app_test\0database\0app_dev\0", "db:1/app_dev"),
        ("database\0app_test\0replication\0true\0", "db:1/*"),
        ("database\0app_test\0\0database\0app_dev\0", "db:1"),
    ] {
        let found = blocked(Engine::Postgres, &[postgres_startup(parameters)], "");
        assert_eq!(found.concat(), expected, "{parameters:?}");
    }
}

#[test]
fn a_mysql_login_may_name_no_database_but_not_another_or_compression() {
    for (capabilities, database, expected) in [
        (MYSQL_CAPABILITIES, "", ""),
        (MYSQL_CAPABILITIES, "app_dev", "db:1/app_dev"),
        (MYSQL_CAPABILITIES | 1 << 5, "app_test", "db:1"),
        (MYSQL_CAPABILITIES | 1 << 11, "app_test", "db:1"),
    ] {
        let found = blocked(Engine::Mysql, &[mysql_login(capabilities, database)], "");
        assert_eq!(found.concat(), expected, "{capabilities:x} {database}");
    }
}

#[test]
fn a_mysql_upload_is_not_taken_for_a_command_when_its_numbers_come_round() {
    let mut packets = vec![opening(Engine::Mysql)];
    packets.extend((2..600).map(|number: u32| mysql::packet(number as u8, b"\x02data")));
    packets.extend([mysql::packet(255, b""), mysql::packet(0, b"\x02app_dev")]);
    assert_eq!(blocked(Engine::Mysql, &packets, ""), ["db:1/app_dev"]);
}

#[test]
fn redis_is_on_database_0_until_a_select_has_succeeded() {
    for (commands, select_reply, expected) in [
        ("hello 3,info,subscribe a,flushdb", "+OK", "db:1/0"),
        ("select 1,flushdb", "+OK", ""),
        (
            "select 16,flushdb",
            "-ERR DB index is out of range",
            "db:1/0",
        ),
        ("select 1,flushdb", "+OK\r\n-NOAUTH", "db:1/0"),
        ("select 1,flushdb", "-NOAUTH\r\n>1\r\n$3\r\n+OK", "db:1/0"),
        ("select 1,reset,flushdb", "+OK", "db:1/0"),
        ("select 1,select 21,flushdb", "+OK", "db:1/21"),
        ("multi,select 1,exec,select 1,flushdb", "+OK", "db:1/*"),
        ("select 1,config set dir /,config get dir", "+OK", "db:1/*"),
    ] {
        let encode = |line: &str| redis::command(&line.split(' ').collect::<Vec<_>>());
        let messages: Vec<_> = commands.split(',').map(encode).collect();
        let found = blocked(Engine::Redis, &messages, select_reply);
        assert_eq!(found.concat(), expected, "{commands}");
    }
}

/// One message with this much padding before its last words.
fn large(engine: Engine, padding: usize, last_words: &str) -> Vec<u8> {
    let padding = "x".repeat(padding);
    let text = format!("select '{padding}'; {last_words}");
    match engine {
        Engine::Postgres => postgres::message(b'Q', format!("{text}\0").as_bytes()),
        Engine::Mysql => {
            let body = format!("\x03{text}");
            let parts = body.as_bytes().chunks(0xff_ffff).zip(0..);
            parts
                .flat_map(|(part, number)| mysql::packet(number, part))
                .collect()
        }
        Engine::Mongodb => op_msg(&[("insert", &padding), ("$db", "app_test")]),
        Engine::Redis => redis::command(&["set", "a", &padding]),
    }
}

#[test]
fn a_large_message_passes_in_bounded_memory() {
    for engine in [Engine::Postgres, Engine::Mysql, Engine::Redis] {
        let mut session = Session::new(gate(engine));
        let mut output = Output::default();
        session.read_client(&opening(engine), &mut output);
        if engine == Engine::Redis {
            session.read_server(
                format!("+OK\r\n-{}\r\n", redis::MARKER).as_bytes(),
                &mut output,
            );
        }
        let message = large(engine, 3 * LONGEST_HELD, "select 1");
        for piece in message.chunks(50_000) {
            session.read_client(piece, &mut output);
            assert!(session.held() <= LONGEST_HELD + 50_000, "{engine}");
        }
        assert!(output.to_server.ends_with(&message), "{engine}");
    }
}

#[test]
fn a_mongodb_message_beyond_the_servers_limit_is_refused_at_its_header() {
    let mut message = large(Engine::Mongodb, 0, "");
    message[..4].copy_from_slice(&(mongodb::LONGEST_MESSAGE as u32 + 1).to_le_bytes());
    let output = converse(Engine::Mongodb, [&message[..16]], "");
    assert_eq!(output.blocked, [("db:1".into(), Cause::UnreadableTraffic)]);
}

#[test]
fn a_large_query_that_is_refused_never_arrives_whole() {
    for (engine, padding) in [
        (Engine::Postgres, 2 * LONGEST_HELD),
        (Engine::Mysql, 0xff_ffff),
    ] {
        let bytes = [
            opening(engine),
            large(engine, padding, "drop database app_dev"),
        ]
        .concat();
        let output = converse(engine, bytes.chunks(50_000), "");
        assert!(
            output.is_closing && output.to_server.len() < bytes.len(),
            "{engine}"
        );
        assert!(contains(
            &output.to_client,
            "stricttest blocked database app_dev"
        ));
    }
}
