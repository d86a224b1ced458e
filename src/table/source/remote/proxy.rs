//! Choosing a proxy from the environment, by curl's rules.
//!
//! ureq's own choice ignores the URL's scheme, and connects directly when it cannot parse a variable.

use std::net::IpAddr;

use ureq::http::Uri;
use ureq::{Proxy, ProxyProtocol};

/// The variables for each scheme. The first that is set counts. curl never reads `HTTP_PROXY`, but most other
/// programs do, so whoever sets it expects a proxy.
const FOR_HTTP: [&str; 4] = ["http_proxy", "all_proxy", "ALL_PROXY", "HTTP_PROXY"];
const FOR_HTTPS: [&str; 4] = ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"];
const FOR_EXCEPTIONS: [&str; 2] = ["no_proxy", "NO_PROXY"];

/// The port of an HTTP proxy that names none.
const DEFAULT_PORT: u16 = 1080;

/// How to reach a host.
pub enum Route {
    Direct,
    /// Directly, because the proxy that this variable sets is for the other scheme.
    DirectDespite(&'static str),
    Proxied {
        proxy: Proxy,
        variable: &'static str,
    },
}

/// The name and the value of the first of these variables that is not empty.
fn first_set(names: &[&'static str]) -> Option<(&'static str, String)> {
    let value = |name| Some(std::env::var_os(name)?.to_string_lossy().trim().to_owned());
    names.iter().find_map(|&name| Some((name, value(name).filter(|value| !value.is_empty())?)))
}

/// The route to a URL. A proxy that applies but cannot be used is an error, which names its variable.
pub fn route_to(url: &Uri) -> Result<Route, String> {
    let host = url.host().unwrap_or_default();
    if first_set(&FOR_EXCEPTIONS).is_some_and(|(_, exceptions)| is_excepted(host, &exceptions)) {
        return Ok(Route::Direct);
    }
    let (own, other) = if url.scheme_str() == Some("https") { (FOR_HTTPS, FOR_HTTP) } else { (FOR_HTTP, FOR_HTTPS) };
    let Some((variable, value)) = first_set(&own) else {
        return Ok(first_set(&other).map_or(Route::Direct, |(variable, _)| Route::DirectDespite(variable)));
    };
    if variable == "HTTP_PROXY" && std::env::var_os("REQUEST_METHOD").is_some() {
        return Err("HTTP_PROXY is not trusted in a CGI program, whose client can set it; use http_proxy".to_owned());
    }
    // The message leaves the value out, since it may hold a password.
    let proxy = parse(&value).ok_or_else(|| {
        format!(
            "{variable} is not a proxy that chomp can use; write it as http://HOST:PORT or socks5h://HOST:PORT, \
             or unset it"
        )
    })?;
    Ok(Route::Proxied { proxy, variable })
}

fn parse(value: &str) -> Option<Proxy> {
    let proxy = Proxy::new(value).ok()?;
    let authority = proxy.uri().authority()?;
    match authority.port() {
        Some(_) => Some(proxy),
        // What follows the host is no port.
        None if !authority.as_str().ends_with(authority.host()) => None,
        None if proxy.protocol() == ProxyProtocol::Http => {
            Proxy::new(&format!("http://{authority}:{DEFAULT_PORT}")).ok()
        }
        None => Some(proxy),
    }
}

/// Whether a `no_proxy` list names the host. The list is `*`, or else domains, addresses and networks.
fn is_excepted(host: &str, exceptions: &str) -> bool {
    let host = host.trim_matches(['[', ']', '.']).to_ascii_lowercase();
    let names_host = |entry: &str| match host.parse::<IpAddr>() {
        Ok(address) => is_in_network(address, entry).unwrap_or(false),
        Err(_) => {
            let domain = entry.trim_matches('.').to_ascii_lowercase();
            host == domain || host.ends_with(&format!(".{domain}"))
        }
    };
    exceptions == "*" || exceptions.split([',', ' ', '\t']).any(names_host)
}

/// Whether the address lies in a network such as `10.0.0.0/8`, or equals a bare address. `None` for other text.
fn is_in_network(address: IpAddr, network: &str) -> Option<bool> {
    let (base, prefix_bits) = match network.split_once('/') {
        Some((base, bits)) => (base, Some(bits.parse::<u32>().ok()?)),
        None => (network, None),
    };
    let (common_bits, all_bits) = match (address, base.parse().ok()?) {
        (IpAddr::V4(address), IpAddr::V4(base)) => ((address.to_bits() ^ base.to_bits()).leading_zeros(), 32),
        (IpAddr::V6(address), IpAddr::V6(base)) => ((address.to_bits() ^ base.to_bits()).leading_zeros(), 128),
        _ => return None,
    };
    Some(common_bits >= prefix_bits.unwrap_or(all_bits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_names_domains_addresses_and_networks() {
        let list = "one.test, .Two.test three.test.,10.1.0.0/16 ,::1,192.0.2.7,";
        for host in ["one.test", "a.ONE.test.", "two.test", "three.test", "10.1.200.3", "[::1]", "192.0.2.7"] {
            assert!(is_excepted(host, list), "{host}");
        }
        for host in ["someone.test", "test", "one.test.org", "10.2.0.0", "[::2]", "192.0.2.70"] {
            assert!(!is_excepted(host, list) && is_excepted(host, "*"), "{host}");
        }
    }

    #[test]
    fn a_proxy_without_a_port_has_the_one_that_curl_uses() {
        let port = |value| parse(value).map(|proxy| proxy.port());
        let values = ["proxy.test", "http://a:b@proxy.test/", "https://proxy.test", "proxy.test:3128", "proxy.test:x"];
        assert_eq!(values.map(port), [Some(1080), Some(1080), Some(443), Some(3128), None]);
    }
}
