//! Scripted reviewers of known behaviour must get exactly the scores that they deserve.

use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};
use testkit::ModelReply;

use crate::desk::Desk;
use crate::{Ran, run};

/// Six changes with a defect on line 2, and two clean ones.
fn suite() -> String {
    let case = |number: usize| {
        let (language, is_clean) = (["go", "ruby"][number % 2], number >= 6);
        let code = if is_clean { "fine" } else { "divide" };
        let defect = format!(
            "[[case.defect]]\npath = 'f{number}.txt'\nquote = 'divide'\nkeywords = ['By Zero']\ndescription = 'It divides by zero.'\n"
        );
        format!(
            "[[case]]\nid = 'c{number}'\nlanguage = '{language}'\nchanged.'f{number}.txt' = '''\n first()\n+{code}({number})\n\
             +a()\n+b()\n+c()\n+d()\n+far_away()\n'''\n{}",
            if is_clean { "" } else { &defect }
        )
    };
    format!("labels = 'model-labelled'\n{}", String::from_iter((0..8).map(case)))
}

fn finding(path: &str, code: &str, category: &str, title: &str) -> Value {
    json!({
        "path": path, "line": 1, "severity": "major", "category": category, "confidence": 0.9,
        "title": title, "evidence": code, "impact": "It fails.", "fix": "Mend it.",
    })
}

/// What to report of a file, given each of its added lines.
type Reviewer = fn(&str, &str) -> Vec<Value>;

const SILENT: Reviewer = |_, _| Vec::new();
const PERFECT: Reviewer = |path, code| {
    Vec::from_iter(
        code.starts_with("divide").then(|| finding(path, code, "bug", "Division by zero")),
    )
};

impl Desk {
    async fn with_suite() -> Self {
        let desk = Self::new().await;
        desk.repo.write("src/suite.toml", suite());
        desk
    }

    fn reviews_as(&self, reviewer: Reviewer) {
        self.model.respond_with(move |request| {
            let prompt = request.offers("report_findings").then(|| request.prompt())?;
            let path = (0..8).map(|case| format!("f{case}.txt")).find(|it| prompt.contains(it))?;
            let added = prompt.lines().filter_map(|line| Some(line.split_once(" +")?.1));
            let findings = Vec::from_iter(added.flat_map(|code| reviewer(&path, code)));
            Some(ModelReply::call(
                "report_findings",
                json!({ "summary": "", "findings": findings }),
            ))
        });
    }

    async fn eval(&self, arguments: &[&str]) -> Ran {
        run(self.command(&["eval", "suite.toml"]).args(arguments)).await
    }

    /// Caught, false positives, those on clean changes, and F1 in percent.
    async fn score(&self, arguments: &[&str]) -> [u64; 4] {
        let scores = &self.eval(&[arguments, &["--json"]].concat()).await.json()["scores"];
        let [caught, wrong, clean] = ["caught", "false_positives", "on_clean_changes"]
            .map(|it| scores["total"][it].as_u64().unwrap());
        [caught, wrong, clean, (scores["f1"]["value"].as_f64().unwrap() * 100.0).round() as u64]
    }

    fn edit_result(&self, path: &str, edit: impl FnOnce(&mut Value)) {
        let mut result = serde_json::from_str(&self.read(path)).unwrap();
        edit(&mut result);
        self.repo.write(path, format!("{result:#}"));
    }
}

#[tokio::test]
async fn each_scripted_reviewer_gets_its_score() {
    let desk = Desk::with_suite().await;
    let vague: Reviewer = |path, code| {
        Vec::from_iter(
            code.starts_with("divide").then(|| finding(path, code, "bug", "Looks risky")),
        )
    };
    let misplaced: Reviewer = |path, code| {
        Vec::from_iter(
            (code == "far_away()").then(|| finding(path, code, "bug", "Division by zero")),
        )
    };
    let everything: Reviewer =
        |path, code| vec![finding(path, code, "bug", &format!("{code} divides by zero"))];
    for (name, reviewer, expected) in [
        ("perfect", PERFECT, [6, 0, 0, 100]),
        ("silent", SILENT, [0, 0, 0, 0]),
        ("vague", vague, [0, 6, 0, 0]),
        ("misplaced", misplaced, [0, 8, 2, 0]),
        ("everything", everything, [6, 42, 12, 22]),
    ] {
        desk.reviews_as(reviewer);
        assert_eq!(desk.score(&["--out", name]).await, expected, "{name}");
    }

    let compared = async |run| desk.eval(&["--score", run, "--baseline", "perfect"]).await;
    assert!(compared("silent").await.out.contains("Recall     -100 points (-100 to -100): worse"));
    assert!(
        compared("perfect").await.out.contains("F1         +0 points (+0 to +0): within noise")
    );
    for (run, gate, code) in [
        ("perfect", ["--min-f1", "1"], 0),
        ("everything", ["--min-f1", "0.5"], 1),
        ("misplaced", ["--max-false-positives", "2"], 0),
        ("misplaced", ["--max-false-positives", "1"], 1),
    ] {
        assert_eq!(
            desk.eval(&["--score", run, gate[0], gate[1]]).await.code,
            code,
            "{run} {gate:?}"
        );
    }
}

