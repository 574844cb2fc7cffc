use insta::assert_json_snapshot;
use serde_json::Value;
use testkit::{ModelReply, PROGRAMS};

use crate::desk::Desk;
use crate::run;

/// A log with a suggestion and an odd path, and the log of a review that failed.
async fn logs() -> [Value; 2] {
    let desk = Desk::new().await;
    desk.add_bug();
    desk.suggest("    for i in 0..n {}");
    let mut found = run(&mut desk.review(&["--sarif"])).await.json();

    desk.repo.write("é b.rs", "odd();\n");
    desk.model.respond_with(|_| None);
    desk.model.always_finds("é b.rs", "odd();", "Odd");
    let odd = run(&mut desk.review(&["--sarif", "../é b.rs"])).await.json();
    found["runs"][0]["results"].as_array_mut().unwrap().push(odd["runs"][0]["results"][0].clone());

    desk.model.respond_with(|_| Some(ModelReply::text("No.")));
    [found, run(&mut desk.review(&["--sarif", "--fresh"])).await.json()]
}

#[tokio::test]
async fn findings_have_their_places_and_a_failed_review_is_no_clean_run() {
    let [found, failed] = logs().await.map(|log| log["runs"][0].clone());
    assert_json_snapshot!(found["results"]);
    let succeeded = [found, failed].map(|run| run["invocations"][0]["executionSuccessful"].clone());
    assert_eq!(succeeded, [true, false]);
}

#[tokio::test]
async fn a_skip_is_a_clean_run_only_when_there_is_nothing_to_read() {
    let desk = Desk::new().await;
    let empty = run(&mut desk.review(&["--sarif"])).await.json();
    desk.add_bug();
    let unread = run(&mut desk.review(&["--sarif", "--dry-run"])).await.json();
    let succeeded = |log: Value| log["runs"][0]["invocations"][0]["executionSuccessful"].clone();
    assert_eq!([empty, unread].map(succeeded), [true, false]);
}

#[tokio::test]
#[ignore = "needs the SARIF schema from npm"]
async fn logs_fit_the_published_schema() {
    let path = format!("{PROGRAMS}/../@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
    // Its pattern for a language tag has a stray bracket, which is no valid regular expression.
    let schema = std::fs::read_to_string(path).unwrap().replace("{2}]?$", "{2}$");
    let schema = serde_json::from_str(&schema).unwrap();
    let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
    for mut log in logs().await {
        validator.validate(&log).unwrap();
        log["runs"][0]["invocations"][0]["executionSuccessful"] = "yes".into();
        assert!(!validator.is_valid(&log));
    }
}
