"""The usual convolution block."""

from torch import nn


def conv_norm_relu(
    channels_in: int, channels_out: int, kernel: int | tuple[int, int] = 3
) -> nn.Sequential:
    """Keeps the size of its input."""
    rows, columns = (kernel, kernel) if isinstance(kernel, int) else kernel
    conv = nn.Conv2d(
        channels_in, channels_out, kernel, padding=(rows // 2, columns // 2), bias=False
    )
    return nn.Sequential(conv, nn.BatchNorm2d(channels_out), nn.ReLU(inplace=True))
