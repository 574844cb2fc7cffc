//! A user's own settings.

mod authenticator_app;
mod passkeys;
mod profile;
mod security;
mod sessions;

use crate::routes::Routes;

pub fn routes(routes: &mut Routes) {
    authenticator_app::routes(routes);
    passkeys::routes(routes);
    profile::routes(routes);
    security::routes(routes);
    sessions::routes(routes);
}
