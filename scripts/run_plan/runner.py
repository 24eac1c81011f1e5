"""Follows a plan, whole or a step at a time."""

import gc
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .externals import is_given, literal, read_stored, stored_file
from .plan_file import STORED, Fields, inside, read_plan, uses_torch
from .runtimes import Runtime, Shard, load_shard, running


class Runner:
    """Follows a plan, whole or a step at a time, and carries its state from run to run.

    One shard is loaded at a time, unless `keep_loaded` is set. `state` holds the buffers that the last
    finished run left, by name. A damaged plan, or a call that does not fit the plan, raises ValueError.
    """

    def __init__(
        self,
        path: Path | str,
        runtime: Runtime | None = None,
        state: dict[str, Any] | None = None,
        keep_loaded: bool = False,
    ) -> None:
        self.plan, self.folder = read_plan(Path(path))
        self.state = {} if state is None else state
        self._runtime, self._keep_loaded = runtime, keep_loaded
        self._for_torch = uses_torch(self.plan)
        self._externals: dict[str, Fields] = {given["tensor"]: given for given in self.plan["externals"]}
        for shard in self.plan["shards"]:
            if not (self.folder / shard["model"]).is_file():
                raise ValueError(f"{self.folder / shard['model']} is missing")
        for external in self._externals.values():
            if external["kind"] in STORED:
                stored_file(self.folder, external, self._for_torch)
        states = [given for given in self._externals.values() if given["kind"] == "state"]
        uses = Counter(state["name"] for state in states)  # Two models may each have a "cache".
        self._state_keys = {s["tensor"]: s["name"] if uses[s["name"]] == 1 else s["tensor"] for s in states}
        self._output_names: dict[str, list[str]] = defaultdict(list)
        for port in self.plan["outputs"]:
            self._output_names[port["tensor"]].append(port["name"])
        self._constants: dict[str, Any] = {}
        self._loaded: dict[str, Shard] = {}
        self._rewind()

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        """One whole run. `inputs` are the externals that the caller gives, in the plan's order."""
        if self._position > 0:
            raise ValueError("a run is under way: call next_run or reset first")
        wanted = [tensor for tensor, external in self._externals.items() if is_given(external)]
        if len(wanted) != len(inputs):
            raise ValueError(f"the plan takes {len(wanted)} inputs, but {len(inputs)} were given")
        for tensor, given in zip(wanted, inputs, strict=True):
            self._bind(tensor, given)
        self.run()
        outputs = self.outputs()
        self.next_run()
        return outputs

    def supply(self, name: str, value: Any) -> None:
        """Gives a value to the first input of this name that has none, or to a tensor such as "t3"."""
        queue = self._awaited.get(name, deque())
        while queue and (queue[0] in self._live or queue[0] in self._dead):
            queue.popleft()
        tensor = queue[0] if queue else name
        if tensor not in self._externals or not is_given(self._externals[tensor]) or tensor in self._dead:
            raise ValueError(f"this run awaits no input called '{name}'")
        self._bind(tensor, value)

    @property
    def upcoming(self) -> Fields | None:
        """The action that runs next, or None at the end of a run."""
        actions: list[Fields] = self.plan["actions"]
        return actions[self._position] if self._position < len(actions) else None

    def run(self, phase: str | None = None, step: int | None = None) -> None:
        """Runs the actions that are left, or as long as they are of this phase and this step."""
        if (phase is not None or step is not None) and not self._is_upcoming(phase, step):
            if not (action := self.upcoming):
                raise ValueError("the run is over: call next_run or reset")
            raise ValueError(f"what comes next is step {action['step']} of the phase '{action['phase']}'")
        while self._is_upcoming(phase, step):
            self._run_action(self.plan["actions"][self._position])

    def get(self, name: str) -> Any:
        """The newest tensor that the plan's outputs, a shard's outputs or the inputs call `name`, or a
        tensor such as "t3". A result that no action reads lives until the next step begins."""
        return self._value(self._named.get(name, name))

    def outputs(self) -> list[Any]:
        return [self._value(port["tensor"]) for port in self.plan["outputs"]]

    def next_run(self) -> None:
        """Goes from the end of a run to the start of the next, with each state at its next value."""
        if self.upcoming:
            raise ValueError("the run is not over: finish it, or call reset")
        keys = self._state_keys.items()
        self.state.update({key: self._value(self._externals[tensor]["next"]) for tensor, key in keys})
        self._rewind()

    def reset(self) -> None:
        """Goes back to the start from anywhere, with each state at its first value."""
        self.state.clear()
        self._rewind()

    def _rewind(self) -> None:
        self._position = 0
        self._live: dict[str, Any] = {}
        self._dead: set[str] = set()
        self._unread: list[str] = []
        self._named: dict[str, str] = {}
        self._awaited: dict[str, deque[str]] = defaultdict(deque)
        for tensor, external in self._externals.items():
            if is_given(external):
                self._awaited[external["name"]].append(tensor)

    def _bind(self, tensor: str, given: Any) -> None:
        external = self._externals[tensor]
        if external["kind"] == "input" and "value" in external and repr(given) != repr(literal(external)):
            raise ValueError(f"the export fixed {external['name']} to {external['value']!r}, not {given!r}")
        self._live[tensor] = given
        self._named[external["name"]] = tensor

    def _value(self, tensor: str) -> Any:
        if tensor not in self._live:
            if tensor in self._dead or tensor not in self._externals:
                raise ValueError(f"'{tensor}' is not alive: it has been released, or not made yet")
            self._live[tensor] = self._first_value(self._externals[tensor])
        return self._live[tensor]

    def _first_value(self, external: Fields) -> Any:
        tensor, kind = external["tensor"], external["kind"]
        if kind == "literal" or (kind == "input" and "value" in external):
            return literal(external)
        if kind not in STORED:
            raise ValueError(f"the {kind} '{external['name']}' ({tensor}) has not been supplied")
        if kind == "state":
            key = self._state_keys[tensor]
            if key not in self.state:
                return read_stored(self.folder, external, self._for_torch)
            kept = self.state[key]
        else:
            if tensor not in self._constants:
                self._constants[tensor] = read_stored(self.folder, external, self._for_torch)
            kept = self._constants[tensor]
        return kept.clone() if hasattr(kept, "clone") else kept  # A torch shard may write to its inputs.

    def _is_upcoming(self, phase: str | None, step: int | None) -> bool:
        action = self.upcoming
        return action is not None and phase in (None, action["phase"]) and step in (None, action["step"])

    def _call(self, action: Fields, inputs: list[Any]) -> Sequence[Any]:
        model = action["model"]
        if self._runtime:
            return self._runtime(inside(self.folder, model), inputs)
        if model not in self._loaded:
            self._unload()
            self._loaded[model] = load_shard(inside(self.folder, model))
        return self._loaded[model](action, inputs)

    def _unload(self) -> None:
        if self._loaded and not self._keep_loaded:
            self._loaded.clear()
            if self._for_torch:
                gc.collect()  # A loaded program refers to itself, so only the collector frees its weights.

    def _release(self, tensors: Sequence[str]) -> None:
        for tensor in tensors:
            self._live.pop(tensor, None)
            self._dead.add(tensor)

    def _run_action(self, action: Fields) -> None:
        inputs = [self._value(port["tensor"]) for port in action["inputs"]]
        before = self.plan["actions"][self._position - 1]
        if not self._is_upcoming(before["phase"], before["step"]):
            self._release(self._unread)
            self._unread.clear()
        with running(self.folder / action["model"]):
            results, ports = self._call(action, inputs), action["outputs"]
        if len(results) != len(ports):
            raise ValueError(
                f"{action['model']} gave {len(results)} outputs, but the plan lists {len(ports)}"
            )
        for port, result in zip(ports, results, strict=True):
            tensor = port["tensor"]
            self._live[tensor] = result
            self._named |= dict.fromkeys([port["name"], *self._output_names.get(tensor, ())], tensor)
        made = {port["tensor"] for port in ports}
        self._unread += [tensor for tensor in action["release"] if tensor in made]
        self._release([tensor for tensor in action["release"] if tensor not in made])
        self._position += 1
        if not self.upcoming:
            self._unload()


def run_plan(
    path: Path, inputs: Sequence[Any], runtime: Runtime | None = None, state: dict[str, Any] | None = None
) -> list[Any]:
    """Runs a plan.json, or the one in a folder. Inputs and outputs are flat, in the model's order.

    `state` carries the buffers that the model rewrites: pass one dict, at first empty, to every call.
    Raises ValueError if the plan is damaged, or if the inputs do not fit it.
    """
    return Runner(path, runtime, state)(inputs)
