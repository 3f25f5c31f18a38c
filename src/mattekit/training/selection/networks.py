"""The guides' networks. Each gives its logits first, and then what only training reads."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


def _convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0, mode="bilinear")


def _planes(x: Tensor) -> Tensor:
    return x.permute(0, 3, 1, 2)


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Sequential(_convolution(width, width), _convolution(width, width)[:2])

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(x + self.change(x))


class _Comparison(nn.Module):
    """Each cell attends to a summary of the whole picture, then looks at its neighbours (Wang et al., PVT)."""

    def __init__(self, width: int, heads: int = 4) -> None:
        super().__init__()
        self.heads = heads
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query, self.key, self.value, self.mix = (nn.Linear(width, width) for _ in range(4))
        self.local = nn.Sequential(nn.Conv2d(width, 128, 3, padding=1), nn.ReLU(), nn.Conv2d(128, width, 1))

    def forward(self, x: Tensor) -> Tensor:
        def split(cells: Tensor) -> Tensor:
            return cells.flatten(1, 2).unflatten(2, (self.heads, -1)).transpose(1, 2)

        normed = self.first_norm(x)
        summary = functional.avg_pool2d(_planes(normed), 2).permute(0, 2, 3, 1)
        q, k, v = split(self.query(normed)), split(self.key(summary)), split(self.value(summary))
        attended = (q @ (k.transpose(2, 3) * q.shape[3] ** -0.5)).softmax(3) @ v
        x = x + self.mix(attended.transpose(1, 2).reshape(x.shape))
        return x + self.local(_planes(self.second_norm(x))).permute(0, 2, 3, 1)


class Finder(nn.Module):
    """From frozen features to the subject's mask, 256×256, and its see-through parts, 64×64.

    DINOv2 says what things are, and SAM where they end.
    """

    def __init__(self, width: int = 160) -> None:
        super().__init__()
        self.things, self.scene = nn.Linear(3 * 384, width), nn.Linear(3 * 384, width)
        self.outlines = nn.Sequential(nn.LayerNorm(256), nn.Linear(256, width))
        self.places = nn.Parameter(torch.zeros(1, 32, 32, width))
        self.comparisons = nn.Sequential(*(_Comparison(width) for _ in range(3)), nn.LayerNorm(width))
        self.rough = nn.Conv2d(width, 1, 1)
        self.to_middle, self.middle = nn.Conv2d(width, 64, 1), _convolution(64, 64, 1)[:2]
        self.middle_stage = _Residual(64)
        self.to_fine, self.fine = nn.Conv2d(64, 32, 1), _convolution(32, 32, 1)[:2]
        self.fine_stage = _Residual(32)
        self.head = nn.Conv2d(32, 4, 1)
        self.materials = nn.Linear(3 * 384, 32)
        self.clear = nn.Sequential(
            _convolution(32 + width + 64, 32, 1), _convolution(32, 16), nn.Conv2d(16, 1, 1)
        )

    def forward(self, tokens: Tensor, fine: Tensor, middle: Tensor, coarse: Tensor) -> tuple[Tensor, ...]:
        x = self.things(tokens)[:, 1:].unflatten(1, (32, 32)) + 0.3 * self.scene(tokens[:, None, :1])
        x = _planes(self.comparisons(x + self.outlines(coarse) + self.places.to(x.dtype)))
        materials = _planes(self.materials(tokens[:, 1:]).unflatten(1, (32, 32)))
        rough, meaning = self.rough(x), _doubled(torch.cat([materials, x], 1))
        x = self.middle_stage(_doubled(self.to_middle(x)) + self.middle(_planes(middle)))
        clear = self.clear(torch.cat([meaning, x], 1))
        x = self.fine_stage(_doubled(self.to_fine(x)) + self.fine(_planes(fine)))
        return functional.pixel_shuffle(self.head(x), 2), clear, rough


class EdgeNetwork(nn.Module):
    """From a picture and a rough mask, N×H×W×4, to logits of background, mixed and foreground, and of alpha."""

    def __init__(self, widths: tuple[int, ...] = (16, 48, 64, 96)) -> None:
        super().__init__()
        self.down = nn.ModuleList([_convolution(4, widths[0], 4, 2)])
        for narrow, wide in pairwise(widths):
            self.down.append(
                nn.Sequential(_convolution(narrow, wide, 4 if narrow < 32 else 2, 2), _Residual(wide))
            )
        self.narrow = nn.ModuleList(nn.Conv2d(wide, narrow, 1) for narrow, wide in pairwise(widths))
        self.up = nn.ModuleList(_convolution(width, width) for width in widths[:-1])
        self.head = nn.Conv2d(widths[0], 16, 3, padding=1)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        x, skipped = _planes(4 * pixels - 2), []
        for stage in self.down:
            skipped.append(x := stage(x))
        for level in reversed(range(len(self.up))):
            x = self.up[level](_doubled(self.narrow[level](x)) + skipped[level])
        logits = functional.pixel_shuffle(self.head(x), 2)
        return logits[:, :3], logits[:, 3:]


class _Contrast(nn.Module):
    """Each cell looks at its neighbours, and at the means of the subject and of the background."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.local, self.norm = nn.Conv2d(width, width, 3, padding=1, groups=width), nn.LayerNorm(width)
        self.own, self.means = nn.Linear(width, 2 * width), nn.Linear(2 * width, 2 * width)
        self.mix = nn.Linear(2 * width, width)

    def forward(self, x: Tensor, subject: Tensor) -> Tensor:
        x = x + self.local(_planes(x)).permute(0, 2, 3, 1)
        normed = self.norm(x)
        means = [
            (normed * share).sum((1, 2), keepdim=True) / (share.sum((1, 2), keepdim=True) + 1e-3)
            for share in (subject, 1 - subject)
        ]
        return x + self.mix((self.own(normed) + self.means(torch.cat(means, 3))).relu())


class SolidsNetwork(nn.Module):
    """From what `guides.solids.close_look` gives to the logits that nothing shows through, 64×64."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.things, self.scene = nn.Linear(3 * 384, width), nn.Linear(3 * 384, width)
        self.fine, self.coarse = _convolution(4, 32, 4, 2), nn.Conv2d(32, width, 2, 2)
        self.contrasts, self.norm = nn.ModuleList(_Contrast(width) for _ in range(3)), nn.LayerNorm(width)
        self.to_fine = nn.Conv2d(width, 32, 1)
        self.head = nn.Sequential(nn.ReLU(), _convolution(32, 32), nn.Conv2d(32, 4, 1))

    def forward(self, tokens: Tensor, pixels: Tensor) -> tuple[Tensor]:
        fine = self.fine(_planes(4 * pixels - 2))
        subject = functional.avg_pool2d(_planes(pixels[..., 3:]), 4).permute(0, 2, 3, 1)
        x = self.things(tokens)[:, 1:].unflatten(1, (16, 16)) + 0.3 * self.scene(tokens[:, None, :1])
        x = 0.5 * x + self.coarse(fine).permute(0, 2, 3, 1)
        for contrast in self.contrasts:
            x = contrast(x, subject)
        return (functional.pixel_shuffle(self.head(_doubled(self.to_fine(_planes(self.norm(x)))) + fine), 2),)
