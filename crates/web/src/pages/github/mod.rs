//! The flows that take a browser to GitHub and back.

mod connect;
mod handoff;
mod install;
mod operator;
mod sign_in;
mod trip;

use crate::routes::Routes;

pub fn routes(routes: &mut Routes) {
    connect::routes(routes);
    handoff::routes(routes);
    install::routes(routes);
    operator::routes(routes);
    sign_in::routes(routes);
    trip::routes(routes);
}
