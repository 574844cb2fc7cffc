use llm::Answer;
use serde_json::json;
use testkit::ScriptedModel;

use crate::reviewer::{meter, read, task};

#[tokio::test]
async fn a_model_reads_reports_and_hears_feedback() {
    let model = ScriptedModel::start().await;
    model.push(read("a.rs"));
    model.always_finds("a.rs", "pay(); pay();", "Pays twice");
    let mut conversation = meter(model.provider(), json!({})).converse(task("+ pay(); pay();"));

    let answer = tokio::spawn(async move {
        conversation.answer().await.unwrap();
        conversation.retry("Quote it again.").await.unwrap()
    });

    let Answer::Report(report) = answer.await.unwrap() else { panic!("no report") };
    assert_eq!(report["findings"][0]["title"], "Pays twice");
    assert_eq!(model.requests()[2].tool_results(), ["the text of a.rs", "Quote it again."]);
}
