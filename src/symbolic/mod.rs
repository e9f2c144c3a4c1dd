//! The symbolic engine: state sets as decision diagrams, and fixpoints by saturation.
