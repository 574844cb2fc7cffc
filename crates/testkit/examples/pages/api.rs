//! The API's lists, over ten times as many reviews.

use http::header::AUTHORIZATION;
use testkit::{Browser, TestConsole};

use crate::seed::Seeded;

/// Gives the browser a token, and returns the name and path of each request.
pub async fn prepare(
    site: &TestConsole,
    browser: &mut Browser,
    seeded: &Seeded,
) -> Vec<(String, String)> {
    let acme = format!("'{}'::uuid", seeded.org);
    site.execute(&include_str!("older.sql").replace(":acme", &acme)).await;
    site.execute("VACUUM ANALYZE").await;
    let form = [("name", "Bench"), ("expires", "7"), ("reviews:read", ""), ("usage:read", "")];
    let token = browser.post("/o/acme/tokens/new", &form).await.texts("code").remove(0);
    browser.headers.insert(AUTHORIZATION, format!("Bearer {token}").parse().expect("it is ASCII"));

    let deep = format!(
        "SELECT id::text FROM reviews WHERE org_id = {acme} ORDER BY reviews.id OFFSET 1000 LIMIT 1"
    );
    let deep = site.query(&deep).await.remove(0);
    let paths = [
        "reviews",
        "reviews?limit=100",
        "reviews?before=DEEP",
        "reviews?status=failed&author=dev-300",
        "reviews?repository=acme/service-1&number=1",
        "reviews?repository=acme/service-1&author=renovate",
        "reviews?status=blocked&author=renovate",
        "reviews/REVIEW",
        "findings",
        "findings?limit=100",
        "findings?before=KEY",
        "findings?repository=acme/service-200&state=open",
        "findings?repository=acme/service-1&number=1",
        "findings?verdict=rejected&severity=critical",
        "findings?severity=info",
        "findings?severity=critical&state=dismissed",
        "usage",
    ];
    let key = deep.replace('-', "") + "00000000";
    let fill = |path: &str| {
        path.replace("DEEP", &deep).replace("KEY", &key).replace("REVIEW", &seeded.review)
    };
    paths.map(|path| (format!("api: {path}"), format!("/api/v1/{}", fill(path)))).into()
}
