//! The files that are named in the report and not reviewed.
//!
//! Invariant: attributes, headers and vendor folders count as the base has them, so a change
//! cannot hide its own source by adding one, or by moving a file.

use std::sync::LazyLock;

use repo::{Blob, Change, ChangedFile, Tree};

use crate::code::{Code, FileNames};

static LOCKS: LazyLock<FileNames> = LazyLock::new(|| {
    FileNames::new(
        "*.lock *.lockb *.lockfile *.lock.hcl package-lock.json npm-shrinkwrap.json \
         pnpm-lock.yaml packages.lock.json package.resolved go.sum go.work.sum",
    )
});
static MINIFIED: LazyLock<FileNames> =
    LazyLock::new(|| FileNames::new("*.min.js *.min.mjs *.min.css *.js.map *.css.map"));
static BINARIES: LazyLock<FileNames> = LazyLock::new(|| {
    FileNames::new(
        "*.{7z,a,bin,bz2,dll,dylib,exe,gif,gz,iso,jar,jpeg,jpg,mov,mp3,mp4,onnx,parquet,pdf} \
         *.{png,psd,so,sqlite,tar,tgz,tiff,wasm,wav,webm,webp,xz,zip,zst}",
    )
});
/// Only at the root: deeper down, "vendor" is as likely to be a word of the business.
const VENDOR_FOLDERS: [&str; 3] = ["vendor", "third_party", "third-party"];
const HEADER_LINES: usize = 5;

pub fn reason(code: &Code, file: &ChangedFile) -> repo::Result<Option<&'static str>> {
    if let Some(reason) = code.barred(&file.path) {
        return Ok(Some(reason));
    }
    let change = &code.change;
    let old_path = file.old_path.as_deref().unwrap_or(&file.path);
    if let Some(reason) = by_path(change, &file.path)?
        && (file.old_path.is_none() || by_path(change, old_path)?.is_some())
    {
        return Ok(Some(reason));
    }
    // A file that loses its header is written by hand from now on.
    let generated = has_generated_header(&change.base, old_path)? == Some(true)
        && has_generated_header(&change.head, &file.path)? != Some(false);
    Ok(generated.then_some("generated"))
}

/// For a file too large to look into.
pub fn has_binary_name(file: &ChangedFile) -> bool {
    BINARIES.matches(&file.path)
}

fn by_path(change: &Change, path: &str) -> repo::Result<Option<&'static str>> {
    let attributes = change.base.attributes(path)?;
    Ok(if LOCKS.matches(path) {
        Some("lock file")
    } else if attributes.vendored || is_in_vendor_folder(&change.base, path)? {
        Some("vendored")
    } else if attributes.generated || MINIFIED.matches(path) {
        Some("generated")
    } else {
        attributes.binary.then_some("binary")
    })
}

fn is_in_vendor_folder(base: &Tree, path: &str) -> repo::Result<bool> {
    Ok(match path.split_once('/') {
        Some((top, _)) if VENDOR_FOLDERS.contains(&top) => base.list(top)?.is_some(),
        _ => path.split('/').any(|name| name == "node_modules"),
    })
}

/// `None` when the tree has no such text file.
fn has_generated_header(tree: &Tree, path: &str) -> repo::Result<Option<bool>> {
    let Some(Blob::Text(text)) = tree.read(path)? else { return Ok(None) };
    let comments =
        text.lines().take(HEADER_LINES).filter(|line| line.starts_with(['/', '#', '-', '<', ' ']));
    Ok(Some(comments.map(str::to_lowercase).any(|line| {
        line.contains("@generated") || (line.contains("generated") && line.contains("do not edit"))
    })))
}
