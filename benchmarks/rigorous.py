"""A rigorous peer for ranges: best-first branch and bound on codac's enclosures.

Importing codac leaves a process rounding upward, so `ranges` runs in a process of its own.
"""

import heapq
import itertools
import math

TOLERANCE, MOST_BOXES = 1e-6, 8000


def ranges(formula, names, boxes):
    """Return outer bounds on a formula over each box, given as its low and its high corner."""
    import codac

    vector = codac.VectorVar(len(names))
    scope = vars(codac) | {name: vector[at] for at, name in enumerate(names)} | {"pi": math.pi}
    expression = eval(formula, scope)
    functions = [codac.AnalyticFunction([vector], side) for side in (-expression, expression)]
    found = []
    for low, high in boxes:
        box = codac.IntervalVector([list(pair) for pair in zip(low, high, strict=True)])
        corners = itertools.islice(itertools.product(*zip(low, high, strict=True)), 1024)
        values = [functions[1].eval(codac.IntervalVector(list(each))).mid() for each in corners]
        slack = TOLERANCE * (max(values) - min(values))
        least, most = (maximum(codac, function, box, slack) for function in functions)
        found.append((-least, most))
    return found


def maximum(codac, function, whole, slack):
    """Use the natural and centred forms, shrink to faces by the slopes, and split by smear."""
    best, heap, order, fresh = -math.inf, [], itertools.count(), [codac.IntervalVector(whole)]
    for _ in range(MOST_BOXES // 2):
        for box in fresh:
            slopes, smears = function.diff(box), []
            for at in range(box.size()):
                slope, side = slopes(0, at), box[at]
                if slope.lb() >= 0 or slope.ub() <= 0:
                    box[at] = codac.Interval(side.ub() if slope.lb() >= 0 else side.lb())
                smears.append((min(slope.mag(), 1e300) * box[at].diam(), box[at].diam()))
            best = max(best, function.eval(codac.IntervalVector(box.mid())).lb())
            axis = smears.index(max(smears))
            heapq.heappush(heap, (-function.eval(box).ub(), next(order), box, axis))
        bound, _, box, axis = heapq.heappop(heap)
        if -bound <= best + slack or not box[axis].is_bisectable():
            break
        fresh = box.bisect(axis)
    return -bound
