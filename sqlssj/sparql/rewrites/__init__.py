"""Rewrites of the algebra that keep its solutions. Each looks at one node."""

from sqlssj.sparql.algebra import Pattern, bottom_up
from sqlssj.sparql.rewrites.find_anti_joins import find_anti_joins
from sqlssj.sparql.rewrites.inherit_order import inherit_order
from sqlssj.sparql.rewrites.lift_filters import lift_filters
from sqlssj.sparql.rewrites.pin_constants import pin_constants
from sqlssj.sparql.rewrites.push_filters import push_filters

REWRITES = (lift_filters, find_anti_joins, push_filters, inherit_order)


def optimise(pattern: Pattern) -> Pattern:
    def rewrite(node: Pattern) -> Pattern:
        for each in REWRITES:
            node = each(node)
        return node

    # Constants are pinned once the filters that name them have come to rest.
    return bottom_up(bottom_up(pattern, rewrite), pin_constants)
