//! The allowlist of system folders.

use std::path::Path;

use super::mounts::View;
use crate::base::options::Pattern;
use crate::base::paths::{children, file_name};

const FOLDERS: &str = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /gnu/store /sys/devices/system/cpu \
    /sys/fs/cgroup /etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/pki/ca-trust /etc/pki/tls/certs \
    /etc/pki/tls/cert.pem /etc/pki/tls/openssl.cnf /etc/ca-certificates/extracted";

/// The rest of `/etc` holds host keys, password hashes and the machine's credentials, which root could read.
const IN_ETC: &str = "alternatives crypto-policies fonts group hosts java* ld.so.cache ld-musl* locale.alias \
    localtime mime.types mono nsswitch.conf os-release passwd perl php* protocols python* R services shells terminfo \
    timezone";

/// Machine-wide settings under `/usr`, where a token may have been saved.
const SETTINGS: &str = "/usr/etc/npmrc /usr/local/etc/npmrc /usr/local/etc/gitconfig";

pub fn show(view: &mut View) {
    FOLDERS
        .split_whitespace()
        .for_each(|folder| view.show(Path::new(folder)));
    let allowed: Vec<_> = IN_ETC.split_whitespace().map(Pattern::new).collect();
    for entry in children(Path::new("/etc")) {
        if allowed
            .iter()
            .any(|pattern| pattern.matches(&file_name(&entry)))
        {
            view.show(&entry);
        }
    }
    SETTINGS
        .split_whitespace()
        .for_each(|file| view.blank(Path::new(file)));
}
