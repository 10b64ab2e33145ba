"""Compiled bookkeeping for adaptive quadrature: which panels to lay, what each holds, and which to split.

A mesh is an array with one record per panel, sorted by row and position. A row is one integral of a batch.
"""

import math

from exactbayes.numerics.arrays import Floats, Indices
from exactbayes.numerics.axis import Span
from exactbayes.numerics.chebyshev import NODES, ORDER, WEIGHTS, relative_exp, roughness
from exactbayes.numerics.jit import ZERO, borrowing, borrowing_kernel, compiled, reduction_kernel

# The fields of a record. SLOT says where the panel's log values are stored, and is −1 until they are known. VALUE,
# SIZE (the integral of |f|) and ERROR are in units of e^SCALE. Outside LIVE_LOW to LIVE_HIGH the panel is negligible.
# The last four describe each end: f there, and the rate at which log f falls outward.
FIELDS = 14
ROW, LOW, HIGH, SLOT, SCALE, VALUE, SIZE, ERROR, LIVE_LOW, LIVE_HIGH, LEFT, RIGHT, LEFT_FALL, RIGHT_FALL = range(FIELDS)

# The fields of a row's totals. The others are in units of e^UNIT. BEFORE and AFTER lie beyond the mesh.
TOTALS = 4
UNIT, TOTAL, BEFORE, AFTER = range(TOTALS)

_EDGES_PER_SIDE = 6
EDGES_PER_LANDMARK = 2 * _EDGES_PER_SIDE + 1
_MAX_PANELS_PER_ROW = 3000
_TRUNCATION = 2e-14


@compiled
def _inside(distance: float, width: float) -> tuple[float, float]:
    """A landmark's distance from a bound and its relative width, once mass beyond the bound is piled against it."""
    root = math.hypot(distance, 2 * width)
    moved = 0.5 * (distance + root) if distance > 0 else 2 * width * (width / (root - distance))
    return moved, 1 / math.hypot(1.0, max(distance, 0.0) / width)


@compiled
def _place(span: float, lower: float, upper: float, centre: float, width: float) -> tuple[float, float]:
    """A landmark in u."""
    if span == Span.LINE.value:
        return math.asinh((centre - lower) / upper), min(1.0, width / math.hypot(upper, centre - lower))
    u = spread = 0.0
    if span != Span.TO_UPPER.value:
        distance, relative = _inside(centre - lower, width)
        u, spread = math.log(distance), relative
    if span != Span.FROM_LOWER.value:
        distance, relative = _inside(upper - centre, width)
        u, spread = u - math.log(distance), spread + relative
    return u, min(spread, 1.0)


@compiled
def _edge_offset(index: int, width: float, span: float, thin: bool) -> float:
    """How far an edge lies from a bump. A thin side falls like a Gaussian in √x, a thick one like a power.

    The edges are generous, since a second round of panels costs a small batch far more than a few spare nodes.
    """
    z = (2.2, 4.8, 9.5)[min(index, 2)] * width
    if span == Span.LINE.value:
        return math.asinh(z)
    if thin or width < 0.04:
        # A gamma of small shape falls more slowly than that, so the last edge of a wide bump lies further out.
        z *= 1 + 0.5 * min(width, 0.6) if index >= 2 else 1.0
        return 2 * math.log1p(0.5 * z) if thin else z + 0.3 * z * z
    return min((2.5, 5.5, 12.0, 26.0, 60.0, 170.0)[min(index, 2) if width < 0.15 else index] * width, 80.0)


@borrowing
def _add_panel(mesh: Floats, count: int, row: float, low: float, high: float) -> int:
    if not low < high:
        return count
    mesh[count, ROW], mesh[count, LOW], mesh[count, HIGH], mesh[count, SLOT] = row, low, high, -1.0
    return count + 1


@borrowing_kernel
def lay(plan: Floats, edges: Floats, mesh: Floats) -> int:
    """The first panels of each column of `plan`: span, lower, upper, reach, start, stop, then centres and widths.

    The narrowest landmark gets a set of panels. Any other that those might miss gets an edge at its centre.
    """
    count = ZERO
    for row in range(plan.shape[1]):
        span, lower, upper, reach = plan[0, row], plan[1, row], plan[2, row], plan[3, row]
        start, stop = plan[4, row], plan[5, row]
        centre, width = 0.0, 2.0
        for at in range(6, plan.shape[0], 2):
            u, spread = _place(span, lower, upper, plan[at, row], plan[at + 1, row])
            plan[at, row], plan[at + 1, row] = u, spread
            if plan[at + 1, row] > 0 and spread < width and abs(u) < reach:
                centre, width = u, max(spread, 1e-12)
        edges[0], used = centre, EDGES_PER_LANDMARK
        for index in range(_EDGES_PER_SIDE):
            edges[1 + 2 * index] = centre - _edge_offset(index, width, span, span == Span.TO_UPPER.value)
            edges[2 + 2 * index] = centre + _edge_offset(index, width, span, span == Span.FROM_LOWER.value)
        lowest, highest = edges[used - 2], edges[used - 1]
        for at in range(6, plan.shape[0], 2):
            u = plan[at, row]
            if abs(u - centre) > 6 * plan[at + 1, row] or u < lowest or u > highest:
                edges[used] = u
                used += 1
            # The mesh must not end at a bump's centre, where a signed integrand may be zero and so seem to have died.
            if u < lowest or u > highest:
                edges[used] = u + math.copysign(2 * plan[at + 1, row], u - centre)
                used += 1
        # A finite start or stop is an edge too, with a panel beyond it if the landmarks all lie on its other side.
        low, high = max(start, -reach), min(stop, reach)
        edges[used], edges[used + 1] = (start, max(start, centre) + width) if start > -math.inf else (centre, centre)
        edges[used + 2], edges[used + 3] = (stop, min(stop, centre) - width) if stop < math.inf else (centre, centre)
        last = -math.inf
        while True:
            following = math.inf
            for index in range(used + 4):
                edge = min(max(edges[index], low), high)
                following = edge if last < edge < following else following
            if following == math.inf:
                break
            count = _add_panel(mesh, count, float(row), last, following) if last > -math.inf else count
            last = following
    return count


