//! The only code that names napi. It converts arguments and errors, and decides nothing.

mod convert;
mod floors;
mod host;
mod tools;
