//! The memory of the thread whose call is waiting.

use std::ffi::OsString;
use std::io::IoSliceMut;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use nix::errno::Errno;
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

pub use crate::launch::processes::Caller;

/// Most paths are shorter.
const PIECE: usize = 256;

impl Caller {
    /// Fails with `EFAULT` for a bad pointer, and with `EPERM` where the kernel hides the process from us.
    pub fn bytes(self, address: u64, length: usize) -> Result<Vec<u8>, Errno> {
        let mut bytes = vec![0; length];
        if self.read_into(&mut bytes, address)? < length {
            return Err(Errno::EFAULT);
        }
        Ok(bytes)
    }

    /// The 64-bit fields of a structure.
    pub fn words(self, address: u64, count: usize) -> Result<Vec<u64>, Errno> {
        let bytes = self.bytes(address, count * 8)?;
        let words = bytes.as_chunks().0.iter();
        Ok(words.map(|word| u64::from_ne_bytes(*word)).collect())
    }

    /// A text that ends with NUL.
    pub fn text(self, address: u64) -> Result<OsString, Errno> {
        let mut text = Vec::new();
        while text.len() < libc::PATH_MAX as usize {
            let mut buffer = [0; PIECE];
            let read = self.read_into(&mut buffer, address.wrapping_add(text.len() as u64))?;
            let piece = &buffer[..read];
            let end = piece.iter().position(|byte| *byte == 0);
            text.extend(&piece[..end.unwrap_or(piece.len())]);
            if end.is_some() {
                return Ok(OsString::from_vec(text));
            }
        }
        Err(Errno::ENAMETOOLONG)
    }

    /// The link that leads to what the caller has open under this number.
    pub fn descriptor(self, number: i32) -> PathBuf {
        match number {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.thread).into(),
            _ => format!("/proc/{}/fd/{number}", self.thread).into(),
        }
    }

    /// Stops early where the caller's memory ends.
    fn read_into(self, buffer: &mut [u8], address: u64) -> Result<usize, Errno> {
        let remote = [RemoteIoVec {
            base: address as usize,
            len: buffer.len(),
        }];
        let local = &mut [IoSliceMut::new(buffer)];
        process_vm_readv(Pid::from_raw(self.thread), local, &remote)
    }
}
