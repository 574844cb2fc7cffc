//! Reads the TOML files that people write, with errors that name the file, line and key.

use std::fmt;

use serde::de::DeserializeOwned;
use toml::de::DeTable;

pub const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct FileError {
    file: String,
    line: Option<usize>,
    key: String,
    problem: String,
}

impl FileError {
    pub(crate) fn new(file: &str, line: Option<usize>, key: String, problem: &str) -> Self {
        Self { file: file.to_owned(), line, key, problem: reword(problem) }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        if !self.key.is_empty() {
            write!(f, ", key `{}`", self.key)?;
        }
        write!(f, ": {}", self.problem)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct TomlFile<'a> {
    name: &'a str,
    text: &'a str,
}

impl<'a> TomlFile<'a> {
    pub fn new(name: &'a str, bytes: &'a [u8]) -> Result<Self, FileError> {
        let unread = Self { name, text: "" };
        if bytes.len() > MAX_BYTES {
            return Err(unread.error(None, String::new(), "it is over the limit of 1 MiB".into()));
        }
        let not_text = |_| unread.error(None, String::new(), "save it as UTF-8 text".into());
        Ok(Self { name, text: str::from_utf8(bytes).map_err(not_text)? })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        let explain = |error: &toml::de::Error, key: String| {
            self.error(error.span().map(|span| span.start), key, reword(error.message()))
        };
        let tables =
            toml::Deserializer::parse(self.text).map_err(|e| explain(&e, String::new()))?;
        serde_path_to_error::deserialize(tables).map_err(|error| {
            explain(error.inner(), error.path().to_string().trim_matches('.').to_owned())
        })
    }

    /// An error about a key that parses, yet cannot stand.
    pub fn error_at(&self, path: &[&str], problem: impl Into<String>) -> FileError {
        self.error(self.offset_of(path), path.join("."), problem.into())
    }

    fn offset_of(&self, path: &[&str]) -> Option<usize> {
        let root = DeTable::parse(self.text).ok()?;
        let (last, tables) = path.split_last()?;
        let table = tables
            .iter()
            .try_fold(root.get_ref(), |table, key| table.get(*key)?.get_ref().as_table())?;
        Some(table.get_key_value(*last)?.0.span().start)
    }

    fn error(&self, offset: Option<usize>, key: String, problem: String) -> FileError {
        let line =
            offset.map(|end| self.text.bytes().take(end).filter(|b| *b == b'\n').count() + 1);
        FileError { file: self.name.to_owned(), line, key, problem }
    }
}

/// Serde lists every known name after an unknown key; the nearest one helps more.
fn reword(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    match names.next() {
        Some(given) if message.starts_with("unknown field") => match nearest(given, names) {
            Some(known) => format!("unknown key; did you mean `{known}`?"),
            None => "unknown key; is it in the right table?".to_owned(),
        },
        _ => message.replace("unknown variant", "unknown value"),
    }
}

/// The known name that `given` is most likely a slip for.
pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given = given.to_lowercase();
    let scored = known.into_iter().map(|name| (strsim::jaro_winkler(&given, name), name));
    scored
        .filter(|(score, _)| *score > 0.85)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}
