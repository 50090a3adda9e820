//! Tests through the public API and the command line. They form one program, which links once.

mod support;
