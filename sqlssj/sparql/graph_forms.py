"""CONSTRUCT and DESCRIBE, whose solutions are triples."""

from collections.abc import Sequence
from dataclasses import replace

from sqlssj.quoting import literal
from sqlssj.sparql.algebra import Call, Closure, Node, Triple, filtered, join
from sqlssj.sparql.closures import closure
from sqlssj.sparql.compiler import Compiler
from sqlssj.sparql.join_order import where
from sqlssj.sparql.joins import join as join_relations
from sqlssj.sparql.lookups import encoded
from sqlssj.sparql.plan import NOTHING, Plan, Relation
from sqlssj.sparql.scans import scans
from sqlssj.sparql.scope import ActiveGraph, Scope
from sqlssj.sparql.terms import Term
from sqlssj.sparql.unions import union
from sqlssj.sparql.values import ERROR, Value, constant, textual

TRIPLE = ("subject", "predicate", "object")
_WELL_FORMED = (
    Call("!", (Call("isliteral", ("subject",)),)),
    Call("isiri", ("predicate",)),
    Call("bound", ("object",)),
)


def constructed(plan: Plan, solutions: Relation, template: Sequence[Triple]) -> Relation:
    """The distinct, well-formed instances of the template."""
    nodes = list(
        dict.fromkeys(node for triple in template for node in triple if isinstance(node, Term))
    )
    if blanks := [node for node in nodes if node.kind == "blank"]:
        label = replace(textual("string", "replace(uuid()::VARCHAR, '-', '')"), certain=True)
        solutions = plan.extended(solutions, {(name := plan.fresh("solution")): label}, "labelled")
        made = {
            node.text: replace(
                textual("blank", f"({literal(f'_:n{n}_')} || {solutions.columns[name].sql})"),
                certain=True,
            )
            for n, node in enumerate(blanks)
        }
        solutions = plan.extended(
            solutions, {f"{text}#": value for text, value in made.items()}, "with_blank_nodes"
        )
    plan.look_up(node for node in nodes if node.kind != "blank")
    solutions = plan.shared(solutions)

    def value(node: Node) -> Value:
        if isinstance(node, Term) and node.kind != "blank":
            return constant(node)
        return solutions.columns.get(node if isinstance(node, str) else f"{node.text}#", ERROR)

    instances = [
        solutions.having(dict(zip(TRIPLE, map(value, each), strict=True))) for each in template
    ]
    valid = [where(plan, each, _WELL_FORMED) for each in instances]
    return plan.distinct(union(plan, valid)) if valid else NOTHING


def described(
    compiler: Compiler, plan: Plan, solutions: Relation, nodes: Sequence[Node], graph: ActiveGraph
) -> Relation:
    """The triples about each resource, and about the blank nodes that those lead to."""
    solutions = plan.shared(solutions)
    named = [
        Relation({"resource": constant(node)})
        if isinstance(node, Term)
        else solutions.having({"resource": solutions.columns[node]})
        for node in nodes
        if isinstance(node, Term) or solutions.columns.get(node, ERROR).kinds
    ]
    if not named:
        return NOTHING
    resources = union(
        plan,
        [
            plan.extended(
                each, {"resource": plan.materialised(each.columns["resource"])}, "resource"
            )
            for each in named
        ],
    )
    resources = plan.shared(encoded(plan, resources, "resource"))
    to_blank = filtered(join(Triple("from", "by", "to")), [Call("isblank", ("to",))])
    edges = compiler.relation(to_blank, Scope(graph, frozenset(["from", "to"]), counted=False))
    path = Closure("resource", "subject", to_blank, "from", "to", reflexive=True, transitive=True)
    reached = closure(plan, path, edges, graph, {"resource": resources}, frozenset(["resource"]))
    [triples] = scans(plan, [Triple(*TRIPLE)], graph)
    return join_relations(plan, triples, reached.keeping(["subject"]), "semi")
