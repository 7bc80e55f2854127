"""On ordinary values, rewritten code is the same Python. The standard library supplies the variety."""

import argparse
import ast
import configparser
import difflib
import fractions
import pprint
import shlex
import statistics
import textwrap
import tomllib
from pathlib import Path
from types import CodeType

import pytest

from ascus._compile import _flow, _patching

TEXT = (Path(__file__).parents[2] / "pyproject.toml").read_text()


def parse_arguments():
    parser = argparse.ArgumentParser("tool", exit_on_error=False)
    parser.add_argument("files", nargs="+")
    parser.add_argument("-n", "--number", type=int, choices=[1, 2], help="how many")
    with pytest.raises(argparse.ArgumentError) as caught:
        parser.parse_args(["a", "-n", "x"])
    return parser.parse_known_args(["a", "b", "--num=2", "--other"]), parser.format_help(), str(caught.value)


def read_settings():
    parser = configparser.ConfigParser()
    parser.read_string("[a]\nx = 1\ny = %(x)s\n  more\n# note\n[b]\nz: no")
    return {name: dict(section) for name, section in parser.items()}, parser.getboolean("b", "z")


USES = [
    (argparse, parse_arguments),
    (ast, lambda: ast.unparse(ast.parse(Path(__file__).read_text()))),
    (configparser, read_settings),
    (difflib, lambda: list(difflib.ndiff(TEXT.splitlines()[:30], TEXT.replace("a", "e").splitlines()[2:30]))),
    (
        fractions,
        lambda: [fractions.Fraction("-3.125e1") ** -2 % 7, fractions.Fraction(3.14159).limit_denominator(99)],
    ),
    (pprint, lambda: pprint.pformat(tomllib.loads(TEXT), width=40, compact=True)),
    (shlex, lambda: shlex.split('a \'b c\' "d\\"e" f\\ g # h', comments=True)),
    (
        statistics,
        lambda: (statistics.stdev([1.5, 2, 9]), statistics.quantiles(range(9)), statistics.multimode("abba")),
    ),
    (textwrap, lambda: textwrap.fill(TEXT, 30, max_lines=40)),
    (tomllib._parser, lambda: tomllib.loads(TEXT)),
]


def functions_in(code):
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield inner.co_filename, inner.co_firstlineno, inner.co_name
            yield from functions_in(inner)


@pytest.mark.parametrize(("module", "use"), USES, ids=[module.__name__ for module, _ in USES])
def test_a_rewritten_module_gives_the_same_results(module, use, monkeypatch):
    expected = use()
    frames = []
    monkeypatch.setattr(
        _flow.Frame, "finish", lambda self, finish=_flow.Frame.finish: frames.append(1) or finish(self)
    )
    source = compile(Path(module.__file__).read_text(), module.__file__, "exec")
    with _patching.rewritten(set(functions_in(source))):
        assert use() == expected
    assert len(frames) > 5
