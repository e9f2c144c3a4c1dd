//! bpel
