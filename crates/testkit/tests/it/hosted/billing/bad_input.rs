use domain::Role;
use futures::future::join_all;

use super::*;

const SUBSCRIBE: &str = "/o/acme/billing/subscribe";

#[tokio::test]
async fn double_clicks_by_two_owners_at_once_lead_to_one_subscription() {
    let (shop, team) = Shop::start().await;
    let other = shop.member("otto", &team.org, Role::Owner).await;
    let mut tabs = [&team.owner, &team.owner, &other, &other].map(|owner| owner.browser.clone());
    join_all(tabs.iter_mut().map(|tab| tab.post(SUBSCRIBE, &[]))).await;
    join_all(tabs.iter_mut().map(|tab| tab.submit("Pay", &[]))).await;
    assert_eq!(shop.statuses(), ["trialing"]);
    assert_eq!(shop.stripe.books().customers.len(), 1);
}

#[tokio::test]
async fn an_owner_who_has_paid_unheard_is_sent_to_the_portal_and_not_to_pay_again() {
    let (shop, mut team) = Shop::start().await;
    let checkout = press(&mut team, "Subscribe").await.url.to_string();
    team.owner.browser.fetch(http::Method::POST, &checkout, &[]).await;
    press(&mut team, "Subscribe").await.shows("Billing portal");
    assert_eq!(shop.statuses(), ["trialing"]);
}

#[tokio::test]
async fn a_lost_reply_makes_nothing_twice() {
    let (shop, mut team) = Shop::start().await;
    shop.stripe.books().lose_replies = vec!["/v1/customers", "/v1/checkout/sessions"];
    pay(&mut team).await.shows("The subscription is active");
    assert_eq!(shop.stripe.books().lose_replies, [""; 0]);
    assert_eq!(shop.stripe.books().customers.len(), 1);
    // A second Checkout, left open, would be offered here, and would carry a trial that is over.
    shop.set_status("canceled");
    shop.execute("UPDATE billing SET trial_ends_at = '2000-01-01'").await;
    shop.settle().await;
    pay(&mut team).await;
    assert_eq!(shop.statuses(), ["canceled", "active"]);
}

#[tokio::test]
async fn visiting_the_success_url_gives_nothing() {
    let (shop, mut team) = Shop::start().await;
    shop.pass(days(14), &mut team).await;
    team.open("/billing/return").await.shows("trial has ended");
    press(&mut team, "Subscribe").await.shows("Checkout");
    team.open("/billing/return?session_id=cs_0002").await.shows("trial has ended");
}

#[tokio::test]
async fn one_organization_cannot_use_up_the_calls_to_stripe() {
    let (_shop, mut team) = Shop::start().await;
    for _ in 0..60 {
        team.owner.browser.fetch(http::Method::GET, "/o/acme/billing/return", &[]).await;
    }
    assert_eq!(press(&mut team, "Subscribe").await.status, StatusCode::TOO_MANY_REQUESTS);
}

#[tokio::test]
async fn a_checkout_that_has_run_out_is_replaced() {
    let (shop, mut team) = Shop::start().await;
    press(&mut team, "Subscribe").await;
    shop.console.clock.advance(TimeDelta::hours(1));
    team.owner.browser.submit("Pay", &[]).await.shows("closed");
    pay(&mut team).await.shows("The subscription is active");
}

#[tokio::test]
async fn a_deleted_customer_can_subscribe_again_with_no_second_trial() {
    let (shop, mut team) = Shop::subscribed().await;
    shop.pass(days(15), &mut team).await;
    let customer = shop.stripe.books().subscriptions[0].customer.clone();
    shop.stripe.books().delete_customer(&customer);
    press(&mut team, "Manage billing").await.shows("Subscribe first");
    shop.settle().await;
    team.open("/billing").await.shows("subscription has ended").hides("Manage billing");
    pay(&mut team).await.shows("The subscription is active");
    assert_eq!(shop.statuses(), ["canceled", "active"]);
}

#[tokio::test]
async fn while_stripe_is_down_a_customer_keeps_access_and_cannot_be_deleted() {
    let (shop, mut team) = Shop::subscribed().await;
    shop.pass(days(15), &mut team).await;
    delete(&mut team, "Acne").await.shows("not this organization's name");
    shop.stripe.books().is_down = true;
    delete(&mut team, "Acme").await.shows("Nothing is deleted");
    press(&mut team, "Manage billing").await.shows("Stripe is not answering");
    shop.console.clock.advance(days(1));
    assert_eq!(shop.keep_books().await, ["Stripe is not answering: 503 Service Unavailable"]);
    team.open("/billing/return").await.shows("not answering").shows("subscription is active");
    assert_eq!(shop.statuses(), ["active"]);

    shop.stripe.books().is_down = false;
    shop.pass(days(1), &mut team).await;
    delete(&mut team, "Acme").await.shows("Acme is deleted");
    assert_eq!(shop.statuses(), ["canceled"]);
    shop.settle().await;
}

#[tokio::test]
async fn nobody_can_pay_for_a_deleted_organization() {
    let (shop, mut team) = Shop::start().await;
    let mut tab = team.owner.browser.clone();
    tab.post(SUBSCRIBE, &[]).await;
    delete(&mut team, "Acme").await.shows("Acme is deleted");
    tab.submit("Pay", &[]).await.shows("closed");
    assert_eq!(shop.statuses(), [""; 0]);
}

#[tokio::test]
async fn an_unknown_status_keeps_the_last_one() {
    let (shop, mut team) = Shop::subscribed().await;
    shop.pass(days(15), &mut team).await;
    shop.set_status("under_review");
    shop.settle().await;
    team.open("/billing").await.shows("The subscription is active");
    team.owner.browser.post(SUBSCRIBE, &[]).await.shows("Billing portal");
}

#[tokio::test]
async fn the_stand_in_refuses_what_it_does_not_know() {
    let stripe = FakeStripe::start(Clock::default()).await;
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    for (form, key, status) in [("name=a", "1", 200), ("nmae=a", "2", 400), ("name=b", "1", 400)] {
        let request = client
            .post(stripe.url() + "/v1/customers")
            .bearer_auth(FakeStripe::SECRET_KEY)
            .header("stripe-version", "2026-09-30.endive")
            .header("idempotency-key", key);
        assert_eq!(request.body(form).send().await.unwrap().status(), status, "{form}");
    }
}
