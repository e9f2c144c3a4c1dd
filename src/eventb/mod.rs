//! Event-B models and the replay of traces.
