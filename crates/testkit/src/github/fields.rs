//! Writes GitHub's wide JSON objects in few lines.

use serde_json::Value;

/// Builds an object. A later field replaces an earlier one.
pub trait Fields: Sized {
    fn with(self, fields: Value) -> Self;

    /// Sets each of the space-separated `names`.
    fn fill(self, names: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        self.with(names.split_whitespace().map(|name| (name, value.clone())).collect())
    }

    /// Sets `NAME_url` to an address under `url`.
    fn links(self, url: &str, names: &str) -> Self {
        let link = |name| (format!("{name}_url"), format!("{url}/{name}"));
        self.with(names.split_whitespace().map(link).collect())
    }
}

impl Fields for Value {
    fn with(mut self, fields: Value) -> Self {
        if let (Value::Object(object), Value::Object(fields)) = (&mut self, fields) {
            object.extend(fields);
        }
        self
    }
}
