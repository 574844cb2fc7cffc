//! One value for each key, for as long as anybody holds it.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

pub struct InUse<K, T>(Mutex<HashMap<K, Weak<T>>>);

impl<K: Eq + Hash, T> InUse<K, T> {
    /// The value that others hold for `key`, or else a new one.
    pub fn join(&self, key: K, make: impl FnOnce() -> T) -> Arc<T> {
        let mut values = self.0.lock();
        if let Some(value) = values.get(&key).and_then(Weak::upgrade) {
            return value;
        }
        values.retain(|_, value| value.strong_count() > 0);
        let value = Arc::new(make());
        values.insert(key, Arc::downgrade(&value));
        value
    }

    pub fn get(&self, key: &K) -> Option<Arc<T>> {
        self.0.lock().get(key)?.upgrade()
    }

    pub fn all(&self) -> Vec<Arc<T>> {
        self.0.lock().values().filter_map(Weak::upgrade).collect()
    }
}

impl<K, T> Default for InUse<K, T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}
