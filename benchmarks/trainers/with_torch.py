"""PyTorch, with a fused optimiser and no data loader."""

import torch

from benchmarks.harness import Job
from benchmarks.workloads import MOMENTUM, Epoch, Perceptron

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
