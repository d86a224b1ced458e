//! Sending a range request over HTTP, with its password, its proxy and its redirects.

use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, Once};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use oxiri::{Iri, IriRef};
use ureq::http::{Response, StatusCode, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::per_process::PerProcess;
use super::proxy::{Route, route_to};
use super::retry::{Fault, Notify};
use super::shortcut::Shortcut;
use crate::cancellation::Cancellation;
use crate::table::source::url::has_unescaped_password;

/// The most requests that run at once.
pub const CONNECTIONS: usize = 8;

/// The time allowed for each of finding the host, connecting to it, and its reply's headers.
const ANSWER_TIME: Duration = Duration::from_secs(8);

/// The longest silence within a reply, and the time allowed for a short reply.
const SENDING_TIME: Duration = Duration::from_secs(30);

/// A long reply is allowed as much more time as it takes at this speed.
const MIN_BYTES_PER_SECOND: u64 = 16 << 10;

const MAX_REDIRECTS: usize = 10;

pub struct Client {
    /// Two processes that shared a connection would read each other's replies.
    agent: PerProcess<Agent>,
    url: Uri,
    shortcut: Mutex<Shortcut>,
    direct_route_notice: Once,
}

fn parse_url(text: &str) -> Result<Uri, &'static str> {
    if has_unescaped_password(text) {
        return Err("its password has a /, ? or #; write those as %2F, %3F and %23");
    }
    let url: Uri = text.trim().replace(' ', "%20").parse().map_err(|_| "it is not a valid URL; check it")?;
    match url.scheme_str() {
        Some("http" | "https") => Ok(url),
        _ => Err("only http and https URLs can be read; give the table's path, or download it"),
    }
}

fn tls_config() -> TlsConfig {
    // rustls deprecates ring only because it has no post-quantum key exchange. Tables are published data, and
    // aws-lc, which has one, takes longer to build than any other dependency.
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider).build()
}

fn new_agent() -> Agent {
    let config = Agent::config_builder()
        .http_status_as_error(false)
        // Each step of a redirect needs its own choice of proxy, so `Client::follow` follows them.
        .max_redirects(0)
        .tls_config(tls_config())
        .timeout_resolve(Some(ANSWER_TIME))
        .timeout_connect(Some(ANSWER_TIME))
        .timeout_recv_response(Some(ANSWER_TIME))
        .timeout_per_read(Some(SENDING_TIME))
        .max_idle_connections(2 * CONNECTIONS)
        .max_idle_connections_per_host(CONNECTIONS)
        .user_agent(concat!("chompbase/", env!("CARGO_PKG_VERSION")));
    config.build().into()
}

/// The `Authorization` header for the user and the password in a URL. ureq would send them still percent-encoded.
fn authorization(url: &Uri) -> Option<String> {
    let (credentials, _) = url.authority()?.as_str().rsplit_once('@')?;
    let mut decoded: Vec<u8> = percent_encoding::percent_decode_str(credentials).collect();
    if !credentials.contains(':') {
        decoded.push(b':');
    }
    Some(format!("Basic {}", BASE64_STANDARD.encode(decoded)))
}

fn is_same_origin(one: &Uri, other: &Uri) -> bool {
    (one.scheme(), one.host(), one.port_u16()) == (other.scheme(), other.host(), other.port_u16())
}

/// Where a reply to a request for `url` redirects to, if it does.
fn redirect_target(url: &Uri, reply: &Response<Body>) -> Result<Option<Uri>, Fault> {
    let Some(location) = reply.headers().get("Location").filter(|_| reply.status().is_redirection()) else {
        return Ok(None);
    };
    let location = IriRef::parse_unchecked(String::from_utf8_lossy(location.as_bytes()));
    let target = Iri::parse_unchecked(url.to_string()).resolve_unchecked(&location);
    let problem = match parse_url(target.as_str()) {
        Err(_) => "the host redirects to something that is no http or https URL",
        Ok(target) if url.scheme_str() == Some("https") && target.scheme() != url.scheme() => {
            "the host redirects from https to http"
        }
        Ok(target) => return Ok(Some(target)),
    };
    Err(Fault::Lasting(format!("{problem}; download the table")))
}

