//! The meter and the tool loop, against stand-ins for the providers.

mod ceiling;
mod cli;
mod conversation;
mod failures;
mod formats;
mod reach;
mod reviewer;
