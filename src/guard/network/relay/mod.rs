//! Stands between the run and a database server, so that a connection stays on the allowed databases.
//!
//! The caller's socket is replaced by one that leads to us. Two threads then carry the bytes, one each way, through a
//! `Session`. The session and the reader of each protocol are pure: only this file touches a socket.

mod mongodb;
mod mysql;
mod postgres;
#[cfg(test)]
mod properties;
mod redis;
mod session;
mod sql;
mod sql_tokens;

use std::fmt::{self, Display};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{io, thread};

use nix::errno::Errno;
use nix::sys::socket::{MsgFlags, Shutdown, recv, send, shutdown};

use super::sockets::Descriptor;
use crate::base::lock;
use crate::guard::kernel::{Answer, Caller};
use crate::guard::report::{Blocked, Report};
use crate::policy::net::Gate;
use session::{Output, Session};

/// How long a `connect` is held so that it can fail as it would without us. After that it seems to succeed, and a
/// failure closes the connection: Node connects on its main thread, and does not expect to wait.
const PATIENCE: Duration = Duration::from_millis(500);
const BUFFER_LENGTH: usize = 64 * 1024;

pub enum Server {
    Internet(SocketAddr),
    Unix(PathBuf),
}

struct Connection {
    client: OwnedFd,
    server: OwnedFd,
    session: Mutex<Session>,
    /// The server has said what a waiting session needs to know.
    server_spoke: Condvar,
    report: Arc<Report>,
    caller: Caller,
}

/// The answer to the caller's `connect`.
pub fn start(report: &Arc<Report>, socket: Descriptor, server: Server, gate: Gate) -> Answer {
    let report = Arc::clone(report);
    Answer::later(move || {
        let (callers_end, client) = server.socket_pair().map_err(errno_of)?;
        let answer = socket.replace_with(callers_end)?;
        let (tell, outcome) = mpsc::channel();
        let relay = move || match server.connect() {
            Ok(server) => {
                let _ = tell.send(Ok(()));
                let connection = Connection {
                    client,
                    server,
                    session: Mutex::new(Session::new(gate)),
                    server_spoke: Condvar::new(),
                    report,
                    caller: socket.caller,
                };
                connection.run();
            }
            Err(error) => _ = tell.send(Err(errno_of(error))),
        };
        thread::Builder::new().spawn(relay).map_err(errno_of)?;
        outcome.recv_timeout(PATIENCE).unwrap_or(Ok(()))?;
        Ok(answer)
    })
}

impl Server {
    fn connect(&self) -> io::Result<OwnedFd> {
        match self {
            Self::Internet(address) => without_delay(TcpStream::connect(address)?),
            Self::Unix(path) => Ok(UnixStream::connect(path)?.into()),
        }
    }

    /// Of the server's own kind, since a client goes on to set options that only that kind has.
    fn socket_pair(&self) -> io::Result<(OwnedFd, OwnedFd)> {
        if let Self::Unix(_) = self {
            let (callers, ours) = UnixStream::pair()?;
            return Ok((callers.into(), ours.into()));
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let callers = TcpStream::connect(listener.local_addr()?)?;
        loop {
            // Another program could connect in between.
            let (ours, peer) = listener.accept()?;
            if peer == callers.local_addr()? {
                return Ok((without_delay(callers)?, without_delay(ours)?));
            }
        }
    }
}

impl Display for Server {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Internet(address) => write!(out, "{address}"),
            Self::Unix(path) => write!(out, "{}", path.display()),
        }
    }
}

impl Connection {
    /// Returns when both sides have closed.
    fn run(&self) {
        thread::scope(|scope| {
            let replies = thread::Builder::new().spawn_scoped(scope, || self.carry_replies());
            if replies.is_ok() {
                self.carry_requests();
            }
        });
    }

    fn carry_requests(&self) {
        let mut buffer = vec![0; BUFFER_LENGTH];
        let mut output = Output::default();
        while let Some(bytes) = receive(&self.client, &mut buffer) {
            lock(&self.session).read_client(bytes, &mut output);
            loop {
                let is_waiting = output.is_waiting;
                if self.deliver(&mut output).is_err() {
                    return end_writing(&self.server);
                }
                if !is_waiting {
                    break;
                }
                let session = self
                    .server_spoke
                    .wait_while(lock(&self.session), |session| session.waits_for_server());
                let mut session = session.unwrap_or_else(PoisonError::into_inner);
                session.read_client(&[], &mut output);
            }
        }
        lock(&self.session).end_client(&mut output);
        let _ = self.deliver(&mut output);
        end_writing(&self.server);
    }

    fn carry_replies(&self) {
        let mut buffer = vec![0; BUFFER_LENGTH];
        let mut output = Output::default();
        while let Some(bytes) = receive(&self.server, &mut buffer) {
            let mut session = lock(&self.session);
            if session.waits_for_server() {
                self.server_spoke.notify_one();
            }
            session.read_server(bytes, &mut output);
            drop(session);
            if self.deliver(&mut output).is_err() {
                break;
            }
        }
        lock(&self.session).end_server(&mut output);
        self.server_spoke.notify_one();
        let _ = self.deliver(&mut output);
        end_writing(&self.client);
    }

    /// Carries out the output and empties it. The report comes first, so that a test that fails can be told why.
    fn deliver(&self, output: &mut Output) -> Result<(), Errno> {
        for (target, cause) in output.blocked.drain(..) {
            self.report
                .note(self.caller, Blocked::connect(target, cause));
        }
        send_all(&self.server, &mut output.to_server)?;
        if output.is_closing {
            end_writing(&self.server);
        }
        send_all(&self.client, &mut output.to_client)
    }
}

/// `None` at the end of the stream, however it ended.
fn receive<'a>(socket: &OwnedFd, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    loop {
        match recv(socket.as_raw_fd(), buffer, MsgFlags::empty()) {
            Err(Errno::EINTR) => {}
            Ok(0) | Err(_) => return None,
            Ok(length) => return Some(&buffer[..length]),
        }
    }
}

/// Empties `bytes`, and gives back the memory of a large message.
fn send_all(socket: &OwnedFd, bytes: &mut Vec<u8>) -> Result<(), Errno> {
    let mut sent = 0;
    while sent < bytes.len() {
        match send(socket.as_raw_fd(), &bytes[sent..], MsgFlags::MSG_NOSIGNAL) {
            Err(Errno::EINTR) => {}
            length => sent += length?,
        }
    }
    bytes.clear();
    bytes.shrink_to(2 * BUFFER_LENGTH);
    Ok(())
}

fn end_writing(socket: &OwnedFd) {
    let _ = shutdown(socket.as_raw_fd(), Shutdown::Write);
}

/// The client has already gathered what it writes, and our waiting for more would add 40 ms to a query.
fn without_delay(stream: TcpStream) -> io::Result<OwnedFd> {
    stream.set_nodelay(true)?;
    Ok(stream.into())
}

fn errno_of(error: io::Error) -> Errno {
    Errno::try_from(error).unwrap_or(Errno::EIO)
}
