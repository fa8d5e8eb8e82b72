//! What holds for the plan of any environment.

use std::path::{Path, PathBuf};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::{PROCESS_HOME, Places, Request, Scope, is_set_by_floor};
use crate::base::env::{self, Snapshot};
use crate::base::throwaway::LOOSE_HOME_PREFIX;
use crate::facts::{Developer, Facts};
use crate::options::CREDENTIAL_VARS;
use crate::options::{Options, Pattern};

/// In every value that must not reach a test.
const REAL: &str = "the-real";

fn at_root(name: &str) -> PathBuf {
    std::path::absolute("/").unwrap().join(name)
}

fn dangerous_variable() -> impl Strategy<Value = (String, String)> {
    let home = at_root(REAL).display().to_string();
    let known = [
        "HISTFILE",
        "GIT_CONFIG_GLOBAL",
        "NPM_CONFIG_PREFIX",
        "BROWSER",
        "PNPM_HOME",
        "GRADLE_USER_HOME",
    ];
    let names = prop_oneof![
        select(&CREDENTIAL_VARS[..]).prop_map(String::from),
        select(known.to_vec()).prop_map(String::from),
        "APP_[0-9]{1,3}_(TOKEN|PASSWORD|API_KEY)",
        "(GIT|npm_config|NPM_CONFIG)_[0-9]{1,3}",
    ];
    let values = prop_oneof![
        Just(format!("postgres://app:{REAL}@db.example.invalid/shop")),
        "(--config=|/usr:|)".prop_map(move |before| format!("{before}{home}/.app")),
    ];
    prop_oneof![(names, Just(REAL.to_owned())), ("APP_[0-9]{1,3}", values)]
}

fn environment() -> impl Strategy<Value = Snapshot> {
    let any_variable = ("(PLAIN|DB)_[0-9]{1,2}", "[^\0]{0,20}");
    vec(prop_oneof![dangerous_variable(), any_variable], 0..40).prop_map(|variables| {
        let mut env: Snapshot = variables.into_iter().collect();
        env.set(env::HOME, at_root(REAL));
        env
    })
}

fn options() -> impl Strategy<Value = Options> {
    let patterns = |choices: &'static [&str]| vec(select(choices).prop_map(Pattern::new), 0..2);
    let keep = patterns(&["PLAIN_*", "PLAIN_1", "DB_*"]);
    let unset = patterns(&["PLAIN_1*", "APP_*", "DB_*", "npm_config_*"]);
    let name = select(&["GITHUB_TOKEN", "NPM_CONFIG_PREFIX", "PLAIN_2", "BROWSER"][..]);
    let given = vec(
        (
            name.prop_map(String::from),
            proptest::option::of("[a-z]{1,4}"),
        ),
        0..3,
    );
    (keep, unset, given).prop_map(|(keep, unset, env)| Options {
        keep,
        unset,
        env,
        ..Options::default()
    })
}

fn whole_scope() -> impl Strategy<Value = Scope> {
    select(&[Scope::TEST, Scope::PROCESS][..])
}

fn facts_of(env: &Snapshot) -> Facts {
    let origin = [(env::HOME, at_root(REAL))].into_iter().collect();
    Facts {
        developer: Developer::at(origin),
        inherited: env.clone(),
        ..Facts::default()
    }
}

fn under_floor(scope: Scope, facts: &Facts, options: &Options, env: &Snapshot) -> Snapshot {
    let places = Places::at(&at_root(LOOSE_HOME_PREFIX), Path::new("tmp"));
    let plan = Request::new(scope, facts, options).preview(env);
    plan.unwrap().applied_to(env, &places)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn nothing_real_is_left(env in environment(), options in options(), scope in whole_scope()) {
        for (name, value) in under_floor(scope, &facts_of(&env), &options, &env).iter() {
            prop_assert!(!value.to_string_lossy().contains(REAL), "{name:?} shows");
        }
    }

    #[test]
    fn no_database_is_left_unselected(env in environment(), options in options(), scope in whole_scope()) {
        let floor = under_floor(scope, &facts_of(&env), &options, &env);
        for (name, _) in env.iter().filter(|(name, _)| name.text().starts_with("DB_")) {
            prop_assert!(floor.get(name).is_some(), "{name:?} is gone");
        }
    }

    #[test]
    fn an_inner_floor_undoes_no_choice(env in environment(), options in options(), scope in whole_scope()) {
        let outer = under_floor(scope, &facts_of(&env), &options, &env);
        // A child process knows only what it inherits.
        for facts in [facts_of(&env), facts_of(&outer)] {
            let inner = under_floor(Scope::TEST, &facts, &Options::default(), &outer);
            let mut changes = outer.changes_to(&inner);
            changes.retain(|(name, _)| !is_set_by_floor(&name.folded()));
            prop_assert_eq!(changes, []);
        }
    }

    #[test]
    fn the_changes_between_environments_lead_from_one_to_the_other(from in environment(), to in environment()) {
        let mut result = from.clone();
        from.changes_to(&to).into_iter().for_each(|change| result.apply(change));
        prop_assert_eq!(result, to);
    }
}

#[test]
fn each_test_gets_a_new_home_and_keeps_what_the_suite_set() {
    let shell = [(env::HOME, at_root(REAL))].into_iter().collect();
    let (facts, options) = (facts_of(&shell), Options::default());
    let mut env = under_floor(Scope::PROCESS, &facts, &options, &shell);
    env.set(PROCESS_HOME, at_root(LOOSE_HOME_PREFIX));
    env.set("XDG_CONFIG_HOME", at_root("fixtures"));
    env.set("GH_TOKEN", "fake");
    env.set("GIT_AUTHOR_NAME", "fake");
    env.set("XDG_DATA_HOME", at_root(REAL).join(".local").join("share"));
    env.remove("XDG_STATE_HOME");

    let plan = Request::new(Scope::EACH_TEST, &facts, &options).preview(&env);
    let after = (plan.unwrap()).applied_to(&env, &Places::at(&at_root("new"), Path::new("tmp")));
    for name in [
        "HOME",
        "XDG_CACHE_HOME",
        "XDG_DATA_HOME",
        "GIT_CONFIG_GLOBAL",
    ] {
        let path = after.path(name).unwrap();
        assert!(path.starts_with(at_root("new")), "{name}");
    }
    let kept = "XDG_CONFIG_HOME XDG_STATE_HOME GH_TOKEN GIT_AUTHOR_NAME npm_config_prefix";
    for name in kept.split(' ') {
        assert_eq!(after.get(name), env.get(name), "{name}");
    }
}
