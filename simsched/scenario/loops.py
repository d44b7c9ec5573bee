"""Loops among tasks: of dependencies, and of tasks that start each other."""

from collections.abc import Iterator, Mapping, Sequence

from simsched.scenario.errors import shorten

_MOST_SPELLED = 40


def find_loops(successors: Mapping[str, Sequence[str]]) -> Iterator[list[str]]:
    """Loops that share no member, each as its members in order. It keeps its own stack, for very long chains."""
    done: set[str] = set()
    for root in successors:
        if root in done:
            continue
        trail = {root: iter(successors[root])}
        while trail:
            name = next(reversed(trail))
            successor = next(trail[name], None)
            if successor is None:
                done.add(trail.popitem()[0])
            elif successor in trail:
                loop = [trail.popitem()[0]]
                while loop[-1] != successor:
                    loop.append(trail.popitem()[0])
                done.update(loop)
                yield loop[::-1]
            elif successor not in done and successor in successors:
                trail[successor] = iter(successors[successor])


def spell_loop(loop: list[str]) -> str:
    names = [shorten(name) for name in [*loop, loop[0]]]
    if len(names) > _MOST_SPELLED:
        half = _MOST_SPELLED // 2
        names[half:-half] = [f"({len(names) - _MOST_SPELLED:,} more)"]
    return " -> ".join(names)
