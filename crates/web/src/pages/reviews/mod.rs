//! An organization's reviews: their history, each one's page, and running one again.

mod advice;
mod files;
mod findings;
mod list;
mod progress;
mod rerun;
mod review;
mod stages;
pub(super) mod words;

use axum::response::Redirect;

use crate::access::OrgMember;
use crate::paths;
use crate::routes::Routes;

pub fn routes(routes: &mut Routes) {
    routes.get("/o/{slug}", front);
    routes.get("/o/{slug}/reviews", list::show);
    routes.get("/o/{slug}/reviews/{review}", review::show);
    routes.get("/o/{slug}/reviews/{review}/rerun", rerun::follow);
    routes.post("/o/{slug}/reviews/{review}/rerun", rerun::ask);
}

async fn front(member: OrgMember) -> Redirect {
    Redirect::to(&paths::reviews(&member.org.slug))
}
