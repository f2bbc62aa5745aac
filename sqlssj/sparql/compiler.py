"""Compiles the algebra to relations, node by node."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sqlssj.sparql import algebra
from sqlssj.sparql.aggregates import grouped, over_no_rows
from sqlssj.sparql.algebra import (
    Alternatives,
    AntiJoin,
    Call,
    Closure,
    Exists,
    Expression,
    Extend,
    Filter,
    Graph,
    Group,
    Join,
    LeftJoin,
    Minus,
    Order,
    Pattern,
    Select,
    Triple,
    Values,
    Variable,
    existence_tests,
    is_volatile,
    variables_of,
)
from sqlssj.sparql.closures import closure
from sqlssj.sparql.correlation import as_join, keyed
from sqlssj.sparql.join_order import JoinPlanner, where
from sqlssj.sparql.joins import Kind, join, lacks_key, shared_variables
from sqlssj.sparql.lookups import encoded, evaluated
from sqlssj.sparql.modifiers import modified
from sqlssj.sparql.plan import Plan, Relation
from sqlssj.sparql.scans import inline_data, named_graphs, scans
from sqlssj.sparql.scope import ActiveGraph, Scope, hints_from
from sqlssj.sparql.terms import TRUE, Term
from sqlssj.sparql.unions import union
from sqlssj.sparql.values import constant

_WORTH_A_HINT = 20  # how many times fewer values a hint must have than the scan that it narrows


class Compiler:
    def __init__(self, plan: Plan, named: tuple[int, ...] | None) -> None:
        """`named` holds the graphs that GRAPH can see, or None for all."""
        self._plan = plan
        self._named = named

    def select(self, node: Select, scope: Scope) -> tuple[Relation, Order]:
        sliced = node.limit is not None or node.offset > 0
        projected = frozenset(node.variables)
        needed = projected if node.distinct else projected & scope.needed
        inner = Scope(
            scope.graph,
            needed.union(scope.graph.variables, dict(node.order)),
            counted=(scope.counted or sliced) and not node.distinct,
            hints={} if sliced else scope.hinted_only(projected).hints,
        )
        return modified(self._plan, node, self.relation(node.pattern, inner), scope.graph.variables)

    def relation(self, node: Pattern, scope: Scope) -> Relation:
        match node:
            case Join(members):
                relation = self._join(members, (), scope)
            case Filter(inner, conditions):
                relation = self._filter(inner, conditions, scope)
            case Alternatives(members):
                relation = union(self._plan, [self.relation(each, scope) for each in members])
            case LeftJoin() | AntiJoin() | Minus():
                relation = self._one_sided(node, scope)
            case Extend():
                relation = self._extend(node, scope)
            case Graph():
                relation = self._graph(node, scope)
            case Group():
                relation = self._group(node, scope)
            case Select():
                relation = self.select(node, scope)[0].keeping(
                    [*node.variables, *scope.graph.variables]
                )
                relation = join(self._plan, relation, scope.seed) if scope.seed else relation
            case _:
                relation = self._join([node], (), scope)
        return relation.keeping(scope.needed)

    def _filter(self, inner: Pattern, conditions: Sequence[Expression], scope: Scope) -> Relation:
        volatile = is_volatile(*conditions)
        late = [
            c
            for c in conditions
            if not isinstance(inner, Join) or existence_tests(c) or is_volatile(c)
        ]
        below = replace(scope.needing(variables_of(*late)), counted=scope.counted or volatile)
        if isinstance(inner, Join):
            relation = self._join(inner.members, [c for c in conditions if c not in late], below)
        else:
            relation = self.relation(inner, below)
        return self._filtered(relation, late, scope)

    def _join(
        self, members: Sequence[Pattern], conditions: Sequence[Expression], scope: Scope
    ) -> Relation:
        plan = self._plan
        triples = [each for each in members if isinstance(each, Triple)]
        others = [each for each in members if not isinstance(each, Triple | Values)]
        relations = scans(plan, triples, scope.graph)
        if len(members) > 1:
            relations = [self._narrowed(each, scope) for each in relations]
        relations += (inline_data(plan, each) for each in members if isinstance(each, Values))
        relations += [scope.seed] if scope.seed else []
        if scope.graph.variable and not triples and not others:
            relations.append(named_graphs(plan, scope.graph))
        planner = JoinPlanner(plan, conditions, scope.needed, scope.counted)
        if not others:
            planner.add(relations)
            return planner.result()

        read = [v for each in members for v in each.possible]
        linking = {v for v, uses in Counter(read).items() if uses > 1}
        inner = scope.needing(linking | variables_of(*conditions))
        # A path is walked from the values that the rest of the group leaves, so it comes last.
        paths = [each for each in others if _has_closure(each)]
        few = max(plan.source.term_count**0.5, _WORTH_A_HINT)
        small = [plan.shared(each) if each.rows < few else each for each in relations]
        hints = hints_from(*(each for each in small if each.tables in plan.steps))
        hinted = replace(inner, hints={**scope.hints, **hints})
        relations = small + [
            self.relation(each, hinted) for each in others if not any(each is p for p in paths)
        ]
        for path in paths:
            planner.expect(path.possible)
        planner.add(relations)
        nodes = variables_of(*(end for each in triples for end in (each.subject, each.object)))
        while paths:
            planner.relations = [plan.shared(each) for each in planner.relations]
            hints = {**scope.hints, **hints_from(*planner.relations)}
            path = paths.pop(max(range(len(paths)), key=lambda n: _anchoring(paths[n], hints)))
            if isinstance(path, Closure):
                ends = frozenset([path.source, path.target, *scope.graph.variables])
                edges = self.relation(path.pattern, Scope(scope.graph, ends, counted=False))
                relation = closure(plan, path, edges, scope.graph, hints, nodes)
            else:
                relation = self.relation(path, replace(inner, hints=hints))
            planner.expect(path.possible, -1)
            planner.add([relation])
        return planner.result()

    def _narrowed(self, scan: Relation, scope: Scope) -> Relation:
        """The scan less the rows that a far smaller relation outside the group rules out."""
        for variable, hint in scope.hints.items():
            if variable in scan.columns and hint.rows * _WORTH_A_HINT < scan.spread(variable):
                known = encoded(self._plan, hint.keeping([variable]), variable)
                return join(self._plan, scan, known, "semi")
        return scan

    def _one_sided(self, node: LeftJoin | AntiJoin | Minus, scope: Scope) -> Relation:
        conditions = algebra.expressions(node)
        linking = (node.left.possible & node.right.possible) | variables_of(*conditions)
        left = self.relation(node.left, scope.needing(linking))
        if isinstance(node, LeftJoin):
            return self._matched(left, node.right, "left", conditions, scope.needing(linking))
        right = replace(scope, needed=linking | scope.context, counted=False)
        if isinstance(node, AntiJoin):
            return self._matched(left, node.right, "anti", conditions, right)
        return self._minus(left, node.right, linking, right)

    def _beside(self, left: Relation, pattern: Pattern, scope: Scope) -> tuple[Relation, Relation]:
        """The left side, and a right side that may leave out what cannot match it."""
        if isinstance(pattern, Join) and [type(each) for each in pattern.members] == [Triple]:
            return left, self.relation(pattern, scope)
        left = self._plan.shared(left)
        return left, self.relation(pattern, replace(scope, hints=hints_from(left)))

    def _matched(
        self,
        left: Relation,
        pattern: Pattern,
        kind: Kind,
        conditions: Sequence[Expression],
        scope: Scope,
    ) -> Relation:
        return self._combined(*self._beside(left, pattern, scope), kind, conditions, scope)

    def _combined(
        self,
        left: Relation,
        right: Relation,
        kind: Kind,
        conditions: Sequence[Expression],
        scope: Scope,
    ) -> Relation:
        """A left, semi or anti join. One that SQL cannot hash or state finds its matches first."""
        tests = [each for each in conditions if existence_tests(each)]
        if not tests and not lacks_key(left, right):
            return join(self._plan, left, right, kind, conditions)
        left, seeds, key = keyed(
            self._plan, left, {*right.columns, *variables_of(*conditions), *scope.context}
        )
        matches = join(self._plan, seeds, right, "inner", [c for c in conditions if c not in tests])
        matches = self._filtered(matches, tests, scope)
        return join(
            self._plan,
            left,
            matches.keeping([key, *(right.columns if kind == "left" else ())]),
            kind,
        )

    def _minus(
        self, left: Relation, pattern: Pattern, linking: frozenset[Variable], scope: Scope
    ) -> Relation:
        """An anti join in which a match must also have some variable bound on both sides."""
        left, right = self._beside(left, pattern, scope)
        replaced = {v for v in scope.context if not scope.seed or scope.seed.binds(v)}
        shared = [v for v in shared_variables(left, right) if v in linking - replaced]
        if not shared:
            return left
        if any(left.binds(each) and right.binds(each) for each in shared):
            return join(self._plan, left, right, "anti")
        copies = [{each: self._plan.fresh(each) for each in shared} for _ in (left, right)]
        left, right = (
            side.having({**side.columns, **{copy: side.columns[v] for v, copy in names.items()}})
            for side, names in zip((left, right), copies, strict=True)
        )
        overlaps = (
            Call("&&", tuple(Call("bound", (names[v],)) for names in copies)) for v in shared
        )
        return self._combined(left, right, "anti", [Call("||", tuple(overlaps))], scope)

    def _filtered(
        self, relation: Relation, conditions: Sequence[Expression], scope: Scope
    ) -> Relation:
        tests = [each for each in conditions if existence_tests(each)]
        relation = where(self._plan, relation, [each for each in conditions if each not in tests])
        for test in tests:
            negated = isinstance(test, Call) and test.name == "!"
            exists = test.arguments[0] if isinstance(test, Call) and negated else test
            outer = frozenset(relation.columns)
            if (
                isinstance(exists, Exists)
                and not scope.seed
                and (plain := as_join(exists.pattern, outer))
            ):
                pattern, on = plain
                inner = Scope(scope.graph, outer | variables_of(*on), counted=False)
                relation = self._matched(
                    relation, pattern, "anti" if negated else "semi", on, inner
                )
            else:
                relation, test = self._marked(relation, test, scope)
                relation = where(self._plan, relation, [test])
        return relation

    def _marked(
        self, relation: Relation, expression: Expression, scope: Scope
    ) -> tuple[Relation, Expression]:
        """The relation with a column for each EXISTS, and the expression reading those instead."""
        marks = {test: self._plan.fresh("exists") for test in existence_tests(expression)}
        for test, mark in marks.items():
            relation, seeds, key = keyed(
                self._plan, relation, test.pattern.mentioned.union(scope.graph.variables)
            )
            inner = Scope(scope.graph, frozenset(seeds.columns), False, hints_from(seeds), seeds)
            found = self._plan.distinct(self.relation(test.pattern, inner).keeping([key]))
            relation = join(
                self._plan, relation, found.having({**found.columns, mark: constant(TRUE)}), "left"
            )

        def read(leaf: Expression) -> Expression:
            return Call("bound", (marks[leaf],)) if isinstance(leaf, Exists) else leaf

        return relation, algebra.with_leaves(expression, read) if marks else expression

    def _extend(self, node: Extend, scope: Scope) -> Relation:
        variable = node.variable
        below = scope.hinted_only(node.pattern.possible)
        if variable not in scope.needed:
            return self.relation(node.pattern, below)
        below = replace(
            below.needing(variables_of(node.expression)),
            counted=scope.counted or is_volatile(node.expression),
        )
        relation, expression = self._marked(
            self.relation(node.pattern, below), node.expression, scope
        )
        return self._bound(relation, variable, expression)

    def _bound(self, relation: Relation, variable: Variable, expression: Expression) -> Relation:
        """Binds the variable. Where an outer solution has done so, the values must agree."""
        if variable in relation.columns:
            relation = self._bound(relation, new := self._plan.fresh(variable), expression)
            unbound = (Call("!", (Call("bound", (each,)),)) for each in (variable, new))
            relation = where(
                self._plan, relation, [Call("||", (*unbound, Call("sameterm", (variable, new))))]
            )
            expression = new if relation.binds(new) else Call("coalesce", (variable, new))
        relation, value = evaluated(self._plan, relation, lambda each: each.value(expression))
        return self._plan.extended(
            relation, {variable: value}, f"with_{variable.partition('#')[0]}"
        )

    def _graph(self, node: Graph, scope: Scope) -> Relation:
        ids = self._named
        if isinstance(node.name, Term):
            name = self._plan.id(node.name)
            ids = (name,) if ids is None or name in ids else ()
        graph = ActiveGraph(ids, each := self._plan.fresh("graph"))
        below = replace(scope.needing([each, *variables_of(node.name)]), graph=graph)
        relation = self.relation(node.pattern, below)
        if isinstance(node.name, str):
            relation = self._bound(relation, node.name, each)
        relation = relation.keeping(scope.needed)
        if scope.graph.variable:
            return join(self._plan, relation, named_graphs(self._plan, scope.graph))
        return relation

    def _group(self, node: Group, scope: Scope) -> Relation:
        node = replace(
            node, aggregates=tuple(each for each in node.aggregates if each[0] in scope.needed)
        )
        keys = [*node.keys, *scope.graph.variables]
        functions = [each for _, each in node.aggregates]
        needed = variables_of(*algebra.expressions(node)).union(keys, dict(node.order))
        if any(each.argument is None and each.distinct for each in functions):
            needed |= node.pattern.possible
        counted = is_volatile(*algebra.expressions(node)) or any(
            not each.distinct and each.name not in ("min", "max", "sample") for each in functions
        )
        below = Scope(scope.graph, needed, counted, scope.hinted_only(frozenset(node.keys)).hints)
        relation = self.relation(node.pattern, below)
        aggregates = []
        for name, each in node.aggregates:
            if each.argument is not None:
                relation, argument = self._marked(relation, each.argument, below)
                each = replace(each, argument=argument)
            aggregates.append((name, each))
        groups = grouped(self._plan, replace(node, aggregates=tuple(aggregates)), relation, keys)
        if node.keys or not scope.graph.variable:
            return groups
        idle = join(self._plan, named_graphs(self._plan, scope.graph), groups, "anti")
        return union(self._plan, [groups, join(self._plan, idle, over_no_rows(node))])


def _has_closure(pattern: Pattern) -> bool:
    return any(isinstance(each, Closure) for each in algebra.descendants(pattern))


def _anchoring(pattern: Pattern, hints: dict[Variable, Relation]) -> int:
    """2 if a path in the pattern has a constant end, 1 if it has a known variable, or else 0."""
    paths = [each for each in algebra.descendants(pattern) if isinstance(each, Closure)]
    if any(isinstance(end, Term) for each in paths for end in (each.subject, each.object)):
        return 2
    return int(not pattern.possible.isdisjoint(hints))
