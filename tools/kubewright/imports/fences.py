"""Applies import-boss's rules to a graph, and remembers enough of the transitive ones to apply them again cheaply."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from kubewright.imports.graph import Graph, Import, Reached
from kubewright.imports.restrictions import Refusal, Restrictions, Rule

Holders = tuple[str, ...]
"""The directories of the files whose rules apply together, nearest first."""

Memory = tuple[dict[Holders, set[str]], dict[str, frozenset[Holders]]]


class Fences:
    def __init__(self, graph: Graph, restrictions: Restrictions, memory: Memory | None = None) -> None:
        self.graph, self.restrictions = graph, restrictions
        self.memory = memory or ({}, {})
        # For some rules, the nodes from which nothing refused can be reached. For a node, the transitive inverse
        # rules of whatever can be reached from it, its own included.
        self._cleared, self._guards = self.memory
        self.holders = cache(lambda directory: restrictions.holders(directory, graph.layout))
        self.rules = cache(self._rules)
        self.judge = cache(self._judge)
        inverse = [rule for rules in restrictions.rules.values() for rule in rules if rule.inverse]
        self.any_inverse, self.any_far_inverse = bool(inverse), any(rule.transitive for rule in inverse)

    def refusal(self, holders: Holders, step: Import, *, far: bool = False) -> Refusal | None:
        """What the rules say against an import. `far` is for one that is not direct."""
        python = step.is_python
        name = self.graph.python.published(step.name) if python else self.graph.published_go(step.name)
        return self.judge(holders, name, python, False, far)

    def refused_beyond(self, holders: Holders, starts: Iterable[Import]) -> tuple[dict[str, Refusal], Reached]:
        """What transitive rules refuse among all that some imports lead to, and the way there."""
        cleared = self._cleared.setdefault(holders, set())
        reached = self.graph.reach(starts, cleared)
        verdicts = ((name, self.refusal(holders, step, far=True)) for name, (step, _) in reached.items())
        refusals = {name: refusal for name, refusal in verdicts if refusal}
        if not refusals:
            cleared.update(node for step, _ in reached.values() if (node := self.graph.target(step)) is not None)
        return refusals, reached

    def guards(self, node: str) -> frozenset[Holders]:
        """The transitive inverse rules that whoever imports a node must satisfy."""
        if node not in self._guards:
            region = [node]
            self._guards[node] = frozenset()
            for member in region:
                for _, target in self.graph.steps(member):
                    if target is not None and target not in self._guards:
                        self._guards[target] = frozenset()
                        region.append(target)
            # Python's imports may form cycles, so one pass is not always enough.
            while any([self._update_guards(member) for member in reversed(region)]):  # noqa: C419
                pass
        return self._guards[node]

    def absorb(self, directories: Iterable[str]) -> bool:
        """Take in the present imports of some directories. False if findings elsewhere may change with them."""
        for directory in directories:
            for node in {directory, *self.graph.nodes(directory)}:
                watching = [holders for holders, cleared in self._cleared.items() if node in cleared]
                steps = self.graph.steps(node) if watching or node in self._guards else []
                if any(self.refused_beyond(holders, (step for step, _ in steps))[0] for holders in watching):
                    return False
                if node in self._guards:
                    beyond = [self.guards(target) for _, target in steps if target is not None]
                    if not self._guards[node].issuperset(frozenset().union(*beyond)):
                        return False
        return True

    def _update_guards(self, node: str) -> bool:
        holders = self.holders(self.graph.directory_of(node))
        own = frozenset([holders] if self.rules(holders, True, True) else ())
        guards = own.union(*(self._guards[target] for _, target in self.graph.steps(node) if target is not None))
        changed, self._guards[node] = guards != self._guards[node], guards
        return changed

    def _rules(self, holders: Holders, inverse: bool, far: bool) -> list[Rule]:
        rules = (rule for holder in holders for rule in self.restrictions.rules[holder])
        return [rule for rule in rules if rule.inverse == inverse and (rule.transitive or not far)]

    def _judge(self, holders: Holders, name: str, python: bool, inverse: bool, far: bool) -> Refusal | None:
        rules = self.rules(holders, inverse, far)
        return self.restrictions.judge(rules, name, python=python) if rules else None
