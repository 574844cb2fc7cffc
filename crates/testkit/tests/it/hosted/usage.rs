use domain::Role;
use http::StatusCode;
use serde_json::{Value, json};
use testkit::ModelReply;

use super::{Hosted, Team};
use crate::world::fixtures::*;

async fn team_with_rates(world: &Hosted, rates: &str) -> Team {
    let mut team = world.acme().await;
    team.add_key("main", &world.model).await;
    let rates = format!("scripted-model = {rates}");
    team.save("/settings", &[("Your own prices", &rates)]).await.shows("Saved");
    team
}

fn clean(usage: Value) -> ModelReply {
    ModelReply::call("report_findings", json!({ "summary": "Fine.", "findings": [] })).billed(usage)
}

async fn csv(team: &mut Team) -> Vec<String> {
    team.open("/usage").await;
    let file = team.owner.browser.follow("Export CSV").await;
    assert_eq!(file.header("content-type"), Some("text/csv; charset=utf-8"));
    file.body.lines().skip(1).map(|line| line.split_once(',').unwrap().1.to_owned()).collect()
}

#[tokio::test]
async fn the_page_and_the_export_count_cached_tokens_failed_calls_and_unknown_prices() {
    let world = Hosted::start().await;
    let mut team = team_with_rates(&world, "[100, 1000]").await;
    team.open("/usage").await.shows("No model calls in this month").shows("No budget is set");
    let cached = json!({ "cached_tokens": 600 });
    let usage =
        json!({ "prompt_tokens": 1000, "completion_tokens": 50, "prompt_tokens_details": cached });

    world.model.push(ModelReply::error(500, "server_error", "Try again."));
    world.model.push(clean(usage.clone()));
    team.repo.new_pull().author("grace").open([README]);
    world.run_jobs().await;
    team.open("/usage").await.shows("Cost $0.15 Tokens 1,050").hides("unknown");

    team.repo.commit("main", [(".plumbline.toml", r#"model = '=SUM(1,"<b>");@A1'"#)]);
    world.model.push(clean(usage));
    team.repo.new_pull().author("-linus").open([DOUBLE_REFUND]);
    world.run_jobs().await;
    team.open("/usage")
        .await
        .shows(
            "Cost $0.15 + unknown Tokens 2,100 Read from cache 1,200 Calls 3 Failed or cancelled 1",
        )
        .shows("The price of 1 call is unknown");
    let cells = team.owner.browser.page().texts("td").join("|");
    for row in [
        "acme/shop|3|2,000|1,200|100|2,100|$0.15 + unknown",
        "grace|2|1,000|600|50|1,050|$0.15",
        r#"=SUM(1,"<b>");@A1|1|1,000|600|50|1,050|Unknown"#,
    ] {
        assert!(cells.contains(row), "{row} is not in {cells}");
    }
    assert_eq!(
        csv(&mut team).await,
        [
            r#""acme/shop","'=SUM(1,""<b>"");'@A1","'-linus",1,0,0,1,1000,600,0,50,unknown,0.000000"#,
            r#""acme/shop","scripted-model","grace",2,1,0,0,1000,600,0,50,0.150000,0.150000"#,
        ]
    );

    team.open("/usage?month=2020-02").await.shows("February 2020").shows("No model calls");
    let refused = team.open("/usage?month=soon").await.shows("Write the month as");
    assert_ne!(refused.status, StatusCode::OK);
    let mut other = world.unconnected_team("Globex", "gus").await;
    other.open("/usage").await.shows("No model calls");
}

#[tokio::test]
async fn a_cancelled_call_is_counted_as_an_estimate() {
    let world = Hosted::start().await;
    let mut team = team_with_rates(&world, "[100, 1000]").await;
    let (pull, before) = (team.repo.open_pull([README]), world.model.requests().len());
    world.model.hold();
    let worker = world.start_worker().await;
    world.model.arrived(before + 1).await;
    pull.close();
    world.deliver().await;
    worker.await.unwrap();

    let page = team.open("/usage").await.shows("Calls 1 Failed or cancelled 1");
    page.shows("1 call are estimates").hides("$0.00");
}

#[tokio::test]
async fn a_long_export_has_each_line_once() {
    let world = Hosted::start().await;
    let mut team = world.acme().await;
    let seed = "INSERT INTO usage SELECT org_id, (now() AT TIME ZONE 'UTC')::date, id, 'm', 'dev-' || n, lane,
                    1, 0, 0, 0, 5, 0, 0, 5, 7, 10, 7
                FROM repositories, generate_series(1, 2500) n, generate_series(0, 1) lane";
    world.execute(seed).await;
    team.open("/usage").await.shows("The CSV has the other 2480 too");
    let lines = csv(&mut team).await;
    assert!(lines.is_sorted_by(|a, b| a < b) && lines.iter().all(|it| it.ends_with(",0.000014")));
    assert_eq!(lines.len(), 2500);
}

#[tokio::test]
async fn owners_are_mailed_once_a_period_at_each_mark() {
    let world = Hosted::start().await;
    let mut team = team_with_rates(&world, "[0, 100]").await;
    world.member("adam", &team.org, Role::Admin).await;
    team.save("/settings", &[("Monthly cost budget", "$3")]).await.shows("Saved");
    team.open(&team.shop()).await.hides("Monthly cost budget");
    let usage = json!({ "prompt_tokens": 1, "completion_tokens": 7000 });
    world.model.respond_with(move |_| Some(clean(usage.clone())));
    world.mail().await;

    let repo = team.repo.clone();
    let review = async |n: usize| {
        repo.open_pull([("README.md", &*format!("Shop {n}.\n"))]);
        world.run_jobs().await;
        let mail = world.mail().await.into_iter();
        mail.map(|mail| format!("{n} {}: {}", mail.to, mail.subject)).collect::<Vec<_>>()
    };
    for _ in 0..2 {
        let mut mails = Vec::new();
        for n in 1..=6 {
            mails.extend(review(n).await);
        }
        let olive = &team.owner.user.email;
        let expected = [
            format!("4 {olive}: acme has used 80% of its monthly cost budget on Plumbline"),
            format!("5 {olive}: acme has reached its monthly cost budget on Plumbline"),
        ];
        assert_eq!(mails, expected);
        team.open("/usage").await.shows("93% used").shows("$2.80 of $3.00. It resets on 1 ");

        let a_month_on = "UPDATE usage SET day = day - interval '1 month';
                          UPDATE budget_alerts SET resets_on = resets_on - interval '1 month'";
        world.execute(a_month_on).await;
        team.open("/usage").await.shows("$0.00 of $3.00");
    }
}
