//! The explicit engine: the state graph, state by state.
