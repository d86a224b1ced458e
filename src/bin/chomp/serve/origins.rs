//! Letting pages on other sites read the server's answers, which browsers call CORS.

use std::str::FromStr;

use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::{StatusCode, Uri};

use super::reply::Reply;

/// A site whose pages may read answers, written as a browser writes it, or `*` for every site.
#[derive(Clone)]
pub struct Origin(HeaderValue);

impl FromStr for Origin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let origin = match text.trim().to_ascii_lowercase() {
            any if any == "*" => Some(any),
            site => as_browsers_write(&site),
        };
        let header = origin.and_then(|origin| HeaderValue::try_from(origin).ok());
        header.map(Self).ok_or("write a site without a path, such as https://example.org, or '*' for every site")
    }
}

/// A site without its final slash or its scheme's usual port. `None` if the text is anything but a site.
fn as_browsers_write(site: &str) -> Option<String> {
    let site = site.strip_suffix('/').unwrap_or(site);
    let url: Uri = site.parse().ok()?;
    let (scheme, host) = (url.scheme_str()?, url.host().filter(|host| !host.contains('*'))?);
    let without_port = format!("{scheme}://{host}");
    let whole = url.port_u16().map_or(without_port.clone(), |port| format!("{without_port}:{port}"));
    let is_usual_port = matches!((scheme, url.port_u16()), ("http", Some(80)) | ("https", Some(443)));
    (whole == site).then_some(if is_usual_port { without_port } else { whole })
}

/// The origins that the user has allowed. By default there are none.
pub struct AllowedOrigins(pub Vec<Origin>);

impl AllowedOrigins {
    /// The allowed origin that covers the page which made a request, if one does.
    fn matching(&self, request: &HeaderMap) -> Option<&HeaderValue> {
        let origins = || self.0.iter().map(|origin| &origin.0);
        origins().find(|&origin| origin == "*" || Some(origin) == request.get(header::ORIGIN))
    }

    /// The reply to a browser that asks, by `OPTIONS`, whether an allowed page may send headers of its own.
    pub fn preflight(&self, request: &HeaderMap) -> Option<Reply> {
        self.matching(request)?;
        let mut reply = Reply::default();
        *reply.status_mut() = StatusCode::NO_CONTENT;
        reply.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET,HEAD"));
        reply.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_HEADERS, HeaderValue::from_static("*"));
        Some(reply)
    }

    /// Adds the headers that let the page which made a request read the reply, if its origin is allowed.
    pub fn permit(&self, request: &HeaderMap, reply: &mut HeaderMap) {
        if !self.0.is_empty() {
            reply.insert(header::VARY, HeaderValue::from_static("Origin"));
        }
        if let Some(origin) = self.matching(request) {
            reply.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone());
            reply.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("Retry-After"));
        }
    }
}
