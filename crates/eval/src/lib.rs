//! Measures review quality.
