//! A system for the model `himacf-base`: three users and a tree of entities, with the decisions
//! worked out here by walking up the tree.

use serde_json::{Map, Value, json};

const USERS: usize = 3;
const SPECIAL: [&str; 5] = ["EntitiesAR", "SubjectsAR", "UsersAR", "RolesAR", "ARolesAR"];

/// Entity 0 is the root, and the first quarter are containers.
pub struct System {
    pub entities: usize,
}

fn table(keys: impl IntoIterator<Item = impl ToString>, value: impl Fn(usize) -> Value) -> Map<String, Value> {
    keys.into_iter().enumerate().map(|(position, key)| (key.to_string(), value(position))).collect()
}

fn numbered(prefix: &str) -> Vec<String> {
    (0..USERS).map(|number| format!("{prefix}{number}")).collect()
}

impl System {
    fn containers(&self) -> usize {
        self.entities / 4
    }

    fn parent(&self, entity: usize) -> usize {
        if entity < self.containers() { (entity - 1) / 2 } else { entity % self.containers() }
    }

    pub fn name(entity: usize) -> String {
        if entity == 0 { "Root".into() } else { format!("e{entity}") }
    }

    fn owns(user: usize, entity: usize) -> bool {
        entity % USERS == user
    }

    fn all_may(right: &str, entity: usize) -> bool {
        (right == "Execute" && entity % 7 != 5) || (right == "Read" && entity.is_multiple_of(2))
    }

    fn may(&self, user: usize, right: &str, entity: usize) -> bool {
        let has = |right, entity| Self::owns(user, entity) || Self::all_may(right, entity);
        let mut path = std::iter::successors(Some(entity), |&below| (below > 0).then(|| self.parent(below)));
        has(right, entity) && path.all(|on_the_way| has("Execute", on_the_way))
    }

    /// The first line of a trace: a state in which every invariant holds.
    pub fn start(&self) -> Value {
        let entities: Vec<String> = (0..self.entities).map(Self::name).collect();
        let (containers, objects) = entities.split_at(self.containers());
        let (users, subjects) = (numbered("user"), [numbered("subject"), vec!["SRoot".into()]].concat());
        let ordinary = [numbered("ord"), vec!["CommonRole".into()]].concat();
        let admin = [numbered("adm"), SPECIAL.map(String::from).into()].concat();
        let roles = [ordinary.clone(), admin.clone()].concat();
        let admin_rights = |position: usize| {
            let mut rights: Vec<_> = roles.iter().map(|role| json!([role, "Execute"])).collect();
            match admin[position].as_str() {
                "RolesAR" => rights.extend(ordinary.iter().map(|role| json!([role, "Own"]))),
                "ARolesAR" => rights.extend(admin.iter().map(|role| json!([role, "Own"]))),
                own if position < USERS => {
                    let kept = [own, &ordinary[position], "CommonRole"];
                    rights.extend(kept.iter().flat_map(|role| [json!([role, "Read"]), json!([role, "Write"])]));
                }
                _ => {}
            }
            json!(rights)
        };
        let rights = |role: usize| {
            let held = |entity, right| Self::owns(role, entity) || (role == USERS && Self::all_may(right, entity));
            let of = |entity| ["Own", "Read", "Write", "Execute"].into_iter().filter(move |right| held(entity, right));
            json!(table(&entities, |entity| of(entity).collect()))
        };
        let sessions = |subject: usize| {
            let user = subject % USERS;
            json!({&admin[user]: "ReadA", &ordinary[user]: ["ReadA", "WriteA"], "CommonRole": ["ReadA", "WriteA"]})
        };
        json!({"state": {
            "CurrUnion": ([&users[..], &subjects, &entities, &roles].concat()),
            "UserAccs": users, "Subjects": subjects, "Entities": entities, "Objects": objects, "Containers": containers,
            "Roles": roles, "OrdRoles": ordinary, "AdmRoles": admin,
            "Direct": table(entities.iter().chain(&roles), |_| json!(true)),
            "EntityMP": table(&entities, |_| json!("Root")),
            "EntityNames": table(&entities[1..], |n| json!([[entities[self.parent(n + 1)], format!("name{}", n + 1)]])),
            "Parent": table(&containers[1..], |n| json!(entities[self.parent(n + 1)])),
            "RoleAdmRights": table(&admin, admin_rights),
            "RoleName": table(&roles, |role| json!(format!("role{role}"))),
            "RoleRights": table(&roles, rights),
            "RParents": table(&roles, |_| json!([])),
            "Shared": table(roles.iter().chain(containers), |position| json!(position < roles.len())),
            "SParent": table(&subjects[..USERS], |_| json!("SRoot")),
            "SubjectAccesses": table(&subjects, |_| json!([])),
            "SubjectAdmAccesses": table(&subjects, sessions),
            "SubjectOwner": table(&subjects[..USERS], |user| json!(ordinary[user])),
            "SubjectUser": table(&subjects, |subject| json!(users[subject % USERS])),
            "UserAdmRole": table(&users, |user| json!(admin[user])),
            "UserOrdRole": table(&users, |user| json!(ordinary[user])),
        }})
    }

    pub fn access(&self, user: usize, right: &str, entity: usize) -> Value {
        let params = json!({"subject": format!("subject{user}"), "entity": Self::name(entity)});
        let event = format!("access_{}_entity", right.to_lowercase());
        json!({"event": event, "params": params, "allowed": self.may(user, right, entity)})
    }

    /// Random requests to read and to write, each of which needs a search for a path.
    pub fn accesses(&self) -> impl Iterator<Item = Value> {
        let mut random = fastrand::Rng::with_seed(1);
        std::iter::repeat_with(move || {
            let right = if random.bool() { "Read" } else { "Write" };
            self.access(random.usize(..USERS), right, random.usize(..self.entities))
        })
    }

    /// User 0 makes an object in the root and deletes it. These events take the whole table of
    /// rights as a parameter, and the first takes a function on all of ℕ.
    pub fn create_and_delete(&self) -> [Value; 3] {
        let mut levels: Vec<Vec<String>> = Vec::new();
        for container in 0..self.containers() {
            levels.resize((container + 1).ilog2() as usize + 1, Vec::new());
            levels[(container + 1).ilog2() as usize].push(Self::name(container));
        }
        let levels: Vec<_> =
            levels.iter().enumerate().map(|(n, level)| format!("{n} ↦ {{{}}}", level.join(", "))).collect();
        let create = json!({
            "subject": "subject0", "object": "new", "parent": "Root", "name": "fresh", "role": "ord0",
            "dLabel": true, "mountPoint": "Root",
            "roleRights": "RoleRights <+ {ord0 ↦ RoleRights(ord0) ∪ {new ↦ Own}}",
            "depth": format!("(ℕ × {{∅}}) <+ {{{}}}", levels.join(", ")),
        });
        let delete = json!({
            "subject": "subject0", "entity": "new", "parent": "Root", "name": "fresh",
            "roleRights": "λr · r ∈ Roles ∣ {new} ⩤ RoleRights(r)", "subjectAccesses": "SubjectAccesses",
        });
        let step = |event, params| json!({"event": event, "params": params, "allowed": true});
        [self.access(0, "Write", 0), step("create_object", create), step("delete_entity", delete)]
    }
}
