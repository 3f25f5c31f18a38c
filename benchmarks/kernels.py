"""How near the main kernels come to the machine's limits, on one core: python benchmarks/kernels.py"""

import numpy as np
import torch
from measuring import EXAMPLES, heading, mirrored, row, timed
from torch.utils.flop_counter import FlopCounterMode

import mattekit
from mattekit.methods.manifold.alignment import align
from mattekit.methods.transmatting.hints import HINT_CHANNELS
from mattekit.methods.transmatting.inputs import Inputs
from mattekit.methods.transmatting.model_file import open_model
from mattekit.methods.transmatting.sparse.model import open_sparse
from mattekit.models.table import MATTING
from mattekit.solvers.multigrid import Multigrid
from mattekit.training.weights import load_network


def main():
    mattekit.set_threads(1)
    torch.set_num_threads(1)
    heading("Kernel", "Rate", "The machine's", "Share")

    def report(name, rate, limit, unit):
        row(name, f"{rate / 1e9:.0f} {unit}", f"{limit / 1e9:.0f} {unit}", f"{rate / limit:.0%}")

    stream = np.ones(1 << 26, np.int64)
    bandwidth = stream.nbytes / timed(stream.max, repeats=5)[1]
    colours = mirrored(mattekit.read_picture(EXAMPLES / "photo.png").colours, 2560, 2560)
    trimap = mirrored(mattekit.make_trimap(EXAMPLES / "photo.png", EXAMPLES / "trimap.png"), 2560, 2560)
    system = align(colours, trimap, mattekit.ClosedForm().blocks, 3, 1)
    field, vector = system.new_field(np.float32), system.rhs.nbytes
    seconds = timed(system.multiply, field, np.empty_like(system.rhs), repeats=5)[1]
    report("the stencil's product", (system.stencil.nbytes + 1.5 * vector) / seconds, bandwidth, "GB/s")
    # In packed vectors: three passes over the float32 stencil and the right side, two over the inverses and
    # the basis, and three over the coarse blocks of all levels.
    traffic = vector * (3 * (12.5 + 1) + 2 * (8 + 2) + 3 * 9 * 4 / 3)
    multigrid = Multigrid(system, colours)
    multigrid.residual[...] = system.rhs
    seconds = timed(multigrid.cycle, repeats=5)[1]
    report("a multigrid cycle", traffic / seconds, bandwidth, "GB/s")

    square = torch.rand(1, 256, 64, 64).to(memory_format=torch.channels_last)
    planes = [torch.rand(1, channels, 576, 576) for channels in (3, 1, HINT_CHANNELS)]
    with torch.no_grad():
        peak = (
            2
            * 256
            * 9
            * square.numel()
            / timed(torch.nn.Conv2d(256, 256, 3, padding=1), square, repeats=5)[1]
        )
        with FlopCounterMode(display=False) as counter:
            load_network(MATTING.path)(*planes)
    open_trimap = np.full((576, 576), 128, np.uint8)
    open_trimap[0], open_trimap[-1] = 0, 255
    inputs = Inputs.hinted(colours[:576, :576].copy(), open_trimap)
    for name, opened in {
        "the network's kernels": open_sparse,
        "its graph on onnxruntime": open_model,
    }.items():
        seconds = timed(opened(MATTING.path).matte, inputs, slice(0, 576), slice(0, 576), repeats=5)[1]
        report(name, counter.get_total_flops() / seconds, peak, "GFLOP/s")


if __name__ == "__main__":
    main()
