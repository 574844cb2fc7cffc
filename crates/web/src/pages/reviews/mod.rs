//! An organization's reviews: their history, each one's page, and running one again.

mod list;
pub(super) mod words;

use axum::response::Redirect;

use crate::access::OrgMember;
use crate::paths;
use crate::routes::Routes;

pub fn routes(routes: &mut Routes) {
    routes.get("/o/{slug}", front);
    routes.get("/o/{slug}/reviews", list::show);
}

async fn front(member: OrgMember) -> Redirect {
    Redirect::to(&paths::reviews(&member.org.slug))
}
