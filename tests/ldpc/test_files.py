import json
import struct
import zlib

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

from pybp import ldpc
from pybp.ldpc import codes
from tests.ldpc.oracles import HAMMING, same_matrix
from tests.support import ROOT, SHARED_LDPC, saved, shared_file

ALIST = """7 3
3 4
2 2 2 3 1 1 1
4 4 4
1 2 0
1 3 0
2 3 0
1 2 3
1 0 0
2 0 0
3 0 0
1 2 4 5
1 3 4 6
2 3 4 7
"""
DENSE = "1 1 0 1 1 0 0\n1 0 1 1 0 1 0\n0 1 1 1 0 0 1\n"
BANNER = "%%MatrixMarket matrix coordinate integer general\n"
MARKET = BANNER + "3 7 12\n" + "".join(f"{r} {c} 1\n" for r, c in np.argwhere(HAMMING) + 1)
BASE = "0 2 -1 0\n1 -1 3 0\n"
QC = "4 2 5\n\n" + BASE
LIFTED = codes.quasi_cyclic([[0, 2, -1, 0], [1, -1, 3, 0]], 5)

OUTSIDE = json.loads((SHARED_LDPC / "files.json").read_text()) if SHARED_LDPC.is_dir() else [None]


@pytest.fixture
def read(tmp_path):
    def read_bytes(data, **options):
        path = tmp_path / "mätrix (1).dat"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return ldpc.read(path, **options)

    return read_bytes


@pytest.mark.parametrize("entry", OUTSIDE, ids=lambda entry: entry and entry["file"])
def test_other_peoples_files_give_their_expected_result(entry):
    path = shared_file("files") / entry["file"]
    refusals = {
        "ereiss_802.11n.alist": r"line \d+: .* of 972 lists",
        "simd_N96_K48_GF256.alist": r"GF\(256\)",
    }
    if entry["expect"] == "refuse":
        with pytest.raises(ValueError, match=refusals[entry["file"]]):
            ldpc.read(path)
        return
    try:
        code = ldpc.read(path, lifting=entry.get("lifting"))
    except ValueError:
        assert entry["expect"] == "read or refuse"
        return
    assert (*code.H.shape, code.H.nnz) == (entry["checks"], entry["bits"], entry["edges"])
    assert code.k == entry["bits"] - entry["rank"]


HABITS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "commas": lambda text: text.replace(" ", ", "),
    "semicolons": lambda text: text.replace(" ", ";").replace("\n", ";;\n"),
    "padding": lambda text: text.replace(" ", "  \xa0").replace("\n", " \n  "),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "comments": lambda text: text.replace("\n", " # 1 2 é\n% 3\n// 4\n"),
    "no final newline": str.rstrip,
    "floats": lambda text: text.replace("1", "1.000e+00") if "12" not in text else text,
    "typeset minus": lambda text: text.replace("-1", "−1"),
    "dashes": lambda text: text.replace("-1", "-"),
    "title": lambda text: "Our code of 2024\n" + text,
}


@pytest.mark.parametrize("habit", HABITS)
def test_the_way_a_text_was_saved_makes_no_difference(read, habit, backend):
    for text in (ALIST, ALIST.replace(" 0", ""), DENSE, MARKET):
        assert read(HABITS[habit](text)) == ldpc.Code(HAMMING)
    assert read(HABITS[habit](QC)) == read(HABITS[habit](BASE), lifting=5) == LIFTED


