//! Finds the JSON report in a reply that came as text.
//!
//! Chat-compatible servers wrap it in prose, code fences and reasoning, and the reasoning often
//! holds a draft with no findings.
//!
//! Invariant: only an object that the model itself closed is ever repaired, so a reply that was
//! cut off cannot become a clean one.

use serde_json::Value;

use super::Unreadable;

const THINK: &str = "<think>";
const END_THINK: &str = "</think>";
/// The repair library recurses, and a report is four levels deep.
const MAX_DEPTH: usize = 16;
const MAX_REPAIRED_BYTES: usize = 256 * 1024;

/// The object in `text` that holds `key`. Of several, the last that has anything under it.
pub fn extract(text: &str, key: &'static str) -> Result<Value, Unreadable> {
    if text.trim().is_empty() {
        return Err(Unreadable::Empty);
    }
    let mut reports = Vec::new();
    for object in objects(text)?.into_iter().filter(|object| object.contains(key)) {
        let value = parse(object).ok_or(Unreadable::NoList(key))?;
        reports.extend(Some(without_envelope(value)).filter(|value| value.get(key).is_some()));
    }
    let has_items = |report: &Value| report[key].as_array().is_none_or(|items| !items.is_empty());
    reports.into_iter().max_by_key(has_items).ok_or(Unreadable::NoList(key))
}

/// The outermost objects that follow the reasoning.
fn objects(text: &str) -> Result<Vec<&str>, Unreadable> {
    let mut found = Vec::new();
    let mut rest = text;
    while let Some(at) = rest.find(['{', '<']) {
        rest = &rest[at..];
        let is_object = rest.starts_with('{') && rest[1..].trim_start().starts_with('"');
        if let Some(object) = is_object.then(|| closed_object(rest)).flatten() {
            found.push(object);
            rest = &rest[object.len()..];
        } else if is_object || rest.starts_with(THINK) || rest.starts_with(END_THINK) {
            // Some templates put the opening tag in the prompt, so the closing one may stand alone.
            rest = rest.split_once(END_THINK).ok_or(Unreadable::CutOff)?.1;
            found.clear();
        } else {
            rest = &rest[1..];
        }
    }
    Ok(found)
}

/// The object that starts `text`, if every bracket in it is closed.
fn closed_object(text: &str) -> Option<&str> {
    let mut expected = Vec::new();
    let (mut in_string, mut escaped) = (false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' => expected.push(b'}'),
            b'[' => expected.push(b']'),
            b'}' | b']' if expected.pop() != Some(byte) => return None,
            _ => {}
        }
        match expected.len() {
            0 => return Some(&text[..=at]),
            MAX_DEPTH.. => return None,
            _ => {}
        }
    }
    None
}

fn parse(object: &str) -> Option<Value> {
    serde_json::from_str(object).ok().or_else(|| {
        let object = Some(object).filter(|object| object.len() <= MAX_REPAIRED_BYTES)?;
        jsonrepair::repair_to_value(object, &jsonrepair::Options::default()).ok()
    })
}

/// A server with no tool-call parser passes the call on as `{"name": …, "arguments": …}`.
fn without_envelope(mut value: Value) -> Value {
    let inner =
        ["arguments", "parameters"].iter().find_map(|key| value.get_mut(key).map(Value::take));
    inner.filter(Value::is_object).unwrap_or(value)
}