#[tokio::test]
async fn saved_results_are_scored_with_no_model_and_what_is_lacking_counts_as_a_miss() {
    let desk = Desk::with_suite().await;
    desk.reviews_as(PERFECT);
    desk.eval(&["--out", "run"]).await;
    let asked = desk.model.requests().len();
    desk.edit_result("src/run/c0.json", |result| {
        result["findings"] = json!([result["findings"][0], result["findings"][0]]);
    });
    assert_eq!(desk.score(&["--score", "run"]).await, [6, 1, 0, 92]);
    let one_slip = desk.eval(&["--score", "run", "--baseline", "run", "--case", "C[01]"]).await;
    assert!(one_slip.out.contains("2 cases, 1 round") && one_slip.out.contains("within noise"));

    desk.repo.remove("src/run/c1.json");
    desk.edit_result("src/run/c2.json", |result| {
        (result["outcome"], result["reason"], result["message"]) =
            (json!("partial"), json!("timeout"), json!("Slow."));
    });
    let ran = desk.eval(&["--score", "run"]).await;
    let steady =
        ran.out.lines().filter(|line| !line.starts_with("Cost") && !line.starts_with("Time"));
    assert_snapshot!(Vec::from_iter(steady).join("\n"), @r"
    Language  Caught  Recall  Precision   F1  On clean
    go        2 of 3     67%        67%  67%         0
    ruby      2 of 3     67%       100%  80%         0

    Lens     Caught  Recall  Precision   F1  On clean
    general  4 of 6     67%        80%  73%         0

    Missed: c1, c2.

    Counted as missed: c2
      partial. Slow.
    Counted as missed: c1
      run/c1.json is missing.

    8 cases, 1 round. Intervals are 95%.
    Recall     67% (25 to 100): 4 of 6 defects
    Precision  80% (56 to 100): 1 false positive
    F1         73% (40 to 93)
    Clean      0 findings on 2 changes

    Labels: model-labelled.
    ");
    assert_eq!((ran.code, desk.model.requests().len()), (2, asked));

    desk.edit_result("src/run/c3.json", |result| result["findings"][0]["line"] = json!("two"));
    let error = desk.eval(&["--score", "run"]).await.err;
    assert!(
        error.contains("run/c3.json, line ") && error.contains("`findings[0].line`"),
        "{error}"
    );
}

#[tokio::test]
async fn a_run_stops_at_its_ceiling_and_resumes_without_paying_twice() {
    let desk = Desk::with_suite().await;
    desk.repo.write("src/config.toml", "[review]\nverify = false\ncost_rates.m = [100, 0]");
    desk.reviews_as(PERFECT);
    let run = ["--config", "config.toml", "--out", "run", "--repeat", "2", "--json"];
    let stopped = desk.eval(&[&run[..], &["--max-total-usd", "1"]].concat()).await;
    let scores = &stopped.json()["scores"];
    assert!((0.1..=1.0).contains(&scores["usage"]["cost_usd"].as_f64().unwrap()), "{scores:#}");
    assert_eq!((stopped.code, &scores["total"]["defects"]), (2, &json!(12)));

    let resumed = desk.eval(&run).await;
    assert_eq!((resumed.code, &resumed.json()["scores"]["total"]["caught"]), (0, &json!(12)));
    assert_eq!(desk.model.requests().len(), 16);
    let other = desk.eval(&[&run[..], &["--strategy", "council"]].concat()).await;
    assert!(other.code == 2 && other.err.contains("other settings"), "{other:#?}");
}

#[tokio::test]
async fn a_judge_overrules_the_keywords_and_its_word_is_saved() {
    let desk = Desk::with_suite().await;
    desk.model.always_finds("f0.txt", "far_away()", "The denominator may be nought");
    let pairs =
        json!({ "matches": [{ "defect": 0, "finding": 0 }, { "defect": 7, "finding": 0 }] });
    desk.model.respond_with(move |request| {
        (request.body["model"] == "wise").then(|| ModelReply::call("report_matches", pairs.clone()))
    });
    assert_eq!(desk.score(&["--case", "c0", "--out", "run"]).await, [0, 1, 0, 0]);
    assert_eq!(
        desk.score(&["--case", "c0", "--out", "run", "--judge", "wise"]).await,
        [1, 0, 0, 100]
    );
    assert_eq!(desk.score(&["--case", "c0", "--score", "run"]).await, [1, 0, 0, 100]);
    desk.model.push(ModelReply::call("report_matches", json!({ "matches": [] })));
    assert_eq!(
        desk.score(&["--case", "c0", "--out", "run", "--judge", "stern"]).await,
        [0, 1, 0, 0]
    );
}

#[tokio::test]
async fn a_suite_reads_the_same_however_it_was_saved_and_a_slip_is_named() {
    let desk = Desk::with_suite().await;
    desk.reviews_as(PERFECT);
    desk.repo.write("src/suite.toml", format!("\u{feff}\r\n{}", suite().replace('\n', "\r\n")));
    assert_eq!(desk.score(&["--case", "c0"]).await, [1, 0, 0, 100]);
    assert_eq!(desk.repo.git(&["status", "--short"]), "?? src/suite.toml");

    for (from, to, named) in [
        (
            "keywords",
            "keyword",
            "suite.toml, line 17, key `case[0].defect[0].keyword`: unknown key; did you mean `keywords`?",
        ),
        (
            "quote = 'divide'",
            "quote = 'multiply'",
            "case `c0`: f0.txt: the quote \"multiply\" is not in the file",
        ),
        ("+a()", "a()", "case `c0`: line 3 of f0.txt must start with"),
        ("id = 'c1'", "id = 'C0'", "two cases have the id `C0`"),
        ("id = 'c1'", "id = '../c1'", "may hold only letters"),
    ] {
        desk.repo.write("src/suite.toml", suite().replacen(from, to, 1));
        let ran = desk.eval(&["--list"]).await;
        assert!(ran.code == 2 && ran.err.contains(named), "{ran:#?}");
    }
}

#[tokio::test]
async fn manifests_and_cases_from_saved_reviews_are_run_on_their_repositories() {
    let desk = Desk::new().await;
    let base = desk.repo.sha("main");
    desk.add_bug();
    let head = desk.repo.commit("Add the bug");
    let clones = desk.home.path().join("acme");
    fs::create_dir(&clones).unwrap();
    desk.repo.git(&["clone", "--quiet", "--bare", ".", clones.join("shop").to_str().unwrap()]);

    let place = json!({ "path": "src/sum.rs", "start_line": 2, "end_line": 2, "description": "Past the end." });
    let manifest = json!({
        "id": "a", "repo": "acme/shop", "language": "rust", "base": base, "source": head,
        "paths": ["src/sum.rs"], "defect": place,
    });
    let comment = json!({ "note": "Past the end.", "path": "src/sum.rs", "side": "right", "from_line": 3, "to_line": 2 });
    let aacr = json!([{
        "githubPrUrl": "https://github.com/acme/shop/pull/7", "project_main_language": "Rust",
        "source_commit": base, "target_commit": head, "comments": [comment],
    }]);
    let home = |name: &str, text: String| {
        let path = desk.home.path().join(name);
        fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let result = home("result.json", run(&mut desk.review(&["--json"])).await.out);
    let seeded = run(&mut desk.command(&["eval", "--new-case", &result])).await.out;
    // A finding that quotes the removed line is at the defect too.
    let finding = finding("src/sum.rs", "for i in 0..n {}", "bug", "The bound was right before");
    desk.model
        .push(ModelReply::call("report_findings", json!({ "summary": "", "findings": [finding] })));
    for suite in [
        home("a.jsonl", format!("\n{manifest}\n")),
        home("b.json", aacr.to_string()),
        home("c.toml", seeded),
    ] {
        let ran = run(desk
            .command(&["eval", &suite, "--json", "--out", &format!("{suite}.d"), "--clones"])
            .arg(desk.home.path()))
        .await;
        let scores = &ran.json()["scores"];
        assert_eq!(
            [&scores["f1"]["value"], &scores["matched_by_place_alone"]],
            [&json!(1.0), &json!(1)],
            "{suite}"
        );
    }
}
