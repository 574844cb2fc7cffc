//! Keeping mirrors apart, bounded and deletable.

use std::fs::File;
use std::time::SystemTime;

use domain::{OrgId, RepoId};
use repo::Mirrors;

use crate::files_under;
use crate::server::{Server, noise, text_at};

#[tokio::test]
async fn a_sweep_takes_the_least_recently_used_but_none_in_use() {
    let server = Server::start().await;
    let commits = [server.git.write("big.txt", noise(5_000)).commit("start")];
    let (dir, org) = (server.mirrors.path(), OrgId::generate());
    let mirrors = |max_bytes| Mirrors::new(dir.into(), max_bytes);
    let tree = |id| mirrors(0).get(org, RepoId(id)).tree(&commits[0]);
    for id in 1..=4 {
        mirrors(0).get(org, RepoId(id)).fetch(&server.remote, &commits).await.unwrap();
    }
    let in_use = tree(1).unwrap();
    for id in [3, 4, 2] {
        tree(id).unwrap();
    }

    let total: usize = files_under(dir).iter().map(|(_, bytes)| bytes.len()).sum();
    mirrors(total as u64 * 6 / 10).sweep().await.unwrap();
    assert_eq!([1, 2, 3, 4].map(|id| tree(id).is_ok()), [true, true, false, false]);

    drop(in_use);
    mirrors(0).sweep().await.unwrap();
    assert!(tree(1).is_err());
}

#[tokio::test]
async fn tenants_share_nothing_and_a_removed_mirror_is_gone_even_if_in_use() {
    let server = Server::start().await;
    let (commits, org) = (server.commits(1), OrgId::generate());
    let mirrors = Mirrors::new(server.mirrors.path().into(), u64::MAX);
    let mirror = mirrors.get(org, RepoId(1));
    mirror.fetch(&server.remote, &commits).await.unwrap();

    for _twice in 0..2 {
        mirrors.remove(org, RepoId(1)).await.unwrap();
    }
    assert_eq!(files_under(server.mirrors.path()), []);

    mirror.fetch(&server.remote, &commits).await.unwrap();
    assert_eq!(text_at(&mirror, &commits[0], "n"), "1");
    assert!(mirrors.get(OrgId::generate(), RepoId(1)).tree(&commits[0]).is_err());
}

#[tokio::test]
async fn a_sweep_clears_what_killed_runs_left_long_ago() {
    let server = Server::start().await;
    let commits = server.commits(1);
    server.mirror().fetch(&server.remote, &commits).await.unwrap();
    let mirror = server.mirrors.path().read_dir().unwrap().next().unwrap().unwrap().path();
    let live = mirror.join("objects/pack/tmp_pack_live");
    File::create(&live).unwrap();
    let clean = files_under(&mirror);

    for litter in ["objects/pack/tmp_pack_dead", "objects/pack/pack-0.keep", "runs/list"] {
        File::create(mirror.join(litter)).unwrap();
    }
    for (path, _) in files_under(&mirror).iter().filter(|(path, _)| *path != live) {
        File::open(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    Mirrors::new(server.mirrors.path().into(), u64::MAX).sweep().await.unwrap();
    assert_eq!(files_under(&mirror), clean);
}
