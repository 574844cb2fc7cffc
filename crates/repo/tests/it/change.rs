//! Which files a change has, and what each is taken for.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use domain::{Failure, FailureKind};
use repo::{Attributes, Blob, Diff, MAX_DIFF_BYTES, MAX_FILES};
use testkit::git::GitRepo;

use crate::{change_of, diff_of, edits, listing, local_change, numbered};

#[tokio::test]
async fn a_change_too_large_for_githubs_diff_api_is_read_in_full() {
    let git = GitRepo::init();
    for n in 0..301 {
        git.write(&format!("src/{n}.rs"), numbered(70));
    }
    let change = change_of(&git).await;

    let lines: usize = change.files.iter().map(|file| edits(&change, &file.path).len()).sum();
    assert_eq!((change.files.len(), lines), (301, 21_070));
}

#[tokio::test]
async fn a_change_past_the_file_limit_is_refused_and_one_at_it_is_not() {
    let git = GitRepo::init();
    let blob = git.write("seed", "x\n").git(&["hash-object", "-w", "seed"]);
    for (files, fits) in [(MAX_FILES, true), (MAX_FILES + 1, false), (2 * MAX_FILES + 1, false)] {
        let mut entries = tempfile::NamedTempFile::new().unwrap();
        let text: String = (0..files).map(|n| format!("100644 {blob}\t{n}.rs\n")).collect();
        entries.write_all(text.as_bytes()).unwrap();
        let mut stage = git.command();
        stage.args(["update-index", "--index-info"]).stdin(entries.reopen().unwrap());
        assert!(stage.status().unwrap().success());

        match local_change(git.path(), None, true).await.map_err(Failure::from) {
            Ok(change) => assert!(fits && change.files.len() == files),
            Err(failure) => {
                assert!(!fits && failure.reason == FailureKind::TooLarge, "{failure}");
                assert!(failure.message.contains("10000 files"));
            }
        }
    }
}

#[tokio::test]
async fn sizes_are_known_without_a_diff_and_a_huge_file_is_not_compared() {
    let git = GitRepo::init();
    git.write("data.json", format!("[{}]", "1,".repeat(199_999)));
    git.write("dump.sql", vec![b'x'; MAX_DIFF_BYTES as usize + 1]);
    git.write("lines.txt", "\n".repeat(200_001));
    let change = change_of(&git).await;

    assert_eq!((change.files[0].old_size(), change.files[0].new_size()), (0, 400_000));
    assert_eq!(edits(&change, "data.json").len(), 1);
    assert_eq!(diff_of(&change, "dump.sql"), Diff::TooLarge);
    assert_eq!(diff_of(&change, "lines.txt"), Diff::TooLarge);
}

