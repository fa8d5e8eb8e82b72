//! Stands between the run and a database server, so that a connection stays on the allowed databases.
//!
//! The caller's socket is replaced by one that leads to us. One thread then carries the bytes both ways, through a
//! `Session`: with one for each way, small queries took longer.

use std::fmt::{self, Display};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{io, thread};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{MsgFlags, Shutdown, recv, send, shutdown};

use super::sockets::Descriptor;
use crate::databases::{Output, Session};
use crate::guard::kernel::errno_of;
use crate::guard::kernel::{Answer, Caller};
use crate::policy::net::Gate;
use crate::report::{Blocked, Report};

/// How long a `connect` is held so that it can fail as it would without us. After that it seems to succeed, and a
/// failure closes the connection: Node connects on its main thread, and does not expect to wait.
const PATIENCE: Duration = Duration::from_millis(500);
const BUFFER_LENGTH: usize = 64 * 1024;
/// A client that leaves this much unread is not read either.
const MOST_UNSENT: usize = 4 * BUFFER_LENGTH;

pub enum Server {
    Internet(SocketAddr),
    Unix(PathBuf),
}

struct Connection {
    client: Side,
    server: Side,
    session: Session,
    output: Output,
}

struct Side {
    socket: OwnedFd,
    /// Nothing more is read from it.
    has_ended: bool,
    /// How much of its output it has taken.
    sent: usize,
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
                    client: Side::new(client),
                    server: Side::new(server),
                    session: Session::new(gate),
                    output: Output::default(),
                };
                connection.run(&report, socket.caller);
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
    /// Returns when both sides have ended.
    fn run(mut self, report: &Report, caller: Caller) {
        let mut buffer = vec![0; BUFFER_LENGTH];
        while let Some([reads_client, reads_server]) = self.wait() {
            let session = &mut self.session;
            let output = &mut self.output;
            if reads_client {
                match self.client.receive(&mut buffer) {
                    Some(bytes) => session.read_client(bytes, output),
                    None => session.end_client(output),
                }
            }
            if reads_server {
                match self.server.receive(&mut buffer) {
                    Some(bytes) => session.read_server(bytes, output),
                    None => session.end_server(output),
                }
            }
            // The report comes first, so that a test that fails can be told why.
            for (target, cause) in output.blocked.drain(..) {
                report.note(caller, Blocked::connect(target, cause));
            }
            self.deliver();
        }
    }

    /// Says whether the client and the server can be read, or `None` if nothing is left to do. A side is read only
    /// when the other has taken all that came from it, which bounds the memory.
    fn wait(&self) -> Option<[bool; 2]> {
        let (to_client, to_server) = (&self.output.to_client, &self.output.to_server);
        let is_waiting = self.session.waits_for_server();
        let takes_requests = to_server.is_empty() && !is_waiting && to_client.len() < MOST_UNSENT;
        let wanted = [
            self.client.events(takes_requests, to_client),
            self.server.events(to_client.is_empty(), to_server),
        ];
        // The kernel reports a closed socket whatever we ask for, so one that we want nothing of is left out.
        let active = match wanted.map(|events| events.is_empty()) {
            [true, true] => return None,
            [true, false] => 1..2,
            [false, true] => 0..1,
            [false, false] => 0..2,
        };
        let mut watched = [
            PollFd::new(self.client.socket.as_fd(), wanted[0]),
            PollFd::new(self.server.socket.as_fd(), wanted[1]),
        ];
        match poll(&mut watched[active], PollTimeout::NONE) {
            Ok(_) | Err(Errno::EINTR) => {}
            Err(_) => return None,
        }
        let can_read = |side: usize| {
            wanted[side].contains(PollFlags::POLLIN) && watched[side].any() != Some(false)
        };
        Some([can_read(0), can_read(1)])
    }

    fn deliver(&mut self) {
        let (client, server, output) = (&mut self.client, &mut self.server, &mut self.output);
        // What one side can no longer take need not be read from the other.
        client.has_ended |= server.send(&mut output.to_server).is_err();
        server.has_ended |= client.send(&mut output.to_client).is_err();
        if (client.has_ended || output.is_closing) && output.to_server.is_empty() {
            server.end_writing();
        }
        if server.has_ended && output.to_client.is_empty() {
            client.end_writing();
        }
    }
}

impl Side {
    fn new(socket: OwnedFd) -> Self {
        Self {
            socket,
            has_ended: false,
            sent: 0,
        }
    }

    fn events(&self, may_read: bool, unsent: &[u8]) -> PollFlags {
        let mut events = PollFlags::empty();
        events.set(PollFlags::POLLIN, may_read && !self.has_ended);
        events.set(PollFlags::POLLOUT, !unsent.is_empty());
        events
    }

    /// `None` at the end of the stream, however it ended.
    fn receive<'a>(&mut self, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
        match recv(self.socket.as_raw_fd(), buffer, MsgFlags::MSG_DONTWAIT) {
            Err(Errno::EAGAIN | Errno::EINTR) => Some(&[]),
            Ok(0) | Err(_) => {
                self.has_ended = true;
                None
            }
            Ok(length) => Some(&buffer[..length]),
        }
    }

    /// Sends what the socket takes now. Once all is sent, or cannot be, `bytes` is emptied and gives back its memory.
    fn send(&mut self, bytes: &mut Vec<u8>) -> Result<(), Errno> {
        let flags = MsgFlags::MSG_NOSIGNAL | MsgFlags::MSG_DONTWAIT;
        let mut result = Ok(());
        while self.sent < bytes.len() && result.is_ok() {
            match send(self.socket.as_raw_fd(), &bytes[self.sent..], flags) {
                Ok(length) => self.sent += length,
                Err(Errno::EAGAIN | Errno::EINTR) => return Ok(()),
                Err(errno) => result = Err(errno),
            }
        }
        self.sent = 0;
        bytes.clear();
        bytes.shrink_to(MOST_UNSENT);
        result
    }

    fn end_writing(&self) {
        let _ = shutdown(self.socket.as_raw_fd(), Shutdown::Write);
    }
}

/// The client has already gathered what it writes, and our waiting for more would add 40 ms to a query.
fn without_delay(stream: TcpStream) -> io::Result<OwnedFd> {
    stream.set_nodelay(true)?;
    Ok(stream.into())
}
