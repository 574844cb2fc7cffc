//! What is logged on a test's own thread, at every level.
//!
//! A scoped subscriber misses the call sites that another test's thread reaches first, so all
//! tests share a global one.

use std::cell::RefCell;
use std::io;
use std::sync::Once;

use tracing_subscriber::prelude::*;
use tracing_subscriber::{filter, fmt};

thread_local!(static LOG: RefCell<Option<Vec<u8>>> = const { RefCell::new(None) });

pub fn start() {
    static SUBSCRIBE: Once = Once::new();
    SUBSCRIBE.call_once(|| {
        let has_started = filter::dynamic_filter_fn(|_, _| LOG.with_borrow(Option::is_some));
        let layer = fmt::layer().with_ansi(false).without_time().with_writer(|| ThisThread);
        tracing_subscriber::registry().with(layer.with_filter(has_started)).init();
    });
    LOG.set(Some(Vec::new()));
}

pub fn finish() -> String {
    String::from_utf8(LOG.take().unwrap()).unwrap()
}

struct ThisThread;

impl io::Write for ThisThread {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.with_borrow_mut(|log| log.as_mut().unwrap().write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
