//! Playwright's `reuseExistingServer`. A dev server works on the developer's own data, and without walls nothing else
//! keeps the tests from it.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};

use crate::base::env::Snapshot;
use crate::base::error::{Result, notice};
use crate::base::supervisor;
use crate::facts::{Developer, Project};
use crate::options::target::{Host, Target};

const LOOPBACK: [IpAddr; 2] = [
    IpAddr::V4(Ipv4Addr::LOCALHOST),
    IpAddr::V6(Ipv6Addr::LOCALHOST),
];

/// Where the answer is no and the port is taken, it says why: Playwright's own error would advise turning reuse on.
pub fn may_reuse_server(host: &str, port: u16) -> Result<bool> {
    let Ok(Target::Ports { host, .. }) = Target::parse_text(&format!("{host}:{port}"), "webServer")
    else {
        return Ok(false);
    };
    let folder = std::env::current_dir().unwrap_or_default();
    let project = Project::find(&folder, &Developer::of(&Snapshot::of_process()))?;
    if project
        .config
        .connect
        .iter()
        .any(|it| opens(it, &host, port))
    {
        return Ok(true);
    }
    if !host.is_loopback() || !is_taken(port) {
        return Ok(false);
    }
    // Behind walls only a server answers that the run has started, or that `--connect` allows.
    if supervisor::is_inside_guard()
        && LOOPBACK
            .iter()
            .any(|it| TcpStream::connect((*it, port)).is_ok())
    {
        return Ok(true);
    }
    notice(format_args!(
        "Port {port} is taken, perhaps by your dev server, which works on your own data. So reuseExistingServer is off.\n\
         Stop that server, or give the tests' webServer another port. Add {port} to \"connect\" in package.json only if that server \
         holds nothing but test data."
    ));
    Ok(false)
}

fn opens(target: &Target, wanted: &Host, port: u16) -> bool {
    let Target::Ports { host, ports } = target else {
        return false;
    };
    let is_same_host = match wanted.is_loopback() {
        true => host.is_loopback(),
        false => host == wanted || *host == Host::AnyRemote,
    };
    is_same_host && ports.contains(&port)
}

/// On macOS and Windows, a socket for one address can be bound beside a server that listens on all. Those systems have
/// no walls, so there a connection tells.
fn is_taken(port: u16) -> bool {
    LOOPBACK.iter().any(|address| {
        if cfg!(target_os = "linux") {
            TcpListener::bind((*address, port)).is_err_and(|it| it.kind() == ErrorKind::AddrInUse)
        } else {
            TcpStream::connect((*address, port)).is_ok()
        }
    })
}
