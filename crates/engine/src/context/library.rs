//! The files that have been opened for a group, each read once, and the index that all groups share.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use repo::{Index, Parsed};

use super::scope::index_of_kin;
use crate::code::Code;

pub struct Library<'a> {
    pub code: &'a Code,
    index: OnceCell<Index>,
    opened: RefCell<HashMap<String, Option<Rc<Parsed>>>>,
}

impl<'a> Library<'a> {
    pub fn new(code: &'a Code) -> Self {
        Self { code, index: OnceCell::new(), opened: RefCell::default() }
    }

    pub fn index(&self) -> repo::Result<&Index> {
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        let index = index_of_kin(self.code)?;
        Ok(self.index.get_or_init(|| index))
    }

    pub fn close_all(&self) {
        self.opened.take();
    }

    /// Those of the paths that hold text in the head, and are not barred.
    pub fn open(&self, paths: &[&str]) -> repo::Result<Vec<Rc<Parsed>>> {
        let mut opened = self.opened.borrow_mut();
        let is_new = |path: &&str| !opened.contains_key(*path) && self.code.barred(path).is_none();
        let new: Vec<_> = paths.iter().copied().filter(is_new).collect();
        for (path, file) in new.iter().zip(self.code.change.head.parse_all(&new)?) {
            opened.insert((*path).to_owned(), file.map(Rc::new));
        }
        Ok(paths.iter().filter_map(|&path| opened.get(path)?.clone()).collect())
    }
}
