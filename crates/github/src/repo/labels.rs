//! A pull request's labels.

use serde_json::json;

use super::Repo;
use crate::transport::Request;
use crate::{Error, Result};

impl Repo {
    /// GitHub creates a label that the repository does not have yet.
    pub async fn add_label(&self, number: u64, name: &str) -> Result<()> {
        let url = self.url(&format!("issues/{number}/labels"));
        self.call(Request::post(url, &json!({ "labels": [name] }))).await.map(drop)
    }

    pub async fn remove_label(&self, number: u64, name: &str) -> Result<()> {
        let number = number.to_string();
        match self.call(Request::delete(self.url_of(["issues", &number, "labels", name]))).await {
            Err(Error::NotFound) => Ok(()),
            other => other.map(drop),
        }
    }
}
