//! One reader for each database protocol. Nothing here touches a socket.
