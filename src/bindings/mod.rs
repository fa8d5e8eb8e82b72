//! The only code that names napi. It converts arguments and errors, and decides nothing.

mod convert;
mod host;
mod process_floor;
mod session;
mod test_floor;
mod tools;
