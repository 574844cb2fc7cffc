//! Random histories of a pull request, and a model that finds the faults planted in them.
//!
//! A history knows what each changed line depends on, and takes none of that from the product.
//!
//! Invariant: no two lines of code are alike, so a line in a prompt names its place.

use std::collections::{BTreeMap, BTreeSet};

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::{Edit, ModelReply, ModelRequest};

/// The first module's functions are those that other code calls.
const HELPERS: usize = 3;

pub type Files = BTreeMap<String, String>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Edit,
    Add,
    /// One function goes back to how it once was.
    Revert,
    Rename,
    /// The same change in one new commit.
    Squash,
    /// The base has edited a function or moved a file, and the branch has caught up.
    Rebase,
}

pub struct History {
    random: StdRng,
    serial: usize,
    modules: Vec<Module>,
}

struct Module {
    /// `None` for one that the pull request adds.
    base_path: Option<String>,
    path: String,
    functions: Vec<Function>,
}

/// Each version is its lines, and has none where the function does not exist.
struct Function {
    base: Vec<String>,
    head: Vec<String>,
    past: Vec<Vec<String>>,
}

/// A changed line with its sign, and all that its review depends on.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Form {
    pub line: String,
    setting: Vec<String>,
}

impl History {
    /// A base, and a first commit on it.
    pub fn new(seed: u64) -> Self {
        let mut history = Self { random: StdRng::seed_from_u64(seed), serial: 0, modules: vec![] };
        for path in ["shop/helpers.py", "shop/orders.py", "shop/stock.py"] {
            let function = |_| {
                let lines = history.new_function();
                Function { base: lines.clone(), head: lines, past: Vec::new() }
            };
            let functions = (0..HELPERS).map(function).collect();
            history.modules.push(Module {
                base_path: Some(path.into()),
                path: path.into(),
                functions,
            });
        }
        [Step::Edit, Step::Add, Step::Edit].into_iter().for_each(|step| history.take(step));
        history
    }

    pub fn step(&mut self) -> Step {
        use Step::*;
        let step =
            self.pick(&[Edit, Edit, Edit, Add, Revert, Revert, Rename, Squash, Rebase, Rebase]);
        self.take(step);
        step
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.random).expect("a choice").clone()
    }

    pub fn base(&self) -> Files {
        let file = |it: &Module| Some((it.base_path.clone()?, it.text(|function| &function.base)));
        self.modules.iter().filter_map(file).collect()
    }

    pub fn head(&self) -> Files {
        let files =
            self.modules.iter().map(|it| (it.path.clone(), it.text(|function| &function.head)));
        files.filter(|(_, text)| !text.is_empty()).collect()
    }

    pub fn forms(&self) -> BTreeSet<Form> {
        let mut forms = BTreeSet::new();
        for function in self.modules.iter().flat_map(|module| &module.functions) {
            let changed = function.changed();
            let mut setting = function.head.clone();
            for (index, helper) in self.modules[0].functions.iter().enumerate() {
                if changed.iter().any(|line| line.contains(&format!("= {}(", helper_name(index)))) {
                    setting.extend(helper.head.iter().cloned());
                }
            }
            forms.extend(changed.into_iter().map(|line| Form { line, setting: setting.clone() }));
        }
        forms
    }

    /// The faults that the head holds, by the titles that [`review`] gives them.
    pub fn faults(&self) -> BTreeSet<String> {
        self.head().values().flat_map(|text| text.lines()).filter_map(fault_in).collect()
    }

    fn take(&mut self, step: Step) {
        let at = self.random.random_range(0..self.modules.len());
        let which = self.random.random_range(0..self.modules[at].functions.len());
        let path = format!("shop/moved_{}.py", self.next());
        let Function { head, past, .. } = &self.modules[at].functions[which];
        let (head, past) = (head.clone(), past.clone());
        match step {
            Step::Edit if !head.is_empty() => {
                let edited = self.edited(head, at > 0);
                self.modules[at].functions[which].set(edited);
            }
            Step::Edit | Step::Add => self.add(at.max(1), path),
            Step::Revert => match past.choose(&mut self.random) {
                Some(earlier) => self.modules[at].functions[which].set(earlier.clone()),
                None => self.take(step),
            },
            Step::Rename => self.modules[at.max(1)].path = path,
            Step::Squash => {}
            Step::Rebase if self.random.random_ratio(3, 4) => {
                let line = self.statement();
                self.modules[at].functions[which].edit_on_the_base(line);
            }
            Step::Rebase => {
                let module = &mut self.modules[at];
                if at > 0 && module.base_path.as_ref() == Some(&module.path) {
                    (module.base_path, module.path) = (Some(path.clone()), path);
                }
            }
        }
    }

    /// A function, in a module or in a new one at `path`.
    fn add(&mut self, at: usize, path: String) {
        let plain = self.new_function();
        let head = self.edited(plain, true);
        let function = Function { base: Vec::new(), head, past: vec![Vec::new()] };
        let functions = &mut self.modules[at].functions;
        if functions.len() > HELPERS || self.random.random_ratio(1, 3) {
            self.modules.push(Module { base_path: None, path, functions: vec![function] });
        } else {
            functions.insert(self.random.random_range(0..=functions.len()), function);
        }
    }

    fn edited(&mut self, mut lines: Vec<String>, may_call: bool) -> Vec<String> {
        let (serial, helper) = (self.next(), helper_name(self.random.random_range(0..HELPERS)));
        let line = match self.random.random_range(0..3) {
            0 => format!("    total = fault_{serial}(total)"),
            1 if may_call => format!("    total = {helper}(total + {serial})"),
            _ => self.statement(),
        };
        let at = self.random.random_range(1..lines.len() - 1);
        let replaced = usize::from(self.random.random_ratio(1, 3));
        lines.splice(at..at + replaced, [line]);
        lines
    }

    fn new_function(&mut self) -> Vec<String> {
        let number = self.next();
        let name =
            if number <= HELPERS { helper_name(number - 1) } else { format!("task_{number}") };
        let body = (1..=4).map(|line| format!("    total = total * {number} - {line}"));
        let opening = [format!("def {name}(total):")].into_iter();
        opening.chain(body).chain([format!("    return total + {number}")]).collect()
    }

    fn statement(&mut self) -> String {
        format!("    total = total + {}", self.next())
    }

    fn next(&mut self) -> usize {
        self.serial += 1;
        self.serial
    }
}

