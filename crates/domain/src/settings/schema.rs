//! The JSON Schema of the repository file, for editors.

use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::ReviewSettings;
use super::layers::CLOSED_TO_REPOSITORIES;

/// Its number rises only when a file that was valid no longer is.
pub const SCHEMA_FILE: &str = "plumbline.v1.schema.json";

/// In draft 7, which the TOML editors know.
pub fn schema() -> Value {
    let settings = SchemaSettings::draft07().with(|it| it.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<ReviewSettings>().to_value();
    schema["title"] = "Plumbline's settings for a repository".into();
    for (key, tables) in CLOSED_TO_REPOSITORIES.iter().filter_map(|path| path.split_last()) {
        let table = tables.iter().fold(&mut schema, |table, name| &mut table["properties"][name]);
        table["properties"].as_object_mut().expect("a table of settings").shift_remove(*key);
    }
    // Serde's aliases are not in a derived schema, and an editor would mark them as wrong.
    for field in schema["properties"].as_object_mut().into_iter().flat_map(|all| all.values_mut()) {
        if let Some(Value::Array(words)) = field.get_mut("enum")
            && words.contains(&"minor".into())
        {
            words.extend(["warning".into(), "error".into()]);
        }
    }
    schema
}
