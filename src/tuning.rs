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
/// Following chains costs some dozen times as much as finding the states. So for each unit of that
/// effort the bounds first get this much more work, which may leave the chains less or nothing to do.
pub(crate) const WORK_PER_EFFORT: u64 = 40;
/// Once the fixpoints have given up for good, as on an unbounded net, the bounds get so many more rounds.
pub(crate) const LAST_ROUNDS: u32 = 2;
/// More candidates than this are not listed one by one; the fixpoints hold them as sets.
pub(crate) const MOST_CANDIDATES: usize = 2_000_000;
/// The most effort for a check that only adds to a result, such as one for what a violation rests on.
pub(crate) const OPTIONAL_EFFORT: u64 = 4_000_000;

// The directed search.

/// The work of firing a mode, or of one entry in a hash table or a heap.
pub(crate) const STEP_WORK: u64 = 8;
/// How many producers of a missing token are tried before a new estimate is made.
pub(crate) const PLAN_CHOICES: usize = 3;
/// The work for each of the net's modes after which a plan is given up: it is going round in circles.
pub(crate) const PLAN_WORK: u64 = 100;
/// The most tokens that a plan fetches for each other at once. Each takes a frame of the stack.
pub(crate) const PLAN_DEPTH: usize = 50_000;
/// The modes behind a goal that an estimate looks at first: about one process and those that it calls.
pub(crate) const FIRST_CONE: usize = 128;
/// What a downgrader costs in a plan, in ordinary steps. It must later be moved out of the chain.
pub(crate) const DOWNGRADER_COST: u64 = 1_000;
/// What a step of a chain costs if the run so far has left no way to it. It outweighs any penalty.
pub(crate) const HOPELESS_COST: u32 = 1 << 20;
/// The most firings that drain a pool for one tie.
pub(crate) const MOST_DRAINS: usize = 4_000;
/// The most steps that move a net's heaps of tokens out of the way.
pub(crate) const MOST_DAMMED: usize = 40_000;
/// The failed tries that a candidate gets in one pass, and the passes in one round: in a plain net, and among processes.
pub(crate) const TRIES: usize = 2;
pub(crate) const PASSES: usize = 4;
pub(crate) const PROCESS_PASSES: usize = 24;
/// So often one chain is tried, each time with what was in its way seen to beforehand.
pub(crate) const RETRIES: usize = 4;
/// So often a chain is mended where it holds a separated pair, before it is tried as it is.
pub(crate) const MENDINGS: usize = 12;
/// So many sources, and targets of robbings, are followed along one walk.
pub(crate) const FOLLOWED: usize = 8;
/// The stretches of a walk have 8 steps, doubled at most so often. Longer ones give unreadable witnesses.
pub(crate) const WALK_DOUBLINGS: u32 = 7;
/// WeakUsage takes a run for each pair of a violation and a victim. Past so many, a fixpoint is cheaper.
pub(crate) const MOST_RIVALS: usize = 30_000;
/// The tries at a run in which a source fires too late for its target.
pub(crate) const LATE_TRIES: usize = 18;
/// So many modes are tried as the start of a loop that puts an event off.
pub(crate) const LOOP_TRIES: usize = 300;
/// The work of shortening all witnesses step by step, and the most for one of them.
pub(crate) const SHRINKING_WORK: usize = 20_000_000;
pub(crate) const MOST_SHRINKING_WORK: usize = 1_000_000;

// Abstractions and reductions.

/// How many cells are tried as pools one by one, if they are not pools all together.
pub(crate) const POOLS_TRIED: usize = 16;
/// The work of reducing a skeleton, for each of its moves.
pub(crate) const REDUCTION_WORK: u64 = 150;
/// The work allowed to the smallest abstraction. It doubles as the abstraction widens.
pub(crate) const ABSTRACTION_WORK: u64 = 1_000_000;
/// The most that any abstraction gets. `verify` allows the same, so it must never shrink.
pub(crate) const MOST_ABSTRACTION_WORK: u64 = 16_000_000;
/// The work allowed to showing that events are steady, beyond a share for each mode. It must never shrink either.
pub(crate) const STEADY_WORK: u64 = 2_000_000;
/// The work of listing a skeleton's states one by one, and the effort of saturation where that was too little.
pub(crate) const LISTING_WORK: u64 = 100_000;
pub(crate) const SKELETON_EFFORT: u64 = 2_000_000;

// The table of flows.

/// Random runs are played so many at a time, for each subject of which the last ones showed at least so many new flows.
/// Below that, a planned run for each pair is cheaper.
pub(crate) const RANDOM_RUNS: u64 = 4;
pub(crate) const FLOW_YIELD: usize = 20;
/// The rounds of the directed search before each turn of the engine. Each has twice the tries of the last.
pub(crate) const FLOW_ROUNDS: u32 = 3;
/// So many ways to one place in the graph are told apart by what they rule out.
pub(crate) const KEPT_WAYS: usize = 4;
/// What a robbing costs in a way, in ordinary steps. Only the engine can confirm one.
pub(crate) const ROBBING_COST: u32 = 1_000;

// Soundness.

/// The walks of an unsafe net while its verdict is open: its states may well be endless.
pub(crate) const MOST_SOUNDNESS_WALKS: usize = 400;
/// The walks of any other net. They cost little, and usually show that every activity can run.
pub(crate) const SOUNDNESS_WALKS: usize = 24;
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

// The kernel.

