//! How far a running attempt has come.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "stage", rename_all = "lowercase")]
pub enum Progress {
    #[default]
    Planning,
    /// Counted in groups of files, each of which one reviewer reads.
    Reviewing {
        done: usize,
        groups: usize,
        files: usize,
    },
    Verifying {
        findings: usize,
    },
    /// A try failed for a cause that may pass.
    Retrying {
        cause: String,
    },
}
