//! The console: server-rendered pages that work without JavaScript, passkeys aside. The JSON API
//! is served beside it, from `api`.
//!
//! To add a page, write a handler whose first argument is one of the guards in [`access`], add it
//! to its module's `routes`, and list that module in `pages`. `pages/organizations.rs` shows a form.

pub mod access;
mod api;
mod assets;
mod client_ip;
mod console;
mod error;
pub mod forms;
mod layers;
pub mod page;
mod pages;
pub mod paths;
mod routes;

use axum::Router;

pub use console::{Config, Console};
pub use error::{Result, WebError};
pub use routes::Route;

/// Serve it with `into_make_service_with_connect_info::<SocketAddr>()`.
pub fn router(console: Console) -> Router {
    let pages = layers::around_pages(pages::routes().into_router(), &console);
    let all = pages.merge(assets::router()).merge(api::router());
    layers::around_everything(all, &console).with_state(console)
}

/// Every page and action, with who may use it.
pub fn routes() -> Vec<Route> {
    pages::routes().into_table()
}
