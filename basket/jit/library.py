"""Compiled kernels as object files: their cache on disk, and their loading into this process."""

import ctypes
import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

Entry = Callable[[int], int]
"""Takes the address of the arguments' words, and returns 0 unless the kernel raised."""

_CHECKSUM = hashlib.sha256().digest_size


def read(name: str) -> bytes | None:
    """The cached code. A damaged file, which LLVM would crash on, counts as absent."""
    for folder in _folders():
        with suppress(OSError):
            stored = (folder / f"{name}.kernel").read_bytes()
            if hashlib.sha256(stored[_CHECKSUM:]).digest() == stored[:_CHECKSUM]:
                return stored[_CHECKSUM:]
    return None


def write(name: str, code: bytes) -> None:
    """Into the first folder that allows it. With none, each process compiles."""
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            draft = folder / f"{name}.{os.getpid()}.draft"
            draft.write_bytes(hashlib.sha256(code).digest() + code)
            draft.replace(folder / f"{name}.kernel")
            return


def load(name: str, code: bytes) -> Entry:
    engine = _engine()
    engine.add_object_file(_llvm().ObjectFileRef.from_data(code))
    engine.finalize_object()
    return ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p)(engine.get_function_address(name))


@cache
def target() -> tuple[object, ...]:
    """What the code is made for and by: this processor, unless numba's variables name another."""
    llvm = _llvm()
    chosen = os.environ.get("NUMBA_CPU_NAME"), os.environ.get("NUMBA_CPU_FEATURES")
    host = llvm.get_host_cpu_name(), ""
    with suppress(RuntimeError):  # LLVM cannot list the features of every processor
        host = host[0], llvm.get_host_cpu_features().flatten()
    return llvm.llvm_version_info, llvm.get_process_triple(), chosen, None if chosen[0] == "generic" else host


def _folders() -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen)]
    user = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111  # never raises
    return [Path(__file__).with_name("__pycache__"), Path(user, "basket")]


@cache
def _engine() -> Any:
    llvm = _llvm()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)


@cache
def _llvm() -> Any:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding
