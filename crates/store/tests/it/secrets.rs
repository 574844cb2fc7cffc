use std::sync::Arc;

use domain::OrgId;
use parking_lot::Mutex;
use secrecy::ExposeSecret;
use sqlx::Executor;
use store::secrets::{self, AppPrivateKey, KeyError, Keyring, Opener, ProviderKey, WebhookSecret};
use store::{Db, Error, Result, organizations};
use testkit::TestDatabase;

const SECRET: &str = "sk-a-key-that-must-stay-sealed";

fn new_key() -> String {
    Keyring::generate().expose_secret().to_owned()
}

fn ring(keys: &[&str]) -> Keyring {
    keys.join(",").parse().unwrap()
}

/// Stores a provider key for the tenant, and a webhook secret, under each id.
async fn seal(db: &Db, keyring: &Keyring, slug: &str, ids: impl IntoIterator<Item = u32>) -> OrgId {
    let org = organizations::ensure(db, slug).await.unwrap();
    let mut tx = db.tenant(org).await.unwrap();
    for id in ids {
        keyring.sealer::<ProviderKey>().seal(&mut tx, id, &SECRET.into()).await.unwrap();
        keyring.sealer::<WebhookSecret>().seal(&mut tx, id, &SECRET.into()).await.unwrap();
    }
    tx.commit().await.unwrap();
    org
}

async fn open(db: &Db, keyring: &Keyring, org: OrgId, id: u32) -> Result<Option<String>> {
    let secret = keyring.opener::<ProviderKey>().open(&mut db.tenant(org).await?, id).await?;
    Ok(secret.map(|secret| secret.expose_secret().to_owned()))
}

#[tokio::test]
async fn each_secret_has_its_own_data_key_and_nonces_and_opens_for_its_tenant_only() {
    let (test, keyring) = (TestDatabase::create().await, ring(&[&new_key()]));
    let acme = seal(test.db(), &keyring, "acme", [1, 2]).await;
    let rival = seal(test.db(), &keyring, "rival", []).await;
    assert_eq!(open(test.db(), &keyring, acme, 1).await.unwrap().unwrap(), SECRET);
    assert_eq!(open(test.db(), &keyring, rival, 1).await.unwrap(), None);

    let query =
        sqlx::query_as("SELECT version, key_id, wrapped_key, ciphertext FROM tenant_secrets");
    let rows: Vec<(i16, String, Vec<u8>, Vec<u8>)> =
        query.fetch_all(&mut test.owner().await).await.unwrap();
    let mut nonces = std::collections::HashSet::new();
    for (version, key_id, wrapped_key, ciphertext) in &rows {
        assert_eq!((*version, key_id), (1, &keyring.current_id()));
        assert_eq!((wrapped_key.len(), ciphertext.len()), (12 + 32 + 16, 12 + SECRET.len() + 16));
        nonces.extend([&wrapped_key[..12], &ciphertext[..12]]);
    }
    assert_eq!(nonces.len(), 4);

    let mut owner = test.owner().await;
    owner.execute("CREATE TEMP TABLE earlier AS TABLE tenant_secrets").await.unwrap();
    seal(test.db(), &keyring, "acme", [1]).await;
    let with_earlier_data_key = "UPDATE tenant_secrets now
                                 SET wrapped_key = (SELECT wrapped_key FROM earlier WHERE id = now.id)";
    owner.execute(with_earlier_data_key).await.unwrap();
    assert!(open(test.db(), &keyring, acme, 1).await.is_err());

    let mut tx = test.db().tenant(acme).await.unwrap();
    secrets::delete::<ProviderKey>(&mut tx, 1).await.unwrap();
    tx.commit().await.unwrap();
    assert_eq!(open(test.db(), &keyring, acme, 1).await.unwrap(), None);
    assert!(open(test.db(), &keyring, acme, 2).await.unwrap().is_some());
}

