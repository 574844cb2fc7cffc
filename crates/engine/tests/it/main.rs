//! The engine through its public API, on real git and a scripted model.

mod anchors;
mod briefing;
mod context;
mod failures;
mod files;
mod hiding;
mod histories;
mod incremental;
mod ledger;
mod prompts;
mod pull_request;
mod replies;
mod strategies;
mod tools;
mod verdicts;
