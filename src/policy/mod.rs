//! The policy file, and the labellings that it asks for.
