//! The meter and the tool loop, against stand-ins for the providers.

mod cli;
mod conversation;
mod reviewer;
