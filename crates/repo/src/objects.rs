//! An object store, read in this process.
//!
//! Only the `objects` folder is opened. Refs, settings and the index are left to the git command,
//! so their formats do not matter here and no setting can change what is read.

use std::any::Any;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use domain::Sha;
use gix::ObjectId;
use gix::objs::{Exists, FindExt, FindHeader, TreeRefIter};
use gix::odb::pack::cache::lru::MemoryCappedHashmap;
use gix::odb::store::init::{Options, Slots};
use parking_lot::Mutex;

use crate::symbols::Shelves;
use crate::{Entry, Error, Result};

pub(crate) const HASH: gix::hash::Kind = gix::hash::Kind::Sha1;
const DELTA_CACHE_BYTES: usize = 4 << 20;
const CACHED_FOLDERS: usize = 1024;

pub(crate) struct Objects {
    store: Arc<gix::odb::Store>,
    folders: Mutex<HashMap<ObjectId, Arc<[Entry]>>>,
    pub shelves: Shelves,
    /// Keeps the files on disk while any tree reads them.
    _keeper: Box<dyn Any + Send + Sync>,
}

impl Objects {
    /// `cache` is the folder for what is learned of the objects.
    pub fn open(dir: PathBuf, cache: &Path, keeper: impl Any + Send + Sync) -> Result<Arc<Self>> {
        // Packs come and go while a mirror is open, and each needs a slot.
        let slots = Slots::AsNeededByDiskState { multiplier: 2.0, minimum: 128 };
        let options = Options { slots, current_dir: Some(dir.clone()), ..Options::default() };
        let store = gix::odb::Store::at_opts(dir, HASH, &mut std::iter::empty(), options)?;
        Ok(Arc::new(Self {
            store: Arc::new(store),
            folders: Mutex::default(),
            shelves: Shelves::new(cache),
            _keeper: Box::new(keeper),
        }))
    }

    pub fn reader(&self) -> Reader {
        Reader(self.store.to_cache_arc())
    }

    /// A reader for many objects in a row, which often share delta bases.
    pub fn bulk_reader(&self) -> Reader {
        let cache = || Box::new(MemoryCappedHashmap::new(DELTA_CACHE_BYTES)) as _;
        Reader(self.store.to_cache_arc().with_pack_cache(cache))
    }

    /// A folder's entries by name, kept for the next path that goes through it.
    pub fn folder(&self, id: ObjectId) -> Result<Arc<[Entry]>> {
        if let Some(entries) = self.folders.lock().get(&id) {
            return Ok(entries.clone());
        }
        let entries: Arc<[Entry]> = self.reader().entries(id)?.into();
        let mut folders = self.folders.lock();
        if folders.len() == CACHED_FOLDERS {
            folders.clear();
        }
        folders.insert(id, entries.clone());
        Ok(entries)
    }
}

pub(crate) struct Reader(pub gix::odb::HandleArc);

impl Reader {
    pub fn has(&self, sha: &Sha) -> bool {
        object_id(sha).is_ok_and(|id| self.holds(id))
    }

    pub fn holds(&self, id: ObjectId) -> bool {
        self.0.exists(&id)
    }

    pub fn tree_of(&self, commit: &Sha) -> Result<ObjectId> {
        Ok(self.0.find_commit_iter(&object_id(commit)?, &mut Vec::new())?.tree_id()?)
    }

    /// Reads only the object's header.
    pub fn size(&self, id: ObjectId) -> Result<u64> {
        let header = self.0.try_header(&id)?;
        Ok(header.ok_or_else(|| Error::Object(format!("{id} is missing")))?.size)
    }

    pub fn bytes(&self, id: ObjectId) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        // Git knows the empty tree without storing it.
        if !id.is_empty_tree() {
            let length = self.0.find(&id, &mut bytes)?.data.len();
            bytes.truncate(length);
        }
        Ok(bytes)
    }

    /// Sorted by name, which git's own order is not quite.
    pub fn entries(&self, tree: ObjectId) -> Result<Vec<Entry>> {
        let bytes = self.bytes(tree)?;
        let entries = TreeRefIter::from_bytes(&bytes, HASH).entries()?;
        let mut entries: Vec<_> = entries.into_iter().map(Entry::new).collect();
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }
}

pub(crate) fn object_id(sha: &Sha) -> Result<ObjectId> {
    // A `Sha` is hexadecimal, so only its length can be wrong.
    ObjectId::from_hex(sha.as_str().as_bytes()).map_err(|_| Error::Sha256)
}
