use billing::webhook::is_signed;
use chrono::DateTime;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use super::*;

const SECRET: &str = FakeStripe::WEBHOOK_SECRET;

#[test]
fn a_signature_is_checked_as_stripes_library_makes_it() {
    let v1 = "v1=c89214b5b5da833daed6f0b8c5bb6bd58cea9022bd80ccc78230f3942d632925";
    let passes = |header: &str, age: i64| {
        let now = DateTime::from_timestamp(1_700_000_000 + age, 0).unwrap();
        is_signed(br#"{"id":"evt_1"}"#, header, &"whsec_test".into(), now)
    };
    assert!(passes(&format!("t=1700000000,{v1}"), 300));
    assert!(passes(&format!("t=1700000000,v1=00ff,v0=zz,{v1}"), 0), "a secret is being rolled");
    assert!(!passes(&format!("t=1700000000,{v1}"), 301));
    assert!(!passes(&format!("t=1700000000,{v1}"), -301));
    for header in [&format!("t=1700000001,{v1}"), v1, "t=1700000000,v1=", "t=-9223372036854775808"]
    {
        assert!(!passes(header, 0), "{header}");
    }
}

#[tokio::test]
async fn forged_and_stale_events_are_refused_and_repeated_ones_count_once() {
    let (shop, mut team) = Shop::subscribed().await;
    shop.set_status("past_due");
    let (event, now) = (shop.stripe.take_events().pop().unwrap(), shop.console.clock.now());
    let altered = StripeEvent(event.0.replace("past_due", "active"));
    for request in [
        event.request(""),
        event.request(&event.signature("whsec_other", now)),
        event.request(&event.signature(SECRET, now - TimeDelta::minutes(6))),
        altered.request(&event.signature(SECRET, now)),
    ] {
        assert_eq!(shop.send(request).await, StatusCode::UNAUTHORIZED);
    }
    assert_eq!(shop.post(&StripeEvent("[".into())).await, StatusCode::BAD_REQUEST);
    assert_eq!(shop.post(&StripeEvent(event.0.replace("cus_", "cus_9"))).await, StatusCode::OK);
    shop.settle().await;
    team.open("/billing").await.shows("The subscription is active");

    // Even a signed event is not believed.
    assert_eq!(shop.post(&altered).await, StatusCode::ACCEPTED);
    assert_eq!(shop.post(&event).await, StatusCode::OK);
    shop.settle().await;
    team.open("/billing").await.shows("A payment has failed");
}

#[tokio::test]
async fn the_daily_sync_heals_missed_events() {
    let (shop, mut team) = Shop::subscribed().await;
    shop.set_status("past_due");
    shop.stripe.take_events();
    shop.pass(TimeDelta::hours(23), &mut team).await;
    team.open("/billing").await.shows("The subscription is active");
    shop.pass(TimeDelta::hours(1), &mut team).await;
    team.open("/billing").await.shows("A payment has failed");
}

/// The clock stands still, so no daily sync comes to help.
#[tokio::test]
async fn any_order_and_repetition_of_events_ends_in_stripes_true_state() {
    const SHOWN: [(&str, &str); 5] = [
        ("active", "The subscription is active"),
        ("past_due", "A payment has failed"),
        ("unpaid", "has not been paid"),
        ("paused", "has not been paid"),
        ("canceled", "subscription has ended"),
    ];
    let (shop, mut team) = Shop::subscribed().await;
    shop.pass(days(15), &mut team).await;
    let mut random = StdRng::seed_from_u64(1);
    let mut delivered = Vec::new();
    for round in 0..40 {
        let mut late = Vec::new();
        for _ in 0..random.random_range(1..5) {
            change(&shop.stripe, SHOWN.choose(&mut random).unwrap().0);
            late.extend(shop.stripe.take_events());
            late.extend(delivered.sample(&mut random, 2).cloned());
            late.shuffle(&mut random);
            for event in late.split_off(random.random_range(0..=late.len())) {
                assert!(shop.post(&event).await.is_success());
                delivered.push(event);
            }
            if random.random_bool(0.3) {
                shop.settle().await;
            }
        }
        for event in &late {
            assert!(shop.post(event).await.is_success());
        }
        shop.settle().await;
        let status = shop.statuses().pop().unwrap();
        let (_, expected) = SHOWN.iter().find(|(known, _)| *known == status).unwrap();
        let text = team.open("/billing").await.text();
        assert!(text.contains(expected), "round {round}, {status}: {text}");
    }
}

/// Gives the newest subscription this status or, if it has ended, starts another.
fn change(stripe: &FakeStripe, status: &'static str) {
    let mut books = stripe.books();
    let newest = books.subscriptions.len() - 1;
    if books.subscriptions[newest].is_live() {
        books.set_status(newest, status);
    } else {
        let customer = books.subscriptions[newest].customer.clone();
        books.subscribe(&customer, None);
    }
}
