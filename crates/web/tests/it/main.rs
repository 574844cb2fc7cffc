#![allow(clippy::unwrap_used)]

mod access;
mod administration;
mod audit;
mod audit_pages;
mod authenticator_app;
mod browser_rules;
mod components;
mod invitations;
mod limits;
mod logs;
mod mail;
mod operator_pages;
mod operators;
mod organizations;
mod passkeys;
mod passwords;
mod people;
mod profile;
mod sessions;
mod sign_up;
mod steps;
