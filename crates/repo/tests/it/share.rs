use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, RwLock};

use domain::OrgId;
use futures::future::join_all;
use repo::{Mirrors, on_a_thread};
use tokio::sync::mpsc;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[allow(clippy::await_holding_lock)]
async fn a_tenant_with_endless_work_has_a_few_threads_and_is_in_nobodys_way() {
    let mirrors = Mirrors::new("unused".into(), 0);
    let (gate, begun) = (Arc::new(RwLock::new(())), Arc::new(AtomicUsize::new(0)));
    let closed = gate.write().unwrap();
    let (sender, mut beginnings) = mpsc::unbounded_channel();
    // More than the runtime has threads.
    let work = (0..600).map(|_| {
        let (gate, begun, sender) = (gate.clone(), begun.clone(), sender.clone());
        on_a_thread(move || {
            sender.send(begun.fetch_add(1, Ordering::SeqCst)).unwrap();
            drop(gate.read());
        })
    });
    let other = async {
        for _ in 0..4 {
            beginnings.recv().await;
        }
        mirrors.sharing(OrgId::generate(), on_a_thread(|| ())).await.unwrap();
        let begun = begun.load(Ordering::SeqCst);
        drop(closed);
        begun
    };

    let busy = mirrors.sharing(OrgId::generate(), join_all(work));
    let (ended, begun) = testkit::soon(async { tokio::join!(busy, other) }).await;
    assert_eq!((begun, ended.into_iter().flatten().count()), (4, 600));
}
