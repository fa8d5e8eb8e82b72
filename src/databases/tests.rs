//! A table of messages and verdicts for each reader.

use serde_json::{Value, json};

use super::reader::LONGEST_HELD;
use super::session::{Output, Session};
use super::{bson, mongodb, mysql, postgres, resp};
use crate::options::target::{Engine, Names};
use crate::policy::net::{Gate, NetworkCause};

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

pub fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|it| it == text.as_bytes())
}

pub fn postgres_startup(parameters: &str) -> Vec<u8> {
    postgres::with_length(&[&[0, 3, 0, 0], parameters.as_bytes(), b"\0"].concat())
}

pub fn mysql_login(capabilities: u32, database: &str) -> Vec<u8> {
    let rest = format!("me\0\x02pw{database}\0plugin\0");
    mysql::packet(
        1,
        &[&capabilities.to_le_bytes()[..], &[0; 28], rest.as_bytes()].concat(),
    )
}

/// `command` is JSON, and `arrays` are sent beside it.
fn op_msg(command: &str, arrays: Value) -> Vec<u8> {
    let mut message = [7, 0, 2013, 0].map(u32::to_le_bytes).concat();
    for (name, elements) in arrays.as_object().into_iter().flatten() {
        let mut section = format!("{name}\0").into_bytes();
        section.extend(
            elements
                .as_array()
                .unwrap()
                .iter()
                .flat_map(|it| to_bson(it, "")),
        );
        message.push(1);
        message.extend(bson::with_length(&section));
    }
    message.push(0);
    let name = command.split('"').nth(1).unwrap();
    message.extend(to_bson(&serde_json::from_str(command).unwrap(), name));
    bson::with_length(&message)
}

fn to_bson(value: &Value, first: &str) -> Vec<u8> {
    let mut fields: Vec<_> = match value {
        Value::Array(items) => (0..).map(|it: u8| it.to_string()).zip(items).collect(),
        _ => (value.as_object().unwrap().iter())
            .map(|(name, it)| (name.clone(), it))
            .collect(),
    };
    fields.sort_by_key(|(name, _)| name != first);
    let mut body = Vec::new();
    for (name, value) in fields {
        let (kind, bytes) = match value {
            Value::String(text) => {
                let length = (text.len() as u32 + 1).to_le_bytes();
                (2, [&length, text.as_bytes(), b"\0"].concat())
            }
            Value::Object(_) => (3, to_bson(value, "")),
            Value::Array(_) => (4, to_bson(value, "")),
            _ => (0x10, vec![1, 0, 0, 0]),
        };
        body.extend([&[kind], name.as_bytes(), b"\0", &bytes].concat());
    }
    body.push(0);
    bson::with_length(&body)
}

pub fn mongodb_command(text: &str) -> Vec<u8> {
    op_msg(text, json!({ "documents": [{}] }))
}

pub fn redis_command(line: &str) -> Vec<u8> {
    resp::command(&line.split(' ').collect::<Vec<_>>())
}

fn op_query(namespace: &str, fields: &[(&str, &str)]) -> Vec<u8> {
    let header = [7, 0, 2004, 0].map(u32::to_le_bytes).concat();
    bson::with_length(
        &[
            &header,
            namespace.as_bytes(),
            &[0; 9],
            &bson::document(fields),
        ]
        .concat(),
    )
}

/// What opens a connection on an allowed database.
pub fn opening(engine: Engine) -> Vec<u8> {
    match engine {
        Engine::Postgres => postgres_startup("user\0me\0database\0app_test\0"),
        Engine::Mysql => mysql_login(MYSQL_CAPABILITIES, "app_test"),
        Engine::Mongodb => op_query("admin.$cmd", &[("ismaster", "")]),
        Engine::Redis => redis_command("SELECT 1"),
    }
}

