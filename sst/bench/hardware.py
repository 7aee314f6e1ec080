"""The machine that a figure was measured on, in words."""

import os
import platform
import re
from pathlib import Path

import psutil


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    return (
        f"{os.cpu_count()} cores of {processor(info.read_text() if info.exists() else '')}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}"
    )


def processor(cpuinfo: str) -> str:
    """With its generation and its int8 instructions: virtual machines give many chips one name."""
    fields = dict(re.findall(r"^(.+?)\s*: (.+)$", cpuinfo, re.MULTILINE))
    name: str = fields.get("model name", platform.machine())
    flags = fields.get("flags", "").split()
    if not {"cpu family", "model"} <= set(fields):
        return name
    family, model = fields["cpu family"], fields["model"]
    generation = f"family {family}, model {model}"
    if fields.get("vendor_id") == "AuthenticAMD" and family == "25":
        generation = "Zen 3" if int(model) < 0x10 or 0x20 <= int(model) < 0x60 else "Zen 4"
    has_vnni = "avx512_vnni" in flags or "avx_vnni" in flags
    return f"{name} ({generation}, {'with' if has_vnni else 'no'} VNNI)"
