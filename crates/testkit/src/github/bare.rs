//! The bare git repository behind a hosted one.

use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use domain::Sha;
use parking_lot::Mutex;

use crate::git::GitRepo;

/// One file's part in a commit. A `(path, content)` pair writes a file.
#[derive(Clone)]
pub struct Edit {
    path: String,
    content: Option<Vec<u8>>,
}

impl Edit {
    pub fn write(path: &str, content: impl AsRef<[u8]>) -> Self {
        Self { path: path.to_owned(), content: Some(content.as_ref().to_vec()) }
    }

    pub fn delete(path: &str) -> Self {
        Self { path: path.to_owned(), content: None }
    }

    fn to_fast_import(&self) -> Vec<u8> {
        let path = self.path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        match &self.content {
            Some(content) => {
                let header = format!("M 100644 inline \"{path}\"\ndata {}\n", content.len());
                [header.as_bytes(), content, b"\n"].concat()
            }
            None => format!("D \"{path}\"\n").into_bytes(),
        }
    }
}

impl<P: AsRef<str>, C: AsRef<[u8]>> From<(P, C)> for Edit {
    fn from((path, content): (P, C)) -> Self {
        Self::write(path.as_ref(), content)
    }
}

/// The line numbers that one hunk shows on each side.
pub struct Hunk {
    pub old: Range<u64>,
    pub new: Range<u64>,
}

pub struct Bare {
    repo: GitRepo,
    commits: AtomicU32,
    /// Of commits made here. While git is asked, all other requests wait, and this spares most asks.
    parents: Mutex<HashMap<Sha, Sha>>,
}

impl Bare {
    pub fn init() -> Self {
        let args = ["init", "--quiet", "--bare", "--template=", "--initial-branch=main"];
        Self {
            repo: GitRepo::made_by(&args),
            commits: AtomicU32::new(0),
            parents: Mutex::default(),
        }
    }

    pub fn path(&self) -> &Path {
        self.repo.path()
    }

    /// Makes a commit and points `reference` at it. No two commits are alike.
    pub fn commit(
        &self,
        reference: &str,
        parent: Option<&Sha>,
        edits: impl IntoIterator<Item = impl Into<Edit>>,
    ) -> Sha {
        let serial = self.commits.fetch_add(1, Ordering::Relaxed);
        let time = 1_767_225_600 + serial;
        let from = parent.map(|sha| format!("from {sha}\n")).unwrap_or_default();
        let mut script = format!(
            "commit {reference}\nmark :1\ncommitter Ada <ada@example.com> {time} +0000\n\
             data <<END\nChange {serial}\nEND\n{from}"
        )
        .into_bytes();
        script.extend(edits.into_iter().flat_map(|edit| edit.into().to_fast_import()));
        script.extend(b"\nget-mark :1\n");
        let printed =
            feed(self.repo.command().args(["fast-import", "--quiet", "--force"]), &script);
        let commit: Sha =
            String::from_utf8_lossy(&printed).trim().parse().expect("git made the commit");
        self.parents.lock().extend(parent.map(|parent| (commit.clone(), parent.clone())));
        commit
    }

    /// `base` with these files, each given as its mode, path and content.
    pub fn edit_tree<'a>(
        &self,
        base: &Sha,
        files: impl Iterator<Item = (&'a str, &'a str, &'a str)>,
    ) -> Sha {
        self.repo.git(&["read-tree", base.as_str()]);
        for (mode, path, content) in files {
            let blob = feed(
                self.repo.command().args(["hash-object", "-w", "--stdin"]),
                content.as_bytes(),
            );
            let entry = format!("{mode},{},{path}", String::from_utf8_lossy(&blob).trim());
            self.repo.git(&["update-index", "--add", "--cacheinfo", &entry]);
        }
        self.repo.git(&["write-tree"]).trim().parse().expect("git made the tree")
    }

    pub fn commit_tree(&self, tree: &Sha, parent: &Sha, message: &str) -> Sha {
        let args = ["commit-tree", tree.as_str(), "-p", parent.as_str(), "-m", message];
        self.repo.git(&args).trim().parse().expect("git made the commit")
    }

