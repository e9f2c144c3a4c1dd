"""Runs BPMN processes on SpiffWorkflow, for mod.rs.

Each line of input is a job: a `file`, and `runs`, each with the `data` to start from and a `seed`. Each line of
output has, for each run, its `steps` as [element, what it saw] and whether it `ended`, or was cut off.

A seed fixes a rank for each element, and the ready step with the best rank goes next. So a secret that changes how
much work one path has does not change the order of the others' steps.
"""

import json
import random
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeAlias

from SpiffWorkflow.bpmn import BpmnWorkflow
from SpiffWorkflow.bpmn.parser import BpmnParser
from SpiffWorkflow.bpmn.specs import BpmnProcessSpec
from SpiffWorkflow.bpmn.specs.event_definitions import MessageEventDefinition
from SpiffWorkflow.bpmn.specs.event_definitions.multiple import MultipleEventDefinition
from SpiffWorkflow.bpmn.specs.event_definitions.timer import TimerEventDefinition
from SpiffWorkflow.bpmn.specs.mixins import BoundaryEventMixin, ScriptTaskMixin
from SpiffWorkflow.bpmn.specs.mixins.events.event_types import CatchingEvent, ThrowingEvent
from SpiffWorkflow.bpmn.util import BpmnEvent
from SpiffWorkflow.task import Task
from SpiffWorkflow.util.task import TaskState

MOST_STEPS = 400
# The bound that the translation states for a boundary event that does not interrupt.
MOST_FIRINGS = 2

Event: TypeAlias = MessageEventDefinition | TimerEventDefinition


def outside_events(workflow: BpmnWorkflow, fired: Counter[str]) -> Iterator[tuple[str, Task, Event]]:
    """The timers that can expire and the messages that can arrive, as (name, task, definition)."""
    for task in workflow.get_tasks(state=TaskState.WAITING):
        spec = task.task_spec
        if not isinstance(spec, CatchingEvent):
            continue
        if isinstance(spec, BoundaryEventMixin) and fired[spec.name] >= MOST_FIRINGS:
            continue
        several = isinstance(spec.event_definition, MultipleEventDefinition)
        for definition in spec.event_definition.event_definitions if several else [spec.event_definition]:
            if isinstance(definition, Event):
                yield (definition.name if several else spec.name), task, definition


def happen(workflow: BpmnWorkflow, task: Task, definition: Event) -> None:
    if isinstance(definition, MessageEventDefinition):
        workflow.send_event(BpmnEvent(definition, {}))
    else:
        # The engine has no clock to set, so the timer's date is moved into the past.
        task.internal_data["event_value"] = "2000-01-01T00:00:00+00:00"
        workflow.refresh_timers()


def joins_early(task: Task) -> bool:
    """Whether a block's join goes on while a token is still in the block.

    The engine's inclusive join overlooks some tokens, such as one in a multi-instance task. No reading of BPMN allows
    that, so the run counts only up to there.
    """
    if not task.task_spec.name.startswith("join"):
        return False
    split = f"split{int(task.task_spec.name.removeprefix('join')) - 1}"
    inside: set[str] = set()
    open_specs = list(task.task_spec.inputs)
    while open_specs:
        spec = open_specs.pop()
        if spec.name != split and spec.name not in inside:
            inside.add(spec.name)
            open_specs += spec.inputs
    busy = TaskState.READY | TaskState.WAITING | TaskState.STARTED
    return any(other.task_spec.name in inside and other.has_state(busy) for other in task.workflow.tasks.values())


def run(
    spec: BpmnProcessSpec, subprocesses: dict[str, BpmnProcessSpec], data: dict[str, Any], seed: int
) -> dict[str, Any]:
    workflow = BpmnWorkflow(spec, subprocesses)
    workflow.task_tree.set_data(**data)
    steps: list[tuple[str, int | None]] = []
    fired: Counter[str] = Counter()

    def rank(name: str) -> float:
        return random.Random(f"{seed} {name}").random()

    def urgency(task: Task) -> float:
        # In BPMN, catching an event and reacting to it are one step, and so is the engine's own bookkeeping.
        own = task.task_spec
        return -1 if own.bpmn_id is None or isinstance(own, CatchingEvent) else rank(own.name)

    for _ in range(MOST_STEPS):
        ready = workflow.get_tasks(state=TaskState.READY)
        choices: list[tuple[float, str, Task, Event | None]] = [(urgency(t), t.task_spec.name, t, None) for t in ready]
        choices += [(rank(name), name, task, event) for name, task, event in outside_events(workflow, fired)]
        if not choices:
            return {"steps": steps, "ended": True}
        _, name, task, event = min(choices, key=lambda choice: choice[:2])
        if event is not None:
            fired[name] += 1
            happen(workflow, task, event)
            continue
        if joins_early(task):
            break
        task.run()
        own = task.task_spec
        if isinstance(own, (ScriptTaskMixin, ThrowingEvent, BoundaryEventMixin)):
            element = own.name.removesuffix(" [child]")
            steps.append((element, task.data.get(f"seen_{element}")))
    return {"steps": steps, "ended": False}


def main() -> None:
    for line in sys.stdin:
        job = json.loads(line)
        parser = BpmnParser()
        parser.add_bpmn_file(job["file"])
        spec, subprocesses = parser.get_spec("main"), parser.get_subprocess_specs("main")
        print(json.dumps([run(spec, subprocesses, each["data"], each["seed"]) for each in job["runs"]]), flush=True)


if __name__ == "__main__":
    main()
