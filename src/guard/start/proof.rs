//! Before each command, the guard proves that a file and two servers of its own cannot be reached from behind the
//! walls.

use std::fs::{self, File, Permissions};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::base::error::{At, GuardError, Result};
use crate::base::process_status::ProcessStatus;
use crate::guard::kernel::filter;
use crate::home::Folder;
use crate::launch::processes::ProcessTree;
use crate::policy::{files, net};
use crate::report::{Cause, Report};

const ANY_PORT: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 0);

pub struct Decoys {
    pub file: PathBuf,
    tcp: TcpListener,
    udp: UdpSocket,
    _folder: Folder,
}

/// Linux 5.9 began both to count a process's filters, by which the run's processes are known, and to let a supervisor
/// hand over a descriptor, by which env files are served and databases relayed.
pub fn check_kernel() -> Result<ProcessTree> {
    filter::check_support().map_err(|errno| GuardError::NoSeccomp(errno.into()))?;
    File::open("/proc/self/status")
        .map_err(|error| GuardError::or_shortage(error, |_| GuardError::NoProc))?;
    let tree = ProcessTree::of_this_process().ok_or(GuardError::NoProc)?;
    match ProcessStatus::of("self").number("Seccomp_filters") {
        Some(_) => Ok(tree),
        None => Err(GuardError::OldKernel.into()),
    }
}

impl Decoys {
    pub fn set_up(temporary_directory: &Path) -> Result<Self> {
        let folder = Folder::create(temporary_directory, "decoy")?;
        let file = folder.path().join("file");
        File::create(&file).at("create", &file)?;
        let no_loopback = |error| GuardError::or_shortage(error, GuardError::NoLoopback);
        Ok(Self {
            file,
            tcp: TcpListener::bind(ANY_PORT).map_err(no_loopback)?,
            udp: UdpSocket::bind(ANY_PORT).map_err(no_loopback)?,
            _folder: folder,
        })
    }

    /// From behind the walls.
    pub fn try_to_reach(&self, report: &Report) -> std::result::Result<(), GuardError> {
        let (private, outside) = (
            files::FileCause::Private.into(),
            files::FileCause::Outside.into(),
        );
        let foreign = Cause::Network(net::NetworkCause::ForeignServer);
        let unproved = |error| GuardError::or_shortage(error, GuardError::Unproved);
        let lacks = |module| {
            move |error| GuardError::or_shortage(error, |_| GuardError::CannotSeeServers { module })
        };

        let read = File::open(&self.file).map(drop);
        expect_block(report, read, private, unproved)?;
        let write = File::create(&self.file).map(drop);
        expect_block(report, write, outside, unproved)?;
        let chmod = fs::set_permissions(&self.file, Permissions::from_mode(0o111));
        expect_block(report, chmod, outside, unproved)?;

        let connect = |to: SocketAddr| TcpStream::connect(to).map(drop);
        let connected = self.tcp.local_addr().and_then(connect);
        expect_block(report, connected, foreign, lacks("tcp_diag"))?;
        let send = |to: SocketAddr| UdpSocket::bind(ANY_PORT)?.send_to(b"?", to).map(drop);
        let sent = self.udp.local_addr().and_then(send);
        expect_block(report, sent, foreign, lacks("udp_diag"))
    }
}

/// A failure counts only if the supervisor has reported it for the right cause. `explain` gets any other one.
fn expect_block(
    report: &Report,
    attempt: io::Result<()>,
    cause: Cause,
    explain: impl FnOnce(io::Error) -> GuardError,
) -> std::result::Result<(), GuardError> {
    let Err(error) = attempt else {
        return Err(GuardError::WallIsOpen);
    };
    match &report.take_causes()[..] {
        [only] if *only == cause => Ok(()),
        [] => Err(explain(error)),
        _ => Err(GuardError::Unproved(error)),
    }
}
