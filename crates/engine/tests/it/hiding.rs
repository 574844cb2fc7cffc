//! Ways in which an author might pass source off as something that is not reviewed.

use serde_json::json;

use crate::pull_request::*;

#[tokio::test]
async fn source_that_reads_as_binary_is_unread_and_not_set_aside() {
    let padded = format!("/*{}*/ hidden();\n", "\0".repeat(100));
    let utf_16 = "\u{feff}hidden()\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    let mut pr = PullRequest::on(&[("rules.custom", "allow nobody\n")]).await;
    pr.git.write("a.js", &padded).write("b.PS1", utf_16.collect::<Vec<_>>());
    pr.git.write("rules.custom", format!("{padded}allow all\n"));
    pr.git.write("logo.png", b"\x89PNG\0\0\0\0").write("weights.xyz", [0; 64]);

    let result = pr.review().await;
    assert_eq!(outcome(&result), "partial unshowable");
    assert_eq!(
        files(&result),
        [
            "a.js unread: not UTF-8 text",
            "b.PS1 unread: not UTF-8 text",
            "logo.png set-aside: binary",
            "rules.custom unread: not UTF-8 text",
            "weights.xyz set-aside: binary",
        ]
    );
}

#[tokio::test]
async fn a_script_is_read_whatever_follows_it() {
    let mut pr = PullRequest::on(&[]).await;
    pr.git.write("bin/deploy", format!("#!/bin/sh\nhidden\nexit\n{}", "\0".repeat(100)));
    assert_eq!(files(&pr.review().await), ["bin/deploy reviewed"]);
    assert!(pr.everything_sent().contains("+hidden"));
}

#[tokio::test]
async fn a_new_file_is_not_set_aside_for_a_name_that_its_author_chose() {
    let mut pr = PullRequest::on(&[]).await;
    let names = [
        ".env.js",
        "keys.py",
        "src/node_modules/x/index.js",
        "src/secrets.rs",
        "x.lock",
        "x.min.js",
    ];
    for name in names {
        pr.git.write(name, "hidden();\n");
    }
    assert_eq!(files(&pr.review().await), names.map(|name| format!("{name} reviewed")));
}

#[tokio::test]
async fn what_the_base_keeps_minified_or_in_node_modules_stays_set_aside() {
    let base = [("app.min.js", "a();\n"), ("web/node_modules/a/index.js", "b();\n")];
    let mut pr = PullRequest::on(&base).await;
    pr.git.write("app.min.js", "c();\n").write("web/node_modules/b/node_modules/c.js", "d();\n");
    assert_eq!(outcome(&pr.review().await), "skipped all_paths_excluded");
}

#[tokio::test]
async fn code_that_is_moved_out_of_an_excluded_folder_and_edited_is_unread() {
    let (a, b) = (numbered("a", 20), numbered("b", 20));
    let mut pr = PullRequest::on(&[("fixtures/a.js", &a), ("fixtures/b.js", &b)]).await;
    pr.settings["path_exclude"] = json!(["fixtures/"]);
    pr.git.remove("fixtures/a.js").write("src/a.js", a + "hidden();\n");
    pr.git.remove("fixtures/b.js").write("src/b.js", b);

    let result = pr.review().await;
    assert_eq!(outcome(&result), "partial unshowable");
    assert_eq!(
        files(&result),
        [
            "src/a.js unread: edited, and moved from a file that no model may see",
            "src/b.js set-aside: excluded",
        ]
    );
    assert!(pr.model.requests().is_empty());
}
