//! The meter and the tool loop, against stand-ins for the providers.

mod conversation;
mod reviewer;
