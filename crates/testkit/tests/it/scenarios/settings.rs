use testkit::FakeGithub;

use crate::world::fixtures::*;
use crate::world::{Seen, World};

const FILE: &str = ".plumbline.toml";

#[tokio::test]
async fn settings_come_from_the_tip_of_the_base_and_never_from_the_change() {
    let world = World::start().await;
    world.model.always_finds("src/refund.rs", BUG, TITLE);
    let pr = world
        .repo
        .open_pull([DOUBLE_REFUND, (FILE, "fail_at = 'never'\npath_exclude = ['src']\n")]);
    world.run_jobs().await;
    assert_eq!(pr.conclusion(), "failure");

    world.repo.commit("main", [(FILE, "\u{feff}fail_at = 'critical'\r\n")]);
    pr.push([README]);
    world.run_jobs().await;
    assert_eq!(
        (&*pr.conclusion(), &*pr.check().unwrap().title),
        ("success", "1 finding, not blocking")
    );
}

#[tokio::test]
async fn one_repositorys_settings_do_not_reach_the_next() {
    let world = World::with("[org.acme.review]\nprompt.system = 'You review for Acme.'").await;
    world.repo.commit(
        "main",
        [(FILE, "suppress = ['src/**:bug']\nprompt.system = 'You review the shop.'")],
    );
    let shop = world.open_buggy();
    world.run_jobs().await;
    let blog = world.github.create_repo("acme/blog", SHOP).open_pull([DOUBLE_REFUND]);
    world.run_jobs().await;

    assert_eq!((&*shop.conclusion(), &*blog.conclusion()), ("success", "failure"));
    let mut readings = world.model.requests();
    readings.retain(|request| request.offers("report_findings"));
    assert!(readings[0].system().contains("You review the shop."));
    assert!(readings[1].system().contains("You review for Acme."));
}

#[tokio::test]
async fn findings_below_the_threshold_are_not_posted() {
    let world = World::with("severity_threshold = 'critical'").await;
    let pr = world.open_buggy();
    world.run_jobs().await;
    assert_eq!((pr.reviews().len(), &*pr.conclusion()), (0, "success"));
}

#[tokio::test]
async fn a_broken_file_on_the_base_says_why_and_a_waiver_lets_its_repair_through() {
    let world = World::start().await;
    world.repo.commit("main", [(FILE, "verify = true\npath_exlude = ['docs']\n")]);
    let pr = world.repo.open_pull([(FILE, "path_exclude = ['docs']\n")]);
    world.run_jobs().await;

    let check = pr.check().unwrap();
    assert_eq!((&*pr.conclusion(), world.model.requests().len()), ("failure", 0));
    for part in [".plumbline.toml, line 2", "did you mean `path_exclude`?", "/review waive"] {
        assert!(check.summary.contains(part), "{}", check.summary);
    }
    pr.comment(FakeGithub::MEMBER, "/review waive this repairs the settings");
    world.run_jobs().await;
    assert_eq!(pr.conclusion(), "neutral");
}

#[tokio::test]
async fn lone_carriage_returns_do_not_turn_the_settings_into_one_comment() {
    let world = World::start().await;
    world.repo.commit("main", [(FILE, "# Ours\rpath_exclude = ['*.md']\r")]);
    let pr = world.open_clean();
    world.run_jobs().await;
    assert_eq!((&*pr.conclusion(), world.model.requests().len()), ("failure", 0));
    assert!(pr.summary().contains("carriage return"), "{}", pr.summary());
}

#[tokio::test]
async fn a_repository_file_cannot_name_an_endpoint_or_a_file() {
    for line in ["[provider.evil]\nbase_url = 'http://localhost'", "prompt.system_file = 'app.pem'"]
    {
        let world = World::start().await;
        world.repo.commit("main", [(FILE, line)]);
        world.open_clean();
        world.run_jobs().await;
        assert_eq!(
            (world.audit().await, world.model.requests().len()),
            (vec!["failed:settings".into()], 0)
        );
    }
}
