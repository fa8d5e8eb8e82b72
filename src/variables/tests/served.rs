//! What the guard serves of an env file.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::variables::{UNREADABLE, Withheld};

fn serve(case: Case, text: &str) -> (String, Withheld) {
    let case = case.text(".env", text);
    let file = case.facts.env_files.last().unwrap();
    let (bytes, withheld) =
        case.request(Scope::GUARD)
            .serve(file, text.as_bytes(), &case.env, &places());
    (String::from_utf8(bytes).unwrap(), withheld)
}

#[test]
fn only_what_is_withheld_changes() {
    let long = "# a comment that is longer than what the placeholder adds";
    let url = format!("B=redis://{PLACEHOLDER}/");
    for (text, expected) in [
        (
            "\u{feff}export A_KEY = tulip # why\r\n\n# PORT=1\nB='2'",
            "\u{feff}export A_KEY = stric # why\r\n\n# PORT=1\nB='2'",
        ),
        ("DIR=\"the uploads\"", "DIR='of tests'"),
        (
            "A_KEY=tulip\\\n  rest\n\nmore=\n#c\nB=1",
            "A_KEY=strict\n\nmore=\n#c\nB=1",
        ),
        ("A_KEY=tulip\nab/c=\nabc==\nB=1", "A_KEY=stric\nB=1"),
        ("A_KEY=tulip\n# c\nstray", "A_KEY=stric\n# c\nstray"),
        ("# A_KEY=tulip\nB=1 ## DB=shop", "# \nB=1 ## "),
        (
            "# was abcde/fghij/klmno/pq1\n# was 7Hq2Lm9Xc4Vb\n# see http://a:b@c",
            "# \n# \n# ",
        ),
        (
            "DB_HOST=localhost\nDB_PASSWORD=tulip",
            "DB_HOST=localhost\nDB_PASSWORD=tulip",
        ),
        ("\u{feff} {\"A_KEY\": 1}", UNREADABLE),
        ("{\"A\": \"7Hq2Lm9Xc4Vb\"}", UNREADABLE),
        ("{\"A\": \"redis://localhost\"}", UNREADABLE),
        ("{\"PORT\": 1}", "{\"PORT\": 1}"),
        // Comments make room where that keeps the file within its real length.
        (
            &format!("{long}\nstray\nC='\n# c'\nB=redis://a"),
            &format!("# \nstray\nC='\n# c'\n{url}"),
        ),
        (
            "#just as long as what it adds.\nB=redis://a",
            &format!("#\n{url}"),
        ),
        ("# why\nA_KEY=tulip", "# why\nA_KEY=stric"),
        (
            "DIR=\nA_KEY=\"a\nB_KEY=b\"\nrest\nC=1",
            "DIR='of tests'\nA_KEY=stricttes\nC=1",
        ),
        ("# short\nB=redis://a", &format!("# short\n{url}")),
    ] {
        let case = Case::shell("")
            .text(".env.test", "DIR=of tests")
            .with("connect=postgres://localhost/a_test");
        let padding = "\n".repeat(text.len().saturating_sub(expected.len()));
        let padding = if expected == UNREADABLE { "" } else { &padding };
        assert_eq!(serve(case, text).0, format!("{expected}{padding}"));
    }
}

#[test]
fn it_tells_what_it_withheld() {
    let case = Case::shell("").file(".env.test", "B_KEY=b");
    let (_, withheld) = serve(case, "A_KEY=a\nB_KEY=a\nPGHOST=localhost\nPGDATABASE=a");
    assert_eq!(withheld.names(), ["A_KEY", "PGDATABASE", "PGHOST"]);
    assert_eq!(Vec::from_iter(&withheld.hosts), ["PGHOST"]);
    assert_eq!(withheld.databases.len(), 1);
}

/// Whatever may confuse a parser, but no name that reads as a secret.
fn noise() -> impl Strategy<Value = String> {
    let text =
        "B|=|: |\"|'|`|\\|#| |\n|\r\n|\r|export |é|\u{feff}|\u{2028}|${B}|-----BEGIN|-----END";
    vec(select(Vec::from_iter(text.split('|'))), 0..12).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 512,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn nothing_around_a_secret_lets_it_through(
        before in noise(),
        after in noise(),
        start in select(&["\n", "\n# ", "\nB=1 #"][..]),
        value in select(&["real", "'real'", "\"a\nreal\"", "a#real", "1#real", "\"a\\\"real\""][..]),
    ) {
        let (text, _) = serve(Case::shell(""), &format!("{before}{start}A_KEY={value}\n{after}"));
        prop_assert!(!text.contains("real"), "{text:?}");
    }

    #[test]
    fn a_file_without_secrets_is_unchanged(text in noise()) {
        prop_assert_eq!(serve(Case::shell(""), &text).0, text);
    }
}
