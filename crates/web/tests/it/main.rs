#![allow(clippy::unwrap_used)]

mod access;
mod administration;
mod audit_pages;
mod invitations;
mod operator_pages;
mod people;
