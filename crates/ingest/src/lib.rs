//! Verifies a webhook, then records and enqueues it.
