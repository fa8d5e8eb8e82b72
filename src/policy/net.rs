//! What a run may reach.

/// Why a connection was blocked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    ForeignServer,
    AbstractSocket,
    Remote,
    Lookup,
    NamelessLookup,
    OtherProtocol,
}
