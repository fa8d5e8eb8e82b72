//! How an env file reads.

use super::*;

#[test]
fn an_env_file_reads_as_it_is_only_if_the_options_name_it_or_the_run_may_change_it() {
    let path = &at("a/.env");
    let served = Verdict::Serve(Content::EnvFile(path.clone()));
    for (options, marks, expected) in [
        ("", "", &served),
        ("", "tracked", &served),
        ("read=a", "", &served),
        ("write=a", "", &served),
        ("read=a/.env", "", &Verdict::Allow),
        ("write=a/.env", "", &Verdict::Allow),
        ("", "runs", &Verdict::Allow),
        ("hide=a/.env", "", &Verdict::Serve(Content::BlankLines(0))),
    ] {
        let found = verdict(options, &format!("a/.env {marks}"), read(path));
        assert_eq!(found, *expected, "{options} {marks}");
    }
}
