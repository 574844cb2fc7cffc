//! A change in, an outcome out.