#[tokio::test]
async fn a_secret_that_was_moved_or_changed_does_not_open() {
    let (test, keyring) = (TestDatabase::create().await, ring(&[&new_key()]));
    let acme = seal(test.db(), &keyring, "acme", 1..=5).await;
    let rival = seal(test.db(), &keyring, "rival", []).await;
    let damage = "
        UPDATE tenant_secrets SET id = '9' WHERE id = '1';
        UPDATE tenant_secrets SET org_id = (SELECT id FROM organizations WHERE slug = 'rival') WHERE id = '2';
        UPDATE tenant_secrets SET ciphertext = set_byte(ciphertext, 20, get_byte(ciphertext, 20) # 1) WHERE id = '3';
        UPDATE tenant_secrets SET wrapped_key = '' WHERE id = '4';
        UPDATE tenant_secrets SET version = 2 WHERE id = '5';
        UPDATE secrets SET purpose = 'app-private-key'";
    test.owner().await.execute(damage).await.unwrap();

    for (org, id) in [(acme, 9), (rival, 2), (acme, 3), (acme, 4), (acme, 5)] {
        assert!(
            matches!(open(test.db(), &keyring, org, id).await, Err(Error::DamagedSecret { .. })),
            "{id}"
        );
    }
    let repurposed =
        keyring.opener::<AppPrivateKey>().open(&mut test.db().global().await.unwrap(), 1).await;
    assert!(matches!(repurposed, Err(Error::DamagedSecret { .. })));
}

#[tokio::test]
async fn one_purposes_exported_key_opens_nothing_else() {
    let (test, master) = (TestDatabase::create().await, new_key());
    let keyring = ring(&[&new_key(), &master]);
    let acme = seal(test.db(), &ring(&[&master]), "acme", [1]).await;
    let exported = keyring.opener::<WebhookSecret>().export();
    let exported = exported.expose_secret();
    assert!(!exported.contains(&master) && exported.parse::<Keyring>().is_err());

    let mut tx = test.db().tenant(acme).await.unwrap();
    let opener = Opener::<WebhookSecret>::import(exported, None).unwrap();
    assert_eq!(opener.open(&mut tx, 1).await.unwrap().unwrap().expose_secret(), SECRET);

    assert!(Opener::<ProviderKey>::import(exported, None).is_err());
    let relabelled = exported.replace("webhook-secret", "provider-key");
    let relabelled = Opener::<ProviderKey>::import(&relabelled, None).unwrap();
    assert!(matches!(relabelled.open(&mut tx, 1).await, Err(Error::DamagedSecret { .. })));
}

#[tokio::test]
async fn rewrapping_moves_every_row_to_the_first_key_and_resumes_after_a_failure() {
    let test = TestDatabase::create().await;
    let (db, [oldest, old, new]) = (test.db(), [new_key(), new_key(), new_key()]);
    let acme = seal(db, &ring(&[&old]), "acme", 0..201).await;
    let rival = seal(db, &ring(&[&oldest]), "rival", [0]).await;
    test.owner().await.execute("DELETE FROM secrets WHERE id <> '1'").await.unwrap();
    let id = |key: &str| ring(&[key]).current_id();
    assert_eq!(
        secrets::count_by_key(db).await.unwrap(),
        [(id(&old), 202), (id(&oldest), 1)].into()
    );
    assert_eq!(open(db, &ring(&[&new, &old]), acme, 7).await.unwrap().unwrap(), SECRET);

    let stopped = secrets::rewrap(db, &ring(&[&new, &old])).await;
    assert!(matches!(stopped, Err(Error::UnknownKey(key)) if key == id(&oldest)));
    assert_eq!(
        secrets::count_by_key(db).await.unwrap(),
        [(id(&new), 202), (id(&oldest), 1)].into()
    );
    assert_eq!(secrets::rewrap(db, &ring(&[&new, &oldest])).await.unwrap(), 1);

    assert_eq!(secrets::count_by_key(db).await.unwrap(), [(id(&new), 203)].into());
    for (org, id) in [(acme, 200), (rival, 0)] {
        assert_eq!(open(db, &ring(&[&new]), org, id).await.unwrap().unwrap(), SECRET);
    }
}

#[tokio::test]
async fn running_processes_follow_their_lists_of_keys_through_a_rotation() {
    let (test, old, new) = (TestDatabase::create().await, new_key(), new_key());
    let (db, list) = (test.db(), Arc::new(Mutex::new(old.clone())));
    let (for_worker, for_ingest) = (list.clone(), list.clone());
    let worker = ring(&[&old]).following(Arc::new(move || Some(for_worker.lock().clone().into())));
    let exported =
        move || Some(for_ingest.lock().parse::<Keyring>().ok()?.opener::<WebhookSecret>().export());
    let first = exported().unwrap();
    let ingest = Opener::<WebhookSecret>::import(first.expose_secret(), Some(Arc::new(exported)));
    let (sealer, ingest) = (worker.sealer::<WebhookSecret>(), ingest.unwrap());

    let steps = [
        (old.clone(), &old),
        (format!("{old},{new}"), &old),
        (format!("{new},{old}"), &new),
        ("half an edit".to_owned(), &new),
        (new.clone(), &new),
    ];
    for (text, writes) in steps {
        *list.lock() = text;
        let mut tx = db.global().await.unwrap();
        sealer.seal(&mut tx, 1, &SECRET.into()).await.unwrap();
        assert_eq!(ingest.open(&mut tx, 1).await.unwrap().unwrap().expose_secret(), SECRET);
        tx.commit().await.unwrap();
        let counts = secrets::count_by_key(db).await.unwrap();
        assert_eq!(counts, [(ring(&[writes]).current_id(), 1)].into());
    }
}

#[test]
fn a_keyring_is_read_as_people_save_it_and_a_missing_or_malformed_key_is_refused() {
    let key = new_key();
    let saved = format!("\u{feff}{}\r\n\r\n{} ,\n", key.to_uppercase(), new_key());
    assert_eq!(ring(&[&saved]).current_id(), ring(&[&key]).current_id());

    for (text, error) in [
        (" \n".to_owned(), KeyError::Missing),
        (key[2..].to_owned(), KeyError::Malformed(1)),
        (format!("{key},{}zz", &key[2..]), KeyError::Malformed(2)),
    ] {
        assert_eq!(text.parse::<Keyring>().err(), Some(error));
    }
}

#[test]
fn a_saved_key_shows_its_last_four_characters_and_a_short_one_none() {
    assert_eq!(secrets::last_four(&SECRET.into()), "aled");
    assert_eq!(secrets::last_four(&"short-key".into()), "");
}
