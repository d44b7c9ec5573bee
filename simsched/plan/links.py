"""Turns dependencies between tasks into runs of upstream instances."""

from typing import NamedTuple

import numpy as np

from simsched.plan import matching
from simsched.plan.arrays import Flags, Ints, ranges, slices, starts_of
from simsched.plan.instances import Layout
from simsched.plan.limits import Limits
from simsched.plan.sources import Sources
from simsched.plan.timeline import NO_CYCLE, Timeline
from simsched.scenario import Scenario

# CHAIN is a self-dependency's need: success, passing over instances that were missed or skipped.
SUCCESS, NO_FAILURE, END, FAILURE, CHAIN = range(5)
NEEDS = {"success": SUCCESS, "no_failure": NO_FAILURE, "end": END, "failure": FAILURE}
MATCHES: dict[str | None, int] = {None: matching.BY_CYCLES}
MATCHES |= {name: rule for rule, name in enumerate(matching.RULES)}
AT_A_TIME = 1 << 13


class Links(NamedTuple):
    """The instance at `position` waits for `size` instances from `first` on. Both are positions in the layout."""

    position: Ints
    first: Ints
    size: Ints
    rule: Ints
    need: Ints

    def only(self, keep: Flags) -> "Links":
        return Links._make(column[keep] for column in self)


class LooseEnds(NamedTuple):
    position: Ints  # of instances with upstream instances outside the simulated days
    outside: Ints  # how many
    unneeded: Ints  # positions that need a failure from upstream instances that are not there to fail


class Answers:
    """Each distinct dependency, matched once for all the tasks that share it. Far smaller than the links it gives."""

    def __init__(
        self, scenario: Scenario, sources: Sources, timeline: Timeline, layout: Layout, limits: Limits
    ) -> None:
        self._scenario, self._layout = scenario, layout
        questions, (self._task, self._upstream, question, self._need) = _questions(scenario, sources, timeline)
        self._sizes = layout.sizes[self._task]
        limits.check_edges(int(self._sizes.sum()), scenario)

        series, *details = questions
        sizes = (layout.end_row - layout.first_row)[series]
        rows, asking = ranges(layout.first_row[series], sizes), np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        self._first, self._size, self._absent = np.empty((3, len(rows)), np.int32)
        self._rule = np.empty(len(rows), np.uint8)
        for some in slices(len(rows), AT_A_TIME):
            asked = matching.Asked(rows[some].astype(np.int64), *(column.take(asking[some]) for column in details))
            first, end, self._rule[some] = matching.match(timeline, asked)
            low, high = layout.first_row[asked.upstream], layout.end_row[asked.upstream]
            self._size[some] = size = np.clip(end, low, high) - np.clip(first, low, high)
            self._first[some], self._absent[some] = np.maximum(first - low, 0), end - first - size
        starts = starts_of(sizes)
        limits.check_edges(int(np.diff(starts_of(self._size)[starts])[question].sum()), scenario)
        self._first_answer = starts[question]

    def links(self) -> Links:
        answer, position, need = self._spread()
        first = np.repeat(self._layout.starts[self._upstream].astype(np.int32), self._sizes) + self._first[answer]
        links = Links(position, first, self._size[answer], self._rule[answer], need)
        return _with_children(self._scenario, self._layout, links.only(links.size > 0))

    def loose_ends(self) -> LooseEnds:
        answer, position, need = self._spread()
        absent = self._absent[answer]
        unneeded = position[(need == FAILURE) & ((absent > 0) | (self._size[answer] == 0))]
        return LooseEnds(position[absent > 0], absent[absent > 0], unneeded)

    def _spread(self) -> tuple[Ints, Ints, Ints]:
        """For each dependency of each instance: its answer, the instance's position, and its need."""
        sizes = self._sizes
        answer, position = ranges(self._first_answer, sizes), ranges(self._layout.starts[self._task], sizes)
        return answer, position, np.repeat(self._need.astype(np.uint8), sizes)


def _questions(scenario: Scenario, sources: Sources, timeline: Timeline) -> tuple[Ints, Ints]:
    """The distinct questions for matching, and for each dependency its tasks, its question and its need."""
    tasks, due = scenario.tasks, sources.due
    facts = {name: (k, due[name].series, task.self_dependent) for k, (name, task) in enumerate(tasks.items())}
    questions: dict[tuple[int, ...], int] = {}
    dependencies: list[int] = []
    for (name, task), (number, series, chained) in zip(tasks.items(), facts.values(), strict=True):
        for dependency in task.depends_on:
            upstream, upstream_series, upstream_chained = facts[dependency.task]
            kind, match = matching.SAME_CYCLE, MATCHES[dependency.match]
            if dependency.offset is not None:
                kind = matching.OFFSET
            elif dependency.cycle == "previous":
                kind = matching.PREVIOUS_CYCLE
            elif dependency.task == due[name].leader and not dependency.match:
                if series != upstream_series and len(sources.series[series].sources) == 1:
                    match = matching.LATEST  # its own `valid_from` may cut a day short, and so put its places out
                elif timeline.cycle[series] == NO_CYCLE:
                    match = matching.ONE_TO_ONE  # two of the leader's instances may be due at one moment
            question = (series, upstream_series, kind, match, dependency.offset or 0, chained, upstream_chained)
            dependencies += number, upstream, questions.setdefault(question, len(questions)), NEEDS[dependency.needs]
        if chained:
            question = (series, series, matching.SELF_DEPENDENT, matching.BY_CYCLES, 0, True, True)
            dependencies += number, number, questions.setdefault(question, len(questions)), CHAIN
    return np.array(list(questions), np.int64).reshape(-1, 7).T, np.array(dependencies, np.int64).reshape(-1, 4).T


def _with_children(scenario: Scenario, layout: Layout, links: Links) -> Links:
    """Add the edges of `after_children`: from a dependant back to the instance after its last match."""
    waits = np.array([task.after_children for task in scenario.tasks.values()], np.bool_)
    if not waits.any():
        return links
    has_next = np.repeat(waits, layout.sizes)
    has_next[layout.starts[1:][layout.sizes > 0] - 1] = False
    last = links.first + links.size - 1
    children = has_next[last] & (links.rule < matching.OFFSET)
    count = int(children.sum())
    rule, need = np.full(count, matching.AFTER_CHILDREN, np.uint8), np.full(count, SUCCESS, np.uint8)
    # A handler that was not needed is skipped, and is done all the same.
    need[links.need[children] == FAILURE] = NO_FAILURE
    back = Links(last[children] + 1, links.position[children], np.ones(count, np.int32), rule, need)
    return Links._make(np.concatenate(columns) for columns in zip(links, back, strict=True))