#[tokio::test]
async fn files_that_git_would_quote_keep_their_real_names() {
    let git = GitRepo::init();
    git.write("plain.rs", numbered(9)).commit("start");
    git.remove("plain.rs").write("moved \"é\".rs", numbered(9));
    let names = ["a\tb.rs", "a b.rs", "q\"x.rs", "é.rs"];
    for name in names {
        git.write(name, name);
    }
    let change = change_of(&git).await;

    assert!(listing(&change).contains(&"Renamed plain.rs -> moved \"é\".rs".into()));
    for name in names {
        assert_eq!(edits(&change, name), [format!("+1 {name}")]);
        assert_eq!(change.head.read(name).unwrap(), Some(Blob::Text(name.into())));
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_name_that_is_not_utf8_is_still_read() {
    let git = GitRepo::init();
    fs::write(git.path().join(std::ffi::OsStr::from_bytes(b"caf\xe9.rs")), "one\n").unwrap();
    let change = change_of(&git).await;

    assert_eq!(edits(&change, "caf\u{fffd}.rs"), ["+1 one"]);
    assert_eq!(change.head.read("caf\u{fffd}.rs").unwrap(), Some(Blob::Text("one\n".into())));
}

#[tokio::test]
async fn latin1_is_decoded_lossily_and_an_archive_is_binary() {
    let git = GitRepo::init();
    git.write("latin.c", b"one\ncaf\xe9\nthree\n").commit("start");
    git.git(&["archive", "--output=src.tgz", "HEAD"]);
    git.write("latin.c", b"one\ncaf\xe9!\nthree\nfour\n").write("z.rs", "fine\n");
    let change = change_of(&git).await;

    assert_eq!(edits(&change, "latin.c"), ["-2 caf\u{fffd}", "+2 caf\u{fffd}!", "+4 four"]);
    assert_eq!(diff_of(&change, "src.tgz"), Diff::Binary);
    assert_eq!(edits(&change, "z.rs"), ["+1 fine"]);
}

#[tokio::test]
async fn a_moved_file_shows_only_its_edits() {
    let git = GitRepo::init();
    git.write("a.rs", numbered(5)).write("old.rs", numbered(40)).write("gone.rs", "unlike\n");
    git.commit("start");
    git.git(&["mv", "a.rs", "b.rs"]);
    git.remove("old.rs").write("src/new.rs", numbered(41));
    git.remove("gone.rs").write("fresh.rs", "others\n");
    let change = change_of(&git).await;

    assert_eq!(
        listing(&change),
        [
            "Renamed a.rs -> b.rs",
            "Added fresh.rs",
            "Deleted gone.rs",
            "Renamed old.rs -> src/new.rs"
        ]
    );
    assert_eq!(diff_of(&change, "b.rs"), Diff::Text(Vec::new()));
    assert_eq!(edits(&change, "src/new.rs"), ["+41 let value_41 = 41;"]);
    assert_eq!(edits(&change, "gone.rs"), ["-1 unlike"]);
}

#[tokio::test]
async fn modes_links_and_submodules_are_named_for_what_they_are() {
    let git = GitRepo::init();
    symlink("run.sh", git.path().join("was-link")).unwrap();
    let start = git.write("run.sh", "ls\n").write("was-file", "x\n").commit("start");
    fs::set_permissions(git.path().join("run.sh"), Permissions::from_mode(0o755)).unwrap();
    symlink("run.sh", git.path().join("link")).unwrap();
    git.remove("was-link").write("was-link", "code\n");
    git.remove("was-file").write("was-file/z.rs", "fine\n");
    git.git(&["add", "--all"]);
    git.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{start},sub")]);
    let change = local_change(git.path(), None, true).await.unwrap();

    assert_eq!(
        listing(&change),
        [
            "Symlink link",
            "ModeChange run.sh",
            "Submodule sub",
            "Deleted was-file",
            "Added was-file/z.rs",
            "Added was-link"
        ]
    );
    assert_eq!(diff_of(&change, "run.sh"), Diff::Text(Vec::new()));
    assert_eq!(edits(&change, "link"), ["+1 run.sh"]);
    assert_eq!(edits(&change, "sub"), [format!("+1 Subproject commit {start}")]);
    assert_eq!(edits(&change, "was-link"), ["+1 code"]);
    assert_eq!(change.head.read("sub").unwrap(), Some(Blob::Submodule));
}

#[tokio::test]
async fn crlf_and_a_byte_order_mark_give_the_clean_files_text() {
    let git = GitRepo::init();
    git.write("a.cs", "\u{feff}one\r\ntwo\r\n").commit("start");
    git.write("a.cs", "\u{feff}uno\r\ntwo\r\n// note\rrun()\r\n");
    let change = change_of(&git).await;

    assert_eq!(edits(&change, "a.cs"), ["-1 one", "+1 uno", "+3 // note␍run()"]);
    assert_eq!(change.base.read("a.cs").unwrap(), Some(Blob::Text("one\ntwo\n".into())));
}

#[tokio::test]
async fn a_change_cannot_hide_its_own_source() {
    let git = GitRepo::init();
    git.write("was-binary.js", [0; 64]).commit("start");
    git.write(".gitattributes", "*.js binary linguist-generated linguist-vendored\n");
    git.write("nul.js", "a='\0'\n").write("was-binary.js", "run()\n");
    let change = change_of(&git).await;

    assert_eq!(edits(&change, "nul.js"), ["+1 a='\0'"]);
    assert_eq!(edits(&change, "was-binary.js"), ["+1 run()"]);
    assert_eq!(change.base.attributes("nul.js").unwrap(), Attributes::default());
    assert!(change.head.attributes("nul.js").unwrap().binary);
}

#[tokio::test]
async fn folders_that_did_not_change_are_never_opened() {
    let git = GitRepo::init();
    git.write("big/a.rs", "one\n").write("src/a.rs", "two\n").commit("start");
    let big = git.sha("HEAD:big");
    git.write("src/a.rs", "three\n");
    let change = change_of(&git).await;
    git.remove(&format!(".git/objects/{}/{}", &big.as_str()[..2], &big.as_str()[2..]));

    let change = repo::Change::between(change.base, change.merge_base, change.head).unwrap();
    assert_eq!(listing(&change), ["Modified src/a.rs"]);
    assert_eq!(change.base.attributes("src/a.rs").unwrap(), Attributes::default());
    assert!(change.base.read("big/a.rs").is_err());
}
