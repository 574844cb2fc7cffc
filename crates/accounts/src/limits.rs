//! How often something may be tried.
//!
//! An attempt is counted before it is judged and taken back if it was right, so guesses that are
//! sent in parallel cannot pass a limit together.

use std::net::IpAddr;

use chrono::TimeDelta;
use domain::UserId;
use ipnet::Ipv6Net;
use store::{GlobalTx, rate_limits};

use crate::{Accounts, Caller, Email, Result};

/// After this many failures in a row, a factor is off until it is recovered.
pub(crate) const MAX_STRAIGHT_FAILURES: i32 = 100;

const QUARTER_HOUR: TimeDelta = TimeDelta::minutes(15);
const HOUR: TimeDelta = TimeDelta::hours(1);

pub(crate) struct Limit {
    key: String,
    attempts: usize,
    window: TimeDelta,
}

impl Limit {
    pub fn passwords(email: &str, ip: IpAddr) -> [Self; 2] {
        [
            Self {
                key: format!("password from {}", network(ip)),
                attempts: 30,
                window: QUARTER_HOUR,
            },
            Self { key: format!("password for {email}"), attempts: 10, window: QUARTER_HOUR },
        ]
    }

    pub fn codes(user_id: UserId) -> [Self; 1] {
        [Self { key: format!("code for {user_id}"), attempts: 5, window: QUARTER_HOUR }]
    }

    pub fn mail(to: &Email, ip: IpAddr) -> [Self; 2] {
        [
            Self { key: format!("mail from {}", network(ip)), attempts: 10, window: HOUR },
            Self { key: format!("mail to {}", to.as_str()), attempts: 3, window: HOUR },
        ]
    }

    /// Counted apart from account mail, so that inviting someone cannot hold up their reset.
    pub fn invitations(to: &Email, sender: &Caller) -> [Self; 3] {
        let limit = |key, attempts, window| Self { key, attempts, window };
        [
            limit(format!("invitation from {}", network(sender.ip)), 50, HOUR),
            limit(format!("invitation by {}", sender.user.id), 50, TimeDelta::days(1)),
            limit(format!("invitation to {}", to.as_str()), 3, HOUR),
        ]
    }

    /// Each one costs a stranger nothing, and us two rows.
    pub fn challenges(ip: IpAddr) -> [Self; 1] {
        [Self {
            key: format!("challenge from {}", network(ip)),
            attempts: 300,
            window: QUARTER_HOUR,
        }]
    }
}

impl Accounts {
    /// Counts an attempt against all of the limits, or is refused and counts against none.
    pub(crate) async fn admit(&self, limits: &[Limit]) -> Result<()> {
        Ok(self.begin_attempt(limits).await?.commit().await?)
    }

    /// As [`Accounts::admit`], but the attempt counts only once the caller commits.
    pub(crate) async fn begin_attempt(&self, limits: &[Limit]) -> Result<GlobalTx> {
        let now = self.clock.now();
        let mut tx = self.db.global().await?;
        for limit in limits {
            rate_limits::admit(&mut tx, &limit.key, limit.attempts, limit.window, now).await?;
        }
        Ok(tx)
    }

    pub(crate) async fn refund(&self, limits: &[Limit]) -> Result<()> {
        let mut tx = self.db.global().await?;
        for limit in limits {
            rate_limits::refund(&mut tx, &limit.key).await?;
        }
        Ok(tx.commit().await?)
    }
}

/// One IPv6 subscriber has a whole /64.
fn network(ip: IpAddr) -> IpAddr {
    match ip.to_canonical() {
        IpAddr::V6(ip) => Ipv6Net::new_assert(ip, 64).network().into(),
        ip => ip,
    }
}