@borrowing_kernel
def list_nodes(mesh: Floats, below_slot: float, rows: Indices, nodes: Floats) -> int:
    """Write the row and the nodes of each panel whose slot is below this one, and count them."""
    count = 0
    for panel in range(mesh.shape[0]):
        if mesh[panel, SLOT] < below_slot:
            middle, half = 0.5 * (mesh[panel, LOW] + mesh[panel, HIGH]), 0.5 * (mesh[panel, HIGH] - mesh[panel, LOW])
            for j in range(ORDER):
                nodes[count, j] = middle + half * NODES[j]
            rows[count, 0] = int(mesh[panel, ROW])
            count += 1
    return count


@reduction_kernel
def measure(mesh: Floats, logs: Floats, signs: Floats, first_slot: int, f: Floats) -> None:
    """Fill in the panels without values from `logs`, in order. `signs` is empty for a positive integrand.

    `f` is scratch space for one panel's values.
    """
    fresh = -1
    for panel in range(mesh.shape[0]):
        if mesh[panel, SLOT] >= 0:
            continue
        fresh += 1
        scale, invalid = -math.inf, False
        for j in range(ORDER):
            scale = logs[fresh, j] if logs[fresh, j] > scale else scale
            invalid |= math.isnan(logs[fresh, j])
        for j in range(ORDER):
            f[j] = relative_exp(logs[fresh, j] - scale) * (signs[fresh, j] if signs.shape[0] else 1.0)
        value = size = 0.0
        for j in range(ORDER):
            value += WEIGHTS[j] * f[j]
            size += WEIGHTS[j] * abs(f[j])
        low, half = mesh[panel, LOW], 0.5 * (mesh[panel, HIGH] - mesh[panel, LOW])
        # Rounding in a huge logarithm is noise that no split removes.
        noise = 2e-15 * abs(scale)
        # But so much noise would also excuse a panel whose nodes miss the peak. Its logarithms are then far apart.
        if noise > 1e-3 and min(logs[fresh, 0], logs[fresh, ORDER - 1]) < scale - 5 - 2 * noise:
            noise = 0.0
        error = roughness(f) - noise * size
        first, final = 0, ORDER - 1
        while first < ORDER - 2 and max(logs[fresh, first], logs[fresh, first + 1]) < scale - 45:
            first += 1
        while final > 1 and max(logs[fresh, final], logs[fresh, final - 1]) < scale - 45:
            final -= 1
        record = mesh[panel]
        record[SLOT], record[SCALE] = first_slot + fresh, math.nan if invalid else scale
        record[VALUE], record[SIZE], record[ERROR] = half * value, half * size, half * error if error > 0 else 0.0
        record[LIVE_LOW], record[LIVE_HIGH] = low + half * (1 + NODES[first]), low + half * (1 + NODES[final])
        spacing = half * (NODES[2] - NODES[0])
        for end, outer, inner in ((0, 0, 2), (1, ORDER - 1, ORDER - 3)):
            record[LEFT + end] = f[outer]
            drop = logs[fresh, inner] - logs[fresh, outer]
            # A huge logarithm can look level through rounding alone, which must not pass for a divergence.
            rounded = 1e12 < abs(scale) < math.inf and abs(drop) <= 1e-15 * abs(scale)
            record[LEFT_FALL + end] = math.inf if rounded else drop / spacing


@compiled
def _beyond(f: float, fall: float) -> float:
    """The integral past an end, were log f to go on falling at its present rate."""
    if f == 0:
        return 0.0
    return f / fall if fall > 1e-9 else f * math.inf


