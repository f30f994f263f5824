"""A small U-Net and what the three training examples share around it."""

from __future__ import annotations

import argparse

import torch
from drawn_plans import CLASSES
from torch import Tensor, nn

BATCH_SIZE = 8
_WEIGHTS = torch.tensor([3.0 if name in ("door", "window") else 1.0 for name in CLASSES])


def _block(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class SmallUNet(nn.Module):
    """Scans of shape (batch, 1, height, width) to logits of (batch, classes, height, width)."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(nn.PixelUnshuffle(2), _block(4, 24))
        self.coarse = nn.Sequential(
            _block(24, 32, stride=2),
            _block(32, 32, dilation=2),
            _block(32, 24, dilation=3),
            nn.Upsample(scale_factor=2),
        )
        self.head = nn.Sequential(
            _block(24, 24), nn.Conv2d(24, 4 * len(CLASSES), 1), nn.PixelShuffle(2)
        )

    def forward(self, image: Tensor) -> Tensor:
        fine = self.fine(image)
        return self.head(fine + self.coarse(fine))


def loss_of(logits: Tensor, labels: Tensor) -> Tensor:
    """Doors and windows are few pixels, so they weigh more."""
    return nn.functional.cross_entropy(logits, labels, _WEIGHTS.to(logits))


def optimiser_for(model: nn.Module, rate: float, steps: int) -> tuple:
    optimiser = torch.optim.AdamW(model.parameters(), rate)
    return optimiser, torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)


def read_arguments(description: str | None, given: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--tracker", choices=["mlflow", "wandb"], default="mlflow")
    parser.add_argument("--epochs", type=int, default=24)
    parser.add_argument("--plans", type=int, default=256, help="how many to train on")
    parser.add_argument("--rate", type=float, default=0.003, help="the learning rate")
    return parser.parse_args(given)
