//! The words of a name, and whether they say that it is for tests.

const FOR_TESTS: [&str; 5] = ["test", "tests", "testing", "testdb", "e2e"];

/// Splits at punctuation, and where a small letter is followed by a capital, as in `mailerApiKey`.
pub fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|letter: char| !letter.is_alphanumeric());
        let mut follows_small_letter = false;
        let end = rest.find(|letter: char| {
            let starts_word = follows_small_letter && letter.is_uppercase();
            follows_small_letter = letter.is_lowercase();
            starts_word || !letter.is_alphanumeric()
        });
        let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
        rest = after;
        (!word.is_empty()).then_some(word)
    })
}

/// Whether one of the words of a name or a path is one of these, in either case.
pub fn has_word(name: &str, wanted: &[&str]) -> bool {
    words(name).any(|word| wanted.iter().any(|it| word.eq_ignore_ascii_case(it)))
}

/// The one rule for files, databases and variables.
pub fn is_for_tests(name: &str) -> bool {
    has_word(name, &FOR_TESTS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_word_says_that_a_name_is_for_tests() {
        let for_tests = "test appTest shop-test TEST_URL tests/a.db testing testdb.sqlite app_E2E";
        for name in for_tests.split(' ') {
            assert!(is_for_tests(name), "{name}");
        }
        for name in ["latest", "LATEST", "testimonials", "contest.db", "spec", ""] {
            assert!(!is_for_tests(name), "{name}");
        }
    }
}
