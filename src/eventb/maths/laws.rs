//! The evaluator against the laws of sets and relations on random values, and its plans against
//! running through every value of every bound variable.

use super::formula::Variable;
use super::{Compiler, Env, Evaluated, Fault, Pred, Rule, Scope, Value};
use crate::budget::Budget;
use fastrand::Rng;
use rossi::formula::{Type, TypeEnvironmentBuilder};

const SIZE: i64 = 4;

/// Integers `a b`, sets `A B C`, relations `p q r` and a function `f`, all within `U`, which is
/// `0 ‥ SIZE − 1`; and a carrier set `S` with subsets `X Y`, an element `e` and a relation `g`.
struct Bench {
    scope: Scope,
    types: TypeEnvironmentBuilder,
    env: Env,
}

impl Bench {
    fn new() -> Self {
        let (mut scope, mut types) = (Scope::default(), TypeEnvironmentBuilder::new());
        let (int, own) = (|| Type::Int, || Type::given("S"));
        let declared = [
            ("S X Y", Type::pow(own())),
            ("e", own()),
            ("g", Type::relation(own(), own())),
            ("a b", int()),
            ("U A B C", Type::pow(int())),
            ("p q r f", Type::relation(int(), int())),
        ];
        for (names, ty) in declared {
            for name in names.split(' ') {
                scope.declare(name);
                types.insert(name, ty.clone());
            }
        }
        let mut bench = Self { scope, types, env: Env::new(1, Budget::default()) };
        bench.draw(&mut Rng::with_seed(0));
        bench
    }

    fn draw(&mut self, random: &mut Rng) {
        let numbers: Vec<Value> = (0..SIZE).map(Value::Int).collect();
        let elements: Vec<Value> = (0..SIZE as u32).map(|n| Value::Element(n, format!("s{n}").into())).collect();
        let square = |of: &[Value]| {
            of.iter().flat_map(|x| of.iter().map(|y| Value::pair(x.clone(), y.clone()))).collect::<Vec<_>>()
        };
        let mut put = |name: &str, value: Value| self.env.set(self.scope.slot(name).unwrap(), value);
        for (names, all) in [
            ("A B C", numbers.clone()),
            ("p q r", square(&numbers)),
            ("X Y", elements.clone()),
            ("g", square(&elements)),
        ] {
            for name in names.split(' ') {
                let density = random.f32();
                put(name, Value::set(all.iter().filter(|_| random.f32() < density).cloned().collect()));
            }
        }
        put("f", Value::set(numbers.iter().map(|x| Value::pair(x.clone(), Value::Int(random.i64(0..SIZE)))).collect()));
        put("a", Value::Int(random.i64(-2..SIZE + 2)));
        put("b", Value::Int(random.i64(-2..SIZE + 2)));
        put("e", elements[random.usize(..elements.len())].clone());
        put("U", Value::set(numbers));
        put("S", Value::set(elements));
    }

    fn compile(&self, text: &str) -> Pred {
        let parsed = rossi::parse_predicate_str(text).unwrap_or_else(|e| panic!("{text}: {e}"));
        let checked = parsed.type_check(&self.types.make_snapshot());
        Compiler::new(&self.scope)
            .predicate(&checked.typed.unwrap_or_else(|| panic!("{text}: {:?}", checked.problems)))
            .unwrap()
    }

    fn decide(&mut self, text: &str) -> Evaluated<bool> {
        let pred = self.compile(text);
        self.env.decide(&pred)
    }
}

/// Each line of `laws` holds of `rounds` random values.
fn check(laws: &str, rounds: u64) {
    let mut bench = Bench::new();
    let laws: Vec<_> = laws.trim().lines().map(|law| (law.trim(), bench.compile(law))).collect();
    for seed in 0..rounds {
        bench.draw(&mut Rng::with_seed(seed));
        for (text, law) in &laws {
            assert_eq!(bench.env.decide(law), Ok(true), "{text}, with seed {seed}");
        }
    }
}

