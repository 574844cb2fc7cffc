//! Every user, suspending one, and ending their sessions.

use askama::Template;
use askama_web::WebTemplate;
use axum::response::Response;
use domain::UserId;
use store::directory::{self, ListedUser};
use store::memberships::{self, Membership};
use store::paging::Cursor;
use store::sessions::Session;
use store::users::{self, User};

use crate::access::{Fresh, Operator};
use crate::forms::{Path, Query};
use crate::page::Page;
use crate::pages::paging::{Paged, Search};
use crate::routes::Routes;
use crate::{Result, WebError};

pub fn routes(routes: &mut Routes) {
    routes.get("/operator/users", list).get("/operator/users/{id}", show);
    routes.post("/operator/users/{id}/suspend", suspend);
    routes.post("/operator/users/{id}/restore", restore);
    routes.post("/operator/users/{id}/end-sessions", end_sessions);
}

#[derive(Template, WebTemplate)]
#[template(path = "operator/users.html")]
struct ListPage {
    page: Page,
    search: String,
    list: Paged<ListedUser>,
}

async fn list(
    operator: Operator,
    Query(query): Query<Search>,
    Query(cursor): Query<Cursor<UserId>>,
) -> Result<ListPage> {
    let found =
        directory::users(&mut operator.db.global().await?, query.search.trim(), cursor).await?;
    Ok(ListPage {
        page: operator.page().await?,
        list: Paged::new(found, &query)?,
        search: query.search,
    })
}

#[derive(Template, WebTemplate)]
#[template(path = "operator/user.html")]
struct UserPage {
    page: Page,
    person: User,
    memberships: Vec<Membership>,
    sessions: Vec<Session>,
}

async fn show(operator: Operator, Path(id): Path<UserId>) -> Result<UserPage> {
    Ok(UserPage {
        person: find(&operator, id).await?,
        memberships: memberships::of_user(&operator.db, id).await?,
        sessions: operator.accounts.sessions(id).await?,
        page: operator.page().await?,
    })
}

async fn suspend(Fresh(operator): Fresh<Operator>, Path(id): Path<UserId>) -> Result<Response> {
    let user = find(&operator, id).await?;
    operator.accounts.set_user_suspended(&operator.caller, id, true).await?;
    done(&operator, &user, "is suspended").await
}

async fn restore(Fresh(operator): Fresh<Operator>, Path(id): Path<UserId>) -> Result<Response> {
    let user = find(&operator, id).await?;
    operator.accounts.set_user_suspended(&operator.caller, id, false).await?;
    done(&operator, &user, "can sign in again").await
}

async fn end_sessions(
    Fresh(operator): Fresh<Operator>,
    Path(id): Path<UserId>,
) -> Result<Response> {
    let user = find(&operator, id).await?;
    operator.accounts.end_sessions_of(&operator.caller, id).await?;
    done(&operator, &user, "is signed out everywhere").await
}

async fn find(operator: &Operator, id: UserId) -> Result<User> {
    users::find(&mut operator.db.global().await?, id).await?.ok_or(WebError::NotFound)
}

async fn done(operator: &Operator, user: &User, state: &str) -> Result<Response> {
    operator.done(format!("{} {state}.", user.email), &format!("/operator/users/{}", user.id)).await
}
