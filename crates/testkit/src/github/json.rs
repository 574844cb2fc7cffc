//! The stand-in's state as GitHub's JSON.
//!
//! Every field that GitHub's description requires is there, and a test holds us to that. Fields
//! that say nothing of the state, such as counts and most links, are filler.

use std::sync::atomic::Ordering;

use domain::RepoId;
use serde_json::{Value, json};

use super::FakeGithub;
use super::fields::Fields;
use super::state::{
    Installation, Origin, PostedCheck, PostedComment, PostedReview, Pull, Repo, Site,
};

const LONG_AGO: &str = "2026-01-01T00:00:00Z";

fn node(id: i64, url: &str, html: &str) -> Value {
    json!({ "id": id, "node_id": format!("N_{id}"), "url": url, "html_url": html })
}

/// The same id for the same name.
pub fn id_of(name: &str) -> i64 {
    name.bytes().fold(17u32, |id, byte| id.wrapping_mul(31).wrapping_add(byte.into())).into()
}

fn hrefs(url: &str, names: &str) -> Value {
    json!({ "_links": json!({}).fill(names, json!({ "href": url })) })
}

fn reactions(url: &str) -> Value {
    let counts = "total_count +1 -1 laugh confused heart hooray eyes rocket";
    json!({ "reactions": json!({ "url": format!("{url}/reactions") }).fill(counts, 0) })
}

/// A commit as check suites and merge groups show it.
pub fn head_commit(sha: &str) -> Value {
    json!({ "message": "", "timestamp": LONG_AGO })
        .fill("id tree_id", sha)
        .fill("author committer", json!({ "name": "Ada", "email": "ada@example.com" }))
}

impl Site {
    pub fn user(&self, login: &str) -> Value {
        let is_actions = login == FakeGithub::BOT && self.in_workflow.load(Ordering::Relaxed);
        let login = if is_actions { FakeGithub::ACTIONS } else { login };
        let name = login.trim_end_matches("[bot]");
        let url = format!("{}/users/{name}", self.api);
        node(self.accounts.lock().id(login), &url, &format!("{}/{name}", self.web))
            .links(&url, "avatar events followers following gists organizations")
            .links(&url, "received_events repos starred subscriptions")
            .with(json!({ "login": login, "gravatar_id": "", "site_admin": false }))
            .fill("type", if name == login { "User" } else { "Bot" })
    }

    /// An account that owns things. It is an organization unless it is known as a person.
    pub fn account(&self, login: &str) -> Value {
        let is_person = self.accounts.lock().people.contains_key(login);
        self.user(login).fill("type", if is_person { "User" } else { "Organization" })
    }

    /// As people see their own account.
    pub fn profile(&self, login: &str) -> Value {
        self.user(login)
            .fill("name company blog location email hireable bio", ())
            .fill("public_repos public_gists followers following", 0)
            .fill("created_at updated_at", LONG_AGO)
    }

    pub fn membership(&self, org: &str, login: &str, role: &str) -> Value {
        let url = format!("{}/orgs/{org}", self.api);
        let organization = node(self.accounts.lock().id(org), &url, &url)
            .links(&url, "avatar events hooks issues members public_members repos")
            .with(json!({ "login": org, "description": null }));
        let (state, role) = if role == "invited" { ("pending", "admin") } else { ("active", role) };
        json!({ "state": state, "role": role, "organization": organization, "user": self.user(login) })
            .fill("url organization_url", url)
    }

    pub fn app(&self) -> Value {
        let slug = FakeGithub::BOT.trim_end_matches("[bot]");
        let app = self.registration.lock().clone();
        let page = format!("{}/apps/{slug}", self.web);
        node(FakeGithub::APP_ID.0, &page, &page)
            .fill("slug name description", slug)
            .fill("created_at updated_at", LONG_AGO)
            .with(json!({ "external_url": page, "owner": self.account(&app.owner) }))
            .fill("client_id", FakeGithub::CLIENT_ID)
            .with(json!({ "permissions": app.permissions, "events": app.events }))
    }

    pub fn installation(&self, installation: &Installation) -> Value {
        let Installation { id, permissions, .. } = installation;
        let (account, app) = (self.account(&installation.account()), self.app());
        json!({
            "id": id,
            "node_id": "N_installation",
            "account": account,
            "app_id": FakeGithub::APP_ID,
            "app_slug": app["slug"],
            "target_id": account["id"],
            "target_type": account["type"],
            "repository_selection": "selected",
            "permissions": *permissions.lock(),
            "events": app["events"],
            "suspended_at": installation.is_suspended().then_some(LONG_AGO),
        })
        .links(&format!("{}/app/installations/{id}", self.api), "access_tokens html repositories")
        .fill("created_at updated_at", LONG_AGO)
        .fill("single_file_name suspended_by", ())
    }