#[test]
fn sets_form_a_boolean_algebra() {
    let laws = "A ∪ (B ∩ C) = (A ∪ B) ∩ (A ∪ C)
        A ∩ (B ∪ C) = (A ∩ B) ∪ (A ∩ C)
        A ∖ (B ∪ C) = (A ∖ B) ∩ (A ∖ C)
        ℤ ∖ (A ∩ B) = (ℤ ∖ A) ∪ (ℤ ∖ B)
        A ⊆ B ⇔ A ∪ B = B
        A ⊂ B ⇔ A ⊆ B ∧ A ≠ B
        A ⊆ B ⇔ ℙ(A) ⊆ ℙ(B)
        A ∈ ℙ1(B) ⇔ A ⊆ B ∧ A ≠ ∅
        card(A ∪ B) + card(A ∩ B) = card(A) + card(B)
        card({s ∣ s ⊆ A}) = 2 ^ card(A) ∧ card(ℙ(A)) = card(ℙ1(A)) + 1
        card(A × B) = card(A) ∗ card(B)
        union({A, B, C}) = A ∪ B ∪ C ∧ inter({A, B, C}) = A ∩ B ∩ C
        (⋃x · x ∈ A ∣ p[{x}]) = p[A]
        (⋂x · x ∈ U ∣ p[{x}]) = {y ∣ y ∈ U ∧ U × {y} ⊆ p}
        partition(A, B, C) ⇔ A = B ∪ C ∧ B ∩ C = ∅
        A ≠ ∅ ⇒ min(A) ∈ A ∧ max(A) ∈ A ∧ A ⊆ min(A) ‥ max(A)
        a ‥ b = {x ∣ a ≤ x ∧ x ≤ b}
        {x ∣ ∃y · y ∈ A ∧ x = 2 ∗ y} = {y · y ∈ A ∣ y + y}
        {x ∣ x ∈ A ∨ x = a} = A ∪ {a}";
    check(laws, 150);
}

#[test]
fn relations_obey_their_algebra() {
    let laws = "(p ; q) ; r = p ; (q ; r)
        (p ; q)∼ = q∼ ; p∼ ∧ p ; q = q ∘ p
        p ; q = {x ↦ z ∣ ∃y · x ↦ y ∈ p ∧ y ↦ z ∈ q}
        (p ; q)[A] = q[p[A]]
        dom(p∼) = ran(p) ∧ p[A] = ran(A ◁ p)
        A ◁ p = (A ◁ id) ; p ∧ p ; id = p
        partition(p, A ◁ p, A ⩤ p) ∧ partition(p, p ▷ A, p ⩥ A)
        p <+ q = (dom(q) ⩤ p) ∪ q
        (p ⊗ q) ; prj1 = dom(q) ◁ p ∧ (p ⊗ q) ; prj2 = dom(p) ◁ q
        (p ∥ q)[A × B] = p[A] × q[B]
        f = (λx · x ∈ U ∣ f(x))
        p ∈ A ↔ B ⇔ p ⊆ A × B
        p ∈ U ⇸ U ⇔ p∼ ; p ⊆ id
        p ∈ A <<-> U ⇔ dom(p) = A
        p ∈ U <->> B ⇔ ran(p) = B
        p ∈ A <<->> B ⇔ dom(p) = A ∧ ran(p) = B
        B ◁ f ∈ A → U ⇔ A = B
        A ◁ f ∈ U ⤔ U ⇔ card(f[A]) = card(A)
        A ◁ f ∈ U ⤀ B ⇔ f[A] = B
        (f ∈ U ↣ U ⇔ f ∈ U ↠ U) ∧ (f ∈ U ⤖ U ⇔ f∼ ∈ U → U)";
    check(laws, 150);
    check("card(A → B) = card(B) ^ card(A) ∧ card(A ⇸ {0, 1}) = 3 ^ card(A) ∧ card({0, 1} ↔ A) = 4 ^ card(A)", 20);
}

