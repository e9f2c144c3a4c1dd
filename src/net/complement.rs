//! Inhibitor and reset arcs as complement cells, which have ties.
