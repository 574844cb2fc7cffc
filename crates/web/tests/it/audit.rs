use testkit::TestConsole;
use web::paths;

use crate::logs;
use crate::steps::*;

#[tokio::test]
async fn sign_ins_failures_denials_and_changes_record_who_where_when_and_the_outcome() {
    let site = TestConsole::start().await;
    let mut ada = site.person("ada").await;
    site.organization("Acme", &ada).await;
    let mut stranger = site.browser();
    stranger.ip = "203.0.113.9".parse().unwrap();
    sign_in(&mut stranger, ADA, NEW_PASSWORD).await;
    ada.browser.open("/o/rival?token=hush").await;
    change_password(&mut ada.browser, PASSWORD, NEW_PASSWORD).await;
    ada.browser.submit("Sign out", &[]).await;

    let events = format!(
        "SELECT concat_ws('|', action, subject, (SELECT name FROM users WHERE id = actor_id), ip, succeeded)
         FROM account_events WHERE user_id = '{}' AND at = '{}' ORDER BY id",
        ada.user.id,
        site.console.clock.now()
    );
    let expected = [
        "create_account||ada|127.0.0.1|t",
        "sign_in|password|ada|127.0.0.1|t",
        "sign_in|password|203.0.113.9|f",
        "open_page|GET /o/rival|ada|127.0.0.1|f",
        "change_password||ada|127.0.0.1|t",
        "sign_out||ada|127.0.0.1|t",
    ];
    assert_eq!(site.query(&events).await, expected);
    let events =
        "SELECT concat_ws('|', action, subject, actor_email, ip, succeeded) FROM audit_events";
    assert_eq!(site.query(events).await, ["create_organization|Acme|ada@example.com|127.0.0.1|t"]);
}

#[tokio::test]
async fn the_service_cannot_edit_either_log() {
    let site = TestConsole::start().await;
    let acme = site.organization("Acme", &site.person("ada").await).await;
    for table in ["audit_events", "account_events"] {
        for sql in [
            format!("UPDATE {table} SET ip = ''"),
            format!("DELETE FROM {table}"),
            format!("TRUNCATE {table}"),
        ] {
            let mut tx = site.console.db.tenant(acme.id).await.unwrap();
            let error = sqlx::query(sqlx::AssertSqlSafe(sql)).execute(tx.conn()).await.unwrap_err();
            assert!(error.to_string().contains("permission denied"), "{error}");
        }
    }
}

#[tokio::test]
async fn neither_the_log_nor_the_database_ever_holds_a_password_token_code_or_key() {
    logs::start();
    let site = TestConsole::start().await;
    let dump = "SELECT query_to_xml(format('SELECT t::text FROM %I.%I t', schemaname, tablename), false, false, '')::text
                FROM pg_tables WHERE schemaname IN ('public', 'graphile_worker')";
    let mut stored = String::new();
    let mut secrets = vec![PASSWORD.to_owned(), NEW_PASSWORD.to_owned()];

    let mut ada = site.person("ada").await;
    let app = site.add_authenticator_app(&mut ada).await;
    let codes = ada.browser.page().texts("li");
    secrets.extend([
        app.secret().to_base32(),
        hex::encode(app.secret().as_bytes()),
        ada.browser.cookies["plumbline"].clone(),
    ]);
    secrets.extend(codes.iter().flat_map(|code| [code.clone(), code.replace('-', "")]));
    sign_in(&mut site.browser(), NEW_PASSWORD, PASSWORD).await;
    enter_code(&mut past_password(&site).await, &codes[0]).await.shows("Sign out");
    site.mail().await;
    for (path, email) in [
        (paths::SIGN_UP, "bob@example.com"),
        (paths::ADDRESS, "eve@example.com"),
        (paths::FORGOT_PASSWORD, ADA),
    ] {
        ask_for_link(&mut ada.browser, path, email).await;
        stored += &site.query(dump).await.concat();
        let mail = only_mail(&site).await;
        assert_eq!(ada.browser.open(mail.link()).await.status, 200);
        secrets.push(mail.link().split_once("token=").unwrap().1.to_owned());
    }
    ada.browser.submit("Reset password", &[("New password", NEW_PASSWORD)]).await.shows("is reset");
    stored += &site.query(dump).await.concat();

    let logged = logs::finish();
    assert!(logged.contains(paths::FINISH_RESET) && stored.contains("queued-mail"));
    for secret in secrets {
        for form in [secret.replace(' ', "+"), hex::encode(&secret), secret] {
            assert!(!logged.contains(&form), "{form} is in the log");
            assert!(!stored.contains(&form), "{form} is in the database");
        }
    }
}

#[tokio::test]
async fn denials_past_twenty_an_hour_are_still_denied_and_no_longer_fill_either_log() {
    let site = TestConsole::start().await;
    let acme = site.organization("Acme", &site.person("olive").await).await;
    let mut mel = site.member("mel", &acme, domain::Role::Member).await;
    let denials = "SELECT count(*)::text FROM account_events WHERE NOT succeeded
                   UNION ALL SELECT count(*)::text FROM audit_events WHERE NOT succeeded";
    for (tries, recorded) in [(22, "20"), (1, "21")] {
        for (path, status) in [("/o/rival", 404), ("/o/acme/admin", 403)].repeat(tries) {
            assert_eq!(mel.browser.open(path).await.status, status);
        }
        assert_eq!(site.query(denials).await, [recorded; 2]);
        site.console.clock.advance(chrono::TimeDelta::hours(1));
    }
}