impl Module {
    fn text(&self, version: fn(&Function) -> &Vec<String>) -> String {
        let functions = self.functions.iter().map(version).filter(|lines| !lines.is_empty());
        functions.map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n\n")
    }
}

impl Function {
    fn set(&mut self, lines: Vec<String>) {
        self.past.push(std::mem::replace(&mut self.head, lines));
    }

    /// Replaces a statement that the branch has left alone, if there is one.
    fn edit_on_the_base(&mut self, line: String) {
        let is_shared = |it: &&String| it.contains(" = ") && self.head.contains(it);
        let Some(old) = self.base.iter().find(is_shared).cloned() else { return };
        let versions = [&mut self.base, &mut self.head].into_iter().chain(&mut self.past);
        versions.flatten().filter(|it| **it == old).for_each(|it| it.clone_from(&line));
    }

    fn changed(&self) -> Vec<String> {
        let added = self.head.iter().filter(|line| !self.base.contains(line));
        let removed = self.base.iter().filter(|line| !self.head.contains(line));
        added.map(|it| format!("+{it}")).chain(removed.map(|it| format!("-{it}"))).collect()
    }
}

/// What makes `to` of `from`.
pub fn edits(from: &Files, to: &Files) -> Vec<Edit> {
    let gone = from.keys().filter(|path| !to.contains_key(*path)).map(|path| Edit::delete(path));
    gone.chain(to.iter().map(Edit::from)).collect()
}

/// For [`crate::ScriptedModel::respond_with`]: reports each fault that it is shown as added.
pub fn review(request: &ModelRequest) -> Option<ModelReply> {
    let finding = |(path, line): (String, String)| {
        let evidence = line.strip_prefix('+')?;
        Some(json!({
            "path": path, "line": 1, "severity": "major", "category": "bug", "confidence": 0.9,
            "title": fault_in(evidence)?, "evidence": evidence, "impact": "It fails.", "fix": "Mend it.",
        }))
    };
    let findings: Vec<_> = request.changed_lines().into_iter().filter_map(finding).collect();
    let report = json!({ "summary": "Changes the totals.", "findings": findings });
    request.offers("report_findings").then(|| ModelReply::call("report_findings", report))
}

fn helper_name(index: usize) -> String {
    format!("settle_basket_{index}")
}

fn fault_in(line: &str) -> Option<String> {
    Some(format!("Fault {}", line.split_once("fault_")?.1.split_once('(')?.0))
}