#[test]
fn sets_too_large_to_list_answer_exactly() {
    let laws = "a ∈ ℕ ⇔ a ≥ 0
        ℕ1 ⊂ ℕ ∧ ℕ ⊂ ℤ ∧ ℕ = ℕ1 ∪ {0} ∧ ℕ ≠ A ∧ ℕ ∈ ℙ(ℤ) ∧ ℤ ∉ ℙ(ℕ) ∧ ℕ ∉ {A}
        ¬finite(ℕ ∖ A) ∧ finite(ℕ ∖ ℕ1) ∧ finite(1 ‥ 2 ^ 80)
        min(ℕ ∖ A) = min((0 ‥ 9) ∖ A)
        card(1 ‥ 2 ^ 80) = 2 ^ 80 ∧ card(ℙ(1 ‥ 100)) = 2 ^ 100
        f ∈ ℕ ⇸ ℤ ∧ f ∉ ℕ → ℤ ∧ A ∈ ℙ(0 ‥ 10 ^ 12) ∧ {f ↦ A} ∈ (ℕ ⇸ ℕ) ⇸ ℙ(ℕ)
        (λx · x ∈ ℤ ∣ x ∗ x)(a) = a ∗ a ∧ succ(pred(a)) = a ∧ succ[A] = {x · x ∈ A ∣ x + 1}
        A ∩ {x ∣ x > a} = A ∖ (0 ‥ a)
        (ℕ × {a}) <+ f ∈ ℕ → ℤ ∧ (ℕ1 × {9}) ∪ f ∉ ℕ → ℤ ∧ (ℕ × {a}) <+ f ∉ ℤ → ℤ
        (∀i · i ∈ ℕ ⇒ ((ℕ × {3}) <+ f)(i) ≤ ((ℕ × {3}) <+ f)(i + 1)) ⇔ (∀i · i ∈ 0 ‥ 2 ⇒ f(i) ≤ f(i + 1))
        (∃i · i > a ∧ i ∉ A) ∧ ¬(∀i · i ∈ ℤ ⇒ i ≥ a)";
    check(laws, 60);
}

#[test]
fn finite_changes_to_an_endless_set_are_merged() {
    let laws = "a ∈ ((((ℕ1 ∖ A) ∪ B) ∖ C) ∪ {b}) ∩ ℤ ⇔ a = b ∨ (a ∉ C ∧ (a ∈ B ∨ (a > 0 ∧ a ∉ A)))
        (((ℕ ∖ A) ∖ B) ∪ A) ∪ B = ℕ
        U ◁ (((ℕ × {a}) <+ p) <+ q) = ((U × {a}) <+ p) <+ q";
    check(laws, 100);
    let (one, mut pool) = (|n| Value::set(vec![Value::Int(n)]), Value::rule(Rule::Interval(Some(Value::Int(0)), None)));
    let mut table = pool.product(&one(0));
    for n in 0..50 {
        pool = pool.difference(&one(n)).unwrap().union(&one(n - 1));
        table = table.overridden(&Value::set(vec![Value::pair(Value::Int(n % 2), Value::Int(n))])).unwrap();
    }
    assert_eq!(pool.to_string(), "((ℕ ∖ {49}) ∪ {-1})");
    assert_eq!(table.to_string(), "(({0, 1} ⩤ (ℕ × {0})) ∪ {0 ↦ 48, 1 ↦ 49})");
}

#[test]
fn integers_do_not_overflow() {
    let laws = "9223372036854775807 + 1 = 2 ^ 63 ∧ 2 ^ 63 > 9223372036854775807 ∧ −(2 ^ 64) < a
        (2 ^ 70 + a) − 2 ^ 70 = a ∧ (a ∗ 2 ^ 70) ÷ 2 ^ 70 = a
        (−7) ÷ 2 = −3 ∧ 7 ÷ (−2) = −3 ∧ (0 − 2 ^ 63) ÷ (−1) = 2 ^ 63
        a ≥ 0 ∧ b > 0 ⇒ a = b ∗ (a ÷ b) + a mod b";
    check(laws, 40);
}

#[test]
fn what_is_ill_defined_is_neither_true_nor_false() {
    let formulas = [
        "f(9) = 0",
        "{1 ↦ 2, 1 ↦ 3, 2 ↦ 4}(2) = 4",
        "1 ÷ 0 = 0 ∨ ⊤",
        "(−1) mod 2 = 1",
        "2 ^ (−1) = 0",
        "card(ℕ) = 0",
        "min(A ∖ A) = 0",
        "max(ℕ) = 0",
        "inter({A} ∖ {A}) = A",
        "0 ∈ U ∪ {f(9)}",
        "∀x · x ∈ 0 ‥ 9 ⇒ f(x) < 0",
        "∃x · x ∈ 0 ‥ 9 ∧ f(x) ≥ 0",
        "(λx · x ∈ ℕ ∣ x)(−1) = 0",
    ];
    let mut bench = Bench::new();
    for formula in formulas {
        assert!(matches!(bench.decide(formula).map_err(|fault| *fault), Err(Fault::IllDefined(_))), "{formula}");
    }
    let guarded = "9 ∈ dom(f) ⇒ f(9) = 0
        a = 0 ∨ a ÷ a = 1
        ∀x · x ∈ 0 ‥ 9 ∧ x ∈ dom(f) ⇒ f(x) ∈ U
        ∃x · a = 0 ∨ (x ∈ U ∧ x = 0 ÷ a)
        ∀x · x ∈ S ∧ x ∉ X ∪ (S ∖ X) ⇒ f(9) = 0
        0 ↦ 0 ∉ {x · x ≠ 0 ∣ x ↦ 1 ÷ x}";
    check(guarded, 30);
}

