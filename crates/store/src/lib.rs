//! All SQL: tenant transactions, the queue and the private Postgres.
