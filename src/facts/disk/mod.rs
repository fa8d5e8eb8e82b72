//! What the access plan needs to know about the disk.
