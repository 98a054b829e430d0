//! The library as its users see it. All the tests are one program, which is quicker to build.

mod fixture;
mod gpu;
