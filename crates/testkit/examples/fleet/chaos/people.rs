//! What people do, and what each pull request should show for it.
//!
//! Each bug is a file of its own, whose finding has the file's name in its title.

use domain::Sha;
use rand::RngExt;
use rand::rngs::StdRng;
use testkit::{Edit, Exchange, FakeGithub, FakePull};

use crate::fleet::Fleet;

/// People go back to a recent pull request, whose review is likely to be under way.
const RECENT: usize = 6;

#[derive(Default)]
pub struct People {
    pub stories: Vec<Story>,
    files: usize,
}

/// What has happened to one pull request.
pub struct Story {
    pub pull: FakePull,
    /// Oldest first.
    pub heads: Vec<Sha>,
    /// The paths of those in its head.
    pub bugs: Vec<String>,
    pub fixed: Vec<String>,
    pub is_open: bool,
    /// How long its [`Self::log`] was at the latest `/review` that is owed an answer.
    pub asked_at: Option<usize>,
}

impl People {
    /// Does one thing, which makes one webhook.
    pub fn act(&mut self, fleet: &Fleet, rng: &mut StdRng) {
        let (file, bug) = self.new_file(fleet, rng);
        let (deed, count) = (rng.random_range(0..100), self.stories.len());
        if deed < 35 || count == 0 {
            let pull = fleet.repos[rng.random_range(0..fleet.repos.len())].open_pull([file]);
            return self.stories.push(Story::of(pull, Vec::from_iter(bug)));
        }
        let story = &mut self.stories[rng.random_range(count.saturating_sub(RECENT)..count)];
        match deed {
            _ if !story.is_open => {
                story.pull.reopen();
                story.is_open = true;
            }
            ..45 => {
                story.pull.close();
                (story.is_open, story.asked_at) = (false, None);
            }
            45..55 => {
                story.asked_at = Some(story.log(&fleet.site.github).len());
                story.pull.comment(FakeGithub::MEMBER, "/review");
            }
            _ => {
                let fixed = story.bugs.pop_if(|_| deed < 75);
                let removal = fixed.as_deref().map(Edit::delete);
                story.heads.push(story.pull.push(removal.into_iter().chain([file])));
                story.fixed.extend(fixed);
                story.bugs.extend(bug);
            }
        }
    }

    /// With its path, if it has a bug.
    fn new_file(&mut self, fleet: &Fleet, rng: &mut StdRng) -> (Edit, Option<String>) {
        self.files += 1;
        let (path, call) =
            (format!("src/f{}.rs", self.files), format!("pay_{}(order);", self.files));
        let file = Edit::write(&path, format!("fn step_{}() {{\n    {call}\n}}\n", self.files));
        let bug = rng.random_bool(0.4).then_some(path);
        bug.iter().for_each(|path| fleet.model.always_finds(path, &call, &title(path)));
        (file, bug)
    }
}

pub fn title(path: &str) -> String {
    format!("Pays twice in {}", path.replace(['/', '.'], " "))
}

impl Story {
    pub fn of(pull: FakePull, bugs: Vec<String>) -> Self {
        let heads = vec![pull.head()];
        Self { pull, heads, bugs, fixed: Vec::new(), is_open: true, asked_at: None }
    }

    /// The looks at it, its reviews and its repository's checks, as GitHub answered them.
    pub fn log(&self, github: &FakeGithub) -> Vec<Exchange> {
        let (owner, number) = (self.pull.repo.repository().owner, self.pull.number);
        github.requests(&format!("/repos/{owner}/shop/(pulls/{number}(/reviews)?$|check-runs)"))
    }
}
