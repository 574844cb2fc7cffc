//! Jobs: load state, call down, save state.
