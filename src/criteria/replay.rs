//! Replaying a witness on the plain net.
