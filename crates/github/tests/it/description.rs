//! GitHub's OpenAPI descriptions of its REST API and its webhooks, as a judge of messages.

use std::cell::RefCell;
use std::collections::HashMap;

use jsonschema::Validator;
use serde_json::{Map, Value, json};
use testkit::{Exchange, Webhook};

const TOOLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../testkit/tools");
const BODY: &str = "/content/application~1json/schema";

pub struct Description {
    document: Value,
    /// By the text of the schema, which is mostly one reference.
    validators: RefCell<HashMap<String, Validator>>,
}

/// Reads a JSON file of an npm package under `@octokit`.
pub fn read_package(path: &str) -> Value {
    let bytes = std::fs::read(format!("{TOOLS}/node_modules/@octokit/{path}"));
    serde_json::from_slice(&bytes.expect("`just test-all` installs it")).expect("JSON")
}

/// What GitHub's GraphQL schema finds wrong with a query.
pub fn graphql_problems(query: &str) -> String {
    let script = "import { validate } from '@octokit/graphql-schema';
                  process.stdout.write(validate(process.argv[1]).join());";
    let mut node = std::process::Command::new("node");
    let run = node.current_dir(TOOLS).args(["--input-type=module", "-e", script, query]).output();
    let run = run.expect("Node.js");
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    String::from_utf8_lossy(&run.stdout).into()
}

impl Description {
    pub fn of(package: &str) -> Self {
        let mut document = read_package(&format!("{package}/generated/api.github.com.json"));
        // It says that an installation's account is a user and an enterprise at once.
        let account =
            &mut document["components"]["schemas"]["installation"]["properties"]["account"];
        if let Some(kinds) = account.as_object_mut().and_then(|account| account.remove("allOf")) {
            account["anyOf"] = kinds;
        }
        Self { document, validators: RefCell::default() }
    }

    pub fn webhook_problems(&self, webhook: &Webhook) -> Vec<String> {
        let name = webhook.name().replace(['.', '_'], "-");
        match self.document["webhooks"][&name]["post"]["requestBody"].pointer(BODY) {
            Some(schema) => self.problems(&name, schema, &webhook.payload),
            None => vec![format!("{name}: no such webhook")],
        }
    }

    pub fn exchange_problems(&self, exchange: &Exchange) -> Vec<String> {
        let Some(operation) = self.operation(&exchange.line) else {
            return vec![format!("{}: no such operation", exchange.line)];
        };
        let problems = [
            self.query_problems(operation, &exchange.query),
            self.request_problems(operation, &exchange.request),
            self.reply_problems(operation, exchange),
        ];
        problems.concat().iter().map(|problem| format!("{}: {problem}", exchange.line)).collect()
    }

    /// Where two templates fit, the one with more fixed words wins.
    pub fn operation(&self, line: &str) -> Option<&Value> {
        let (method, path) = line.split_once(' ')?;
        let mut segments: Vec<_> = path.split('/').collect();
        // The description has no routes by id, which are where a rename redirects to.
        if segments[1] == "repositories" {
            segments.splice(1..3, ["repos", "owner", "name"]);
        }
        // A branch's name can hold slashes.
        if segments.get(4) == Some(&"compare") {
            segments.truncate(6);
        } else if segments.get(4..6) == Some(&["git", "ref"]) {
            segments.truncate(7);
        }
        let fits = |template: &str| {
            template.split('/').count() == segments.len()
                && template.split('/').zip(&segments).all(|(t, s)| t == *s || t.starts_with('{'))
        };
        let paths =
            self.document["paths"].as_object()?.iter().filter(|(template, _)| fits(template));
        let (_, item) = paths.min_by_key(|(template, _)| template.matches('{').count())?;
        item.get(method.to_lowercase())
    }

