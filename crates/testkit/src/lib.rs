//! Stand-ins and scenario tests; never shipped.