#[test]
fn what_has_no_range_is_not_guessed() {
    let mut bench = Bench::new();
    for formula in
        ["∀x · x ∈ ℕ ⇒ x ∗ x ≥ x", "∃x, y · x > y ∧ y > 5", "∀s · s ⊆ ℕ ⇒ finite(s)", "card({x ∣ x ∗ x = 4}) = 2"]
    {
        assert!(matches!(bench.decide(formula).map_err(|fault| *fault), Err(Fault::Unrunnable(_))), "{formula}");
    }
}

#[test]
fn paths_and_cycles_are_found_among_hundreds_of_nodes() {
    let chain = "(λx · x ∈ 1 ‥ 200 ∣ x − 1)";
    let path = |blocked| {
        format!(
            "∃t · t = {chain} ∧ (∃E · E ⊆ 0 ‥ 200 ∧ 0 ∉ E ∧ t[E] ∪ {{150}} = E ∪ {{0}} ∧ (∀o · o ∈ E ⇒ o ≠ {blocked}))"
        )
    };
    let acyclic = |more| format!("∃t · t = {chain} ∪ {more} ∧ (∀D · D ⊆ 0 ‥ 200 ∧ D ≠ ∅ ⇒ D ∖ t[D] ≠ ∅)");
    let mut bench = Bench::new();
    let answers = [path(151), path(70), acyclic("∅"), acyclic("{20 ↦ 90}")].map(|formula| bench.decide(&formula));
    assert_eq!(answers, [Ok(true), Ok(false), Ok(true), Ok(false)]);
}

/// The meaning of a formula with no plan: every bound variable runs through its whole type.
fn plainly(env: &mut Env, pred: &Pred) -> bool {
    fn some(env: &mut Env, variables: &[Variable], body: &Pred) -> bool {
        let Some((first, rest)) = variables.split_first() else { return plainly(env, body) };
        env.value(&first.whole).unwrap().list().unwrap().iter().any(|value| {
            env.set(first.slot, value.clone());
            some(env, rest, body)
        })
    }
    match pred {
        Pred::Not(inner) => !plainly(env, inner),
        Pred::And(parts) => parts.iter().all(|part| plainly(env, part)),
        Pred::Or(parts) => parts.iter().any(|part| plainly(env, part)),
        Pred::Iff(a, b) => plainly(env, a) == plainly(env, b),
        Pred::Exists(exists) => some(env, &exists.variables, &exists.body),
        atom => env.decide(atom).unwrap(),
    }
}

/// Writes random formulas over `S`.
struct Writer {
    random: Rng,
    elements: Vec<String>,
    sets: Vec<String>,
}

impl Writer {
    /// The innermost name is the likeliest.
    fn pick(random: &mut Rng, names: &[String]) -> String {
        names[if random.bool() { names.len() - 1 } else { random.usize(..names.len()) }].clone()
    }

    fn element(&mut self) -> String {
        Self::pick(&mut self.random, &self.elements)
    }

    fn set(&mut self) -> String {
        let name = Self::pick(&mut self.random, &self.sets);
        match self.random.u8(..12) {
            0 => format!("g[{}]", self.set()),
            1 | 2 => format!("({name} ∪ {})", self.set()),
            3 => format!("({} ∖ {name})", self.set()),
            4 => format!("({name} ∩ {})", self.set()),
            5 => format!("{{{}}}", self.element()),
            6 => format!("dom({name} ⩤ g)"),
            _ => name,
        }
    }

