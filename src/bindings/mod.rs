//! The only code that names napi. It converts arguments and errors, and decides nothing.

mod command;
mod convert;
mod node;
mod process_floor;
mod test_floor;
mod thread;
mod tools;
