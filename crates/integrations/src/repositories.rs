//! Keeps our list of an installation's repositories in line with GitHub's.
//!
//! An event may not name every repository that it is about, and a transfer is announced only to
//! the new owner. So the list itself is read, and no event is believed.

use std::collections::HashMap;

use domain::{InstallationId, OrgId, Repository};
use github::App;
use store::{Db, TenantTx, repositories};

use crate::Result;

/// Returns the repositories as GitHub lists them.
pub async fn follow(
    db: &Db,
    org: OrgId,
    app: &App,
    installation: InstallationId,
) -> Result<Vec<Repository>> {
    // Read before GitHub is asked, or a repository that a webhook adds meanwhile would look lost.
    let before = repositories::installed(&mut db.tenant(org).await?, installation).await?;
    let listed = app.repositories(installation).await?;

    let mut unlisted: HashMap<_, _> = before.iter().map(|one| (one.id, one)).collect();
    let changed: Vec<_> =
        listed.iter().filter(|one| unlisted.remove(&one.id) != Some(one)).collect();
    if !(changed.is_empty() && unlisted.is_empty()) {
        let mut tx = db.tenant(org).await?;
        repositories::put(&mut tx, installation, &changed).await?;
        repositories::remove(&mut tx, installation, &Vec::from_iter(unlisted.into_keys())).await?;
        tx.commit().await?;
    }
    Ok(listed)
}

/// For an installation that is gone or shut. The history of its repositories stays.
pub async fn remove_all(tx: &mut TenantTx, installation: InstallationId) -> Result<()> {
    let all = repositories::installed(tx, installation).await?;
    let ids: Vec<_> = all.iter().map(|one| one.id).collect();
    Ok(repositories::remove(tx, installation, &ids).await?)
}
