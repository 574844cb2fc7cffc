//! Keeps an address that a tenant typed from reaching the operator's network.
//!
//! A name can resolve differently each time, so the check is made by the resolver that the
//! connection uses. An IP literal skips the resolver, and a proxy resolves for itself: literals
//! are checked in the URL, and no proxy is used.
//!
//! Invariant: under `Reach::Public`, a connection goes only to a public address, over TLS.

use std::net::{IpAddr, SocketAddr};
use std::sync::LazyLock;

use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

/// Where a provider's `base_url` may point.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The operator chose the address.
    Anywhere,
    /// A tenant chose it: HTTPS and public addresses only.
    Public,
}

impl Reach {
    /// The reach of a tenant's address, given the hosts that the operator allows.
    pub fn for_tenant(base_url: Option<&Url>, allowed_hosts: &[String]) -> Self {
        let allowed = |host: &str| allowed_hosts.iter().any(|one| one.eq_ignore_ascii_case(host));
        match base_url {
            Some(url) if !url.host_str().is_some_and(allowed) => Self::Public,
            // With no `base_url` the address is ours, and may go through the operator's proxy.
            _ => Self::Anywhere,
        }
    }

    pub(crate) fn admit(self, url: &Url) -> Result<(), &'static str> {
        let literal = match url.host() {
            Some(Host::Ipv4(address)) => Some(address.into()),
            Some(Host::Ipv6(address)) => Some(address.into()),
            _ => None,
        };
        match (self, url.scheme()) {
            (Self::Anywhere, "http" | "https") => Ok(()),
            (Self::Anywhere, _) => Err("needs a `base_url` that starts with http:// or https://"),
            (Self::Public, "https") if literal.is_none_or(is_public) => Ok(()),
            (Self::Public, "https") => Err(NotPublic::PROBLEM),
            (Self::Public, _) => Err("needs a `base_url` that starts with https://"),
        }
    }
}

pub(crate) struct PublicResolver;

#[derive(Debug, thiserror::Error)]
#[error("the name resolves to an address that is not public")]
pub(crate) struct NotPublic;

impl NotPublic {
    pub const PROBLEM: &str = "has a `base_url` that is not a public address";
}

impl Resolve for PublicResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found: Vec<SocketAddr> =
                tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if !found.iter().all(|address| is_public(address.ip())) {
                return Err(NotPublic.into());
            }
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}

/// IANA's special-purpose blocks, multicast, and Azure's host address. The last three IPv6 blocks
/// leave only `2000::/3`, which also shuts out the forms that wrap an IPv4 address.
static NOT_PUBLIC: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16 172.16.0.0/12
     192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24
     203.0.113.0/24 224.0.0.0/3 2001::/23 2001:db8::/32 2002::/16 3fff::/20 ::/3 4000::/2 8000::/1"
        .split_whitespace()
        .map(|block| block.parse().expect("each block is well formed"))
        .collect()
});

fn is_public(address: IpAddr) -> bool {
    !NOT_PUBLIC.iter().any(|block| block.contains(&address))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admitted(url: &str) -> bool {
        Reach::Public.admit(&url.parse().unwrap()).is_ok()
    }

    #[test]
    fn a_tenant_cannot_name_a_private_address_in_any_spelling() {
        let hosts = "127.0.0.1 127.1 2130706433 0x7f.0.0.1 0.0.0.0 10.1.2.3 172.31.0.1 192.168.0.1
            169.254.0.1 100.64.0.1 224.0.0.1 255.255.255.255 [::1] [::] [fe80::1] [fd00::1]
            [ff02::1] [::ffff:10.0.0.1] [64:ff9b::a00:1] [2002:a00:1::] user@10.0.0.1:443";
        for host in hosts.split_whitespace() {
            assert!(!admitted(&format!("https://{host}/v1")), "{host}");
        }
    }

    #[test]
    fn a_tenant_can_name_a_public_address_over_https_only() {
        for host in ["models.example", "172.32.0.1", "[2600::1]"] {
            assert!(admitted(&format!("https://{host}/v1")), "{host}");
            assert!(!admitted(&format!("http://{host}/v1")), "{host}");
        }
    }

    #[test]
    fn the_operator_can_allow_one_host() {
        let allowed = ["Models.Internal".to_owned()];
        let reach = |url: &str| Reach::for_tenant(Some(&url.parse().unwrap()), &allowed);
        assert_eq!(reach("http://models.internal:8000/v1"), Reach::Anywhere);
        assert_eq!(reach("https://models.internal.example/v1"), Reach::Public);
        assert_eq!(reach("https://models.internal@other.example/v1"), Reach::Public);
    }
}
