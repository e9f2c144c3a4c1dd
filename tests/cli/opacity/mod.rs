//! opacity
