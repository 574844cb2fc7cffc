//! Reads the JSON files that people bring, with errors that name the file, line and key.

use serde::de::DeserializeOwned;

use crate::toml_file::FileError;

/// `text` starts on line `first_line` of the file, which matters for one value to a line.
pub fn parse<T: DeserializeOwned>(
    name: &str,
    first_line: usize,
    text: &str,
) -> Result<T, FileError> {
    let explain = |error: &serde_json::Error, key: String| {
        let place = format!(" at line {} column {}", error.line(), error.column());
        let line = first_line + error.line().saturating_sub(1);
        FileError::new(name, Some(line), key, error.to_string().trim_end_matches(&place))
    };
    let mut json = serde_json::Deserializer::from_str(text);
    let value = serde_path_to_error::deserialize(&mut json).map_err(|error| {
        explain(error.inner(), error.path().to_string().trim_matches(['.', '?']).to_owned())
    })?;
    json.end().map_err(|error| explain(&error, String::new()))?;
    Ok(value)
}
