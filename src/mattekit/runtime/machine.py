"""LLVM's part: a kernel's IR to code for this processor, and that code into this process."""

import contextlib
import functools
from typing import Any

import llvmlite
from llvmlite import binding as llvm


@functools.cache
def _processor() -> tuple[str, str]:
    with contextlib.suppress(RuntimeError):  # some systems do not list the features
        return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    return llvm.get_host_cpu_name(), ""


@functools.cache
def identity() -> str:
    """All that compiled code depends on, besides its source."""
    return " ".join((llvmlite.__version__, llvm.get_process_triple(), *_processor()))


def _target_machine() -> Any:
    """With the settings of numba's own."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(*_processor(), opt=3, reloc=relocation, jit=True)


def compiled(ir: str) -> bytes:
    """An object file."""
    module, machine = llvm.parse_assembly(ir), _target_machine()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    builder.getModulePassManager().run(module, builder)
    for function in module.functions:
        if function.is_declaration and function.name.startswith(("numba", "NRT", "Py", "_Py")):
            raise TypeError(f"a kernel must run without numba and Python, and this one calls {function.name}")
    return bytes(machine.emit_object(module))


@functools.cache
def _engine() -> Any:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())


@functools.cache
def address(code: bytes, symbol: str) -> int:
    """Of a function in an object file, which stays loaded from now on."""
    _engine().add_object_file(llvm.ObjectFileRef.from_data(code))
    _engine().finalize_object()
    return int(_engine().get_function_address(symbol))