/// Sends the pieces as a client would. Redis says OK to all that it is asked.
pub fn converse<'a>(engine: Engine, pieces: impl IntoIterator<Item = &'a [u8]>) -> Output {
    let mut session = Session::new(gate(engine));
    let mut output = Output::default();
    for piece in pieces {
        session.read_client(piece, &mut output);
        while session.waits_for_server() {
            session.read_server(b"+OK\r\n", &mut output);
        }
    }
    session.end_server(&mut output);
    output
}

/// The database of each entry in the report, or `?` for what could not be read.
fn refused(output: &Output) -> String {
    let names = output.blocked.iter();
    names
        .map(|it| it.0.strip_prefix("db:1/").unwrap_or("?"))
        .collect()
}

/// An admitted message must reach the server as it is, and a refused one must not.
fn verdict_after(engine: Engine, opening: &[u8], message: &[u8]) -> String {
    let output = converse(engine, [opening, message]);
    assert_eq!(
        output.to_server.ends_with(message),
        output.blocked.is_empty(),
        "{}",
        message.escape_ascii()
    );
    refused(&output)
}

fn verdict(engine: Engine, message: &[u8]) -> String {
    verdict_after(engine, &opening(engine), message)
}

#[test]
#[rustfmt::skip]
fn a_postgres_connection_starts_only_on_an_allowed_database() {
    let longest = format!("user\0app_test\0a\0{}\0", "x".repeat(9978));
    for (parameters, expected) in [
        ("user\0app_test\0", ""),
        ("user\0postgres\0", ""),
        ("user\0me\0database\0template1\0", ""),
        ("user\0me\0database\0template0\0", "template0"),
        ("user\0me\0database\0\0", "me"),
        ("user\0me\0application_name\0psql\0", "me"),
        ("database\0app_test\0database\0app_dev\0", "app_dev"),
        ("database\0app_test\0replication\0database\0", ""),
        ("database\0app_test\0replication\0true\0", "*"),
        ("database\0app_test\0\0database\0app_dev\0", "?"),
        (&longest, ""),
        (&longest.replace("\0a\0", "\0ab\0"), "?"),
    ] {
        assert_eq!(verdict_after(Engine::Postgres, b"", &postgres_startup(parameters)), expected, "{parameters:?}");
    }
    assert_eq!(verdict_after(Engine::Postgres, b"", &postgres::with_length(b"\0\x02\0\0user\0app_test\0\0")), "?");
}

#[test]
fn pg_isready_is_led_to_the_maintenance_database() {
    let parameters = "user\0me\0application_name\0pg_isready\0";
    let query = postgres::message(b'Q', b"truncate users\0");
    let output = converse(
        Engine::Postgres,
        [&postgres_startup(parameters)[..], &query],
    );
    let expected = postgres_startup(&format!("{parameters}database\0postgres\0"));
    assert!(output.to_server.starts_with(&expected));
    assert_eq!(
        output.blocked,
        [("db:1/postgres".into(), NetworkCause::MaintenanceDatabase)]
    );
}

#[test]
fn postgres_declines_tls_and_reports_a_client_that_leaves_for_that() {
    let request = |code: u32| postgres::with_length(&code.to_be_bytes());
    let (tls, gss, cancel) = (
        request(80_877_103),
        request(80_877_104),
        request(80_877_102),
    );
    let login = opening(Engine::Postgres);
    for (first, then, expected) in [
        (&tls, &login[..], ""),
        (&gss, &cancel, ""),
        (&tls, &[], "?"),
    ] {
        let mut session = Session::new(gate(Engine::Postgres));
        let mut output = Output::default();
        session.read_client(&[first, then].concat(), &mut output);
        session.end_client(&mut output);
        assert_eq!(refused(&output), expected);
        assert_eq!(
            (&output.to_client[..], &output.to_server[..]),
            (&b"N"[..], then)
        );
    }
}

