"""Prints and `tensordump`."""

import re
from pathlib import Path

import numpy as np
import pytest

import ascus
from ascus import Tensor, ops
from ascus._observing import files


def dumped():
    """Each file's name without its number, and its array, in the order of the numbers."""
    files.flush()
    found = {int(path.stem.rpartition("_")[2]): path for path in Path().rglob("*.npy")}
    assert sorted(found) == list(range(min(found), min(found) + len(found)))
    return [
        (re.sub(r"_\d+\.npy", "", str(path)), np.load(path).tolist()) for _, path in sorted(found.items())
    ]


def note(name, x):
    ops.print_(name)
    ops.tensordump(name, x)


def wandering(x):
    note("start", x)
    while x.sum() < 6:
        note("turn", x)
        x = ascus.recompute(lambda x: (note("again", x), x * 2)[1], x)
    if x[0] > 3:
        note("high", x)
    else:
        note("low", -x)
    x = ops.InsertGradientOf(lambda g: (note("back", g), g)[1])(x)
    note("end", ops.exp(x * 0))
    return (x * x).sum()


TRANSFORMS = {
    "jit": lambda f: ascus.jit(ascus.grad(f), fullgraph=True),
    "jit under grad": lambda f: ascus.grad(ascus.jit(f, fullgraph=True)),
}


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_order_and_values_are_those_of_eager_mode_at_every_call(transform, capsys):
    def calls(function):
        for start in ([1.0, 1.0], [4.0, 4.0], [0.5, 3.0]):
            function(Tensor(start))
        return capsys.readouterr().out.split()

    printed, expected = calls(ascus.grad(wandering)), dumped()
    assert printed[:8] == ["start", "turn", "again", "turn", "again", "high", "end", "back"]
    assert [name for name, _ in expected] == [f"{name}_float32" for name in printed]
    assert calls(TRANSFORMS[transform](wandering)) == printed
    assert dumped() == expected * 2


def test_names_dtypes_and_later_writes(mode):
    x = Tensor([1.5, 2])
    ops.tensordump("deep/er/a.npy", x)
    x.add_(1)
    ops.TensorDump("in")("b", x.astype(ascus.bfloat16))
    ops.tensordump("c", x > 3)
    assert dumped() == [
        ("deep/er/a_float32", [1.5, 2]),
        ("b_in_bfloat16", [2.5, 3]),
        ("c_bool", [False, False]),
    ]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (("a", Tensor(1), "all"), ValueError),
        (("", Tensor(1)), ValueError),
        ((1, Tensor(1)), TypeError),
        (("a", 1), TypeError),
        (("a", Tensor(1), 0), TypeError),
    ],
)
def test_wrong_arguments(arguments, error):
    with pytest.raises(error, match="tensordump"):
        ops.tensordump(*arguments)


def test_dumps_are_flushed_at_exit_and_a_failure_is_logged(run):
    Path("taken").touch()
    program = (
        "ops.tensordump('taken/a', ops.ones(1))\nfor _ in range(20): ops.tensordump('x', ops.ones(1 << 20))"
    )
    assert "a dump was not written" in run(program).stderr
    assert [np.load(f"x_float32_{number}.npy").sum() for number in range(1, 21)] == [1 << 20] * 20


def test_print_file_path(capsys):
    Path("prints").touch()
    ascus.set_context(print_file_path="prints")
    try:
        path = ascus.get_context("print_file_path")
        show = ascus.jit(lambda x: print("x is", x, x.sum().astype(ascus.bfloat16)))
        show(Tensor([[1, 2]]))
        ops.print_(Tensor(np.zeros((0, 3), bool)), 7)
    finally:
        ascus.set_context(print_file_path="")
    assert re.fullmatch(r"prints\.\d+", Path(path).name)
    assert capsys.readouterr().out == ""
    text, x, total, empty, number = ascus.parse_print(path)
    assert (text, x.tolist(), x.dtype, number) == ("x is", [[1, 2]], ascus.int64, "7")
    assert (total.shape, total.dtype, float(total), empty.shape) == ((), ascus.bfloat16, 3, (0, 3))

    whole, complaints = Path(path).read_bytes(), set()
    for position in range(len(whole)):
        for damaged in (whole[:position], whole[:position] + b"\xff" + whole[position + 1 :]):
            Path("damaged").write_bytes(damaged)
            try:
                assert len(ascus.parse_print("damaged")) <= 5
            except ValueError as error:
                complaints.add(str(error))
    assert complaints == {"parse_print: 'damaged' is damaged, or is no print file"}
    with pytest.raises(OSError, match="is a folder"):
        ascus.set_context(print_file_path=".")
