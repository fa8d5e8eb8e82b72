//! What holds for every reader, on conversations that are generated from a fixed seed.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::session::{Output, Session};
use super::tests::{contains, converse, gate, mongodb_command, opening};
use super::{mysql, postgres, resp};
use crate::options::target::Engine;

const ENGINES: [Engine; 4] = [
    Engine::Postgres,
    Engine::Mysql,
    Engine::Mongodb,
    Engine::Redis,
];
/// Stands in each message that the server must never get, and in no other.
const FORBIDDEN: &str = "FORBIDDEN";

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
            (0, "\x03update a, app_dev.FORBIDDEN set a.b = 1"),
        ].map(|(number, body)| mysql::packet(number, body.as_bytes())).into(),
        Engine::Mongodb => vec![
            mongodb_command(r#"{ "insert": "users", "$db": "app_test" }"#),
            mongodb_command(r#"{ "endSessions": "", "$db": "admin" }"#),
            mongodb_command(r#"{ "renameCollection": "app_test.a", "to": "app_test.b", "$db": "admin" }"#),
            mongodb_command(r#"{ "renameCollection": "app_test.a", "to": "app_dev.FORBIDDEN", "$db": "admin" }"#),
            mongodb_command(r#"{ "drop": "FORBIDDEN", "ping": "", "$db": "app_dev" }"#),
            mongodb_command(r#"{ "shutdown": "FORBIDDEN", "$db": "admin" }"#),
            
        ],
        Engine::Redis => vec![
            resp::command(&["set", "a", "*1\r\n$8\r\nFLUSHALL\r\n"]),
            resp::command(&["mset", "a", &long, "b", "2", "c", "3", "d", "4"]),
            resp::command(&["select", "2"]),
            b"PING\r\n".to_vec(),
            resp::command(&["FlushAll", &long, FORBIDDEN]),
            resp::command(&["move", FORBIDDEN, "0"]),
            resp::command(&["copy", "a", FORBIDDEN, "DB", "0", "REPLACE"]),
            resp::command(&["copy", &long, FORBIDDEN, "DB", "0"]),
            b"swapdb 0 1 FORBIDDEN\n".to_vec(),
        ],
    }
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
        let output = converse(engine, split(&bytes, &cuts));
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
        let whole = converse(engine, [&bytes[..]]);
        prop_assert_eq!(&converse(engine, split(&bytes, &cuts)), &whole);
        prop_assert_eq!(&converse(engine, bytes.chunks(1)), &whole);
    }

    #[test]
    fn noise_never_reaches_the_server(engine in select(&ENGINES[..]), noise in vec(any::<u8>(), 8..200)) {
        // MySQL would wait for ever for a packet of a random length, so its noise is one whole command.
        let bytes = match engine {
            Engine::Mysql => [opening(engine), mysql::packet(0, &[&[noise[0] % 0xd0 + 0x20], &noise[..]].concat())].concat(),
            _ => noise.clone(),
        };
        let output = converse(engine, [&bytes[..]]);
        prop_assert!(!output.to_server.windows(8).any(|it| it == &noise[..8]));
        prop_assert!(engine != Engine::Mysql || output.blocked.len() == 1);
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
