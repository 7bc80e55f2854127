"""A program that was written against a release keeps working. `make api` brings the snapshot up to date."""

import pytest

from public_api import SNAPSHOT, accepts_the_calls_of, breaks


def test_everything_in_the_snapshot_is_still_there():
    lines = SNAPSHOT.read_text().splitlines()
    assert "ascus.ops.abs(input)" in lines
    assert list(breaks(lines)) == []


def test_a_lost_name_flag_or_parameter_is_noticed():
    lines = ["ascus.nn.Lost(x)", "ascus.Tensor.lost", "msrun --lost", "ascus.ops.abs(x)", "msrun --join"]
    assert list(breaks(lines)) == [
        "ascus.nn.Lost is gone",
        "ascus.Tensor.lost is gone",
        "msrun --lost is gone",
        "ascus.ops.abs(x) is now ascus.ops.abs(input)",
    ]


@pytest.mark.parametrize(
    ("new", "is_compatible"),
    [
        ("(a, b=1, *, c=2)", True),
        ("(a=0, b=1, c=2, d=3, **more)", True),
        ("(a, b=2, *, c=2)", False),
        ("(a, b, *, c=2)", False),
        ("(a, d=0, b=1, *, c=2)", False),
        ("(a, /, b=1, *, c=2)", False),
        ("(a, *, b=1, c=2)", False),
        ("(a, b=1)", False),
        ("(a, b=1, *, c=2, d)", False),
        ("", False),
    ],
)
def test_which_changes_keep_every_call(new, is_compatible):
    assert accepts_the_calls_of(new, "(a, b=1, *, c=2)") == is_compatible
