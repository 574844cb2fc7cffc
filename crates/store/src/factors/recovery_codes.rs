//! The hashes of a user's unused recovery codes.

use domain::UserId;

use crate::{GlobalTx, Result};

pub async fn replace(tx: &mut GlobalTx, user_id: UserId, hashes: &[Vec<u8>]) -> Result<()> {
    sqlx::query!(
        "WITH voided AS (DELETE FROM recovery_codes WHERE user_id = $1)
         INSERT INTO recovery_codes (user_id, code_hash) SELECT $1, unnest($2::bytea[])",
        user_id as UserId,
        hashes,
    )
    .execute(tx.conn())
    .await?;
    Ok(())
}

/// Returns whether there was such a code.
pub async fn spend(tx: &mut GlobalTx, user_id: UserId, hash: &[u8]) -> Result<bool> {
    let query = sqlx::query!(
        "DELETE FROM recovery_codes WHERE user_id = $1 AND code_hash = $2",
        user_id as UserId,
        hash,
    );
    Ok(query.execute(tx.conn()).await?.rows_affected() == 1)
}

pub async fn count(tx: &mut GlobalTx, user_id: UserId) -> Result<i64> {
    let query = sqlx::query_scalar!(
        r#"SELECT count(*) AS "codes!" FROM recovery_codes WHERE user_id = $1"#,
        user_id as UserId,
    );
    Ok(query.fetch_one(tx.conn()).await?)
}
