"""Makes random matrices fit for rows of linear algebra, and lets the laws reach complex gradients."""

import numpy as np

from ascus import Tensor, _core
from tests.ops.row import Op, covering


def like(x, array):
    return Tensor(array, x.dtype) if isinstance(x, Tensor) else array


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def ramp(x):
    rows, columns = x.shape[-2:]
    return np.eye(rows, columns) * np.arange(2.0, 2 * columns + 1, 2)


def dominant(x):
    """Singular values and eigenvalues that are apart, and far from zero."""
    return x * 0.125 + like(x, ramp(x))


def shuffled(x):
    """The same singular values, with the pivots off the diagonal."""
    return x * 0.125 + like(x, np.roll(ramp(x), 1, 0))


def definite(x):
    return dominant(x + adjoint(x))


def well_posed(op, reference, *arguments, made=dominant, kinds="fc", slack=4, **keywords):
    """A row whose first input is `made` into a matrix that does not amplify rounding."""
    row = Op(op, lambda x, *rest: reference(made(x), *rest), *arguments, kinds=kinds, slack=slack, **keywords)
    return row.after(made)


def screened(reference):
    """`reference`, but with NaN for all that comes of a first operand's matrix that holds one."""

    def function(x, *rest):
        spoiled = np.isnan(x).any((-2, -1))
        results = reference(np.where(spoiled[..., None, None], np.eye(*x.shape[-2:]), x), *rest)
        results = [np.array(y) for y in (results if isinstance(results, (tuple, list)) else [results])]
        for y in results:
            if y.dtype.kind in "fc":
                y[spoiled] = complex(np.nan, np.nan) if y.dtype.kind == "c" else np.nan
        return results

    return function


def in_parts(function):
    """`function` with the real and imaginary part of each result in its place, at the input's precision."""

    @covering(function)
    def parts(x, *arguments, **keywords):
        results = function(x, *arguments, **keywords)
        results = results if isinstance(results, (tuple, list)) else [results]
        is_ours = isinstance(x, Tensor)
        pairs = [(y.real(), y.imag()) if is_ours else (y.real, y.imag) for y in results]
        # Which part of a number a NaN ends up in depends on the algorithm, so it is spread to both.
        spread = [part for a, b in pairs for part in (a + 0 * b, b + 0 * a)]
        return [part.astype(x.real().dtype) for part in spread] if is_ours else spread

    parts.__name__ = getattr(function, "__name__", type(function).__name__)
    return parts


def through_complex(op, reference, *arguments, made=dominant, slack=8):
    """A row of real inputs and results for a complex op, so that the laws differentiate it.

    Axis -3 of the first input holds its real and imaginary parts.
    """

    def joined(function):
        def call(x, *rest):
            parts = x[..., 0, :, :], x[..., 1, :, :]
            if not isinstance(x, Tensor):
                return function(made(parts[0] + 1j * parts[1]), *rest)
            z = made(_core.make_complex(*(part if x.itemsize > 2 else part.float() for part in parts)))
            return function(z, *(y.astype(z.dtype) if isinstance(y, Tensor) else y for y in rest))

        call.__name__ = f"complex_{getattr(function, '__name__', type(function).__name__)}"
        return in_parts(call)

    return Op(joined(op), joined(reference), *arguments, slack=slack)
