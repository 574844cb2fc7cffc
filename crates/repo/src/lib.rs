//! Git mirrors, diffs, reading and search.
