//! Starts bubblewrap, hands the command to the code that runs first inside, and waits until nothing is left.

use std::ffi::OsString;
use std::fs;
use std::io::{self, IoSliceMut, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use nix::sys::socket::{
    ControlMessageOwned, MsgFlags, UnixCredentials, recvmsg, setsockopt, sockopt,
};
use nix::sys::{prctl, wait::waitpid};
use nix::unistd::Pid;

use super::diagnosis;
use super::mounts::Mount;
use crate::base::env::Snapshot;
use crate::base::error::{At, Result};
use crate::launch::{Job, signals};

const ADDON_INSIDE: &str = "/run/stricttest.node";
/// Node is the one program known to be inside, and it resets the signals that bubblewrap has to ignore.
const ENTER: &str = "const addon = { exports: {} }; process.dlopen(addon, process.argv[1]); \
    process.exitCode = addon.exports.enterSandbox(+process.argv[2], +process.argv[3]);";

/// The command and its environment, as they cross into the sandbox.
pub type Orders = (Vec<String>, Vec<(OsString, OsString)>);

pub enum Outcome {
    Ended(i32),
    /// With what bubblewrap said. The command has not run.
    NotStarted(String),
}

pub struct Bubblewrap<'a> {
    pub program: PathBuf,
    job: &'a Job<'a>,
}

impl<'a> Bubblewrap<'a> {
    pub fn find(job: &'a Job) -> Result<Self> {
        if crate::base::supervisor::answers() {
            return Err(crate::base::error::SandboxError::InsideGuard.into());
        }
        let program = which::which_in("bwrap", job.env.get("PATH"), &job.facts.start)
            .map_err(|_| diagnosis::not_installed())?;
        Ok(Self { program, job })
    }

    pub fn launch(
        &self,
        root: &Path,
        mounts: &[Mount],
        folder: &Path,
        command: &[String],
        env: &Snapshot,
    ) -> Result<Outcome> {
        let variables = env
            .iter()
            .map(|(name, value)| (name.as_os_str().to_owned(), value.to_owned()))
            .collect();
        self.supervise(
            self.command(root, mounts, folder),
            &(command.to_vec(), variables),
        )
        .at("start", &self.program)
    }

    fn command(&self, root: &Path, mounts: &[Mount], folder: &Path) -> Command {
        let installation = self.job.installation;
        let mut bwrap = Command::new(&self.program);
        // The command's environment travels apart, so that NODE_OPTIONS and its like do not act on our own Node.
        bwrap.env_clear().envs(
            ["PATH", "LD_LIBRARY_PATH"]
                .into_iter()
                .filter_map(|name| Some((name, self.job.env.get(name)?))),
        );
        bwrap
            .args([
                "--unshare-all",
                "--die-with-parent",
                "--cap-drop",
                "ALL",
                "--bind",
            ])
            .arg(root)
            .arg("/");
        bwrap
            .args(["--proc", "/proc", "--dev", "/dev"])
            .args(mounts.iter().flat_map(Mount::arguments));
        bwrap
            .arg("--ro-bind")
            .arg(&installation.addon)
            .arg(ADDON_INSIDE)
            .arg("--chdir")
            .arg(folder);
        bwrap
            .arg("--")
            .arg(&installation.node)
            .args(["-e", ENTER, ADDON_INSIDE]);
        bwrap
    }

    fn supervise(&self, mut bwrap: Command, orders: &Orders) -> io::Result<Outcome> {
        let (mut channel, their_channel) = UnixStream::pair()?;
        setsockopt(&channel, sockopt::PassCred, &true)?;
        // Bubblewrap's own stderr is captured, so the command's is passed on the side.
        let stderr = io::stderr().as_fd().try_clone_to_owned()?;
        let passed = [their_channel.as_raw_fd(), stderr.as_raw_fd()];
        crate::launch::pass_on_only_standard_descriptors();
        command_fds::CommandFdExt::preserved_fds(&mut bwrap, vec![their_channel.into(), stderr]);
        // The sandbox's first process is orphaned when bubblewrap exits, and only a parent can wait for it.
        prctl::set_child_subreaper(true)?;
        signals::ignore_in(&mut bwrap);
        let mut child = signals::spawn(
            bwrap
                .args(passed.map(|descriptor| descriptor.to_string()))
                .stderr(Stdio::piped()),
        )?;
        drop(bwrap);

        let Some(launcher) = greeting(&channel)? else {
            let mut said = Vec::new();
            child
                .stderr
                .take()
                .map(|mut pipe| pipe.read_to_end(&mut said))
                .transpose()?;
            let status = child.wait()?;
            let said = String::from_utf8_lossy(&said).trim().to_owned();
            return Ok(Outcome::NotStarted(if said.is_empty() {
                format!("bwrap ended with {status}")
            } else {
                said
            }));
        };
        let first_process = parent_of(launcher);
        signals::forward(&child, launcher.as_raw() as u32);
        if signals::received().is_none() {
            // If this fails the launcher has died, and its exit status tells why.
            let _ = channel.write_all(&serde_json::to_vec(orders)?);
        }
        drop(channel);
        let code = signals::wait(&mut child)?;
        // The kernel reports that process's end only after it has killed and reaped all the others.
        first_process.map(|pid| waitpid(pid, None));
        Ok(Outcome::Ended(code))
    }
}

/// The launcher's process id as we see it, once it has found the sandbox sound.
fn greeting(channel: &UnixStream) -> io::Result<Option<Pid>> {
    let (mut byte, mut space) = ([0], nix::cmsg_space!(UnixCredentials));
    let mut buffers = [IoSliceMut::new(&mut byte)];
    let message = recvmsg::<()>(
        channel.as_raw_fd(),
        &mut buffers,
        Some(&mut space),
        MsgFlags::empty(),
    )?;
    let sender = message.cmsgs()?.find_map(|control| match control {
        ControlMessageOwned::ScmCredentials(credentials) => Some(Pid::from_raw(credentials.pid())),
        _ => None,
    });
    Ok(sender.filter(|_| message.bytes == 1))
}

fn parent_of(process: Pid) -> Option<Pid> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status
        .lines()
        .find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
        .map(Pid::from_raw)
}