/// The effort between two looks at the budget: about a millisecond.
pub(crate) const CHECK_EVERY: u64 = 1 << 13;
/// Looking at so many variables of a local state takes as long as one diagram operation.
pub(crate) const LOOKS_PER_WORK: u64 = 6;
/// Results for local states past this go to a hash table, so that huge levels stay sparse.
pub(crate) const DENSE_LOCALS: usize = 1024;
/// A node with at most so many edges is tested for a rule before the cache is asked, which misses the processor's own.
pub(crate) const TESTED_EDGES: u32 = 4;
/// Where an operation does not branch, one result in so many is cached. Making the others again is cheaper than finding them.
pub(crate) const CACHED_ONE_IN: u32 = 4;
/// Below a node with at most this many tag combinations, each is solved on its own.
pub(crate) const FEW_TAGS: usize = 12;
/// Less effort than this is not worth resuming a witness's distances for.
pub(crate) const INSTALMENT: u64 = if cfg!(test) { 1 } else { 20_000 };
/// How often one dive for a witness may undo one rule.
pub(crate) const MOST_USES: u64 = 4;

// The variable order.

/// The tests that the first random walks may look at for each step, on average. Without a limit, a
/// place that thousands of rules share would make them quadratic.
pub(crate) const SAMPLE_WORK_PER_STEP: usize = 600;
/// A group takes in at most this many that have no moves of their own. Each multiplies its local states.
pub(crate) const FOLLOWERS: usize = 4;
/// A fork or a join of more groups would make them all neighbours, and hide which belong together.
pub(crate) const WIDEST_FORK: usize = 32;
/// The most levels and local states that are fused into one level. Both keep its nodes narrow.
pub(crate) const FUSED_LEVELS: usize = 16;
pub(crate) const FUSED_STATES: usize = 64;
/// Steps of annealing that take about a third as long as one step of the kernel.
pub(crate) const ANNEALING_PER_WORK: u64 = 4;
/// The most steps of one annealing: in all, and for each pair of groups, by when a short line has settled.
pub(crate) const MOST_ANNEALING: u64 = 1 << 23;
pub(crate) const ANNEALING_PER_PAIR: u64 = 300;
/// The effort of the race's first round, on any net and for each rule. Most models end within it.
pub(crate) const FIRST_ROUND: u64 = 10_000;
pub(crate) const FIRST_ROUND_PER_RULE: u64 = 50;
/// So many orders get a turn in each round.
pub(crate) const FIELD: usize = 12;
/// Once a round is this many times as long as the first, only the favourites get longer turns.
pub(crate) const LATE: u64 = 24;
/// A large net's first round is long already, so it is late after this multiple of it and this much more.
pub(crate) const LATE_OF_LARGE: (u64, u64) = (6, 400_000);
/// A rehearsed order leads unless another has found 2 to this power times as many states.
pub(crate) const REHEARSED_BITS: f64 = 1.0;
/// The leader's mirror image gets a third of its usual turn once it is behind by 2 to this power.
pub(crate) const HOPELESS_BITS: f64 = 2.0;
/// With more nodes on a level than this, a diagram that `check` will work on is worth so many more orders.
pub(crate) const WIDE: usize = 16;
pub(crate) const REMATCHES: usize = 6;
/// The tokens on the fullest place of the first miniature. With one, no place would be a counter.
pub(crate) const FIRST_TOKENS: u32 = 2;
/// The changes in a row that may fail, for each level, before the miniature grows.
pub(crate) const TRIES_PER_LEVEL: usize = 4;
/// A rehearsed order replaces the running one, whose progress is lost, below this share of its effort.
pub(crate) const CLEAR_GAIN: f64 = 0.8;
/// A rehearsal grows with the rounds up to so many times the first late one. By then it has little left to find.
pub(crate) const LONGEST_REHEARSAL: u64 = 12;

// Counting states on a reduced net.

/// A diagram that has taken this much effort, and more than so much for each of its states, is slower than a list of them.
pub(crate) const SPARSE_AFTER: f64 = if cfg!(test) { 1e4 } else { 1e6 };
pub(crate) const SPARSE_EFFORT: f64 = 32.0;
/// The most states of such a list, and the most cells of all its states together: about a gigabyte.
pub(crate) const MOST_LISTED: usize = 1 << 24;
pub(crate) const MOST_LISTED_CELLS: u64 = 1 << 33;
/// The work of looking for places that are sums of others: on any net, and for each of its arcs.
pub(crate) const CENSUS_WORK: usize = 300_000;
pub(crate) const CENSUS_WORK_PER_ARC: usize = 20;
/// The most places in such a sum, and the work of finding one for each arc of the place.
pub(crate) const SUMMANDS: usize = 8;
pub(crate) const SUM_TRIES: usize = 60;
/// The largest weight that is worked out. Multiplying two takes the cube of their degree.
pub(crate) const CENSUS_DEGREE: u32 = 32;
pub(crate) const CENSUS_TERMS: usize = 5_000;

// The contest's formulas.

/// The work of a walk's first try at a formula, and the most: a unit takes at most 16 bytes.
pub(crate) const FIRST_WALK: u64 = 1 << 14;
pub(crate) const LONGEST_WALK: u64 = 1 << 24;
/// So many seeds are tried at each length.
pub(crate) const WALK_SEEDS: u64 = 3;
/// A walk gives one part in so many of its work to a search for an inner formula.
pub(crate) const INNER_SHARE: u64 = 12;
/// After so many rounds of walks, the reductions get this much work to show that atoms never hold.
pub(crate) const REFUTING_ROUND: u64 = 15;
pub(crate) const REFUTING_WORK: u64 = 30_000_000;
/// The effort of the first try at a formula on sets.
pub(crate) const FIRST_FIXPOINT: u64 = 1 << 17;
/// Nodes are freed between formulas once there are so many more than twice those that were kept the last time.
pub(crate) const SPARE_NODES: usize = 4 << 20;
