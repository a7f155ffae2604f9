"""Torch modules as people write them, for both importers."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

ACTIVATIONS = [
    nn.Identity(), nn.ReLU(inplace=True), nn.Tanh(), nn.Softsign(), nn.Hardtanh(-0.3, 0.6), nn.Sigmoid(),
    nn.LeakyReLU(0.2), nn.ELU(0.7), nn.SiLU(), nn.GELU(), nn.Softplus(2), nn.ReLU6(), nn.SELU(),
]  # fmt: skip


def lively(module):
    """A fresh network gives almost no force, which would match anything."""
    torch.manual_seed(0)
    with torch.no_grad():
        for parameter in module.parameters():
            parameter.normal_(0, 0.7)
    return module


def mlp(activation, inputs=4, outputs=1, *more):
    return lively(
        nn.Sequential(nn.Linear(inputs, 9), activation, nn.Linear(9, 5), activation, nn.Linear(5, outputs), *more)
    )


class Written(nn.Module):
    def __init__(self, forward):
        super().__init__()
        self.one, self.two, self.head = nn.Linear(4, 8), nn.Linear(8, 8, bias=False), nn.Linear(8, 1)
        self.both, self.value, self.gains = nn.Linear(8, 2), nn.Linear(8, 1), nn.Linear(4, 1)
        self.norm, self.drop, self.matrix = nn.BatchNorm1d(8), nn.Dropout(0.5), nn.Parameter(torch.zeros(4, 8))
        self.norm.running_mean += 0.2
        self.norm.running_var *= 0.4
        self.register_buffer("mean", torch.tensor([0.1, 0.0, -0.02, 0.3]))
        self.register_buffer("var", torch.tensor([0.09, 0.04, 0.01, 1.0]))
        self.written = forward
        lively(self)

    def forward(self, x):
        return self.written(self, x)


def in_place(m, x):
    hidden = m.one(x)
    hidden *= 2
    hidden.relu_()
    return m.head(hidden).clamp_(-4, 6)


def gaussian(m, x):
    hidden = torch.tanh(m.one(x))
    mean, log_std = m.both(hidden).chunk(2, -1)
    return 10 * torch.tanh(mean), log_std.exp(), m.value(hidden) ** 2


def gelu_by_hand(m, x):
    z = m.one(x)
    return m.head(0.5 * z * (1 + torch.erf(z / 2**0.5)))


FORWARDS = {
    "functional": lambda m, x: m.head(F.elu(m.two(F.leaky_relu(m.one(x))))),
    "normalised": lambda m, x: m.head(torch.tanh(m.one((x - m.mean) / torch.sqrt(m.var + 1e-8)))),
    "normalised and clipped": lambda m, x: m.head(m.one(((x - m.mean) / m.var.sqrt()).clamp(-1.5, 1.5)).relu()),
    "dropout and batch norm": lambda m, x: m.head(m.drop(F.relu(m.norm(m.one(x))))),
    "batch norm after": lambda m, x: m.head(m.norm(F.relu(m.one(x)))),
    "tanh times 10": lambda m, x: torch.tanh(m.head(torch.tanh(m.one(x)))) * 10,
    "tanh times 4": lambda m, x: 4 * torch.tanh(m.head(torch.tanh(m.one(x)))),
    "clamp times 10": lambda m, x: m.head(torch.tanh(m.one(x))).clamp(-1, 1) * 10.0,
    "one-sided": lambda m, x: torch.clamp(m.head(m.one(x).clamp(min=0.1)), max=1.5),
    "matmul": lambda m, x: m.head(torch.relu(x @ m.matrix + m.one.bias)),
    "reshaped": lambda m, x: m.head(m.one(x.view(x.size(0), 2, 2).flatten(1).float()).tanh()).squeeze(-1),
    "rearranged": lambda m, x: -m.head(m.one(torch.cat([x[:, 2:], 1 - x[:, :2]], 1)).tanh()),
    "residual on a linear controller": lambda m, x: (m.gains(x) + m.head(m.one(x).tanh())).clamp(-10, 10),
    "swish by hand": lambda m, x: m.head((z := m.one(x)) * torch.sigmoid(z)),
    "gelu by hand": gelu_by_hand,
    "in place": in_place,
    "gaussian": gaussian,
}


def outputs_of(module, inputs):
    with torch.no_grad():
        result = module.eval()(torch.as_tensor(np.asarray(inputs, np.float32)))
    return (result[0] if isinstance(result, tuple) else result).numpy().reshape(len(inputs), -1)
