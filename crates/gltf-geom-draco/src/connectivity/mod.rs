//! Which faces meet where.
//!
//! A *vertex* is a fan of corners that share a position. A *seam* is an edge across which some
//! attribute changes. Seams cut a vertex into *points*, which the decoded faces refer to. Each
//! attribute has a *value* for each fan that its own seams leave, stored in order of traversal.

mod corners;
pub(crate) mod edgebreaker;
mod points;
mod seams;
pub(crate) mod sequential;
mod symbols;
pub(crate) mod traversal;

pub(crate) use corners::{Corner, CornerTable, Surface};
pub(crate) use points::Points;
pub(crate) use seams::SeamSets;
