//! Remembering where a URL redirects to, which saves a request each time if the target can be used again.
//!
//! Most signed targets work until they expire, but some hosts bind each to the range that was asked for. Only trying
//! tells them apart. So each new target that fails at its first reuse lengthens the wait before the next is tried.

use std::sync::Arc;

use ureq::http::Uri;

/// How many times longer each wait is than the last.
const BACKOFF: u32 = 8;

#[derive(Default)]
pub struct Shortcut {
    target: Option<Arc<Uri>>,
    /// Whether `target` has answered a request other than the one that led to it.
    has_worked: bool,
    /// How many targets in a row have failed without ever having worked.
    failures: u32,
    /// How many more redirects are followed before a target is kept again.
    wait: u32,
}

impl Shortcut {
    /// The URL to try before the original one.
    pub fn target(&self) -> Option<Arc<Uri>> {
        self.target.clone()
    }

    /// Notes that the original URL led to `target`, which answered.
    pub fn redirected_to(&mut self, target: Uri) {
        if self.wait > 0 {
            self.wait -= 1;
        } else if self.target.is_none() {
            (self.target, self.has_worked) = (Some(Arc::new(target)), false);
        }
    }

    /// Notes whether a target from [`target`](Self::target) worked. Other threads may have replaced it since.
    pub fn tried(&mut self, target: &Arc<Uri>, worked: bool) {
        if !self.target.as_ref().is_some_and(|current| Arc::ptr_eq(current, target)) {
            return;
        }
        if worked {
            (self.has_worked, self.failures) = (true, 0);
            return;
        }
        self.target = None;
        if !self.has_worked {
            // The first failure brings no wait, since a target can expire before it is reused.
            self.wait = BACKOFF.saturating_pow(self.failures) - 1;
            self.failures += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of a thousand requests try a target in vain, and how many go to the original URL.
    fn costs(target_works: impl Fn(u32) -> bool) -> (u32, u32) {
        let (mut shortcut, mut in_vain, mut to_original) = (Shortcut::default(), 0, 0);
        for request in 0..1000 {
            if let Some(target) = shortcut.target() {
                shortcut.tried(&target, target_works(request));
                if target_works(request) {
                    continue;
                }
                in_vain += 1;
            }
            to_original += 1;
            shortcut.redirected_to(Uri::from_static("/link"));
        }
        (in_vain, to_original)
    }

    #[test]
    fn few_requests_are_wasted_on_either_kind_of_host() {
        assert_eq!(costs(|_| true), (0, 1));
        assert_eq!(costs(|request| request % 100 != 1), (10, 11));
        assert_eq!(costs(|_| false), (5, 1000));
    }
}
