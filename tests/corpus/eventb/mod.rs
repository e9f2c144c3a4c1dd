//! eventb
