//! The engine's tuning constants. None changes an answer, only how soon it comes.
//!
//! *Work* is counted in steps of a few nanoseconds each, and never in time, so that the same input
//! gives the same result on any machine. *Effort* is the kernel's own count of diagram operations.

// The race between the bounds and the fixpoints.

/// The work that a technique may spend without success in the first round, on any net and for each
/// of its modes. A small net thus gets to the fixpoints at once, and a landscape has room for some
/// dozens of failed plans in a row.
pub(crate) const PATIENCE: u64 = 300_000;
pub(crate) const PATIENCE_PER_MODE: u64 = 4_000;
/// Each success earns back this share of the patience. Below that rate the fixpoints are cheaper.
pub(crate) const REWARD_SHARE: u64 = 16;
/// The effort that the first try at the reachable states may spend on one variable order.
pub(crate) const FIRST_EFFORT: u64 = 1_000_000;
/// Patience and effort both grow by this factor in each round, so the earlier rounds waste a third at most.
pub(crate) const ESCALATION: u64 = 4;
/// Once the fixpoints have given up for good, as on an unbounded net, the bounds get so many more rounds.
pub(crate) const LAST_ROUNDS: u32 = 2;
/// More candidates than this are not listed one by one; the fixpoints hold them as sets.
pub(crate) const MOST_CANDIDATES: usize = 2_000_000;

// The directed search.

/// The work of firing a mode, or of one entry in a hash table or a heap.
pub(crate) const STEP_WORK: u64 = 8;
/// How many producers of a missing token are tried before a new estimate is made.
pub(crate) const PLAN_CHOICES: usize = 3;
/// The work for each of the net's modes after which a plan is given up: it is going round in circles.
pub(crate) const PLAN_WORK: u64 = 100;
/// The most tokens that a plan fetches for each other at once. Each takes a frame of the stack.
pub(crate) const PLAN_DEPTH: usize = 50_000;
/// What a downgrader costs in a plan, in ordinary steps. It must later be moved out of the chain.
pub(crate) const DOWNGRADER_COST: u64 = 1_000;
/// The most firings that drain a pool for one tie.
pub(crate) const MOST_DRAINS: usize = 4_000;
/// The failed tries that a candidate gets in one pass, and the passes in one round.
pub(crate) const TRIES: usize = 2;
pub(crate) const PASSES: usize = 4;
/// The stretches of a walk have 8 steps, doubled at most so often. Longer ones give unreadable witnesses.
pub(crate) const WALK_DOUBLINGS: u32 = 7;
/// WeakUsage takes a run for each pair of a violation and a victim. Past so many, a fixpoint is cheaper.
pub(crate) const MOST_RIVALS: usize = 30_000;
/// So many modes are tried as the start of a loop that puts an event off.
pub(crate) const LOOP_TRIES: usize = 300;
/// The work of shortening all witnesses step by step, and the most for one of them.
pub(crate) const SHRINKING_WORK: usize = 20_000_000;
pub(crate) const MOST_SHRINKING_WORK: usize = 1_000_000;

// Abstractions and reductions.

/// The work of reducing a skeleton, for each of its moves.
pub(crate) const REDUCTION_WORK: u64 = 150;
/// The work allowed to the smallest abstraction. It doubles as the abstraction widens.
pub(crate) const ABSTRACTION_WORK: u64 = 1_000_000;
/// The most that any abstraction gets. `verify` allows the same, so it must never shrink.
pub(crate) const MOST_ABSTRACTION_WORK: u64 = 16_000_000;
/// The work allowed to showing that events are steady, beyond a share for each mode. It must never shrink either.
pub(crate) const STEADY_WORK: u64 = 2_000_000;

// Soundness of landscapes.

/// With fewer parties the states are found at once.
pub(crate) const MANY_PARTIES: usize = 8;
/// After so many modes that were shown neither dead nor alive, the rest is left to the states.
pub(crate) const MOST_MISSES: usize = 32;
/// The steps of the one walk that looks for a deadlock. A landscape ends only when all its parties have.
pub(crate) const LONG_WALK: usize = 2_000_000;

// The fixpoints.

/// A level's markers and tags meet each of its local states, so its cost grows with their square.
pub(crate) const LARGEST_GROUP: usize = 64;
/// The effort of counting states that no criterion needs, and the largest net for which that is tried.
pub(crate) const COUNTING_EFFORT: u64 = 100_000;
pub(crate) const MOST_COUNTED_MODES: usize = 2_000;
