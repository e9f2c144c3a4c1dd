//! The stated limits on input. Past one comes a refusal, never a partial reading.

/// Bytes of a file on disk.
pub(crate) const FILE_BYTES: u64 = 512 << 20;
/// Bytes of a file once unpacked.
pub(crate) const UNPACKED_BYTES: u64 = 512 << 20;
/// Bytes of one row, line or tag of a log or a trace, and of one answer of a mediator.
pub(crate) const ROW_BYTES: usize = 16 << 20;
/// Depth of XML elements, and so of pages, subprocesses and scopes.
pub(crate) const NESTING: usize = 1_000;
/// Elements of one XML file.
pub(crate) const XML_ELEMENTS: usize = 10_000_000;
/// Modes, or steps towards them, that compiling one net's reset arcs, priorities or XORs may add.
pub(crate) const ADDED_MODES: usize = 200_000;
/// Places and transitions of one net, together.
pub(crate) const NODES: usize = 2_000_000;
/// Arcs of an unfolded symmetric net.
pub(crate) const UNFOLDED_ARCS: usize = 20_000_000;
/// Bindings tried and tokens looked at in unfolding one symmetric net.
pub(crate) const UNFOLDING_STEPS: usize = 500_000_000;
/// Tokens in one cell, and the weight of one arc.
pub(crate) const TOKENS: u32 = 1_000_000_000;
/// Depth of a formula or an expression.
pub(crate) const FORMULA_DEPTH: usize = 200;
/// Variables of one `Bdd`: lib-bdd panics past this.
pub(crate) const STATE_BITS: usize = u16::MAX as usize - 2;