@pytest.mark.parametrize(
    "data",
    [
        DENSE.replace(" ", ""),
        "H = [" + DENSE.replace("\n", ";\n") + "];",
        "H = [" + DENSE.strip().replace("\n", "; ").replace(" ", ",") + "];",
        str(HAMMING),
        json.dumps(HAMMING.tolist()),
        json.dumps(HAMMING.tolist(), indent=1),
        "0,1,2,3,4,5,6\n" + DENSE.replace(" ", ","),
        ",0,1,2,3,4,5,6\n"
        + "".join(f"{i},{','.join(map(str, r))}\n" for i, r in enumerate(HAMMING)),
        b"# caf\xe9\n" + DENSE.encode(),
        saved(np.savetxt, HAMMING),
        saved(np.save, np.asfortranarray(HAMMING, bool)),
        saved(np.savez, HAMMING),
        saved(np.savez_compressed, G=np.eye(3), H=HAMMING.astype(">f4")),
        *(
            saved(sp.save_npz, form(HAMMING))
            for form in (sp.csr_array, sp.csc_matrix, sp.coo_array)
        ),
        saved(scipy.io.mmwrite, HAMMING),
        saved(scipy.io.mmwrite, sp.coo_matrix(HAMMING * 1.0)),
        saved(scipy.io.mmwrite, sp.coo_matrix(HAMMING), field="pattern"),
        saved(scipy.io.savemat, {"G": np.eye(3), "H": HAMMING * 1.0, "s": {"a": 1}}),
        saved(scipy.io.savemat, {"n": 7, "note": "text", "parity": HAMMING == 1}),
        saved(scipy.io.savemat, {"H": sp.csc_matrix(HAMMING * 1.0)}, do_compression=True),
        saved(scipy.io.savemat, {"H": sp.csc_matrix(HAMMING == 1)}),
    ],
    ids=lambda data: "",
)
def test_what_other_programs_save_is_read(read, data):
    assert read(data) == ldpc.Code(HAMMING)


@pytest.mark.parametrize("above", ["% A comment\n", "\n" * 14, "Hamming code.\n", "Our code\n\n"])
@pytest.mark.parametrize("literal", [f"[{DENSE}]", f"H = [{DENSE}];", str(HAMMING.tolist())])
def test_lines_above_a_literal_cost_it_no_row(read, above, literal):
    assert read(above + literal) == ldpc.Code(HAMMING)


@pytest.mark.parametrize("lifting", [None, 1, 2**17])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "g"])
def test_extreme_floats_are_refused_without_a_warning(read, dtype, lifting):
    infinite = np.full((1, 2), np.inf, dtype)
    signalling_nan = infinite.copy()
    signalling_nan.view(np.uint8)[0, 0] |= 1
    for matrix in (infinite, signalling_nan, np.full((1, 2), -np.finfo(dtype).max)):
        with pytest.raises(ValueError, match=r"only 0 and 1|a shift must be"):
            read(saved(np.save, matrix), lifting=lifting)


@pytest.mark.parametrize("text", [f"H = [{DENSE}];", "Our code\n" + DENSE])
def test_a_long_licence_may_stand_above_a_title(read, text):
    assert read("% Terms of use\n\n" * 50 + text) == ldpc.Code(HAMMING)


@pytest.mark.parametrize("blank", [" ", "\xa0", "\t", '""', "''"])
def test_a_cell_with_only_a_blank_is_an_empty_cell(read, blank):
    assert read(f"1,0,1,,{blank}\n0,1,1\n") == ldpc.Code([[1, 0, 1], [0, 1, 1]])
    with pytest.raises(ValueError, match="line 2: some cells are empty"):
        read(f"1,{blank},1,1\n1,1,{blank},1\n")


def test_a_symmetric_matrix_market_file_is_completed(read):
    H = sp.coo_matrix([[1, 1, 0], [1, 0, 1], [0, 1, 0]])
    assert read(saved(scipy.io.mmwrite, H, symmetry="symmetric")) == ldpc.Code(H)


def test_a_base_matrix_may_come_in_any_dense_format(read):
    base = np.loadtxt(BASE.splitlines())
    for data in (saved(np.save, base), saved(scipy.io.savemat, {"Hb": base})):
        assert read(data, lifting=5) == LIFTED
        with pytest.raises(ValueError, match="lifting="):
            read(data)


def test_variable_chooses_among_several_matrices(read):
    for data in (
        saved(np.savez, Hx=HAMMING, Hz=np.eye(2)),
        saved(scipy.io.savemat, {"Hx": HAMMING, "Hz": np.eye(2)}),
    ):
        assert read(data, variable="Hx") == ldpc.Code(HAMMING)
        with pytest.raises(ValueError, match=r"variable=.*'Hx' \(3, 7\), 'Hz'"):
            read(data)


def test_lifting_gives_an_expanded_matrix_its_layers(tmp_path):
    for name in ("H.alist", "H.csv", "H.mtx"):
        LIFTED.write(tmp_path / name)
        assert ldpc.read(tmp_path / name, lifting=5) == LIFTED
    with pytest.raises(ValueError, match="not made of 2 × 2 circulants"):
        ldpc.read(tmp_path / "H.alist", lifting=2)


