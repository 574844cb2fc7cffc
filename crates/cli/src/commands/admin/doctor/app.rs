//! Asks GitHub whether an App has what it needs, and whether its webhooks arrive.

use github::{App, Registration};
use url::Url;

use super::{Chart, Health};

/// The daemon signs nobody in, and links no installation.
const ONLY_HOSTED: [&str; 3] = ["emails: read", "members: read", "installation_target"];
/// Without these one feature is off, and reviews go on.
const OPTIONAL: [&str; 4] =
    ["merge_queues: read", "merge_group", "check_run", "pull_request_review_thread"];

pub struct Expected {
    has_webhook: bool,
    /// `None` for the daemon, which does not know its own address.
    hook_url: Option<Url>,
}

impl Expected {
    pub fn daemon(has_webhook: bool) -> Self {
        Self { has_webhook, hook_url: None }
    }

    pub fn workspace(has_webhook: bool, public_url: &Url) -> anyhow::Result<Self> {
        Ok(Self { has_webhook, hook_url: Some(public_url.join(github::webhook::PATH)?) })
    }
}

pub async fn check(
    chart: &mut Chart,
    subject: &str,
    app: &App,
    expected: &Expected,
) -> anyhow::Result<()> {
    let registration = app.registration().await.map_err(Into::into);
    let Some(registration) = chart.need(subject, registration)? else { return Ok(()) };
    chart.note(subject, Ok(permissions(&registration, expected)))?;
    chart.note(&format!("{subject}, installations"), installations(app, &registration).await)?;
    chart.note(&format!("{subject}, webhook"), webhook(app, expected).await)
}

fn permissions(registration: &Registration, expected: &Expected) -> Health {
    let mut missing = registration.missing_permissions();
    if expected.has_webhook {
        missing.extend(registration.missing_events().into_iter().map(str::to_owned));
    }
    missing.retain(|one| expected.hook_url.is_some() || !ONLY_HOSTED.contains(&&**one));
    if missing.is_empty() {
        return Health::Well(format!("{} has every permission and event", registration.slug));
    }
    let advice = format!(
        "it lacks {}; add that under “Permissions & events” in its settings on GitHub",
        missing.join(", ")
    );
    match missing.iter().all(|one| OPTIONAL.contains(&&**one)) {
        true => Health::Warning(advice),
        false => Health::Broken(advice),
    }
}

async fn installations(app: &App, registration: &Registration) -> anyhow::Result<Health> {
    const NAMED: usize = 10;
    let all = app.installations().await?;
    let behind = all.iter().filter(|one| registration.is_ahead_of(one));
    let behind: Vec<_> = behind.map(|one| one.account_login.as_str()).collect();
    Ok(match behind.len() {
        0 => Health::Well(format!("{}, with no permission waiting for consent", all.len())),
        count => Health::Warning(format!(
            "{count} of {} lack a permission that the App asks for; an owner must accept it in \
             the installation's settings on GitHub: {}",
            all.len(),
            behind[..count.min(NAMED)].join(", ")
        )),
    })
}

async fn webhook(app: &App, expected: &Expected) -> anyhow::Result<Health> {
    if !expected.has_webhook {
        return Ok(Health::Warning(
            "no webhook secret is set, so reviews wait for the poll; give the App a webhook with \
             a secret, and give Plumbline the same secret"
                .into(),
        ));
    }
    let ours = expected.hook_url.as_ref().map(Url::as_str);
    let theirs = app.hook_url().await?;
    if theirs.is_none() || ours.is_some_and(|ours| theirs.as_deref() != Some(ours)) {
        return Ok(Health::Broken(format!(
            "GitHub sends it to {}; set the App's webhook URL to {}",
            theirs.as_deref().unwrap_or("no address"),
            ours.unwrap_or("this server's /webhooks/github")
        )));
    }
    let deliveries = app.latest_deliveries().await?;
    let (all, lost) = (deliveries.len(), deliveries.iter().filter(|one| !one.is_taken()).count());
    Ok(match deliveries.first() {
        None => {
            Health::Warning("GitHub has sent none lately; open a pull request to try it".into())
        }
        Some(latest) if !latest.is_taken() => Health::Broken(format!(
            "{lost} of the last {all} deliveries failed, the latest with “{}”; {}",
            latest.status,
            match latest.status_code {
                401 => "give the App and Plumbline the same webhook secret",
                0 => "check the address's DNS, its certificate and the firewall",
                _ => "check that the proxy forwards that path, and the receiver's log",
            }
        )),
        Some(_) if lost > 0 => Health::Warning(format!(
            "{lost} of the last {all} deliveries failed, but the latest arrived; the poll makes up for them"
        )),
        Some(_) => Health::Well(format!("the last {all} arrived")),
    })
}
