//! The cookie of an X display that `connect` allows, so that a headed browser needs that one option.

use std::path::PathBuf;

use crate::launch::Job;
use crate::options::Options;
use crate::options::target::Target;

const VARIABLE: &str = "XAUTHORITY";

pub fn let_cookie_through(job: &Job, options: &mut Options) {
    let is_display = |target: &Target| matches!(target, Target::Socket(path) if path.starts_with("/tmp/.X11-unix"));
    if !job.settings.connect.iter().any(is_display) {
        return;
    }
    let usual = || Some(job.facts.developer.home.as_ref()?.join(".Xauthority"));
    let cookie = job.env.path(VARIABLE).map(PathBuf::from).or_else(usual);
    if let Some(cookie) = cookie.filter(|it| it.is_file()) {
        options
            .env
            .push((VARIABLE.into(), Some(cookie.display().to_string())));
        options.read.push(cookie);
    }
}
