//! What to do about a blocked connection.

use super::Blocked;
use crate::policy::net::Cause;

/// `place` is the target as a shell would take it.
pub fn advice(cause: Cause, blocked: &Blocked, place: String) -> String {
    match cause {
        Cause::ForeignServer => {
            let port = blocked
                .target
                .rsplit(':')
                .next()
                .filter(|_| !blocked.path().is_absolute());
            let socket = if place.contains('/') {
                place
            } else {
                format!("./{place}")
            };
            format!(
                "not started by this run; allow with --connect {}",
                port.unwrap_or(&socket)
            )
        }
        Cause::Remote => format!("allow with --connect {place}"),
        Cause::Lookup => format!("a name look-up; allow with --connect {place}:PORT"),
        Cause::NamelessLookup => "a name look-up; allow with --connect HOST:PORT".into(),
        Cause::AbstractSocket => "not started by this run".into(),
        Cause::OtherProtocol => "only TCP, UDP and unix sockets can be guarded".into(),
    }
}
