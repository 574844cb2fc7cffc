//! Ids, findings, the ledger, settings and verdict rules, with no I/O.
