//! Isolating the instances of a client from each other, where each starts its own instance of a service.

use super::{holds, leaks};

const ISOLATION: &str = "[[requirement]]; kind = 'instance-isolation'; subject = 'Client'";
const CLIENTS: [&str; 2] = [
    "pool Client { start -> ask -> hear }; ask => asked Question; tell => hear Answer",
    "box Client; Client => asked Question; tell => Client Answer",
];

fn service(tasks: &str, client: &str) -> String {
    format!(
        "pool P {{ startEvent asked +message; asked -> and -> keep -> and2 -> tell; and -> other -> and2; {tasks} }}; {client}"
    )
}

#[test]
fn a_service_that_keeps_nothing_isolates_its_clients() {
    CLIENTS.iter().for_each(|client| holds(&service("", client), ISOLATION));
}

#[test]
fn a_service_shares_its_data_unless_the_policy_gives_each_instance_its_own() {
    for client in CLIENTS {
        let diagram = service("task keep >Log; task tell <Log", client);
        leaks(&diagram, ISOLATION, "NoWriteNeutral Question Log keep");
        holds(&diagram, &format!("{ISOLATION}; per-instance = 'Log'"));
    }
}

#[test]
fn a_decision_for_one_client_is_seen_by_the_next() {
    let tasks = "asked -> xor -> mark; xor -> end; task mark <Stamp >Log; task tell <Log";
    leaks(&service(tasks, CLIENTS[1]), ISOLATION, "StrongCond Question Client2 xor_mark");
}

#[test]
fn a_host_that_starts_by_itself_is_one_for_all() {
    let diagram = format!("pool P {{ start0 -> asked -> tell }}; {}", CLIENTS[0]);
    leaks(&diagram, ISOLATION, "StrongUsage ask hear2 start0_asked");
}