#[test]
fn each_message_of_postgres_has_its_verdict() {
    for (kind, body, expected) in [
        (b'Q', "truncate users\0", ""),
        (b'Q', "drop database app_dev\0", "app_dev"),
        (b'P', "drop database app_dev\0select 1\0\0\0", ""),
        (b'P', "one\0drop database app_dev\0\0\0", "app_dev"),
        (b'P', "one", "?"),
        (b'B', "drop database app_dev\0", ""),
        (b'S', "", ""),
        (b'Z', "", "?"),
    ] {
        let message = postgres::message(kind, body.as_bytes());
        assert_eq!(verdict(Engine::Postgres, &message), expected, "{body}");
    }
    assert_eq!(verdict(Engine::Postgres, b"S\0\0\0\x03"), "?");
}

#[test]
fn a_refused_prepare_is_replaced_by_a_prepare_that_fails() {
    let text = "'stricttest blocked database a?b, which its connect setting does not allow'";
    for (engine, refused, instead) in [
        (
            Engine::Postgres,
            postgres::message(b'P', b"one\0drop database \"a'b\"\0\0\0"),
            postgres::message(b'P', format!("one\0{text}\0\0\0").as_bytes()),
        ),
        (
            Engine::Mysql,
            mysql::packet(0, b"\x16truncate `a'b`.users"),
            mysql::packet(0, format!("\x16{text}").as_bytes()),
        ),
    ] {
        let output = converse(engine, [&opening(engine)[..], &refused]);
        assert_eq!(output.to_server, [opening(engine), instead].concat());
    }
}

#[test]
fn a_mysql_login_may_name_no_database_but_not_another_or_compression() {
    for (capabilities, database, expected) in [
        (MYSQL_CAPABILITIES, "", ""),
        (MYSQL_CAPABILITIES, "information_schema", ""),
        (MYSQL_CAPABILITIES, "mysql", ""),
        (MYSQL_CAPABILITIES, "sys", "sys"),
        (MYSQL_CAPABILITIES, "app_dev", "app_dev"),
        (MYSQL_CAPABILITIES & !(1 << 3), "not_a_database", ""),
        (MYSQL_CAPABILITIES & !(1 << 9), "app_test", "?"),
        (MYSQL_CAPABILITIES | 1 << 5, "app_test", "?"),
        (MYSQL_CAPABILITIES | 1 << 11, "app_test", "?"),
        (MYSQL_CAPABILITIES | 1 << 26, "app_test", "?"),
    ] {
        let found = verdict_after(Engine::Mysql, b"", &mysql_login(capabilities, database));
        assert_eq!(found, expected, "{capabilities:x} {database}");
    }
    let with_attributes = mysql_login(MYSQL_CAPABILITIES | 1 << 27, "app_test");
    let output = converse(Engine::Mysql, [&with_attributes[..]]);
    assert_eq!(output.to_server, opening(Engine::Mysql));
}

#[test]
fn the_database_of_a_mysql_login_is_found_after_each_kind_of_proof() {
    let (plain, short, long) = (1 << 3 | 1 << 9, 1 << 15, 1 << 21);
    let filled = |start: &[u8], length| [start, &vec![0; length]].concat();
    for (capabilities, proof, expected) in [
        (plain, b"pw\0".to_vec(), "app_dev"),
        (plain | short, filled(&[0xfc], 0xfc), "app_dev"),
        (plain | long, filled(&[0xfa], 0xfa), "app_dev"),
        (plain | short | long, filled(&[0xfc, 1, 1], 257), "app_dev"),
        (plain | short | long, filled(&[0xfb], 0xfb), "?"),
    ] {
        let start = u32::to_le_bytes(capabilities);
        let login = |name: &str| {
            mysql::packet(
                1,
                &[
                    &start[..],
                    &[0; 28],
                    b"me\0",
                    &proof,
                    name.as_bytes(),
                    b"\0plugin\0",
                ]
                .concat(),
            )
        };
        let output = converse(Engine::Mysql, [&login("app_dev")[..]]);
        assert_eq!(refused(&output), expected, "{capabilities:x}");
        let instead =
            login("stricttest blocked database app_dev, which its connect setting does not allow");
        assert_eq!(output.to_server == instead, expected != "?");
    }
}

