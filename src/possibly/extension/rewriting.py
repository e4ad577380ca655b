"""Writing a function so that it reuses its inputs less, which is what loosens an enclosure."""

import math
from collections import Counter, defaultdict
from functools import partial, reduce
from itertools import combinations, permutations, product

from possibly.extension.algebra import Algebra, Parts, Term
from possibly.extension.program import Program

# Longer programs are recurrences or long sums, which gain too little for the time it takes.
MOST_STEPS = 800
_LOGARITHMS = {"log": None, "log2": 2.0, "log10": 10.0}
_MOST_PHASORS = _MOST_SIDES = 8
_MOST_MONOMIALS = 40


def rewritten(program: Program) -> Program:
    """Return a program with the same outputs wherever this one is defined."""
    if len(program.steps) > MOST_STEPS or program.single_use:
        return program
    algebra = Algebra(program)
    for rule in (_phasors, _cancelled, _factored, _fused, _lengths):
        algebra.rewrite(rule)
    _group(algebra)
    return algebra.program()


def _without(parts: Parts, *nodes: int) -> list[tuple[int, int]]:
    return [part for part in parts if part[0] not in nodes]


def _operand(algebra: Algebra, node: int, op: str) -> int | None:
    term = algebra.terms[node]
    return term.parts[0][0] if term.op == op and algebra.varies[node] else None


def _factors(algebra: Algebra, node: int) -> Parts:
    return algebra.flat("product", [(node, 1)])


def _phasors(algebra: Algebra, node: int) -> int:
    """(Σ a cos φ)² + (Σ a sin φ)² = Σ a² + 2 Σ a a' cos(φ − φ'), free of a common angle."""
    terms = algebra.parts(node, "sum")
    waves = {
        op: {term: found for term, _ in terms if (found := _waves(algebra, term, op))}
        for op in ("cos", "sin")
    }
    for first, arms in waves["cos"].items():
        for second, others in waves["sin"].items():
            if arms == others and (weight := dict(terms)[first]) == dict(terms)[second]:
                pairs = [(algebra.product([(length, 2)]), 1) for length, _ in arms]
                for (a, phi), (b, psi) in combinations(arms, 2):
                    cosine = algebra.call("cos", algebra.sum([(psi, 1), (phi, -1)]))
                    pairs.append((algebra.product([(a, 1), (b, 1), (cosine, 1)]), 2))
                plain = algebra.sum([(first, 1), (second, 1)])
                square = algebra.call("meet", algebra.sum(pairs), plain)
                return algebra.sum([*_without(terms, first, second), (square, weight)])
    return node


def _waves(algebra: Algebra, square: int, op: str) -> list[tuple[int, int]]:
    """Return each a and φ of (Σ a cos φ)², or of the same in sines, and else nothing."""
    root = _root(algebra, square)
    terms = [] if root is None else algebra.flat("sum", [(root, 1)])
    arms = []
    for term, weight in terms:
        factors = _factors(algebra, term)
        waves = [at for at, power in factors if power == 1 and algebra.terms[at].op == op]
        if len(waves) != 1 or len(terms) > _MOST_PHASORS:
            return []
        length = algebra.sum([(algebra.product(_without(factors, *waves)), weight)])
        arms.append((length, algebra.terms[waves[0]].parts[0][0]))
    return sorted(arms)


