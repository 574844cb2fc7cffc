//! The author of a pull request, a comment or an event.

use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(from = "Option<WireUser>")]
pub struct User {
    /// A bot's ends in `[bot]`.
    pub login: String,
    pub is_bot: bool,
}

#[derive(Deserialize)]
struct WireUser {
    login: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

impl From<Option<WireUser>> for User {
    /// A deleted account is null, and GitHub shows it as `ghost`.
    fn from(user: Option<WireUser>) -> Self {
        match user {
            Some(user) => Self { login: user.login, is_bot: user.kind.as_deref() == Some("Bot") },
            None => Self { login: "ghost".into(), is_bot: false },
        }
    }
}

impl From<User> for domain::Asker {
    fn from(User { login, is_bot }: User) -> Self {
        Self { login, is_bot }
    }
}
