use domain::Role;
use http::{Method, StatusCode};
use testkit::ScriptedModel;

use super::Hosted;
use crate::world::Seen;
use crate::world::fixtures::*;

#[tokio::test]
async fn the_checklist_leads_from_nothing_to_a_first_review_and_then_goes() {
    let world = Hosted::start().await;
    world.model.always_finds("src/refund.rs", BUG, TITLE);
    let mut team = world.unconnected_team("Acme", "olive").await;
    let mut member = world.member("mel", &team.org, Role::Member).await;
    let pull = team.repo.open_pull([DOUBLE_REFUND]);
    pull.edit_title("Refund <b>sooner</b>");

    let page = team.open("").await.hides("Done");
    assert_eq!(page.link("Install the GitHub App").path(), "/o/acme/repositories");
    member.browser.open("/o/acme").await.shows("An admin or an owner can do this").hides("/keys");

    team.connect().await;
    world.run_jobs().await;
    let page = team.open("").await.shows("Choose repositories Done").hides("Review now");
    assert_eq!(page.link("Add a model key").path(), "/o/acme/keys");
    team.add_key("main", &world.model).await.shows("Choose a model Done");

    member.browser.open("/o/acme").await.shows("Refund <b>sooner</b>");
    let mut second_click = member.browser.clone();
    let button = format!("Review now acme/shop#{}", pull.number);
    member.browser.submit(&button, &[]).await.shows("Under way");
    second_click.submit(&button, &[]).await;
    world.run_jobs().await;

    assert_eq!(pull.findings(), [FINDING]);
    assert_eq!(world.attempts(&team.org).await, ["complete"]);
    assert!(
        world.model.requests().iter().all(|request| request.body["model"] == ScriptedModel::ID)
    );
    team.open("").await.hides("Get your first review");
    team.open(&team.shop()).await.shows("Review now");
}

#[tokio::test]
async fn only_an_open_pull_request_of_ones_own_can_be_reviewed_now() {
    let world = Hosted::start().await;
    let mut acme = world.acme().await;
    let mut rival = world.unconnected_team("Rival", "rita").await;
    let pull = acme.repo.open_pull([README]);
    world.run_jobs().await;
    let rest = format!("{}/pulls/{}/review", acme.shop(), pull.number);

    let page = rival.owner.browser.fetch(Method::POST, &format!("/o/rival{rest}"), &[]).await;
    assert_eq!(page.status, StatusCode::NOT_FOUND);
    assert_eq!(rival.open(&acme.shop()).await.status, StatusCode::NOT_FOUND);
    pull.close();
    world.run_jobs().await;
    acme.owner.browser.post(&format!("/o/acme{rest}"), &[]).await.shows("is not open");
}