@borrowing
def _extrapolation_error(record: Floats, outside: float) -> float:
    """How far `_beyond` may be off, judged by how much the rate of fall changes across the end panel."""
    left, right, width = record[LEFT_FALL], record[RIGHT_FALL], record[HIGH] - record[LOW]
    noise = 1e-12 * (abs(record[SCALE]) + abs(record[LOW]) * (1 + abs(left))) / width
    bend = (abs(left + right) - noise) / (width * abs(left * right))
    return abs(outside) * min(bend, 1.0) if abs(outside) < math.inf else 0.0


@borrowing
def _extend(mesh: Floats, end: int, side: int, reach: float, need: float, out: Floats, count: int) -> int:
    """Add two panels past an end whose outside is `need` times too large to neglect."""
    record = mesh[end]
    edge, width, fall = record[LOW + side], record[HIGH] - record[LOW], record[LEFT_FALL + side]
    length = min(max(1.1 * math.log(need) / fall + 0.1 * width, 0.3 * width), 12 * width) if fall > 1e-9 else 12 * width
    if side:
        middle, outer = min(edge + 0.3 * length, reach), min(edge + length, reach)
        return _add_panel(out, _add_panel(out, count, record[ROW], edge, middle), record[ROW], middle, outer)
    middle, outer = max(edge - 0.3 * length, -reach), max(edge - length, -reach)
    return _add_panel(out, _add_panel(out, count, record[ROW], outer, middle), record[ROW], middle, edge)


@borrowing
def _split(record: Floats, out: Floats, count: int) -> int:
    """Halve a panel, or cut out its live part when that is the smaller share."""
    low, high = record[LOW], record[HIGH]
    left = right = 0.5 * (low + high)
    if record[LIVE_HIGH] - record[LIVE_LOW] < 0.4 * (high - low):
        left, right = record[LIVE_LOW], record[LIVE_HIGH] if high - record[LIVE_HIGH] > 1e-3 * (high - low) else high
    for start, stop in ((low, left), (left, right), (right, high)):
        count = _add_panel(out, count, record[ROW], start, stop)
    return count


@borrowing_kernel
def review(mesh: Floats, plan: Floats, tolerance: float, totals: Floats, out: Floats) -> int:
    """Total each row, and copy the mesh to `out` with new panels wherever it falls short. Returns their count.

    At the end of an axis's reach a power law is a pure exponential in u, so the rest is added in closed form. It is
    infinite if the integrand does not fall there. A row that fails has a NaN unit.
    """
    count = first = ZERO
    while first < mesh.shape[0]:
        row, after, unit, invalid = int(mesh[first, ROW]), first, -math.inf, False
        while after < mesh.shape[0] and mesh[after, ROW] == row:
            unit = mesh[after, SCALE] if mesh[after, SCALE] > unit else unit
            invalid |= math.isnan(mesh[after, SCALE])
            after += 1
        total = size = 0.0
        for panel in range(first, after):
            factor = relative_exp(mesh[panel, SCALE] - unit)
            total += factor * mesh[panel, VALUE]
            size += factor * mesh[panel, SIZE]
        invalid |= after - first > _MAX_PANELS_PER_ROW
        settled = invalid or unit == math.inf
        reach = plan[3, row]
        for side, end in ((0, first), (1, after - 1)):
            outside = 0.0
            if abs(plan[4 + side, row]) == math.inf and not settled:
                f = relative_exp(mesh[end, SCALE] - unit) * mesh[end, LEFT + side]
                outside = _beyond(f, mesh[end, LEFT_FALL + side])
                if abs(mesh[end, LOW + side]) == reach and _extrapolation_error(mesh[end], outside) > tolerance * size:
                    # A shorter end panel may show the pure exponential that this one does not.
                    is_long = mesh[end, HIGH] - mesh[end, LOW] > 8
                    mesh[end, ERROR], invalid = math.inf if is_long else mesh[end, ERROR], invalid or not is_long
            totals[row, BEFORE + side] = outside
            total += outside
        totals[row, UNIT], totals[row, TOTAL] = math.nan if invalid else unit, 1.0 if settled else total

        for panel in range(first, after):
            record = mesh[panel]
            if panel == first and abs(totals[row, BEFORE]) > _TRUNCATION * size:
                count = _extend(mesh, panel, ZERO, reach, abs(totals[row, BEFORE]) / (_TRUNCATION * size), out, count)
            error = relative_exp(record[SCALE] - unit) * record[ERROR]
            can_split = record[HIGH] - record[LOW] > 1e-14 * max(1.0, abs(record[LOW]))
            # A peak too narrow for floats is a failure, unless the logarithm is so large that its width cannot show.
            if error > 20 * tolerance * size and not (can_split or settled) and abs(unit) < 1e11:
                totals[row, UNIT] = math.nan
            if error > tolerance * size and can_split and not settled:
                count = _split(record, out, count)
            else:
                for field in range(FIELDS):
                    out[count, field] = record[field]
                count += 1
            if panel == after - 1 and abs(totals[row, AFTER]) > _TRUNCATION * size:
                count = _extend(
                    mesh, panel, ZERO + 1, reach, abs(totals[row, AFTER]) / (_TRUNCATION * size), out, count
                )
        first = after
    return count