    fn repository(&self, id: RepoId, owner: &str, name: &str) -> Value {
        let url = format!("{}/repos/{owner}/{name}", self.api);
        let html = format!("{}/{owner}/{name}", self.web);
        node(id.0, &url, &html)
            .links(&url, "archive assignees blobs branches collaborators comments commits compare")
            .links(&url, "contents contributors deployments downloads events forks git_commits")
            .links(&url, "git_refs git_tags hooks issue_comment issue_events issues keys labels")
            .links(&url, "languages merges milestones notifications pulls releases stargazers")
            .links(&url, "statuses subscribers subscription tags teams trees")
            .fill("clone_url git_url ssh_url svn_url", format!("{html}.git"))
            .fill("created_at updated_at pushed_at", LONG_AGO)
            .fill("description homepage language license mirror_url", ())
            .fill("private has_issues", true)
            .fill("fork archived disabled has_discussions has_downloads", false)
            .fill("has_pages has_projects has_wiki", false)
            .fill("forks forks_count network_count open_issues open_issues_count size", 0)
            .fill("stargazers_count subscribers_count watchers watchers_count", 0)
            .with(json!({ "name": name, "full_name": format!("{owner}/{name}"), "topics": [] }))
            .with(json!({ "owner": self.account(owner), "default_branch": "main" }))
            .fill("visibility", "private")
    }
}

impl Repo {
    pub fn json(&self) -> Value {
        self.site.repository(self.id, &self.owner, &self.name).fill("archived", self.archived)
    }

