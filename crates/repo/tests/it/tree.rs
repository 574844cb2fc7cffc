//! Reading, listing, searching and attributes.

use std::os::unix::fs::symlink;

use repo::{Blob, EntryKind, Error, MAX_READ_BYTES, Search};
use testkit::git::GitRepo;

use crate::change_of;

fn places(search: &Search) -> Vec<String> {
    search.hits.iter().map(|hit| format!("{}:{}", hit.path, hit.line)).collect()
}

#[tokio::test]
async fn a_tree_lists_folders_and_says_what_each_path_holds() {
    let git = GitRepo::init();
    git.write("a/b.rs", "one\n").write("a.rs", "").write("logo.png", b"\x89PNG\0\0\0\x0d");
    git.write("big.txt", vec![b'x'; MAX_READ_BYTES as usize + 1]);
    let tree = change_of(&git).await.head;

    let root = tree.list("").unwrap().unwrap();
    let root: Vec<_> = root.iter().map(|entry| (entry.name.as_str(), entry.kind)).collect();
    assert_eq!(root[..2], [("a", EntryKind::Dir), ("a.rs", EntryKind::File)]);
    assert_eq!(tree.list("a.rs").unwrap(), None);
    assert_eq!(tree.read("a/b.rs").unwrap(), Some(Blob::Text("one\n".into())));
    assert_eq!(tree.read("logo.png").unwrap(), Some(Blob::Binary));
    assert_eq!(tree.read("big.txt").unwrap(), Some(Blob::TooLarge { size: MAX_READ_BYTES + 1 }));
    for path in ["", "a", "nothing", "a.rs/b", "./a.rs", "a//b.rs", "a/../a.rs", "/a.rs"] {
        assert_eq!(tree.read(path).unwrap(), None, "{path}");
    }
}

#[tokio::test]
async fn a_symlink_is_never_followed() {
    let (git, outside) = (GitRepo::init(), GitRepo::init());
    outside.write("secret", "* binary hunter2\n");
    symlink(outside.path(), git.path().join("dir")).unwrap();
    symlink(outside.path().join("secret"), git.path().join(".gitattributes")).unwrap();
    let tree = change_of(&git).await.head;

    assert_eq!(tree.read(".gitattributes").unwrap(), Some(Blob::Symlink));
    assert_eq!(tree.read("dir/secret").unwrap(), None);
    assert_eq!(tree.list("dir").unwrap(), None);
    assert_eq!(tree.search("hunter2", |_| true, 10).unwrap(), Search::default());
    assert!(!tree.attributes("a.rs").unwrap().binary);
}

#[tokio::test]
async fn a_search_sees_only_the_text_files_it_is_allowed() {
    let git = GitRepo::init();
    git.write(".env", "key\n").write("blob", "key\n\0\0\0").write("src/a.rs", "one\r\nkey\r\n");
    git.write("z.c", b"caf\xe9 key\n").write("min.js", format!("{}key", "é".repeat(9000)));
    let tree = change_of(&git).await.head;

    let found = tree.search("key$", |path| path != ".env", 3).unwrap();
    assert_eq!(places(&found), ["min.js:1", "src/a.rs:2", "z.c:1"]);
    assert_eq!((found.hits[0].text.len(), found.hits[1].text.as_str()), (400, "key"));
    assert!(!found.truncated);

    let cut = tree.search("key", |_| true, 2).unwrap();
    assert_eq!((cut.hits.len(), cut.truncated), (2, true));
}

#[tokio::test]
async fn a_pattern_that_is_broken_or_enormous_is_refused_in_one_line() {
    let tree = change_of(&GitRepo::init()).await.head;
    for pattern in ["refund(", r"(\w{500}){500}", "a\nb"] {
        let error = tree.search(pattern, |_| true, 10).unwrap_err();
        assert!(matches!(error, Error::Pattern(_)), "{error}");
        assert_eq!(error.to_string().lines().count(), 1);
    }
}

#[tokio::test]
async fn attributes_come_from_every_folder_on_the_way_and_the_deepest_wins() {
    let git = GitRepo::init();
    let root = "\u{feff}*.dat binary\r\n\r\n*.pb.go linguist-generated=true\r\n\
                /third/** linguist-vendored\r\n[attr]made linguist-generated -diff\r\n";
    git.write(".gitattributes", root);
    git.write(
        "api/.gitattributes",
        "/own.pb.go linguist-generated=false\n*.out made\n*.dat diff\n",
    );
    git.write("third/ours/.gitattributes", "* -linguist-vendored\n");
    let tree = change_of(&git).await.head;

    for (path, expected) in [
        ("x/y.dat", [true, false, false]),
        ("api/a.pb.go", [false, true, false]),
        ("api/own.pb.go", [false, false, false]),
        ("api/v1/own.pb.go", [false, true, false]),
        ("api/v1/a.out", [true, true, false]),
        ("api/a.dat", [false, false, false]),
        ("a.out", [false, false, false]),
        ("third/lib/a.c", [false, false, true]),
        ("third/ours/a.c", [false, false, false]),
    ] {
        let found = tree.attributes(path).unwrap();
        assert_eq!([found.binary, found.generated, found.vendored], expected, "{path}");
    }
}