    /// With no context lines.
    pub fn diff(&self, from: &Sha, to: &Sha) -> String {
        self.repo.git(&["diff", "--unified=0", from.as_str(), to.as_str()])
    }

    pub fn point(&self, reference: &str, commit: &Sha) {
        self.repo.git(&["update-ref", reference, commit.as_str()]);
    }

    /// Copies a branch, or a commit named in full, from a repository on disk.
    pub fn import(&self, source: &Path, revision: &str) -> Sha {
        let source = source.to_str().expect("a UTF-8 path");
        let refspec = format!("+{revision}:refs/imported");
        self.repo.git(&["fetch", "--quiet", "--no-tags", "--update-shallow", source, &refspec]);
        self.repo.sha("refs/imported")
    }

    pub fn has(&self, commit: &Sha) -> bool {
        let is_made_here = self.parents.lock().contains_key(commit);
        is_made_here || self.ask(&["cat-file", "-e", &format!("{commit}^{{commit}}")]).is_some()
    }

    pub fn merge_base(&self, one: &Sha, other: &Sha) -> Option<Sha> {
        if self.is_parent(one, other) {
            return Some(one.clone());
        }
        self.ask(&["merge-base", one.as_str(), other.as_str()])?.trim().parse().ok()
    }

    /// The commits that only `base` has, and those that only `head` has, oldest first.
    pub fn divergence(&self, base: &Sha, head: &Sha) -> (Vec<String>, Vec<String>) {
        if self.is_parent(base, head) {
            return (Vec::new(), vec![head.to_string()]);
        }
        let range = format!("{base}...{head}");
        let listed = self.repo.git(&["rev-list", "--reverse", "--left-right", &range]);
        let side = |mark| {
            listed.lines().filter_map(|line| line.strip_prefix(mark)).map(Into::into).collect()
        };
        (side('<'), side('>'))
    }

    /// One file's patch, from the merge base. A renamed file goes by its new name.
    pub fn patch(&self, base: &Sha, head: &Sha, path: &str) -> Option<String> {
        let range = format!("{base}...{head}");
        let changed = self.repo.git(&["diff", "--find-renames", "--name-status", "-z", &range]);
        let mut fields = changed.split('\0');
        loop {
            let (status, old) = (fields.next()?, fields.next()?);
            let new = if status.starts_with('R') { fields.next()? } else { old };
            if new == path {
                let diff =
                    ["--literal-pathspecs", "diff", "--find-renames", &range, "--", old, new];
                return Some(self.repo.git(&diff));
            }
        }
    }

    /// Runs git's own CGI program for smart HTTP, and returns its output.
    pub fn serve(&self, variables: &[(&str, &str)], body: &[u8]) -> Vec<u8> {
        let mut git = self.repo.command();
        git.args(["-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true"]);
        git.arg("http-backend").envs(variables.iter().copied());
        feed(git.env("GIT_PROJECT_ROOT", self.path()).env("GIT_HTTP_EXPORT_ALL", "1"), body)
    }

    fn is_parent(&self, parent: &Sha, child: &Sha) -> bool {
        self.parents.lock().get(child) == Some(parent)
    }

    fn ask(&self, args: &[&str]) -> Option<String> {
        let output = self.repo.command().args(args).output().expect("git is installed");
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

pub fn hunks(patch: &str) -> Vec<Hunk> {
    fn lines(text: &str) -> Option<Range<u64>> {
        let (start, count) = text.split_once(',').unwrap_or((text, "1"));
        let start = start.parse().ok()?;
        Some(start..start + count.parse::<u64>().ok()?)
    }
    let hunk = |line: &str| {
        let (old, new) = line.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
        Some(Hunk { old: lines(old)?, new: lines(new)? })
    };
    patch.lines().filter_map(hunk).collect()
}

fn feed(command: &mut Command, input: &[u8]) -> Vec<u8> {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = piped.spawn().expect("git is installed");
    let mut stdin = child.stdin.take().expect("a pipe");
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().expect("git ends").stdout
    })
}