def test_a_tall_alist_is_transposed_only_if_it_would_have_no_message(tmp_path):
    path = tmp_path / "tall.alist"
    ldpc.Code(HAMMING.T).write(path)
    assert ldpc.read(path) == ldpc.Code(HAMMING)
    assert ldpc.read(path, transpose=False).k == 0
    redundant = np.vstack([HAMMING] * 3)
    ldpc.Code(redundant).write(path)
    with pytest.raises(ValueError, match="transpose="):
        ldpc.read(path)
    assert ldpc.read(path, transpose=False) == ldpc.Code(redundant)
    assert ldpc.read(path, transpose=True) == ldpc.Code(redundant.T)


def test_a_qc_files_last_line_punctures(read):
    assert read(QC + "\n1 0 1 1\n") == LIFTED.puncture(range(5, 10))


def mat_bomb():
    header = saved(scipy.io.savemat, {"H": np.eye(30)})
    packed = zlib.compress(header[128:132] + struct.pack("<I", 2**31) + header[136:])
    return header[:128] + struct.pack("<II", 15, len(packed)) + packed


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (ALIST[:-8], "line 13: the file is cut short"),
        (ALIST[:-3], "line 14: check 3 has degree 4, but 3 entries"),
        (ALIST[:12], "line 3: the file ends within the degrees"),
        (ALIST.replace("4 7", "4 8"), "line 14: expected an index from 1 to 7; got 8"),
        (ALIST.replace("4 7", "4 6"), "line 11: the two halves disagree.* line 14"),
        (ALIST.replace("4 7", "4 4"), "line 14: index 4 is listed twice"),
        (ALIST.replace("4 4 4", "4 4 9"), "line 4: a degree of 9"),
        (ALIST.replace("1 1 1", "1 1"), "line 4: .* 7 bit degrees"),
        (ALIST.replace("1 3 0", "1 x 0"), "line 6: expected a whole number.*'x'"),
        (ALIST + "1 1\n", "line 15: .* more numbers follow"),
        ("1000000000000 5\n3 6\n1\n", "line 1: .*4,194,304"),
        ("4000000 4000000\n3 6\n1\n", "line 3: the file ends"),
        ("2 2 1000000000000\n0 0\n0 0\n", "line 1: .*4,194,304"),
        (BANNER + "9 9 1000000000000\n", "line 2: .*33,554,432"),
        (MARKET[:-6], "line 13: the file ends after 11 of 12"),
        (MARKET.replace("3 7 1\n", "3 8 1\n"), "line 14: .*column from 1 to 7"),
        (MARKET.replace("3 7 1\n", "3 4 1\n"), "line 14: this entry is listed twice"),
        (MARKET.replace("3 7 1\n", "3 7 2\n"), "line 14: expected a value from 0 to 1"),
        (MARKET.replace("integer", "complex"), "line 1: .*complex"),
        (DENSE[2:], "line 2: expected 6 numbers; got 7. .* line 1"),
        ("H = [1 1 0 1;\n 0 1 1 0;\n", "line 2: the file is cut short"),
        ("[[1, 1, 0, 1], [0, 1, 1, 0]", "line 1: the file is cut short"),
        (DENSE[:-3], "line 3: expected 7 numbers; got 6"),
        ("#REF!" + DENSE[1:], "line 1: .*'#REF!'"),
        ("x" + DENSE[1:], "line 1: expected a whole number"),
        (DENSE.replace("0 0 1", "0 0.5 1"), "line 3: .*'0.5'"),
        (DENSE.replace("0", "").replace(" ", ","), "line 2: some cells are empty"),
        ("1,0;0,0;1,0\n0,0;1,0;1,0\n", "line 1: commas and semicolons"),
        (BASE, "line 1: expected 0 or 1; got 2; .*lifting="),
        (QC.replace("3 0", "5 0"), "line 4: expected a shift from -1 to 4"),
        (QC.replace("4 2 5", "2 4 5"), "line 3: .*columns rows lifting"),
        (QC + "0 1 -1 2\n", "line 5: .*puncturing pattern"),
        ("", "no numbers"),
        (DENSE.encode("utf-16"), "UTF-8"),
        (ALIST + "# pybp version: 2\n", "format version 2"),
        (ALIST + "# pybp version: 1\n# pybp sent: 0-999999999\n", "4,194,304"),
        (b"MATLAB 7.3".ljust(124) + b"\0\2IM", "-v7"),
        (saved(scipy.io.savemat, {"H": HAMMING})[:-20], "cut short"),
        (mat_bomb(), "the limit is"),
        (
            saved(np.save, HAMMING).replace(b"(3, 7), }" + b" " * 12, b"(3000000, 7000000), }"),
            "limit",
        ),
        (saved(np.save, np.array([[None]])), "array of numbers"),
        (saved(sp.save_npz, sp.csr_matrix(HAMMING))[:-30], "cannot read this NumPy file"),
    ],
    ids=lambda value: "",
)
def test_a_damaged_file_is_refused_with_its_name_and_the_cause(read, data, message):
    with pytest.raises(ValueError, match=r"mätrix \(1\).dat: .*" + message):
        read(data)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**28 + 1)
    with pytest.raises(ValueError, match="larger than the limit"):
        ldpc.read(tmp_path / "huge")


