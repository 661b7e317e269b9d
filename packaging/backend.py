"""The build backend (PEP 517): a wheel that carries the native program and no Python code."""

from __future__ import annotations

import base64
import hashlib
import re
import subprocess
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

TOP = Path(__file__).parents[1]
VERSION = re.findall(r"project\(torchup VERSION (\S+)", (TOP / "CMakeLists.txt").read_text())[0]
NAME = f"torchup-{VERSION}"
SOURCES = "CMakeLists.txt LICENSE README.md pyproject.toml cmake data packaging scripts src"
METADATA = f"""Metadata-Version: 2.1
Name: torchup
Version: {VERSION}
Summary: Takes a machine to a PyTorch that is proven to run on its GPU
License: MIT
Description-Content-Type: text/markdown

{(TOP / "README.md").read_text(encoding="utf-8")}"""


def files_below(folder: Path) -> dict[str, Path]:
    found = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in found}


def write_wheel(folder: Path, platform: str, prefix: Path, licenses: dict[str, Path]) -> str:
    """Packs an installation prefix. Its bin/ becomes scripts, and the rest data."""
    info = f"{NAME}.dist-info"
    members = {f"{info}/licenses/{name}": path.read_bytes() for name, path in licenses.items()}
    for name, path in files_below(prefix).items():
        place = f"scripts/{path.name}" if name.startswith("bin/") else f"data/{name}"
        members[f"{NAME}.data/{place}"] = path.read_bytes()
    tags = [f"{python}-none-{one}" for python in ("py2", "py3") for one in platform.split(".")]
    facts = ["Wheel-Version: 1.0", "Generator: torchup", "Root-Is-Purelib: false"]
    members[f"{info}/WHEEL"] = "\n".join([*facts, *(f"Tag: {tag}" for tag in tags), ""]).encode()
    members[f"{info}/METADATA"] = METADATA.encode()
    record = ""
    for name, data in members.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        record += f"{name},sha256={digest},{len(data)}\n"
    members[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    file = f"{NAME}-py2.py3-none-{platform}.whl"
    with zipfile.ZipFile(folder / file, "w") as wheel:
        for name, data in members.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if ".data/scripts/" in name else 0o100644) << 16
            wheel.writestr(member, data, zipfile.ZIP_DEFLATED)
    return file


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    with tempfile.TemporaryDirectory() as work:
        prefix = Path(work, "prefix")
        subprocess.run(["cmake", "-S", TOP, "-B", work], check=True)
        subprocess.run(["cmake", "--build", work, "--parallel", "4"], check=True)
        subprocess.run(["cmake", "--install", work, "--prefix", prefix], check=True)
        platform = re.sub(r"[-.]", "_", sysconfig.get_platform())
        return write_wheel(Path(wheel_directory), platform, prefix, {"LICENSE": TOP / "LICENSE"})


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    def without_caches(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        return None if "__pycache__" in member.name else member

    file = f"{NAME}.tar.gz"
    with (
        tarfile.open(Path(sdist_directory, file), "w:gz") as archive,
        tempfile.TemporaryDirectory() as work,
    ):
        Path(work, "PKG-INFO").write_text(METADATA, encoding="utf-8")
        archive.add(Path(work, "PKG-INFO"), f"{NAME}/PKG-INFO")
        for name in SOURCES.split():
            archive.add(TOP / name, f"{NAME}/{name}", filter=without_caches)
    return file
