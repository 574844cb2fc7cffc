//! Finds the JSON report in a reply that came as text.
//!
//! Chat-compatible servers wrap it in prose, code fences and reasoning, and the reasoning often
//! holds a draft with no findings.
//!
//! Invariant: no bracket or quote is ever added, so a reply that was cut off cannot become a clean
//! one, and the text of a string is never altered. General repair libraries do both.

use serde_json::Value;

use super::Unreadable;

const THINK: &str = "<think>";
const END_THINK: &str = "</think>";
/// What may follow a backslash in JSON.
const ESCAPED: [char; 9] = ['"', '\\', '/', 'b', 'f', 'n', 'r', 't', 'u'];

/// The object in `text` that holds `key`. Of several, the last that has anything under it.
pub fn extract(text: &str, key: &'static str) -> Result<Value, Unreadable> {
    if text.trim().is_empty() {
        return Err(Unreadable::Empty);
    }
    let mut reports = Vec::new();
    for object in objects(text)?.into_iter().filter(|object| object.contains(key)) {
        let value = serde_json::from_str(&object).map_err(|_| Unreadable::Malformed)?;
        reports.extend(Some(without_envelope(value)).filter(|value| value.get(key).is_some()));
    }
    let has_items = |report: &Value| report[key].as_array().is_none_or(|items| !items.is_empty());
    reports.into_iter().max_by_key(has_items).ok_or(Unreadable::NoList(key))
}

/// What is left of prose once the reasoning before it is taken away.
pub fn after_reasoning(text: &str) -> &str {
    text.rsplit_once(END_THINK).map_or(text, |(_, after)| after)
}

/// The outermost objects that follow the reasoning.
fn objects(text: &str) -> Result<Vec<String>, Unreadable> {
    let mut found = Vec::new();
    let (mut rest, mut met_open_object) = (text, false);
    while let Some(at) = rest.find(['{', '<']) {
        rest = &rest[at..];
        let is_object = rest.starts_with('{')
            && rest[1..].trim_start().chars().next().is_none_or(|first| first == '"');
        if let Some((object, after)) = is_object.then(|| closed_object(rest)).flatten() {
            found.push(object);
            rest = after;
        } else if is_object || rest.starts_with(THINK) || rest.starts_with(END_THINK) {
            // Some templates put the opening tag in the prompt, so the closing one may stand alone.
            rest = rest.split_once(END_THINK).ok_or(Unreadable::CutOff)?.1;
            found.clear();
            // An open object is scanned to the end of the reply, so only one is excused.
            if is_object && std::mem::replace(&mut met_open_object, true) {
                return Err(Unreadable::CutOff);
            }
        } else {
            rest = &rest[1..];
        }
    }
    Ok(found)
}

/// The object that starts `text`, if it is closed, and what follows it. The slips that have only
/// one meaning are mended: a raw line end in a string, a lone backslash, a trailing comma.
fn closed_object(text: &str) -> Option<(String, &str)> {
    let (mut object, mut depth, mut in_string) = (String::new(), 0, false);
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        let rest = chars.as_str();
        match (in_string, c) {
            (true, '\\') if rest.starts_with(ESCAPED) => object.extend([c, chars.next()?]),
            (true, '\\') => object += r"\\",
            (true, '\0'..' ') => object += &format!(r"\u{:04x}", u32::from(c)),
            (false, ',') if rest.trim_start().starts_with(['}', ']']) => {}
            _ => object.push(c),
        }
        match (in_string, c) {
            (_, '"') => in_string = !in_string,
            (false, '{') => depth += 1,
            (false, '}') if depth == 1 => return Some((object, rest)),
            (false, '}') => depth -= 1,
            _ => {}
        }
    }
    None
}

/// A server with no tool-call parser passes the call on as `{"name": …, "arguments": …}`.
fn without_envelope(mut value: Value) -> Value {
    let inner =
        ["arguments", "parameters"].iter().find_map(|key| value.get_mut(key).map(Value::take));
    inner.filter(Value::is_object).unwrap_or(value)
}