def _root(algebra: Algebra, node: int) -> int | None:
    """Return a term whose square this is, if it is plainly a square."""
    halves = []
    for factor, power in algebra.parts(node, "product"):
        if power % 2 and algebra.terms[factor].op != "constant":
            return None
        halves.append((algebra.call("sqrt", factor), power) if power % 2 else (factor, power // 2))
    return algebra.product(halves)


def _cancelled(algebra: Algebra, node: int) -> int:
    """Multiply a sum out if terms then cancel, as in the determinant (a + b)(b + c) − b²."""
    terms = algebra.parts(node, "sum")
    if len(terms) < 2 or not any(weight < 0 for _, weight in terms):
        return node
    owners: dict[int, list[int]] = defaultdict(list)
    for term, weight in terms:
        if (own := _monomials(algebra, term)) is None:
            return node
        for monomial, count in own:
            owners[monomial].append(weight * count)
    if not any(algebra.varies[at] and not sum(counts) for at, counts in owners.items()):
        return node
    return algebra.sum([(monomial, sum(counts)) for monomial, counts in owners.items()])


def _monomials(algebra: Algebra, node: int) -> Parts | None:
    """Return a product of sums as a sum of products, unless that is long."""
    sums, rest = list[Parts](), []
    for factor, power in _factors(algebra, node):
        if algebra.terms[factor].op == "sum" and power > 0:
            sums += [algebra.flat("sum", [(factor, 1)])] * power
        else:
            rest.append((factor, power))
    if math.prod(map(len, sums)) > _MOST_MONOMIALS:
        return None
    found: Counter[int] = Counter()
    for chosen in product(*sums):
        factors = algebra.flat("product", [*rest, *((term, 1) for term, _ in chosen)])
        found[algebra.product(factors)] += math.prod(weight for _, weight in chosen)
    return [(monomial, count) for monomial, count in found.items() if count]


def _factored(algebra: Algebra, node: int) -> int:
    """ab + ac = a(b + c), the commonest factor first, and a divisor before any other."""
    while len(terms := algebra.parts(node, "sum")) > 1:
        factors = {term: algebra.parts(term, "product") for term, _ in terms}
        counts = Counter(
            each for own in factors.values() for each in own if algebra.varies[each[0]]
        )
        common = max(counts, key=lambda each: (counts[each], each[1] < 0), default=None)
        if common is None or counts[common] < 2:
            break
        having = {term: weight for term, weight in terms if common in factors[term]}
        rest = [
            (algebra.product(_without(factors[at], common[0])), by) for at, by in having.items()
        ]
        joint = algebra.product([common, (_factored(algebra, algebra.sum(rest)), 1)])
        fewer = algebra.sum([*_without(terms, *having), (joint, 1)])
        if len(algebra.parts(fewer, "sum")) >= len(terms):
            break
        node = fewer
    return node


def _fused(algebra: Algebra, node: int) -> int:
    """Replace a form that uses a term twice by one operation, whose enclosure is exact."""
    op, parts, _ = algebra.terms[node]
    if op == "sum":
        return _root_gap(algebra, parts) or node
    if op == "product":
        factors = _factors(algebra, node)
        for base, power in factors:
            if fused := (_share if power < 0 else _entropy)(algebra, factors, base, abs(power)):
                whole = algebra.product(fused)
                divisors = {
                    at for at, by in _factors(algebra, whole) if by < 0 and algebra.varies[at]
                }
                # What was divided out must have cancelled, or there would be a new pole.
                if divisors <= {at for at, by in factors if by < 0}:
                    return whole
    return node


def _root_gap(algebra: Algebra, terms: Parts) -> int | None:
    """√(a² + b) ± a, the root of a quadratic."""
    for (root, weight), (a, other) in permutations(terms, 2):
        if abs(weight) == abs(other) and (radicand := _operand(algebra, root, "sqrt")) is not None:
            inside, square = algebra.parts(radicand, "sum"), algebra.product([(a, 2)])
            if algebra.varies[a] and (square, 1) in inside:
                signed = algebra.sum([(a, -other // weight)])
                gap = algebra.call("root_gap", signed, algebra.sum(_without(inside, square)))
                return algebra.sum([*_without(terms, root, a), (gap, weight)])
    return None


def _share(algebra: Algebra, factors: Parts, divisor: int, power: int) -> Parts:
    """Return the factors with a/(a + b) or a/√(a² + b) as one, and else nothing."""
    radicand = _operand(algebra, divisor, "sqrt")
    terms, held = algebra.parts(divisor if radicand is None else radicand, "sum"), dict(factors)
    for term, weight in terms if len(terms) > 1 else ():
        a = algebra.sum([(term, weight)])
        top = a if radicand is None else _root(algebra, a)
        if top is None or not algebra.varies[top]:
            continue
        own = _factors(algebra, term if radicand is None else top)
        if all(held.get(at, 0) / by >= power for at, by in own if algebra.varies[at]):
            op = "share" if radicand is None else "root_share"
            share = algebra.call(op, top, algebra.sum(_without(terms, term)))
            return [*_without(factors, divisor), (top, -power), (share, power)]
    return []


def _entropy(algebra: Algebra, factors: Parts, logarithm: int, power: int) -> Parts:
    """Return the factors with x log x as one, which stays finite at zero, and else nothing."""
    op, parts, _ = algebra.terms[logarithm]
    if op not in _LOGARITHMS or not algebra.varies[logarithm]:
        return []
    x, held, base = parts[0][0], dict(factors), _LOGARITHMS[op]
    if any(held.get(at, 0) / by < power for at, by in _factors(algebra, x) if algebra.varies[at]):
        return []
    unit = [(algebra.call("log", algebra.constant(base)), -power)] if base else []
    return [*_without(factors, logarithm), (x, -power), (algebra.call("xlogx", x), power), *unit]


def _lengths(algebra: Algebra, node: int) -> int:
    """√(a² + b² + …) as a length, whose slopes never pass 1."""
    if (radicand := _operand(algebra, node, "sqrt")) is None:
        return node
    factors = algebra.parts(radicand, "product")
    units = [factor for factor in factors if algebra.terms[factor[0]].op == "constant"]
    terms = algebra.parts(algebra.product(_without(factors, *dict(units))), "sum")
    if not 1 < len(terms) <= _MOST_SIDES or any(weight != 1 for _, weight in terms):
        return node
    sides = [side for term, _ in terms if (side := _root(algebra, term)) is not None]
    if len(sides) < len(terms):
        return node
    unit = [(algebra.call("sqrt", constant), power) for constant, power in units]
    return algebra.product([*unit, (reduce(partial(algebra.call, "hypot"), sides), 1)])


def _brackets(algebra: Algebra) -> dict[int, list[tuple[Parts, int]]]:
    """Return, for each sum and product, the sets of its parts that only ever appear together."""
    uses: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for node in algebra.needed():
        for part, weight in algebra.terms[node].parts:
            uses[part].append((node, weight))
    kin: dict[Parts, list[tuple[int, int]]] = defaultdict(list)
    for part, places in uses.items():
        kinds = {algebra.terms[node].op for node, _ in places}
        if algebra.varies[part] and kinds in ({"sum"}, {"product"}):
            unit = math.gcd(*(weight for _, weight in places)) * (1 if places[0][1] > 0 else -1)
            kin[tuple((node, weight // unit) for node, weight in places)].append((part, unit))
    brackets = defaultdict(list)
    for places_, members in kin.items():
        for node, weight in places_ if len(members) > 1 else ():
            brackets[node].append((members, weight))
    return brackets  # type: ignore[return-value]


def _group(algebra: Algebra) -> None:
    """Bracket parts that act only together, as w and t do in exp(−zwt)·cos(wt)."""
    brackets, moved = _brackets(algebra), dict[int, int]()
    for node in algebra.needed():
        op, parts, number = algebra.terms[node]
        grouped = [part for members, _ in brackets[node] for part, _ in members]
        fresh = [(moved[part], weight) for part, weight in _without(parts, *grouped)]
        for members, weight in brackets[node]:
            fresh.append((algebra.joined(op, [(moved[at], by) for at, by in members]), weight))
        moved[node] = algebra.intern(Term(op, tuple(fresh), number))
    algebra.outputs = [moved[output] for output in algebra.outputs]
