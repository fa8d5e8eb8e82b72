//! What root gives up.

use rustix::thread::{CapabilitySet, capabilities, set_capabilities, set_no_new_privs};

/// In a container root often works in a checkout of another user's. None of these gets past the walls.
const KEPT: CapabilitySet = CapabilitySet::CHOWN
    .union(CapabilitySet::DAC_OVERRIDE)
    .union(CapabilitySet::FOWNER)
    .union(CapabilitySet::FSETID)
    .union(CapabilitySet::NET_BIND_SERVICE);

/// For this thread. Under `no_new_privs` no program that it starts gets them back.
pub fn drop_dangerous() -> std::io::Result<()> {
    set_no_new_privs(true)?;
    let mut sets = capabilities(None)?;
    sets.effective &= KEPT;
    sets.permitted &= KEPT;
    sets.inheritable &= KEPT;
    Ok(set_capabilities(None, sets)?)
}
