"""PyTorch, with a fused optimiser and no data loader."""

import torch

from benchmarks.harness import Job
from benchmarks.workloads import MOMENTUM, Epoch, Perceptron, Recurrent

ACTIVATIONS = {"sigmoid": torch.nn.Sigmoid, "relu": torch.nn.ReLU}
# A step costs the same however many follow, and thousands of them would make a turn last seconds.
MAX_STEPS = 256


def train(model: torch.nn.Module, epoch: Epoch, compiled_bfloat16: bool = False) -> Job:
    """Trains any model that gives logits for labels, else outputs."""
    rows = MAX_STEPS * epoch.batch_size
    X, y = torch.from_numpy(epoch.X[:rows]), torch.from_numpy(epoch.y[:rows])
    if epoch.optimizer == "adam":
        optimizer = torch.optim.Adam(model.parameters(), epoch.rate, fused=True)
    else:
        optimizer = torch.optim.SGD(model.parameters(), epoch.rate, MOMENTUM, fused=True)
    score = torch.nn.CrossEntropyLoss() if epoch.has_labels else torch.nn.MSELoss()
    if compiled_bfloat16:
        model = torch.compile(torch.autocast("cpu", torch.bfloat16)(model.forward))

    def run() -> None:
        for batch in torch.randperm(len(X)).split(epoch.batch_size):
            optimizer.zero_grad()
            score(model(X.index_select(0, batch)).float(), y.index_select(0, batch)).backward()
            optimizer.step()

    return Job(run, len(X) / 1000)


def _model(work: Perceptron) -> torch.nn.Sequential:
    layers = []
    for shape in work.shapes:
        layers += [torch.nn.Linear(*shape), ACTIVATIONS[work.activation]()]
    output = [ACTIVATIONS[work.output]()] if work.output in ACTIVATIONS else []
    return torch.nn.Sequential(*layers[:-1], *output)


def train_perceptron(work: Perceptron, compiled_bfloat16: bool = False) -> Job:
    return train(_model(work), work.epoch(), compiled_bfloat16)


def predict_one_row(work: Perceptron) -> Job:
    model = _model(work).append(torch.nn.Softmax(-1)).requires_grad_(False)
    row = torch.from_numpy(work.epoch().X[0])
    return Job(lambda: model(row), 1e-3)


class _SequenceClassifier(torch.nn.Module):
    def __init__(self, work: Recurrent) -> None:
        super().__init__()
        self.recurrent = getattr(torch.nn, work.cell)(work.inputs, work.units, batch_first=True)
        self.output = torch.nn.Linear(work.units, work.classes)

    def forward(self, X: torch.Tensor) -> torch.Tensor:
        return self.output(self.recurrent(X)[0][:, -1])


def train_recurrent(work: Recurrent, dtype: str = "float32") -> Job:
    model = _SequenceClassifier(work).to(getattr(torch, dtype))
    return train(model, work.epoch(dtype))


def predict_sequences(work: Recurrent) -> Job:
    model, X = _SequenceClassifier(work).requires_grad_(False), torch.from_numpy(work.epoch().X)
    return Job(lambda: [model(part).softmax(-1) for part in X.split(work.batch_size)], len(X) / 1e3)


def predict_one_step(work: Recurrent) -> Job:
    cell = torch.nn.LSTMCell(work.inputs, work.units).requires_grad_(False)
    output = torch.nn.Linear(work.units, work.classes).requires_grad_(False)
    x = torch.from_numpy(work.epoch().X[: work.batch_size, 0].copy())
    state = cell(x)

    def run() -> torch.Tensor:
        nonlocal state
        state = cell(x, state)
        return output(state[0]).softmax(-1)

    return Job(run, len(x) / 1000)
