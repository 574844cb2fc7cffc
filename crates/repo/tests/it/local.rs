use domain::{OrgId, RepoId};
use repo::{Blob, Local, Mirrors, Remote};
use testkit::git::GitRepo;

#[tokio::test]
async fn a_commit_reads_the_same_from_a_mirror_as_from_its_own_repository() {
    let git = GitRepo::init();
    let head = git.write("a.rs", "one\n").commit("start");
    let dir = tempfile::tempdir().unwrap();
    let mirror = Mirrors::new(dir.path().into(), u64::MAX).get(OrgId::generate(), RepoId(1));
    let remote = Remote { url: git.url(), token: "token".into() };
    mirror.fetch(&remote, std::slice::from_ref(&head)).await.unwrap();
    let change = Local::discover(git.path()).await.unwrap().change(None, false).await.unwrap();

    for tree in [mirror.tree(&head).unwrap(), change.head] {
        assert_eq!(tree.read("a.rs").unwrap(), Some(Blob::Text("one\n".into())));
    }
}