    fn query_problems(&self, operation: &Value, query: &str) -> Vec<String> {
        let check = |name: &str, text: &str| {
            let parameters = operation["parameters"].as_array().into_iter().flatten();
            let mut parameters = parameters.map(|parameter| self.resolve(parameter));
            let value = text.parse::<i64>().map_or_else(|_| json!(text), Value::from);
            match parameters.find(|one| one["name"] == name && one["in"] == "query") {
                Some(parameter) => self.problems(name, &parameter["schema"], &value),
                None => vec![format!("undeclared parameter {name}")],
            }
        };
        let pairs = url::form_urlencoded::parse(query.as_bytes());
        pairs.flat_map(|(name, text)| check(&name, &text)).collect()
    }

    fn request_problems(&self, operation: &Value, body: &Value) -> Vec<String> {
        match operation["requestBody"].pointer(BODY) {
            Some(schema) => {
                [self.problems("request", schema, body), self.undeclared(schema, body)].concat()
            }
            None if body.is_null() => Vec::new(),
            None => vec!["takes no body".to_owned()],
        }
    }

    fn reply_problems(&self, operation: &Value, exchange: &Exchange) -> Vec<String> {
        let declared = self.resolve(&operation["responses"][exchange.status.to_string()]);
        // Most operations leave out the refusals and redirects that any call can meet.
        let common = json!({ "$ref": "#/components/schemas/basic-error" });
        match (declared.pointer(BODY), exchange.status) {
            (Some(schema), _) => self.problems("reply", schema, &exchange.reply),
            (None, 204) if declared.is_object() && exchange.reply.is_null() => Vec::new(),
            (None, 304) if exchange.reply.is_null() => Vec::new(),
            (None, 301 | 307 | 400..500) => self.problems("reply", &common, &exchange.reply),
            (None, status) => vec![format!("undeclared status {status}")],
        }
    }

    /// The schemas allow any further field, and so would let a misspelt one pass.
    fn undeclared(&self, schema: &Value, value: &Value) -> Vec<String> {
        let schema = self.resolve(schema);
        if let Some(forms) = schema["oneOf"].as_array() {
            let problems = forms.iter().map(|form| self.undeclared(form, value));
            return problems.min_by_key(Vec::len).unwrap_or_default();
        }
        let check_field = |(name, field): (&String, _)| match schema["properties"].get(name) {
            Some(schema) => self.undeclared(schema, field),
            None => vec![format!("undeclared field {name}")],
        };
        match value {
            Value::Object(fields) => fields.iter().flat_map(check_field).collect(),
            Value::Array(items) => {
                items.iter().flat_map(|item| self.undeclared(&schema["items"], item)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn problems(&self, subject: &str, schema: &Value, value: &Value) -> Vec<String> {
        let mut validators = self.validators.borrow_mut();
        let validator = validators.entry(schema.to_string()).or_insert_with(|| {
            let options = jsonschema::draft202012::options().should_validate_formats(true);
            options.build(&self.to_json_schema(schema)).expect("a usable schema")
        });
        let errors = validator.iter_errors(value);
        errors
            .map(|error| format!("{subject}{}: {}", error.instance_path(), error.masked()))
            .collect()
    }

    /// Inlines references, and spells out the `nullable` of OpenAPI 3.0.
    fn to_json_schema(&self, schema: &Value) -> Value {
        match self.resolve(schema) {
            Value::Object(fields) => {
                let convert =
                    |(key, field): (&String, _)| (key.clone(), self.to_json_schema(field));
                let converted: Map<_, _> = fields.iter().map(convert).collect();
                match fields.get("nullable") {
                    Some(Value::Bool(true)) => {
                        json!({ "if": { "type": "null" }, "else": converted })
                    }
                    _ => converted.into(),
                }
            }
            Value::Array(items) => items.iter().map(|item| self.to_json_schema(item)).collect(),
            other => other.clone(),
        }
    }

    fn resolve<'a>(&'a self, value: &'a Value) -> &'a Value {
        match value["$ref"].as_str() {
            Some(target) => self.resolve(self.document.pointer(&target[1..]).expect("a target")),
            None => value,
        }
    }
}
