"""Smaller stand-ins for system libraries, which a wheel carries in their place.

Each has the name of the library that it replaces, in a folder that auditwheel searches first.
"""

import ctypes
import re
import subprocess
import tempfile
from pathlib import Path

# Normal forms, and the properties and names of characters. The rest of ICU's data is about locales.
UNICODE_DATA = r"[^/]+\.(nrm|icu)"


def libraries_behind(modules: list[Path]) -> dict[str, Path]:
    """Every library that loading them loads, by the name that it is asked for."""
    listing = subprocess.check_output(["ldd", *modules], text=True)
    return {name: Path(path) for name, path in re.findall(r"(\S+) => (/\S+)", listing)}


def link(library: Path, source: str, *inputs: str | Path) -> None:
    command: list[str | Path] = [
        "c++",
        "-shared",
        "-fPIC",
        f"-Wl,-soname,{library.name}",
        "-o",
        library,
        "-xc",
        "-",
        "-xnone",
    ]
    subprocess.run([*command, "-Wl,--no-as-needed", *inputs], input=source, text=True, check=True)


def lean_unicode_data(library: Path, original: Path) -> None:
    symbols = subprocess.check_output(["nm", "--dynamic", "--print-size", original], text=True)
    [(size, symbol)] = re.findall(r"(\w+) R (icudt\d+_dat)", symbols)
    data = (ctypes.c_char * int(size, 16)).in_dll(ctypes.CDLL(str(original)), symbol)
    with tempfile.TemporaryDirectory() as folder:
        package, unwanted = Path(folder, symbol.replace("_dat", "l.dat")), Path(folder, "unwanted.txt")
        package.write_bytes(data.raw)
        items = subprocess.check_output(["/usr/sbin/icupkg", "--list", package], text=True).split()
        unwanted.write_text("\n".join(item for item in items if not re.fullmatch(UNICODE_DATA, item)))
        subprocess.run(["/usr/sbin/icupkg", "--remove", unwanted, package], check=True)
        lines = [
            ".section .rodata",
            ".balign 16",
            f".globl {symbol}",
            f"{symbol}:",
            f'.incbin \\"{package}\\"',
        ]
        link(library, 'asm("{}");'.format("\\n".join(lines)))


def write_substitutes(folder: Path, modules: list[Path]) -> None:
    libraries = libraries_behind(modules)
    for name, original in libraries.items():
        if name.startswith("libicudata.") and Path("/usr/sbin/icupkg").exists():
            lean_unicode_data(folder / name, original)
        elif name.startswith(("libblas.", "liblapack.")):
            # OpenBLAS has all their routines.
            link(folder / name, "", libraries["libopenblas.so.0"])
        elif name.startswith("libGLX."):
            # OpenCV asks for it only to draw on a screen, and it would need X11 on the user's machine.
            functions = ("glXGetCurrentContext", "glXGetCurrentDisplay", "glXGetProcAddressARB")
            link(
                folder / name, "".join(f"void* {function}(void) {{ return 0; }}\n" for function in functions)
            )
