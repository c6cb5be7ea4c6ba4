"""The processor and the device that a run uses."""

from __future__ import annotations

import ctypes
import platform
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from harness.core.errors import HarnessError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """Stop glibc from handing each freed tensor back to the kernel.

    Faulting those pages in again can cost as much as the arithmetic on them. Blocks over 32 MB
    are still handed back, so the peak hardly grows.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 512 << 20)


def memory_bytes(device: str) -> int:
    """All the memory of a CUDA device, or else of the machine."""
    if device.startswith("cuda"):
        import torch

        return torch.cuda.get_device_properties(device).total_memory
    return psutil.virtual_memory().total


def resolve_device(requested: str, *, has_backbone: bool) -> str:
    """`auto` is CUDA where there is one and a backbone to put on it, else the CPU."""
    if requested == "cpu" or (requested == "auto" and not has_backbone):
        return "cpu"
    import torch

    if requested == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.ones(1, device=requested).item()
    except (AssertionError, ImportError, RuntimeError) as error:
        reason = str(error).partition("\n")[0][:120]
        raise HarnessError(f"Cannot use the device {requested!r} ({reason}). Try cpu.") from None
    return requested


def processor_name(cpuinfo: str) -> str | None:
    """Cloud machines give one name, such as "AMD EPYC", to several generations."""
    fields = dict(re.findall(r"^(model name|cpu family|model)\s*: (.+)", cpuinfo, re.MULTILINE))
    name = fields.get("model name")
    if name and not re.search(r"\d{3}", name) and {"cpu family", "model"} <= fields.keys():
        return f"{name} (family {fields['cpu family']}, model {fields['model']})"
    return name


def describe(device: str) -> dict[str, Any]:
    from joblib import cpu_count

    processor, gpu = platform.processor() or platform.machine(), None
    with suppress(OSError):
        processor = processor_name(Path("/proc/cpuinfo").read_text()) or processor
    if (device_type := device.partition(":")[0]) != "cpu":
        import torch

        # The module of MPS, Apple's GPU, cannot name its device.
        get_name = getattr(getattr(torch, device_type, None), "get_device_name", None)
        gpu = get_name(device) if get_name else f"{device_type.upper()} GPU of {processor}"
    return {
        "processor": processor,
        "cores": cpu_count(),
        "memory_bytes": psutil.virtual_memory().total,
        "gpu": gpu,
        "system": f"{platform.system()} {platform.machine()}",
    }


def name(device: str) -> str:
    """What decides how long work takes."""
    description = describe(device)
    return description["gpu"] or f"{description['cores']} x {description['processor']}"
