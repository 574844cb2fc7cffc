//! Measures how often our files and hunks differ from `git diff`'s over a repository's history.
//!
//! `cargo run -p plumbline-repo --example against_git -- PATH COMMITS`

use std::collections::BTreeMap;
use std::error::Error;
use std::ops::Range;
use std::process::Command;

use domain::{OrgId, RepoId, Sha};
use repo::{Change, Diff, LineKind, Mirrors, Remote};

type Result<T, E = Box<dyn Error>> = std::result::Result<T, E>;
/// The old and new line numbers of each hunk.
type Ranges = Vec<[Range<u32>; 2]>;

#[tokio::main]
async fn main() -> Result<()> {
    let [_, path, count] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give a repository's path and a number of commits".into());
    };
    let log = git(path, &["rev-list", "--first-parent", "--max-count", count, "HEAD"])?;
    let commits: Vec<Sha> = log.lines().map(str::parse).collect::<Result<_, _>>()?;
    let dir = tempfile::tempdir()?;
    let mirror = Mirrors::new(dir.path().into(), u64::MAX).get(OrgId::generate(), RepoId(1));
    let url = format!("file://{}", std::fs::canonicalize(path)?.display());
    mirror.fetch(&Remote { url, token: "".into() }, &commits).await?;

    let mut tally = BTreeMap::<&str, usize>::new();
    let mut count = |what, happened: bool| *tally.entry(what).or_default() += usize::from(happened);
    for [new, old] in commits.array_windows() {
        let change = Change::between(mirror.tree(old)?, mirror.tree(old)?, mirror.tree(new)?)?;
        let gits = parse(&git(path, &["diff-tree", "-p", "-M", old.as_str(), new.as_str()])?);
        for file in &change.files {
            let Diff::Text(hunks) = change.diff(file)? else { continue };
            count("files", true);
            count("renamed files", file.old_path.is_some());
            let old_path = file.old_path.as_ref().unwrap_or(&file.path);
            let Some(theirs) = gits.get(&format!("a/{old_path} b/{}", file.path)) else {
                count("files that git pairs or quotes otherwise", true);
                eprintln!("{}: git has no {old_path} -> {}", new.short(), file.path);
                continue;
            };
            let ours = hunks.iter().map(|hunk| [hunk.old.clone(), hunk.new.clone()].map(tidy));
            count("files with other hunk ranges", !ours.eq(theirs.iter().cloned()));
            for line in hunks.iter().flat_map(|hunk| &hunk.lines) {
                if let (LineKind::Added, Some(number)) = (line.kind, line.new) {
                    let is_inside = theirs.iter().any(|[_, new]| new.contains(&number));
                    count("added lines", true);
                    count("added lines outside git's hunks", !is_inside);
                }
            }
        }
    }
    println!("{tally:#?}");
    Ok(())
}

fn git(path: &str, args: &[&str]) -> Result<String> {
    let output =
        Command::new("git").args(["-C", path, "-c", "core.quotePath=false"]).args(args).output()?;
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// A patch's hunks by each file's `a/OLD b/NEW`.
fn parse(patch: &str) -> BTreeMap<String, Ranges> {
    let range = |side: &str| {
        let (start, length) = side[1..].split_once(',').unwrap_or((&side[1..], "1"));
        let start: u32 = start.parse().ok()?;
        Some(tidy(start..start + length.parse::<u32>().ok()?))
    };
    let hunk = |line: &str| {
        let mut sides = line.strip_prefix("@@ ")?.split(' ');
        Some([range(sides.next()?)?, range(sides.next()?)?])
    };
    let patch = format!("\n{patch}");
    let files = patch.split("\ndiff --git ").filter_map(|file| file.split_once('\n'));
    files.map(|(paths, rest)| (paths.into(), rest.lines().filter_map(hunk).collect())).collect()
}

/// Git gives an empty side another start than we do.
fn tidy(range: Range<u32>) -> Range<u32> {
    if range.is_empty() { 0..0 } else { range }
}
