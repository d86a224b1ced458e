//! The routes under `/api`, and what a request to each asks. `openapi.json` describes them.

use chompbase::{Detail, Error, ParseError, Position, Result};

pub enum Question {
    Probe { position: Position, detail: Detail },
    Wins { position: Position },
    Line { position: Position },
    Tables,
    Openings { only_multiple: bool },
    Description,
}

impl Question {
    /// What a request asks, or `None` if its path is no route.
    pub fn parse(path: &str, query: &str) -> Result<Option<Self>> {
        let query = Query(query);
        Ok(Some(match path {
            "/api/probe" => {
                let detail = if query.flag("moves")? { Detail::Moves } else { Detail::Analysis };
                Self::Probe { position: query.position()?, detail }
            }
            "/api/wins" => Self::Wins { position: query.position()? },
            "/api/line" => Self::Line { position: query.position()? },
            "/api/tables" => Self::Tables,
            "/api/openings" => Self::Openings { only_multiple: query.flag("multiple")? },
            "/api/openapi.json" => Self::Description,
            _ => return Ok(None),
        }))
    }
}

/// The part of a URL after its `?`. Parameters that a route does not take are ignored.
struct Query<'a>(&'a str);

impl Query<'_> {
    fn get(&self, name: &str) -> Result<Option<String>> {
        let mut values = form_urlencoded::parse(self.0.as_bytes()).filter(|(key, _)| key == name);
        match (values.next(), values.next()) {
            (first, None) => Ok(first.map(|(_, value)| value.into_owned())),
            _ => Err(Error::BadOption(format!("{name} is given twice; give it once"))),
        }
    }

    fn position(&self) -> Result<Position> {
        let missing = || ParseError::new("position", "", "it is missing; add ?position=4,2,2");
        Ok(self.get("position")?.ok_or_else(missing)?.parse()?)
    }

    fn flag(&self, name: &str) -> Result<bool> {
        match self.get(name)?.map(|value| value.to_ascii_lowercase()).as_deref() {
            Some("true" | "1" | "") => Ok(true),
            Some("false" | "0") | None => Ok(false),
            Some(_) => Err(Error::BadOption(format!("{name} must be true or false"))),
        }
    }
}
