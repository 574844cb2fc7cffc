use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::desk::Desk;
use crate::{Ran, run};

impl Desk {
    /// Saves a review with two findings, which took two seconds and cost a dollar.
    async fn save_review(&self, file: &str, model: &str) {
        self.add_bug();
        self.repo.write("src/two.rs", "second();\n").write(".gitignore", "*.json\n*.toml\n");
        self.model.always_finds("src/two.rs", "second();", "A second\n[finding.x]");
        let mut result = run(&mut self.review(&["--json", "--model", model])).await.json();
        (result["timings"]["total_ms"], result["usage"]["cost_usd"]) = (json!(2000), json!(1));
        self.repo.write(&format!("src/{file}"), result.to_string());
    }

    async fn rate(&self, file: &str, edit: impl FnOnce(String) -> String) -> Ran {
        let form = run(&mut self.command(&["feedback", file, "--by", "ada"])).await.out;
        self.repo.write("src/form.toml", edit(form));
        run(&mut self.command(&["feedback", file, "--apply", "form.toml"])).await
    }
}

fn verdicts(form: String, [first, second]: [&str; 2]) -> String {
    form.replacen("\"unreviewed\"", first, 1).replacen("\"unreviewed\"", second, 1)
}

#[tokio::test]
async fn a_form_goes_into_the_result_and_comes_back_the_same() {
    let desk = Desk::new().await;
    desk.save_review("a.json", "m").await;
    assert_snapshot!(run(&mut desk.command(&["feedback", "a.json", "--by", "ada"])).await.out, @r#"
    # Give each finding a verdict: accepted, partial, rejected or unreviewed. Points, from 0 to 5, and
    # the note are optional. Then apply this file with `plumbline feedback RESULT --apply FILE`.
    by = "ada"

    # major at src/sum.rs:2: Loop reads one past the end
    # Callers get a wrong result.
    [finding.154bbc9a]
    verdict = "unreviewed"
    # points = 0
    note = ""

    # major at src/two.rs:1: A second [finding.x]
    # Callers get a wrong result.
    [finding.68665e69]
    verdict = "unreviewed"
    # points = 0
    note = ""
    "#);
    let filled = |form| {
        let form = verdicts(form, ["\" Accepted\"", "'rejected'"]).replacen(
            "# points = 0",
            "points = 4",
            1,
        );
        format!(
            "\u{feff}{}",
            form.replacen("note = \"\"", "note = \"Très \\\"bien\\\"\"", 1).replace('\n', "\r\n")
        )
    };
    assert_eq!(
        desk.rate("a.json", filled).await.out,
        "Recorded feedback on 2 findings in a.json.\n"
    );

    let saved = desk.read("src/a.json");
    let result: Value = serde_json::from_str(&saved).unwrap();
    let given = &result["feedback"][result["findings"][0]["id"].as_str().unwrap()];
    let fields = ["verdict", "points", "by", "note"].map(|field| &given[field]);
    assert_eq!(json!(fields), json!(["accepted", 4, "ada", "Très \"bien\""]));
    assert!(given["at"].is_string());
    assert!(desk.rate("a.json", |form| form).await.out.contains("on 0 findings"));

    for (from, to, named) in [
        ("points = 4", "points = 6", "expected 0 to 5 points, not 6"),
        ("\"accepted\"", "\"fine\"", "unknown value `fine`"),
        ("\n[finding.", "\n[finding.0", "no such finding"),
    ] {
        let ran = desk.rate("a.json", |form| form.replacen(from, to, 1)).await;
        assert!(
            ran.code == 2 && ran.err.contains("form.toml, line ") && ran.err.contains(named),
            "{ran:#?}"
        );
    }
    assert_eq!(desk.read("src/a.json"), saved);
}

#[tokio::test]
async fn analytics_count_each_finding_once_and_show_a_regression() {
    let desk = Desk::new().await;
    desk.save_review("old/a.json", "good").await;
    desk.save_review("old/0-carried.json", "good").await;
    desk.rate("old/0-carried.json", |form| verdicts(form, ["'accepted'", "'partial'"])).await;
    desk.repo.git(&["switch", "--quiet", "--create", "later"]);
    desk.save_review("new/a.json", "poor").await;
    desk.rate("new/a.json", |form| verdicts(form, ["'rejected'", "'accepted'"])).await;

    let ran = run(&mut desk.command(&["analytics", "--baseline", "old", "--current", "new"])).await;
    assert_snapshot!(ran.out, @r"
    Baseline
    Model  Reviews  Findings  Rated  Accepted  False positives  Points  Inline  Cost a review  Time a review
    (all)        1         2      2       75%               0%       –    100%          $1.00          2.0 s
    good         1         2      2       75%               0%       –    100%          $1.00          2.0 s

    Current
    Model  Reviews  Findings  Rated  Accepted  False positives  Points  Inline  Cost a review  Time a review
    (all)        1         2      2       50%              50%       –    100%          $1.00          2.0 s
    poor         1         2      2       50%              50%       –    100%          $1.00          2.0 s

    Regression in (all): Accepted went from 75% to 50%.
    Regression in (all): False positives went from 0% to 50%.
    ");
    assert_eq!(ran.code, 1);
    assert_eq!(
        run(&mut desk.command(&["analytics", "--baseline", "new", "--current", "old"])).await.code,
        0
    );

    let name = desk.repo.path().file_name().unwrap().to_str().unwrap();
    for (by, group) in
        [("model", "good"), ("strategy", "solo"), ("lens", "general"), ("repository", name)]
    {
        let groups =
            run(&mut desk.command(&["analytics", "old", "--json", "--by", by])).await.json();
        assert_eq!(
            [&groups[0]["name"], &groups[0]["figures"]["acceptance"]],
            [&json!(group), &json!(0.75)]
        );
    }
}
