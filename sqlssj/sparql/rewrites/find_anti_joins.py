"""Turns `OPTIONAL { ... ?x ... } FILTER(!BOUND(?x))` into an anti join."""

from sqlssj.sparql.algebra import AntiJoin, Call, Filter, LeftJoin, Pattern, filtered


def find_anti_joins(pattern: Pattern) -> Pattern:
    match pattern:
        case Filter(LeftJoin(left, right, on), conditions):
            for condition in conditions:
                match condition:
                    case Call("!", (Call("bound", (str(variable),)),)) if (
                        variable in right.certain - left.possible
                    ):
                        rest = (each for each in conditions if each is not condition)
                        return filtered(AntiJoin(left, right, on), rest)
    return pattern
