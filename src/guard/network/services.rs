//! The system's own services, which the C library asks through unix sockets.

use std::path::Path;

/// These tell about users and groups, and nothing else.
const FOR_USERS: [&str; 5] = [
    "/run/systemd/userdb",
    "/run/nslcd/socket",
    "/run/samba/winbindd/pipe",
    "/run/winbindd/pipe",
    "/var/lib/sss/pipes/nss",
];

/// These would look up a host for the run. Refused, the C library turns to its files and to DNS.
const FOR_HOSTS: [&str; 3] = [
    "/run/nscd/socket",
    "/run/systemd/resolve/io.systemd.Resolve",
    "/run/avahi-daemon/socket",
];

pub fn looks_up_users(socket: &Path) -> bool {
    FOR_USERS.iter().any(|place| socket.starts_with(place))
}

pub fn looks_up_hosts(socket: &Path) -> bool {
    FOR_HOSTS.iter().any(|place| socket.starts_with(place))
}
