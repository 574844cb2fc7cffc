use super::Hosted;
use crate::world::fixtures::*;

#[tokio::test]
async fn the_page_counts_thumbs_and_what_was_fixed_before_the_merge() {
    let world = Hosted::start().await;
    let mut team = world.acme().await;
    team.add_key("main", &world.model).await;
    team.open("/analytics").await.shows("No reviews in this month");
    team.save("/settings", &[("Your own prices", "scripted-model = [0, 0]")]).await;
    world.model.always_finds("src/refund.rs", BUG, TITLE);

    let [mended, ignored] = [(); 2].map(|()| team.repo.open_pull([DOUBLE_REFUND]));
    world.run_jobs().await;
    mended.react(mended.threads()[0].first.id, "ada", "+1");
    mended.push([FIXED_REFUND]);
    world.run_jobs().await;
    mended.merge();
    ignored.merge();
    world.run_jobs().await;

    let page = team.open("/analytics").await;
    page.shows("Findings 2 Fixed before merge 50% Cost a fixed finding $0.00 Accepted 100%");
    let cells = page.texts("td").join("|");
    for group in ["scripted-model", "solo", "general", "acme/shop"] {
        let row = format!("{group}|3|2|1|100%|0%|–|100%|$0.00|");
        assert!(cells.contains(&row), "{row} is not in {cells}");
    }
    team.open("/analytics?month=2001-01").await.shows("No reviews in this month");
}
