//! Second factors. Callers hold the user's row (`users::lock`) while they check or change one.

pub mod authenticator_apps;
pub mod passkeys;
pub mod recovery_codes;
