//! Tests of the public interface.

mod drawing;