    /// As an installation's events name it.
    pub fn brief_json(&self) -> Value {
        let all = self.json();
        ["id", "node_id", "name", "full_name", "private"]
            .map(|key| (key, all[key].clone()))
            .into_iter()
            .collect()
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}/repos/{}/{path}", self.site.api, self.full_name())
    }

    fn page(&self, path: &str) -> String {
        format!("{}/{}/{path}", self.site.web, self.full_name())
    }

    fn issue_page(&self, number: u64) -> String {
        let kind = if self.pulls.contains_key(&number) { "pull" } else { "issues" };
        self.page(&format!("{kind}/{number}"))
    }

    fn by(&self, login: &str) -> Value {
        json!({ "user": self.site.user(login), "author_association": "NONE" })
    }

    pub fn label_json(&self, name: &str) -> Value {
        let (id, url) = (id_of(name), self.url(&format!("labels/{}", id_of(name))));
        json!({ "id": id, "node_id": format!("N_{id}"), "url": url, "name": name })
            .with(json!({ "color": "ededed", "default": false, "description": "" }))
            .fill("archived_at archived_by", ())
    }

    pub fn issue_json(&self, number: u64) -> Value {
        let url = self.url(&format!("issues/{number}"));
        let issue = node(self.id.0 + number.cast_signed(), &url, &self.issue_page(number))
            .links(&url, "repository labels comments events")
            .with(json!({ "number": number, "title": "An issue", "state": "open", "comments": 0 }))
            .with(self.by(FakeGithub::MEMBER))
            .with(reactions(&url))
            .fill("created_at updated_at", LONG_AGO)
            .fill("assignees labels", json!([]))
            .fill("active_lock_reason assignee body closed_at milestone", ())
            .fill("locked", false);
        let Some(pull) = self.pulls.get(&number) else { return issue };
        issue.with(self.by(&pull.author)).with(json!({
            "title": pull.title,
            "body": pull.body,
            "state": if pull.open { "open" } else { "closed" },
            "draft": pull.draft,
            "labels": pull.labels.iter().map(|name| self.label_json(name)).collect::<Value>(),
            "created_at": pull.created_at,
            "updated_at": pull.updated_at,
            "pull_request": { "url": self.url(&format!("pulls/{number}")) },
        }))
    }

    pub fn pull_json(&self, pull: &Pull) -> Value {
        let branch = |name: &str, sha, repo: Value| {
            let label = format!("{}:{name}", self.owner);
            let user = self.site.account(&self.owner);
            json!({ "label": label, "ref": name, "sha": sha, "user": user, "repo": repo })
        };
        let source = match pull.origin {
            Origin::Branch => self.json(),
            Origin::Fork => {
                let owner = pull.author.trim_end_matches("[bot]");
                self.site.repository(RepoId(id_of(owner)), owner, &self.name).fill("fork", true)
            }
            Origin::DeletedFork => Value::Null,
        };
        let head = branch(&format!("topic-{}", pull.number), &pull.head, source);
        let base = branch(&pull.base_ref, &pull.base_snapshot, self.json());
        let url = self.url(&format!("pulls/{}", pull.number));
        let mut fields = self.issue_json(pull.number);
        if let Value::Object(fields) = &mut fields {
            let only_in_issues = "events_url labels_url pull_request reactions repository_url";
            fields.retain(|name, _| !only_in_issues.split(' ').any(|other| other == name));
        }
        fields
            .with(json!({ "url": url, "head": head, "base": base, "mergeable_state": "unknown" }))
            .links(&url, "commits diff issue patch review_comment review_comments statuses")
            .with(hrefs(
                &url,
                "comments commits html issue review_comment review_comments self statuses",
            ))
            .fill("auto_merge merge_commit_sha mergeable merged_by", ())
            .fill("additions changed_files commits deletions review_comments", 0)
            .fill("requested_reviewers requested_teams", json!([]))
            .fill("maintainer_can_modify", false)
            .with(json!({ "merged": pull.merged, "merged_at": pull.merged.then_some(pull.updated_at) }))
    }

    pub fn commit_json(&self, sha: &str) -> Value {
        let url = self.url(&format!("commits/{sha}"));
        let author = json!({ "name": "Ada", "email": "ada@example.com", "date": LONG_AGO });
        let commit = json!({ "url": url, "message": "", "comment_count": 0 })
            .fill("tree", json!({ "sha": sha, "url": url }))
            .fill("author committer", author);
        json!({ "sha": sha, "node_id": format!("C_{sha}"), "url": url, "commit": commit, "parents": [] })
            .links(&url, "comments html")
            .fill("author committer", self.site.user(FakeGithub::MEMBER))
    }

    pub fn review_json(&self, review: &PostedReview) -> Value {
        let pull = self.url(&format!("pulls/{}", review.number));
        node(review.id, &format!("{pull}/reviews/{}", review.id), &self.issue_page(review.number))
            .with(self.by(&review.author))
            .with(json!({ "body": review.body, "state": review.state, "commit_id": review.commit }))
            .with(hrefs(&pull, "html pull_request"))
            .fill("pull_request_url", pull)
    }

    pub fn comment_json(&self, comment: &PostedComment) -> Value {
        let PostedComment { id, number, author, body, created_at, updated_at, .. } = comment;
        let common = |kind: &str, fragment: &str| {
            let url = self.url(&format!("{kind}/comments/{id}"));
            node(id.0, &url, &format!("{}#{fragment}{id}", self.issue_page(*number)))
                .with(self.by(author))
                .with(reactions(&url))
                .with(json!({ "body": body, "created_at": created_at, "updated_at": updated_at }))
        };
        let Some(place) = &comment.place else {
            return common("issues", "issuecomment-")
                .fill("issue_url", self.url(&format!("issues/{number}")))
                .fill(
                    "performed_via_github_app",
                    (author == FakeGithub::BOT).then(|| self.site.app()),
                );
        };
        let pull = self.url(&format!("pulls/{number}"));
        common("pulls", "discussion_r")
            .with(json!({ "path": place.path, "side": place.side, "diff_hunk": "" }))
            .with(json!({ "pull_request_review_id": place.review, "pull_request_url": pull }))
            .with(place.reply_to.map(|root| json!({ "in_reply_to_id": root })).into())
            .with(hrefs(&pull, "html pull_request self"))
            .fill("commit_id original_commit_id", place.commit.as_str())
            .fill("line original_line position original_position", place.line)
            .fill("start_line original_start_line", place.start_line)
            .fill("start_side", place.start_line.map(|_| place.side.as_str()))
    }

    pub fn check_json(&self, check: &PostedCheck) -> Value {
        let url = self.url(&format!("check-runs/{}", check.id));
        let output = json!({ "title": check.title, "summary": check.summary, "text": null })
            .fill("annotations_count", 0)
            .links(&url, "annotations");
        node(check.id.0, &url, &self.page(&format!("runs/{}", check.id))).with(json!({
            "name": check.name,
            "head_sha": check.head,
            "external_id": check.external_id,
            "status": check.status,
            "conclusion": check.conclusion,
            "details_url": check.details_url.as_ref().unwrap_or(&self.site.web),
            "output": output,
            "started_at": LONG_AGO,
            "completed_at": check.conclusion.as_ref().map(|_| LONG_AGO),
            "app": self.site.app(),
            "check_suite": { "id": id_of(check.head.as_str()) },
            "pull_requests": [],
        }))
    }

    pub fn suite_json(&self, check: &PostedCheck) -> Value {
        let head = check.head.as_str();
        let url = self.url(&format!("check-suites/{}", id_of(head)));
        node(id_of(head), &url, &url)
            .links(&url, "check_runs")
            .with(json!({ "head_sha": head, "head_commit": head_commit(head) }))
            // The description's list of events is out of date in this one place.
            .fill("app", self.site.app().fill("events", json!([])))
            .with(json!({ "status": "queued", "latest_check_runs_count": 1, "pull_requests": [] }))
            .fill("after before conclusion head_branch", ())
            .fill("created_at updated_at", LONG_AGO)
    }

    pub fn reaction_json(&self, content: &str) -> Value {
        let (id, user) = (id_of(content), self.site.user(FakeGithub::BOT));
        json!({ "id": id, "node_id": format!("N_{id}"), "user": user, "content": content })
            .fill("created_at", LONG_AGO)
    }
}
