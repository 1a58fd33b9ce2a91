//! Remembers how far paths were driven. Position alone cannot tell a path that is nearly done
//! from one that ends where the robot happens to stand, nor one pass or turn from the next.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hasher};

use serde::{Deserialize, Serialize};

use super::route::Bookmark;
use crate::Pose;

/// Bounds the memory of a controller that is given ever new paths.
const CAPACITY: usize = 256;

/// Identifies a route: the same points, thinned for the same lookahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct RouteKey(u64);

impl RouteKey {
    pub(super) fn new(points: &[Pose], lookahead: f64) -> Self {
        let mut hasher = DefaultHasher::new();
        let numbers = points.iter().flat_map(|point| [point.x, point.y, point.theta]);
        numbers.chain([lookahead]).for_each(|number| hasher.write_u64(number.to_bits()));
        Self(hasher.finish())
    }
}

/// How far one path has been driven, in a form that can be stored.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PathProgress {
    pub(super) route: RouteKey,
    pub(super) bookmark: Bookmark,
}

/// Oldest first.
#[derive(Default)]
pub(super) struct Bookmarks(VecDeque<(RouteKey, Bookmark)>);

impl Bookmarks {
    pub(super) fn newest(&self) -> Option<PathProgress> {
        self.0.back().map(|&(route, bookmark)| PathProgress { route, bookmark })
    }

    pub(super) fn take(&mut self, key: RouteKey) -> Option<Bookmark> {
        let at = self.0.iter().position(|&(known, _)| known == key)?;
        self.0.remove(at).map(|(_, bookmark)| bookmark)
    }

    pub(super) fn keep(&mut self, key: RouteKey, bookmark: Bookmark) {
        if self.0.len() == CAPACITY {
            self.0.pop_front();
        }
        self.0.push_back((key, bookmark));
    }
}