    fn quantified(&mut self, depth: u32, over_sets: bool) -> String {
        let name = format!("v{depth}");
        let (typing, outer) =
            (format!("{name} {} S", if over_sets { "⊆" } else { "∈" }), (self.sets.len(), self.elements.len()));
        if over_sets { &mut self.sets } else { &mut self.elements }.push(name.clone());
        let (first, second) = (self.predicate(depth - 1), self.predicate(depth - 1));
        self.sets.truncate(outer.0);
        self.elements.truncate(outer.1);
        let (quantifier, connective) = if self.random.bool() { ("∃", "∧") } else { ("∀", "⇒") };
        format!("({quantifier}{name} · {typing} ∧ {first} {connective} {second})")
    }

    fn predicate(&mut self, depth: u32) -> String {
        match self.random.u8(..if depth == 0 { 6 } else { 13 }) {
            0 => format!("{} ∈ {}", self.element(), self.set()),
            1 => format!("{} ∉ {}", self.element(), self.set()),
            2 => format!("{} ⊆ {}", self.set(), self.set()),
            3 => format!("{} = {}", self.set(), self.set()),
            4 => format!("{} ↦ {} ∈ g", self.element(), self.element()),
            5 => format!("{} = {}", self.element(), self.element()),
            6 => format!("¬({})", self.predicate(depth - 1)),
            7..=9 => {
                let connective = ["∧", "∨", "⇔"][self.random.usize(..3)];
                format!("({} {connective} {})", self.predicate(depth - 1), self.predicate(depth - 1))
            }
            choice => self.quantified(depth, choice == 10),
        }
    }
}

#[test]
fn sets_that_must_agree_are_compared_as_by_every_value() {
    let laws = "(∀x · x ∈ C ⇒ (x ∈ A ⇔ x ∈ B)) ⇔ A ∩ C = B ∩ C
        (∀x, y · x ∈ A ∧ y ∈ B ⇒ (x ↦ y ∈ p ⇔ x ↦ y ∈ p ∪ (q ∩ r))) ⇔ (A ◁ (q ∩ r)) ▷ B ⊆ p
        (∀y, x · y ∈ A ∧ x ∈ B ⇒ (y ∈ p[{x}] ⇔ y ∈ q[{x}])) ⇔ (B ◁ p) ▷ A = (B ◁ q) ▷ A
        (∀y, x · y ∈ A ∧ x ∈ B ∧ x ≠ y ⇒ (x ↦ y ∈ {x} ◁ p ⇔ x ↦ y ∈ q)) ⇔ (B ◁ (p ∖ id)) ▷ A = (B ◁ (q ∖ id)) ▷ A
        (∀x · x ∈ A ⇒ (x ∈ ℕ1 ⇔ x ∈ B)) ⇔ A ∖ {0} = A ∩ B
        ∀y, x · y ∈ A ∖ A ∧ x ∈ 0 ‥ 9 ⇒ (y ∈ {f(x)} ⇔ y ∈ B)";
    check(laws, 200);
    let mut bench = Bench::new();
    for formula in
        ["∀y, x · y ∈ U ∧ x ∈ 0 ‥ 9 ⇒ (y ∈ {f(x)} ⇔ y ∈ {f(x)})", "∀x · x ∈ 0 ‥ 9 ∧ f(x) ≥ 0 ⇒ (x ∈ A ⇔ x ∈ A)"]
    {
        assert!(matches!(bench.decide(formula).map_err(|fault| *fault), Err(Fault::IllDefined(_))), "{formula}");
    }
}

#[test]
fn plans_agree_with_running_through_every_value() {
    let (mut bench, mut true_ones, mut all) = (Bench::new(), 0, 0);
    for seed in 0..400 {
        let mut writer =
            Writer { random: Rng::with_seed(seed), elements: vec!["e".into()], sets: vec!["X".into(), "Y".into()] };
        let text = writer.quantified(3, seed % 3 > 0);
        let pred = bench.compile(&text);
        for _ in 0..6 {
            bench.draw(&mut writer.random);
            let expected = plainly(&mut bench.env, &pred);
            assert_eq!(bench.env.decide(&pred), Ok(expected), "{text}, with seed {seed}");
            (true_ones, all) = (true_ones + u32::from(expected), all + 1);
        }
    }
    assert!((all / 4..all * 3 / 4).contains(&true_ones), "{true_ones} of {all} are true");
}