#[test]
fn a_mysql_greeting_offers_nothing_that_cannot_be_read() {
    let greeting = |offered: u32| {
        let [a, b, c, d] = offered.to_le_bytes();
        let rest = [a, b, 0xff, 0xff, 0xff, c, d];
        mysql::packet(0, &[&b"\x0a8.0\0"[..], &[0xff; 13], &rest].concat())
    };
    let unreadable = 1 << 5 | 1 << 11 | 1 << 26 | 1 << 27;
    for (offered, login, expected) in [
        (u32::MAX, opening(Engine::Mysql), vec![]),
        (
            u32::MAX,
            vec![],
            vec![("db:1".into(), NetworkCause::PerhapsWantsTls)],
        ),
        (!(1 << 11), vec![], vec![]),
    ] {
        let mut session = Session::new(gate(Engine::Mysql));
        let mut output = Output::default();
        // Only the first packet is a greeting.
        for byte in [greeting(offered), greeting(offered)].concat() {
            session.read_server(&[byte], &mut output);
        }
        session.read_client(&login, &mut output);
        session.end_client(&mut output);
        assert_eq!(
            output.to_client,
            [greeting(!unreadable), greeting(offered)].concat()
        );
        assert_eq!(output.blocked, expected);
    }
}

#[test]
fn each_command_of_mysql_has_its_verdict() {
    for (login, command, expected) in [
        ("app_test", "\x01", ""),
        ("app_test", "\x02app_test_2", ""),
        ("app_test", "\x02information_schema", ""),
        ("app_test", "\x02app_dev", "app_dev"),
        ("app_test", "\x02mysql", "mysql"),
        ("app_test", "\x03truncate users", ""),
        ("app_test", "\x03truncate app_dev.users", "app_dev"),
        ("app_test", "\x05scratch", "*"),
        ("app_test", "\x06app_test_2", ""),
        ("app_test", "\x06app_dev", "app_dev"),
        ("app_test", "\x08", "*"),
        ("app_test", "\x0e", ""),
        ("app_test", "\x11me\0\x02pw\0", ""),
        ("app_test", "\x11me\0\x02pwapp_dev\0", "app_dev"),
        ("app_test", "\x11me", "?"),
        ("app_test", "\x12", "*"),
        ("app_test", "\x16truncate app_dev.users", "app_dev"),
        ("app_test", "\x17truncate app_dev.users", ""),
        ("app_test", "", "?"),
        ("information_schema", "\x03truncate app_test.users", ""),
        ("mysql", "\x03create database app_test_2", ""),
        ("mysql", "\x03truncate user", "mysql"),
    ] {
        let login = mysql_login(MYSQL_CAPABILITIES, login);
        let found = verdict_after(Engine::Mysql, &login, &mysql::packet(0, command.as_bytes()));
        assert_eq!(found, expected, "{command:?}");
    }
    let long_name = format!("\x02app_test{}", "x".repeat(LONGEST_HELD));
    assert_eq!(
        verdict(Engine::Mysql, &mysql::packet(0, long_name.as_bytes())),
        "?"
    );
}

#[test]
fn a_mysql_upload_is_not_taken_for_a_command_when_its_numbers_come_round() {
    let mut packets = vec![opening(Engine::Mysql)];
    packets.extend((2..600).map(|number: u32| mysql::packet(number as u8, b"\x02data")));
    packets.push(mysql::packet(255, b""));
    let command = mysql::packet(0, b"\x02app_dev");
    assert_eq!(
        verdict_after(Engine::Mysql, &packets.concat(), &command),
        "app_dev"
    );
}

