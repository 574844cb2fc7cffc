//! What a tree's `.gitattributes` files say of a path.
//!
//! Any folder may hold one, and the deepest wins. Only those on the way to the path are read.

use std::collections::HashMap;
use std::path::Path;

use gix::attrs::search::{MetadataCollection, Outcome};
use gix::attrs::{Search, StateRef};
use gix::glob::pattern::Case;

use crate::{Blob, Result, Tree};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Attributes {
    /// Marked `binary` or `-diff`.
    pub binary: bool,
    pub generated: bool,
    pub vendored: bool,
}

/// The files parsed so far, by the folder that holds them (`""` or `"src/"`).
#[derive(Default)]
pub(crate) struct Rules {
    folders: HashMap<String, Search>,
    names: MetadataCollection,
}

impl Tree {
    /// The path need not exist in this tree.
    pub fn attributes(&self, path: &str) -> Result<Attributes> {
        let nested = path.match_indices('/').map(|(slash, _)| &path[..=slash]);
        let folders: Vec<&str> = std::iter::once("").chain(nested).collect();
        let mut rules = self.rules.lock();
        for folder in &folders {
            rules.load(self, folder)?;
        }

        let mut outcome = Outcome::default();
        outcome.initialize(&rules.names);
        for folder in folders.into_iter().rev() {
            let (path, is_dir) = (path[folder.len()..].into(), Some(false));
            let search = &rules.folders[folder];
            search.pattern_matching_relative_path(path, Case::Sensitive, is_dir, &mut outcome);
        }
        let state = |name: &str| {
            let mut assignments = outcome.iter().map(|found| found.assignment);
            assignments.find(|it| it.name.as_str() == name).and_then(|it| switch(it.state))
        };
        Ok(Attributes {
            binary: state("diff") == Some(false),
            generated: state("linguist-generated") == Some(true),
            vendored: state("linguist-vendored") == Some(true),
        })
    }
}

impl Rules {
    fn load(&mut self, tree: &Tree, folder: &str) -> Result<()> {
        if self.folders.contains_key(folder) {
            return Ok(());
        }
        // Only the root defines macros, git's own `binary` among them.
        let is_root = folder.is_empty();
        let mut search = Search::default();
        if is_root {
            search = Search::new_globals(None::<&Path>, &mut Vec::new(), &mut self.names)?;
        }
        let file = format!("{folder}.gitattributes");
        if let Some(Blob::Text(text)) = tree.read(&file)? {
            search.add_patterns_buffer(
                text.as_bytes(),
                file.into(),
                None,
                &mut self.names,
                is_root,
            )?;
        }
        self.folders.insert(folder.to_owned(), search);
        Ok(())
    }
}

/// Linguist takes `name=true` for `name`, and `name=false` for `-name`.
fn switch(state: StateRef<'_>) -> Option<bool> {
    match state {
        StateRef::Set => Some(true),
        StateRef::Unset => Some(false),
        StateRef::Value(value) => Some(value.as_bstr() != "false"),
        StateRef::Unspecified => None,
    }
}
