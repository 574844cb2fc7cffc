//! A response, and what a person can see and do on it.

use http::{HeaderMap, Method, StatusCode};
use url::Url;

use super::html::Element;

#[derive(Debug, Clone)]
pub struct Page {
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: String,
}

impl Page {
    pub fn path(&self) -> &str {
        self.url.path()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// What a person reads, with single spaces.
    pub fn text(&self) -> String {
        Element::parse(&self.body).text()
    }

    /// The text of each element with this tag.
    pub fn texts(&self, tag: &str) -> Vec<String> {
        Element::parse(&self.body).all(&[tag]).into_iter().map(Element::text).collect()
    }

    #[track_caller]
    pub fn shows(&self, expected: &str) -> &Self {
        assert!(self.text().contains(expected), "{expected:?} is not on {}", self.describe());
        self
    }

    #[track_caller]
    pub fn hides(&self, unexpected: &str) -> &Self {
        let is_there = self.text().contains(unexpected) || self.body.contains(unexpected);
        assert!(!is_there, "{unexpected:?} is on {}", self.describe());
        self
    }

    /// What the field with this label holds.
    pub fn value(&self, label: &str) -> String {
        let document = Element::parse(&self.body);
        value(self.control(&document, label), None).unwrap_or_default()
    }

    /// The error beside the field with this label.
    pub fn error(&self, label: &str) -> Option<String> {
        let document = Element::parse(&self.body);
        let control = self.control(&document, label);
        control.attribute("aria-invalid")?;
        Some(document.with_id(control.attribute("aria-describedby")?)?.text())
    }

    /// Every error on the page, wherever it stands.
    pub fn alerts(&self) -> Vec<String> {
        let document = Element::parse(&self.body);
        let all = document.all(&["p", "div"]).into_iter();
        all.filter(|one| one.attribute("role") == Some("alert")).map(Element::text).collect()
    }

    /// Where the first link with these words leads.
    pub fn link(&self, words: &str) -> Url {
        let document = Element::parse(&self.body);
        let link = document.all(&["a"]).into_iter().find(|link| link.is_called(words));
        let href = link.and_then(|link| link.attribute("href"));
        self.join(href.unwrap_or_else(|| panic!("no link {words:?} on {}", self.describe())))
    }

    pub(super) fn submission(
        &self,
        words: &str,
        entries: &[(&str, &str)],
    ) -> (Method, Url, Vec<(String, String)>) {
        let document = Element::parse(&self.body);
        let mut found = document.all(&["form"]).into_iter().filter_map(|form| {
            Some((form, form.all(&["button"]).into_iter().find(|button| button.is_called(words))?))
        });
        let (Some((form, button)), None) = (found.next(), found.next()) else {
            panic!("no single button {words:?} on {}", self.describe())
        };
        let typed: Vec<_> =
            entries.iter().map(|(label, text)| (self.control(form, label), *text)).collect();

        let mut fields = Vec::new();
        for control in form.all(&["input", "select", "textarea"]).into_iter().chain([button]) {
            let Some(name) = control.attribute("name") else { continue };
            let entry = match typed.iter().find(|(other, _)| other.attribute("name") == Some(name))
            {
                Some((other, text)) if std::ptr::eq(*other, control) => Some(*text),
                Some(_) if control.attribute("type") == Some("radio") => Some("off"),
                _ => None,
            };
            fields.extend(value(control, entry).map(|value| (name.to_owned(), value)));
        }
        let is_post =
            form.attribute("method").is_some_and(|method| method.eq_ignore_ascii_case("post"));
        let action = button.attribute("formaction").or(form.attribute("action"));
        (
            if is_post { Method::POST } else { Method::GET },
            self.join(action.unwrap_or_default()),
            fields,
        )
    }

    fn control<'a>(&self, scope: &'a Element, words: &str) -> &'a Element {
        let label = scope.all(&["label"]).into_iter().find(|label| label.text() == words);
        let labelled = label.and_then(|label| match label.attribute("for") {
            Some(id) => scope.with_id(id),
            None => label.all(&["input", "select", "textarea"]).pop(),
        });
        let is_named = |control: &&Element| {
            let is_hidden = control.attribute("type") == Some("hidden");
            control.attribute(if is_hidden { "name" } else { "aria-label" }) == Some(words)
        };
        labelled
            .or_else(|| scope.all(&["input", "select", "textarea"]).into_iter().find(is_named))
            .unwrap_or_else(|| panic!("no field {words:?} on {}", self.describe()))
    }

    fn join(&self, target: &str) -> Url {
        self.url.join(target).expect("a valid URL")
    }

    fn describe(&self) -> String {
        format!("{} ({}), which reads: {}", self.url, self.status, self.text())
    }
}

/// What a control sends, given what was entered in it.
fn value(control: &Element, entry: Option<&str>) -> Option<String> {
    let own = control.attribute("value");
    match (control.tag.as_str(), control.attribute("type")) {
        (_, Some("checkbox" | "radio")) => {
            let is_on = entry.map_or(control.attribute("checked").is_some(), |entry| entry == "on");
            is_on.then(|| own.unwrap_or("on").to_owned())
        }
        ("select", _) => {
            let options = control.all(&["option"]);
            let chosen = match entry {
                Some(entry) => options.iter().find(|option| option.text() == entry),
                None => options
                    .iter()
                    .find(|option| option.attribute("selected").is_some())
                    .or(options.first()),
            };
            let chosen =
                chosen.unwrap_or_else(|| panic!("no option {entry:?} among: {}", control.text()));
            Some(chosen.attribute("value").map_or_else(|| chosen.text(), str::to_owned))
        }
        ("textarea", _) => {
            let own = control.raw_text();
            Some(entry.unwrap_or(own.strip_prefix('\n').unwrap_or(&own)).replace('\n', "\r\n"))
        }
        _ => Some(entry.or(own).unwrap_or_default().to_owned()),
    }
}
