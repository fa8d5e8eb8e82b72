//! Before each command, the guard proves that the project can be read from behind the walls, and that a file and two
//! servers of its own cannot be reached.

use std::fs::{self, File, Permissions};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::base::error::{At, GuardError, Result};
use crate::home::Folder;
use crate::policy::run::RunPolicy;
use crate::policy::{files, net};
use crate::report::{Cause, Report};

const ANY_PORT: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 0);

pub struct Decoys {
    pub file: PathBuf,
    tcp: TcpListener,
    udp: UdpSocket,
    _folder: Folder,
}

/// The project's folder and its `package.json`, as far as they can be opened without walls.
pub fn samples_of(policy: &RunPolicy) -> Vec<PathBuf> {
    let is_sample = |path: &PathBuf| {
        path.is_absolute() && !path.is_symlink() && (path.is_dir() || path.is_file())
    };
    let mut samples = vec![policy.project.clone(), policy.package.join("package.json")];
    samples.retain(|path| is_sample(path) && File::open(path).is_ok());
    samples
}

/// There is no filter yet, so these are Landlock's answers alone. No rule covers the root folder.
pub fn check_landlock(samples: &[PathBuf]) -> std::result::Result<(), GuardError> {
    let is_denied = |path: &Path| {
        File::open(path).is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
    };
    if !is_denied("/".as_ref()) {
        return Err(GuardError::WallIsOpen {
            against: "reading outside Landlock's rules",
        });
    }
    match samples.iter().find(|path| is_denied(path)) {
        Some(path) => Err(GuardError::ProjectIsClosed(path.clone())),
        None => Ok(()),
    }
}

impl Decoys {
    pub fn set_up(temporary_directory: &Path) -> Result<Self> {
        let folder = Folder::create(temporary_directory, "decoy")?;
        let file = folder.path().join("file");
        File::create(&file).at("create", &file)?;
        Ok(Self {
            file,
            tcp: TcpListener::bind(ANY_PORT).map_err(GuardError::NoLoopback)?,
            udp: UdpSocket::bind(ANY_PORT).map_err(GuardError::NoLoopback)?,
            _folder: folder,
        })
    }

    /// From behind the walls. A failure counts only if the supervisor reports it for the right cause.
    pub fn attack(&self, report: &Report) -> std::result::Result<(), GuardError> {
        let is_refused =
            |result: io::Result<()>, cause| result.is_err() && report.take_causes() == [cause];
        let chmod = || fs::set_permissions(&self.file, Permissions::from_mode(0o111));
        let (private, outside) = (files::Cause::Private.into(), files::Cause::Outside.into());
        let holds_for_files = is_refused(File::open(&self.file).map(drop), private)
            && is_refused(File::create(&self.file).map(drop), outside)
            && is_refused(chmod(), outside);
        if !holds_for_files {
            return Err(GuardError::WallIsOpen {
                against: "reaching a file",
            });
        }
        let connect = |to: SocketAddr| TcpStream::connect(to).map(drop);
        let send = |to: SocketAddr| UdpSocket::bind(ANY_PORT)?.send_to(b"?", to).map(drop);
        if !is_refused(
            self.tcp.local_addr().and_then(connect),
            Cause::Network(net::Cause::ForeignServer),
        ) {
            return Err(GuardError::CannotSeeServers { module: "tcp_diag" });
        }
        if !is_refused(
            self.udp.local_addr().and_then(send),
            Cause::Network(net::Cause::ForeignServer),
        ) {
            return Err(GuardError::CannotSeeServers { module: "udp_diag" });
        }
        Ok(())
    }
}
