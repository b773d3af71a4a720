"""The backward pass, against its twin, finite differences and PyTorch."""

import numpy as np
import pytest

from benchmarks.trained_error_rates import bch_63_45
from pybp import _backend, learned, nn
from pybp._reference import learned as twin
from tests.learned.support import CODES, SCHEDULES, weighted
from tests.support import on_reference

every_schedule = pytest.mark.parametrize("schedule", SCHEDULES)
CASES = [*((name, "edge") for name in CODES), ("awkward", "circulant"), ("nr", "iteration")]


def one_step(decoder, batch_size):
    """The back end's loss, its gradient (iterations, 2, count), and the LLRs that it drew."""
    steps = learned._first_steps(decoder.weights, (0, 4), batch_size, 0, "both", nn.SGD(0))
    steps = steps._replace(rates=np.zeros(1), losses=np.empty(1))
    _backend.kernels.train_decoder(decoder._engine(), steps)
    gradient = steps.gradient[..., : decoder.weights.scales.shape[1]]
    return steps.losses[0], gradient, twin.received(steps, 0, decoder.code.n)


def assert_close_gradients(actual, expected):
    # float32 rounds each of some hundreds of terms, which may be as large as the largest sum.
    close = np.isclose(actual, expected, rtol=1e-4, atol=1e-5 * abs(expected).max())
    # Rounding can also put a frame on the other side of a kink, which moves a few entries.
    assert close.mean() > 0.995
    assert np.linalg.norm(actual - expected) < 1e-4 * np.linalg.norm(expected)


def code_for(name):
    code = CODES[name]()
    # float32 and float64 lose different parts of an LLR that is added to a certain message.
    return type(code)(code.H[:-1]) if name == "ragged" else code


@every_schedule
@pytest.mark.parametrize(("name", "per"), CASES)
def test_the_kernel_agrees_with_the_reference(isa, name, per, schedule):
    decoder = weighted(code_for(name), per, schedule=schedule, max_iter=4)
    loss, gradient, _ = one_step(decoder, 19)
    expected_loss, expected, _ = on_reference(one_step, decoder, 19)
    assert loss == pytest.approx(expected_loss, rel=1e-5)
    assert_close_gradients(gradient, expected)


@pytest.mark.parametrize("batch_size", [1, 15, 16, 17, 300])
def test_every_frame_of_any_batch_counts_once(isa, batch_size):
    decoder = weighted(bch_63_45(), max_iter=2, iterations=2)
    expected = on_reference(one_step, decoder, batch_size)[1]
    assert_close_gradients(one_step(decoder, batch_size)[1], expected)


@every_schedule
@pytest.mark.parametrize(("name", "per"), CASES)
def test_the_loss_is_that_of_the_decoder_itself(name, per, schedule):
    decoder = weighted(code_for(name), per, schedule=schedule, max_iter=4, early_stop=False)
    loss, _, llr = one_step(decoder, 5)
    outputs = [decoder.replace(max_iter=t).decode(llr, soft=True).llr for t in (1, 2, 3, 4)]
    unknown = np.delete(outputs, decoder.code.shortened, axis=-1)
    assert loss == pytest.approx(np.logaddexp(0, -unknown).mean(), rel=1e-5)


@every_schedule
@pytest.mark.parametrize(("name", "per"), CASES)
def test_the_gradient_agrees_with_finite_differences(name, per, schedule):
    decoder = weighted(code_for(name), per, schedule=schedule, max_iter=4)
    _, gradient, llr = one_step(decoder, 5)
    record = decoder._weight_record(towards_syndrome=False)

    def loss_at(change):
        moved = record._replace(values=record.values + change)
        return twin.loss_and_gradient(decoder._graph, moved, schedule == "flooding", 4, llr)[0]

    for direction in np.random.default_rng(0).standard_normal((3, *gradient.shape)):
        slope = (loss_at(1e-8 * direction) - loss_at(-1e-8 * direction)) / 2e-8
        tolerance = 1e-4 * float(np.linalg.norm(gradient))
        assert (gradient * direction).sum() == pytest.approx(slope, abs=tolerance)


@every_schedule
def test_the_gradient_agrees_with_pytorch(backend, schedule):
    torch = pytest.importorskip("torch")
    code = bch_63_45()
    decoder = weighted(code, schedule=schedule, max_iter=3)
    loss, gradient, llr = one_step(decoder, 20)

    values = np.stack([decoder.weights.scales, decoder.weights.offsets], 1)
    weights = torch.tensor(values, dtype=torch.float64, requires_grad=True)
    columns = torch.tensor(code.H.indices.reshape(18, 24)).long()
    posteriors, messages, losses = torch.tensor(llr), [0] * 18, []
    itself = torch.eye(24, dtype=torch.bool)
    for scales, offsets in weights.reshape(3, 2, 18, 24):
        start = posteriors
        for row in range(18):
            source = start if schedule == "flooding" else posteriors
            incoming = (source[:, columns[row]] - messages[row])[:, None, :]
            least = incoming.abs().masked_fill(itself, np.inf).amin(-1)
            signs = incoming.sign().masked_fill(itself, 1).prod(-1)
            new = signs * torch.relu(scales[row] * least - offsets[row])
            posteriors = posteriors.index_add(1, columns[row], new - messages[row])
            messages[row] = new
        losses.append(-torch.nn.functional.logsigmoid(posteriors).mean())
    expected = torch.stack(losses).mean()
    expected.backward()
    assert loss == pytest.approx(expected.item(), rel=1e-5)
    assert_close_gradients(gradient, weights.grad.numpy())
