//! Model providers, prices and the meter.