/// Sorts an error by whether it may pass. `proxy_variable` set the proxy that was used, if one was.
fn fault(error: ureq::Error, proxy_variable: Option<&str>) -> Fault {
    use io::ErrorKind::{InvalidData, PermissionDenied};
    let route = proxy_variable.map_or(String::new(), |variable| format!(" (through the proxy in {variable})"));
    let remedy =
        proxy_variable.map_or("check the URL", |_| "check the URL and the proxy, or list the host in no_proxy");
    match error {
        // A refused certificate is invalid data, and a password that a SOCKS proxy refuses is a denied permission.
        ureq::Error::Io(error) if matches!(error.kind(), InvalidData | PermissionDenied) => {
            Fault::Lasting(format!("{error}{route}"))
        }
        ureq::Error::Io(error) => Fault::Passing(format!("{error}{route}")),
        ureq::Error::Timeout(_) => Fault::Passing(format!("the host did not answer in time{route}")),
        ureq::Error::ConnectionFailed | ureq::Error::Protocol(_) => Fault::Passing(format!("{error}{route}")),
        _ => Fault::Lasting(format!("{error}{route}; {remedy}")),
    }
}

impl Client {
    pub fn new(url: &str) -> io::Result<Self> {
        let url = parse_url(url).map_err(io::Error::other)?;
        Ok(Self {
            agent: PerProcess::new(new_agent),
            url,
            shortcut: Mutex::default(),
            direct_route_notice: Once::new(),
        })
    }

    /// Asks for a range of the file, follows any redirects, and gives the last reply to `read`.
    pub fn get<T>(
        &self,
        range: &Range<u64>,
        notify: &Notify,
        cancellation: &Cancellation,
        read: impl Fn(Response<Body>) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let target = self.shortcut().target();
        if let Some(target) = target {
            let mut is_part = false;
            let result = self.follow(Uri::clone(&target), range, notify).and_then(|(_, reply)| {
                is_part = reply.status() == StatusCode::PARTIAL_CONTENT;
                read(reply)
            });
            if matches!(result, Err(Fault::Refused { .. })) || cancellation.is_cancelled() {
                return result;
            }
            // Anything but the range may only mean that the target is stale, so the original URL has the last word.
            let worked = is_part && result.is_ok();
            self.shortcut().tried(&target, worked);
            if worked {
                return result;
            }
        }
        let (last_url, reply) = self.follow(self.url.clone(), range, notify)?;
        let value = read(reply)?;
        if last_url != self.url {
            self.shortcut().redirected_to(last_url);
        }
        Ok(value)
    }

    fn shortcut(&self) -> MutexGuard<'_, Shortcut> {
        self.shortcut.lock().expect("no thread panicked")
    }

    /// The first reply that is no redirect, and the URL that gave it.
    fn follow(&self, mut url: Uri, range: &Range<u64>, notify: &Notify) -> Result<(Uri, Response<Body>), Fault> {
        for _ in 0..=MAX_REDIRECTS {
            let reply = self.send(&url, range, notify)?;
            match redirect_target(&url, &reply)? {
                Some(target) => url = target,
                None => return Ok((url, reply)),
            }
        }
        Err(Fault::Lasting("too many redirects; check the URL".to_owned()))
    }

    fn send(&self, url: &Uri, range: &Range<u64>, notify: &Notify) -> Result<Response<Body>, Fault> {
        let (proxy, proxy_variable) = match route_to(url).map_err(Fault::Lasting)? {
            Route::Proxied { proxy, variable } => (Some(proxy), Some(variable)),
            Route::Direct => (None, None),
            Route::DirectDespite(variable) => {
                let scheme = url.scheme_str().unwrap_or_default();
                let notice = format!("connecting directly: {variable} is set, but {scheme} URLs need {scheme}_proxy");
                self.direct_route_notice.call_once(|| notify(&notice));
                (None, None)
            }
        };
        let mut request = self.agent.get().get(url).header("Range", format!("bytes={}-{}", range.start, range.end - 1));
        // The user's password is for the host that they named, and not for one that it redirects to.
        let original = || authorization(&self.url).filter(|_| is_same_origin(url, &self.url));
        if let Some(credentials) = authorization(url).or_else(original) {
            request = request.header("Authorization", credentials);
        }
        let time = SENDING_TIME + Duration::from_secs((range.end - range.start) / MIN_BYTES_PER_SECOND);
        let request = request.header("Accept-Encoding", "identity").config().proxy(proxy).timeout_global(Some(time));
        request.build().call().map_err(|error| fault(error, proxy_variable))
    }
}
