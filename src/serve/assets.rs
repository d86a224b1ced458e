//! The explorer's files, which are built into the binary.

use axum::Router;
use axum::http::header;
use axum::routing::get;

macro_rules! files {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("page/", $name)))),*] };
}

/// The page may load nothing from elsewhere, and run no text as code.
const POLICY: &str = "default-src 'self'; base-uri 'none'; form-action 'self'";

fn content_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    }
}

pub fn routes() -> Router {
    let files: &[(&str, &str)] = &files![
        "address.js",
        "api.js",
        "banner.js",
        "bar.js",
        "board.js",
        "controls.js",
        "dom.js",
        "explore.js",
        "game.js",
        "icon.svg",
        "index.html",
        "main.js",
        "match.js",
        "moves.js",
        "openings.js",
        "play.js",
        "setup.js",
        "style.css",
        "tables.js",
        "words.js"
    ];
    files.iter().fold(Router::new(), |routes, &(name, text)| {
        let headers = [
            (header::CONTENT_TYPE, content_type(name)),
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::CACHE_CONTROL, "no-cache"),
        ];
        let file = get(move || async move { (headers, text) });
        let routes = if name == "index.html" { routes.route("/", file.clone()) } else { routes };
        routes.route(&format!("/{name}"), file)
    })
}
