//! Typed ids. Ours are UUIDs; GitHub's are its 64-bit numbers, which survive renames.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident($inner:ty)) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, sqlx::Type)]
        #[serde(transparent)]
        #[sqlx(transparent)]
        pub struct $name(pub $inner);

        impl From<$inner> for $name {
            fn from(id: $inner) -> Self {
                Self(id)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl FromStr for $name {
            type Err = <$inner as FromStr>::Err;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text.parse().map(Self)
            }
        }
    };
}

macro_rules! own_id {
    ($(#[$doc:meta])* $name:ident) => {
        id!($(#[$doc])* $name(Uuid));

        impl $name {
            /// A fresh id. Later ones sort after earlier ones.
            pub fn generate() -> Self {
                Self(Uuid::now_v7())
            }
        }
    };
}

own_id!(
    /// A tenant.
    OrgId
);
own_id!(UserId);
own_id!(
    /// Names a session in lists. It is not the secret in its cookie.
    SessionId
);
own_id!(PasskeyId);
own_id!(
    /// One provider key, until it is replaced.
    KeyId
);
own_id!(CallId);
own_id!(RuleId);
own_id!(
    /// Names an API token in lists. It is not the secret.
    TokenId
);
own_id!(PullRequestId);
own_id!(
    /// One attempt to review one head.
    #[derive(ToSchema)]
    #[schema(value_type = uuid::Uuid)]
    ReviewId
);

impl OrgId {
    /// A config file's organization has the same id with a database and without one.
    pub fn of_account(login: &str) -> Self {
        Self(Uuid::new_v5(&Uuid::NAMESPACE_URL, login.to_lowercase().as_bytes()))
    }
}

id!(AppId(i64));
id!(GithubUserId(i64));
id!(InstallationId(i64));
id!(RepoId(i64));
id!(CommentId(i64));
id!(CheckRunId(i64));

/// A full git object id in lower case, so it is safe in a URL or as an argument.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, sqlx::Type, ToSchema,
)]
#[serde(try_from = "String")]
#[sqlx(transparent)]
pub struct Sha(String);

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a full git object id")]
pub struct NotASha(String);

impl Sha {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The seven characters that GitHub shows.
    pub fn short(&self) -> &str {
        &self.0[..7]
    }
}

impl TryFrom<String> for Sha {
    type Error = NotASha;

    fn try_from(text: String) -> Result<Self, NotASha> {
        if matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            Ok(Self(text.to_ascii_lowercase()))
        } else {
            Err(NotASha(text))
        }
    }
}

impl FromStr for Sha {
    type Err = NotASha;

    fn from_str(text: &str) -> Result<Self, NotASha> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for Sha {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A repository as GitHub names it today. Only `id` is stable.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repository {
    pub id: RepoId,
    pub owner: String,
    pub name: String,
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.owner, self.name)
    }
}
