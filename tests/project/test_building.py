"""What the build says and does when the machine lacks something, and the scripts in tools/."""

import shutil
import subprocess
import sys
from importlib.metadata import Distribution
from pathlib import Path

import pytest

import stubs
import tidy
from wheels import build_stand_in, releases_in

ROOT = Path(__file__).resolve().parents[2]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


@pytest.mark.parametrize(
    ("hidden", "options", "package"),
    [
        ("LIBRARY", [], "libfmt-dev"),
        ("INCLUDE", ["-Dfmt_INCLUDE=/usr/include"], "libdnnl-dev"),
    ],
)
def test_a_missing_library_names_its_package(tmp_path, hidden, options, package):
    hide = [f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", f"-DCMAKE_FIND_ROOT_PATH_MODE_{hidden}=ONLY"]
    result = run("cmake", "-S", ROOT, "-B", tmp_path, *hide, *options)
    assert result.returncode != 0
    assert f"apt-get install {package}" in result.stderr


@pytest.fixture
def install_packages(tmp_path):
    """Runs tools/install-packages on a mock system, where only the package `present` is installed."""

    def install(*packages, user, sudo):
        mocks = {
            "id": f"echo {user}",
            "dpkg-query": '[ "$4" = present ] && echo installed',
            "apt-get": 'echo "ran apt-get $*"',
        }
        if sudo:
            mocks["sudo"] = 'printf "under sudo: "; "$@"'
        for name, body in mocks.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        for name in ("grep", "env"):
            (tmp_path / name).symlink_to(shutil.which(name))
        return run(ROOT / "tools/install-packages", *packages, env={"PATH": str(tmp_path)})

    return install


def test_nothing_is_said_when_nothing_is_missing(install_packages):
    result = install_packages("present", user=1000, sudo=False)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize(("user", "prefix"), [(0, "ran"), (1000, "under sudo: ran")])
def test_only_missing_packages_are_installed(install_packages, user, prefix):
    result = install_packages("present", "absent", user=user, sudo=True)
    announcement, _, installation = result.stdout.splitlines()
    assert result.returncode == 0
    assert announcement.endswith(": absent")
    assert installation.startswith(f"{prefix} apt-get install")
    assert installation.endswith("--no-install-recommends absent")


def test_without_sudo_the_command_is_printed(install_packages):
    result = install_packages("present", "absent", user=1000, sudo=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "apt-get install --no-install-recommends absent\n" in result.stderr


@pytest.mark.parametrize("name", stubs.MODULES)
def test_the_stubs_are_current(name):
    assert stubs.path_of(name).read_text() == stubs.stub_of(name), "run `make stubs`"


def test_the_stand_in_wheel_installs_a_name_and_no_code(tmp_path):
    site = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", site]
    assert run(*pip, build_stand_in(tmp_path)).returncode == 0
    (info,) = site.iterdir()
    installed = Distribution.at(info)
    assert (installed.name, installed.version) == ("mindspore", "2.7.1+ascus")


def test_a_release_replaces_no_wheel_but_its_own(tmp_path):
    for name in (
        "ascus-0.0.1-py3-none-any.whl",
        "mindspore-2.7.1-py3-none-any.whl",
        "other-1-py3-none-any.whl",
    ):
        (tmp_path / name).touch()
    stand_in = build_stand_in(tmp_path)
    assert releases_in(tmp_path) == [tmp_path / "ascus-0.0.1-py3-none-any.whl", stand_in]


@pytest.mark.skipif(
    not Path("/usr/lib/llvm-19/include/clang").exists(), reason="needs what `make lint` installs"
)
def test_clang_tidy_sees_a_header_change_after_a_remembered_pass(tmp_path, monkeypatch, capsys):
    command = tidy.tidy_command()
    monkeypatch.setattr(tidy, "ROOT", tmp_path)
    monkeypatch.setattr(tidy, "CACHE", tmp_path)
    source, header = tmp_path / "main.cpp", tmp_path / "null.h"
    source.write_text('#include "null.h"\n')
    for null, is_clean in [("nullptr", True), ("0", False)]:
        header.write_text(f"inline int* null() {{ return {null}; }}\n")
        tidy.digest.cache_clear()
        assert tidy.check(command, source, ["c++", "-std=c++20"]) == is_clean
    assert "modernize-use-nullptr" in capsys.readouterr().out
