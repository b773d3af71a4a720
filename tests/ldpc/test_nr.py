import numpy as np
import pytest

from pybp import ldpc
from pybp.ldpc import codes
from tests.ldpc.decoding import noisy_frames
from tests.ldpc.oracles import assert_encodes, random_messages, same_matrix
from tests.support import shared_file

LIFTINGS = sorted(a << j for a in (2, 3, 5, 7, 9, 11, 13, 15) for j in range(8) if a << j <= 384)


def assert_equals_sionna(k, n, bits_per_symbol=1, base_graph=None):
    torch = pytest.importorskip("torch")
    theirs = pytest.importorskip("sionna.phy.fec.ldpc").LDPC5GEncoder(
        k, n, bits_per_symbol, bg=base_graph and f"bg{base_graph}"
    )
    options = {"bits_per_symbol": bits_per_symbol, "base_graph": base_graph}
    code = codes.nr(k, n, **options)
    messages = random_messages(code, 2)
    bits = torch.tensor(messages, dtype=torch.float32)
    assert np.array_equal(code.encode(messages), theirs(bits).numpy())
    combined = codes.nr(k, n, rv=[0, 1, 2, 3], **options).encode(messages)
    assert np.array_equal(combined, theirs(bits, rv=[0, 1, 2, 3]).numpy().reshape(2, -1))


@pytest.mark.parametrize(
    "arguments",
    [
        *[(12, 24), (20, 100), (192, 400, 2), (193, 400, 4), (292, 330, 6), (293, 330)],
        *[(560, 1200, 8), (561, 1200), (640, 1200), (641, 1200), (670, 1000), (671, 1000)],
        *[(3824, 7000), (3825, 7000), (3840, 16000), (8448, 25344), (300, 600, 1, 1)],
    ],
    ids=str,
)
def test_the_output_equals_sionnas(arguments):
    assert_equals_sionna(*arguments)


@pytest.mark.slow
@pytest.mark.parametrize("lifting", LIFTINGS)
def test_the_output_equals_sionnas_at_every_lifting(lifting):
    assert_equals_sionna(22 * lifting - 1, 60 * lifting, base_graph=1)
    assert_equals_sionna(10 * lifting - 1, 45 * lifting, base_graph=2)


def expected_lifting(k, base_graph):
    """Section 5.2.2: base graph 2 fills fewer of its blocks with a short message."""
    blocks = 22 if base_graph == 1 else [6, 8, 9, 10][np.searchsorted([192, 560, 640], k)]
    return LIFTINGS[np.searchsorted(LIFTINGS, k / blocks)]


def assert_decodes(code):
    messages, llr = noisy_frames(code, 2, 14)
    assert np.array_equal(ldpc.Decoder(code).decode(llr).message, messages)


@pytest.mark.parametrize(("base_graph", "largest"), [(1, 8448), (2, 3840)])
def test_k_on_both_sides_of_each_lifting_boundary(base_graph, largest):
    sizes = np.arange(1, largest + 1)
    liftings = [expected_lifting(k, base_graph) for k in sizes]
    last = sizes[:-1][np.diff(liftings) != 0]
    for k in {*last, *last + 1, largest}:
        code = codes.nr(k, 3 * k // 2 + 12, base_graph=base_graph)
        assert code.lifting == liftings[k - 1]
        assert_encodes(code, frames=1)
        assert_decodes(code)


@pytest.mark.parametrize("k", [1, 3, 100, 3840, 3841])
def test_rate_one_tenth_repeats_the_buffer(k):
    code = codes.nr(k, 10 * k)
    assert (code.k, code.n) == (k, 10 * k)
    assert ("BG1" in code.name) == (k > 3840)
    period = len(set(code.sent))
    assert np.array_equal(code.sent[period:], code.sent[: code.n - period])
    assert_encodes(code)
    assert_decodes(code)


def test_rows_whose_parity_is_never_sent_are_left_out():
    assert codes.nr(8448, 9000).H.shape == (4 * 384, 26 * 384)
    # Version 2 starts at block 35 and takes 24 blocks.
    late = codes.nr(8448, 9000, rv=2)
    assert late.H.shape == (28 * 384, 50 * 384)
    assert_encodes(late)


def test_several_transmissions_lie_end_to_end():
    both = codes.nr(1000, [1200, 600], rv=[0, 2], bits_per_symbol=4)
    messages = random_messages(both, 3)
    first = codes.nr(1000, 1200, bits_per_symbol=4).encode(messages)
    plain = codes.nr(1000, 1200, rv=2).encode(messages)[:, :600]
    second = plain.reshape(3, 4, 150).transpose(0, 2, 1).reshape(3, 600)
    assert np.array_equal(both.encode(messages), np.hstack([first, second]))


def test_base_graph_2_equals_another_persons_file():
    theirs = ldpc.read(shared_file("files/manuts_NR_2_6_52.txt"), lifting=52)
    assert same_matrix(codes.nr(416, 2600).H, theirs.H)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((8449, 20000), {}, "k must be at most 8,448"),
        ((1000, 500), {}, "from k = 1000"),
        ((100, 10**12), {}, "n must be at most"),
        ((100, 200), {"rv": 4}, "rv must be at most 3"),
        ((100, [200, 100]), {}, "each transmission"),
        ((100, 201), {"bits_per_symbol": 2}, "multiple of"),
        ((4000, 8000), {"base_graph": 2}, "up to 3840"),
        ((100, 200), {"base_graph": 3}, "one of 1, 2"),
    ],
)
def test_bad_requests_are_refused_with_the_cause(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        codes.nr(*arguments, **options)