GENERAL = [".alist", ".txt", ".CSV", ".mtx", ".mat", ".npz"]


@pytest.mark.parametrize("suffix", GENERAL)
@pytest.mark.parametrize(
    "H",
    [HAMMING, [[1]], [[1, 1]], np.ones((2, 2)), np.ones((3, 3)), np.zeros((2, 3)), np.eye(3, 9, 7)],
    ids=lambda H: str(np.shape(H)),
)
def test_any_matrix_is_read_as_it_was_written(tmp_path, suffix, H):
    ldpc.Code(H).write(tmp_path / f"H{suffix}")
    assert ldpc.read(tmp_path / f"H{suffix}") == ldpc.Code(H)


@pytest.mark.parametrize("suffix", [*GENERAL, ".qc"])
@pytest.mark.parametrize(
    "code", [codes.nr(20, 240, rv=2, bits_per_symbol=4), LIFTED.puncture(range(5))], ids=repr
)
def test_every_format_keeps_puncturing_and_shortening(tmp_path, suffix, code):
    code.write(tmp_path / f"H{suffix}")
    assert ldpc.read(tmp_path / f"H{suffix}") == code


@pytest.mark.parametrize("code", [codes.wifi(648, "1/2"), codes.nr(20, 40)], ids=repr)
def test_a_base_matrix_is_read_as_it_was_written(tmp_path, code):
    code.write(tmp_path / "base.csv", format="base")
    assert ldpc.read(tmp_path / "base.csv", lifting=code.lifting) == code
    assert np.loadtxt(tmp_path / "base.csv", delimiter=",").size * code.lifting**2 == np.prod(
        code.H.shape
    )


@pytest.mark.parametrize("suffix", [".mat", ".npz"])
def test_binary_formats_keep_the_circulant_order(tmp_path, suffix):
    code = codes.dvbs2(16200, "1/2")
    code.write(tmp_path / f"H{suffix}")
    twin = ldpc.read(tmp_path / f"H{suffix}")
    assert twin == code
    assert np.array_equal(twin.circulant_order, code.circulant_order)


def test_numpy_and_scipy_read_what_is_written(tmp_path):
    code = codes.nr(20, 40)
    readers = {
        "H.npz": sp.load_npz,
        "H.mtx": scipy.io.mmread,
        "H.mat": lambda path: scipy.io.loadmat(path)["H"],
        "H.txt": np.loadtxt,
    }
    for name, reader in readers.items():
        code.write(tmp_path / name)
        assert same_matrix(sp.csr_matrix(reader(tmp_path / name)), code.H)


def test_an_alist_is_written_padded(tmp_path):
    ldpc.Code(HAMMING).write(tmp_path / "H", format="alist")
    assert (tmp_path / "H").read_text() == ALIST


@pytest.mark.parametrize(
    ("code", "name", "message"),
    [
        (LIFTED, "H.xlsx", "format="),
        (ldpc.Code(HAMMING), "H.qc", "no base matrix"),
        (codes.ccsds_c2(), "H.qc", "one shift in a block"),
        (codes.dvbs2(16200, "1/2"), "H.qc", "not made of"),
        (codes.dvbs2(16200, "1/4"), "H.txt", "sparse format"),
    ],
    ids=lambda value: "",
)
def test_a_refused_write_leaves_the_earlier_file_whole(tmp_path, code, name, message):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(ValueError, match=message):
        code.write(tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("suffix", [".qc", ".mat", ".npz"])
def test_stored_files_still_load(suffix):
    assert ldpc.read(ROOT / f"tests/stored/code-1{suffix}") == codes.nr(20, 40)