#[test]
#[rustfmt::skip]
fn each_command_of_mongodb_has_its_verdict() {
    for (command, database, expected) in [
        (r#""insert": "users", "to": "app_dev.a""#, "app_test", ""),
        (r#""find": "users", "ping": 1"#, "app_dev", "app_dev"),
        (r#""dropDatabase": 1"#, "app_dev", "app_dev"),
        (r#""shutdown": 1"#, "admin", "admin"),
        (r#""hello": 1"#, "admin", ""),
        (r#""serverStatus": 1"#, "admin", ""),
        (r#""buildInfo": 1"#, "app_dev", ""),
        (r#""getMore": 1, "collection": "$cmd.bulkWrite""#, "admin", ""),
        (r#""applyOps": []"#, "app_test", "*"),
        (r#""renameCollection": "app_test.a", "to": "app_test_2.a.b""#, "admin", ""),
        (r#""renameCollection": "app_test.a", "to": "app_dev.a""#, "admin", "app_dev"),
        (r#""renameCollection": "app_dev.a", "to": "app_test.a""#, "admin", "app_dev"),
        (r#""aggregate": "a", "pipeline": [{ "$set": { "db": "app_dev" } }, { "$out": "app_dev" }]"#, "app_test", ""),
        (r#""aggregate": "a", "pipeline": [{}, { "$out": { "db": "app_dev", "coll": "a" } }]"#, "app_test", "app_dev"),
        (r#""aggregate": "a", "pipeline": [{ "$out": { "db": "app_test", "coll": "a" } }]"#, "app_dev", "app_dev"),
        (r#""aggregate": "a", "pipeline": [{ "$merge": { "into": "app_dev" } }]"#, "app_test", ""),
        (r#""aggregate": "a", "pipeline": [{ "$merge": { "into": { "db": "app_dev" } } }]"#, "app_test", "app_dev"),
        (r#""mapReduce": "a", "out": { "replace": "a", "db": "app_dev" }"#, "app_test", "app_dev"),
        (r#""bulkWrite": 1, "nsInfo": [{ "ns": "app_test.a" }]"#, "admin", ""),
        (r#""bulkWrite": 1, "nsInfo": [{ "ns": "app_test.a" }, { "ns": "app_dev.a" }]"#, "admin", "app_dev"),
        (r#""bulkWrite": 1"#, "admin", "admin"),
    ] {
        let message = mongodb_command(&format!(r#"{{ {command}, "$db": "{database}" }}"#));
        assert_eq!(verdict(Engine::Mongodb, &message), expected, "{command}");
    }
    let bulk = |second| op_msg(
        r#"{ "bulkWrite": 1, "$db": "admin" }"#,
        json!({ "ops": [{ "ns": "other.a" }], "nsInfo": [{ "ns": "app_test.a" }, { "ns": second }] }),
    );
    let mut with_checksum = bson::with_length(&[&bulk("app_test.b")[4..], &[9; 4]].concat());
    with_checksum[16] = 1;
    let mut compressed = bulk("app_test.b");
    compressed[12] -= 1;
    for (message, expected) in [
        (bulk("app_test.b"), ""),
        (bulk("app_dev.b"), "app_dev"),
        (with_checksum, ""),
        (compressed, "?"),
        (mongodb_command(r#"{ "drop": "users" }"#), "?"),
        (op_query("admin.$cmd", &[("hello", "")]), ""),
        (op_query("admin.$cmd", &[("shutdown", "")]), "?"),
        (op_query("app_dev.users", &[("hello", "")]), "?"),
    ] {
        assert_eq!(verdict(Engine::Mongodb, &message), expected, "{}", message.escape_ascii());
    }
}

#[test]
fn mongodb_gets_no_compressor_and_a_command_that_it_rejects() {
    let name = "stricttest blocked database app_dev, which its connect setting does not allow";
    let hello = |name| {
        op_msg(
            &format!(r#"{{ "hello": 1, "compression": ["{name}"], "$db": "admin" }}"#),
            json!({}),
        )
    };
    let with_flags = |flags, command: &str| {
        let mut message = op_msg(command, json!({}));
        message[16] = flags;
        message
    };

    for (message, expected) in [
        (hello("zlib"), hello("----")),
        (
            with_flags(6, r#"{ "drop": "a", "$db": "app_dev" }"#),
            with_flags(2, &format!(r#"{{ "{name}": "", "$db": "admin" }}"#)),
        ),
    ] {
        assert_eq!(
            converse(Engine::Mongodb, [&message[..]]).to_server,
            expected
        );
    }
}

#[test]
fn the_database_of_a_mongodb_command_is_found_after_a_value_of_each_type() {
    let sized = |length: u8, rest: usize| [&[length, 0, 0, 0][..], &vec![1; rest]].concat();
    let fixed = [
        (0x0a, 0),
        (0x08, 1),
        (0x10, 4),
        (0x01, 8),
        (0x07, 12),
        (0x13, 16),
    ];
    let mut values = fixed.map(|(kind, length)| (kind, vec![1; length])).to_vec();
    values.extend([
        (0x0f, sized(9, 5)),
        (0x0d, sized(3, 3)),
        (0x05, sized(3, 4)),
    ]);
    values.extend([(0x0c, sized(3, 15)), (0x0b, b"abc\0i\0".to_vec())]);
    for (kind, value) in values {
        let database = &bson::document(&[("$db", "app_dev")])[4..];
        let command = bson::with_length(&[&[kind, b'a', 0], &value[..], database].concat());
        let header = [7, 0, 2013, 0].map(u32::to_le_bytes).concat();
        let message = bson::with_length(&[header, vec![0], command].concat());
        assert_eq!(verdict(Engine::Mongodb, &message), "app_dev", "{kind}");
    }
}

#[test]
fn each_command_of_redis_has_its_verdict() {
    let whole_server = "FLUSHALL,swapdb 0 1,shutdown nosave,replicaof a 1,slaveof a 1,migrate a 1 b 0 9,monitor,sync,\
        psync ? -1,failover,debug reload,config set dir /,config set notify-keyspace-events a dir /,acl deluser a,\
        module load a,cluster reset,function flush,function delete a,script flush,client kill type normal";
    let without_keys = "hello 3,auth a,ping,info,client setname a,subscribe a,publish a b,multi,script exists a b c d e f g,\
        script load return,function list,function load return,config get dir,config set notify-keyspace-events a,\
        acl whoami,module list,cluster slots,select 20";
    let with_keys =
        "get a,flushdb,move a 2,copy a b,copy a b DB 2 replace,eval return 0,evalsha a 0";
    for (commands, on_0, on_1) in [
        (whole_server, "*", "*"),
        (without_keys, "", ""),
        (with_keys, "0", ""),
        ("select 0,move a 0", "0", "0"),
        ("select 21", "21", "21"),
        ("move a 21,copy a b replace db 21", "0", "21"),
    ] {
        for line in commands.split(',') {
            let command = redis_command(line);
            assert_eq!(verdict_after(Engine::Redis, b"", &command), on_0, "{line}");
            assert_eq!(verdict(Engine::Redis, &command), on_1, "{line}");
        }
    }
    for (line, expected) in [
        ("\r\n", ""),
        ("set a b\r\n", ""),
        ("FLUSHALL\n", "*"),
        ("\"flushall\"\n", "?"),
        ("select \"0\"\n", "?"),
        ("client 'kill' id 1\n", "?"),
        ("eval \"redis.call('flushall')\" 0\n", "?"),
        ("\x16\x03\x01", "?"),
        ("*1\r\n+flushall\r\n", "?"),
    ] {
        assert_eq!(verdict(Engine::Redis, line.as_bytes()), expected, "{line}");
    }
}

#[test]
fn a_redis_script_may_not_leave_its_database_by_name() {
    let long = |length| format!("--{}\nredis.call('flushall')", "x".repeat(length));
    for (script, expected) in [
        ("return redis.call('FLUSHALL')", "*"),
        ("redis.pcall ( \"select\", 0) redis.call('flushdb')", "*"),
        (
            "local rcall = redis.call rcall('get', 'a') rcall([[swapdb]], 0, 1)",
            "*",
        ),
        ("pcall(redis.call, 'flushall')", "*"),
        (
            "redis.call('set', 'selected', 'flushall') redis.call('selected')",
            "",
        ),
        ("return select('#', redis.call(select(1, 'flushdb')))", ""),
        (&long(50_000), "*"),
        (&long(LONGEST_HELD), "?"),
    ] {
        for command in [
            &["EVAL", script, "4", "a", "b", "c", "d"][..],
            &["script", "load", script],
            &["function", "load", "replace", script],
        ] {
            assert_eq!(
                verdict(Engine::Redis, &resp::command(command)),
                expected,
                "{script:.80}"
            );
        }
    }
}

#[test]
#[rustfmt::skip]
fn redis_is_on_database_0_until_a_select_has_succeeded() {
    let long_error = format!("-{}+OK", "x".repeat(255));
    for (commands, replies, expected) in [
        ("select 1", "+OK", ""),
        ("select 16", "-ERR", "0"),
        ("auth a,select 1", "+OK -NOPERM", "0"),
        ("auth a,select 1", "-WRONGPASS +OK", ""),
        ("info,select 1", "$3 +OK -NOPERM", "0"),
        ("info,select 1", &format!("{long_error} -NOPERM"), "0"),
        ("multi,ping,exec,select 1", "+OK +QUEUED *1 +OK -NOPERM", "0"),
        ("hello 3,select 1", "%3 +a *2 :1 ~1 _ +b $-1 +c =1 x +OK", ""),
        ("select 1", ">1 +OK -NOPERM", "0"),
        ("flushall,select 1", "-ERR +OK", "*"),
        ("multi,select 1", "+OK +QUEUED", "0"),
        ("select 1,select 16", "+OK", ""),
        ("select 1,multi,select 2,exec,subscribe a,select 3", "+OK", ""),
        ("select 1,reset", "+OK", "0"),
        ("select 1,reset,select 1", "+OK +RESET +OK", ""),
        ("subscribe a,select 1", "", "00"),
        ("client reply off,select 1", "", "00"),
    ] {
        let mut session = Session::new(gate(Engine::Redis));
        let mut output = Output::default();
        let sent: Vec<_> = commands.split(',').chain(["flushdb"]).flat_map(redis_command).collect();
        session.read_client(&[b"\r\n", &sent[..]].concat(), &mut output);
        for reply in replies.split_whitespace() {
            assert!(session.waits_for_server(), "{commands}: {reply}");
            session.read_server(format!("{reply}\r\n").as_bytes(), &mut output);
        }
        assert!(!session.waits_for_server(), "{commands}");
        assert_eq!(refused(&output), expected, "{commands}");
        assert_eq!(contains(&output.to_server, "flushdb"), !expected.contains('0'));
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
        Engine::Mongodb => mongodb_command(r#"{ "insert": "a", "$db": "app_test" }"#),
        Engine::Redis => resp::command(&["set", "a", &padding]),
    }
}

#[test]
fn a_large_message_passes_in_bounded_memory() {
    for engine in [Engine::Postgres, Engine::Mysql, Engine::Redis] {
        let mut session = Session::new(gate(engine));
        let mut output = Output::default();
        session.read_client(&opening(engine), &mut output);
        if engine == Engine::Redis {
            session.read_server(b"+OK\r\n", &mut output);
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
    let output = converse(Engine::Mongodb, [&message[..16]]);
    assert_eq!(
        output.blocked,
        [("db:1".into(), NetworkCause::UnreadableTraffic)]
    );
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
        let output = converse(engine, bytes.chunks(50_000));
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
