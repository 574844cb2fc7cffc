use std::net::SocketAddr;

use tokio::net::TcpListener;
use tokio::process::Command;
use tokio_util::task::AbortOnDropHandle;

use super::*;

/// With `SCREENSHOTS` set to a folder, the script also saves each page there.
#[tokio::test]
#[ignore = "needs Chromium and Node.js"]
async fn in_chromium_an_owner_goes_through_checkout_and_the_portal() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://localhost:{}", listener.local_addr().unwrap().port());
    let shop = Shop::at(&url).await;
    let service = shop.workspace.router.clone().into_make_service_with_connect_info::<SocketAddr>();
    let _server =
        AbortOnDropHandle::new(tokio::spawn(axum::serve(listener, service).into_future()));
    let (team, operator) =
        (shop.unconnected_team("Acme", "olive").await, shop.operator("opal").await);
    shop.settle().await;

    let status = Command::new("node")
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tools/billing.mjs"))
        .env("CONSOLE", url)
        .env("ORGANIZATION", team.org.id.to_string())
        .env("OWNER_SESSION", &team.owner.browser.cookies["plumbline"])
        .env("OPERATOR_SESSION", &operator.browser.cookies["plumbline"])
        .status();
    assert!(status.await.unwrap().success());
    assert_eq!(shop.statuses(), ["trialing"]);
    assert!(shop.stripe.books().subscriptions[0].cancel_at.is_some());
}
