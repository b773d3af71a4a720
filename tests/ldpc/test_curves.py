import csv
import dataclasses
import json
import pickle
import sys

import numpy as np
import pytest
from scipy import stats

from pybp import ldpc


def point(channel, frames, errors):
    counts = {"bit_errors": 5 * errors, "squared_bit_errors": 29 * errors, "iterations": 3 * frames}
    return ldpc.Point(channel, 200, 100, frames, errors, seconds=2.0, **counts)


POINTS = (
    point(ldpc.AWGN(1), 400, 100),
    point(ldpc.AWGN(2), 10**5, 10),
    point(ldpc.AWGN(3), 10**6, 0),
)
CURVE = ldpc.Curve(POINTS, "min-sum", "toy")
BINARY = ldpc.Curve((point(ldpc.BSC(0.1), 50, 9), point(ldpc.BEC(0.3), 70, 9)), "peeling", "toy")


def test_rates_and_the_exact_interval():
    first = CURVE[0]
    assert (first.fer, first.ber, first.mean_iterations, first.throughput) == (0.25, 0.0125, 3, 4e4)
    assert first.fer_interval == pytest.approx(stats.binomtest(100, 400).proportion_ci())
    assert point(ldpc.AWGN(0), 10, 10).fer_interval == pytest.approx((0.025**0.1, 1))


def test_a_point_without_errors_has_an_upper_bound():
    assert CURVE[2].fer_interval == CURVE[2].ber_interval
    assert CURVE[2].fer_interval == pytest.approx((0, 1 - 0.025**1e-6))


def test_bursts_widen_the_interval_of_the_ber():
    low, high = CURVE[1].ber_interval
    assert high / low > CURVE[1].fer_interval[1] / CURVE[1].fer_interval[0]


def test_a_curve_is_a_sequence_with_columns():
    assert CURVE[1:].points == POINTS[1:]
    assert CURVE[1:].label == "min-sum"
    assert (CURVE.fer.tolist(), CURVE.ebn0_db.tolist()) == ([0.25, 1e-4, 0], [1, 2, 3])
    assert pickle.loads(pickle.dumps(CURVE)) == CURVE


def test_a_curve_prints_as_a_table():
    title, *rows = str(CURVE).splitlines()
    assert title == "toy: min-sum"
    assert len(set(map(len, rows))) == 1
    assert " ".join(rows[1].split()) == (
        "Eb/N0 1 dB 2.50e-01 2.1e-01 3.0e-01 1.25e-02 400 100 0 3.0 0.0"
    )
    assert rows[0].startswith("AWGN BPSK")
    assert "\nBEC 0.3" in str(BINARY)
    assert rows[3].count("<3.7e-06") == 2


def test_json_comes_back_whole(tmp_path):
    fading = ldpc.Curve(
        (point(ldpc.Rayleigh(esn0_db=-1.5, modulation="64qam"), 5, 1),), "λ", seed=9
    )
    ldpc.write_curves([CURVE, BINARY, fading], path := tmp_path / "curves.JSON")
    assert ldpc.read_curves(path) == [CURVE, BINARY, fading]
    assert ldpc.read_curves(path)[0][0].seconds == 2
    assert json.loads(path.read_text())["curves"][0]["points"][0]["fer"] == 0.25


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_saved_again_on_windows_reads_the_same(tmp_path, encoding):
    CURVE.write(path := tmp_path / "curve.json")
    path.write_text(path.read_text(), encoding, newline="\r\n")
    assert ldpc.read_curves(path) == [CURVE]


def test_reading_csv_points_to_json(tmp_path):
    CURVE.write(path := tmp_path / "curve.csv")
    with pytest.raises(ValueError, match=r"save the curves as \.json"):
        ldpc.read_curves(path)


@pytest.mark.parametrize(("name", "value"), [("label", None), ("seed", 7.5), ("seed", True)])
def test_an_entry_of_the_wrong_kind_is_not_read_as_another_value(tmp_path, name, value):
    CURVE.write(path := tmp_path / "curve.json")
    stored = json.loads(path.read_text())
    stored["curves"][0][name] = value
    path.write_text(json.dumps(stored))
    with pytest.raises(ValueError, match=f"{name} must be"):
        ldpc.read_curves(path)


def test_csv_has_a_row_for_each_point_and_no_formula(tmp_path):
    named = dataclasses.replace(BINARY, label='=1+1,"x"')
    ldpc.write_curves([CURVE, named], path := tmp_path / "curves.csv")
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["fer"]) for row in rows] == [*CURVE.fer, *BINARY.fer]
    assert float(rows[0]["esn0_db"]) == pytest.approx(-2.0103, abs=1e-4)
    assert [rows[3][name] for name in ("decoder", "ebn0_db", "p")] == ['\'=1+1,"x"', "", "0.1"]


def test_an_unknown_suffix_leaves_the_file_alone(tmp_path):
    (path := tmp_path / "notes.txt").write_text("notes")
    for save in (CURVE.write, CURVE.plot):
        with pytest.raises(ValueError, match=r"got '\.txt'"):
            save(path)
    assert path.read_text() == "notes"


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_a_plot_has_rates_intervals_bounds_and_the_uncoded_line(tmp_path):
    figure = CURVE.plot(path := tmp_path / "curve.png")
    ber, fer = figure.axes
    assert path.read_bytes().startswith(b"\x89PNG")
    assert ber.get_yscale() == fer.get_yscale() == "log"
    assert legend(figure) == ["min-sum", "uncoded AWGN BPSK"]
    rates, bounds = fer.lines
    assert rates.get_xydata().tolist() == [[1, 0.25], [2, 1e-4]]
    assert bounds.get_xydata().tolist() == [[3, CURVE[2].fer_interval[1]]]
    assert tuple(fer.collections[0].get_segments()[0][:, 1]) == CURVE[0].fer_interval
    x, y = ber.lines[-1].get_data()
    np.testing.assert_allclose(y, stats.norm.sf(np.sqrt(2 * 10 ** (x / 10))))


def test_lines_are_named_by_what_sets_them_apart(tmp_path):
    other = dataclasses.replace(CURVE, code="other")
    figure = ldpc.plot([CURVE, other], tmp_path / "a.svg", uncoded=False)
    assert legend(figure) == ["toy: min-sum", "other: min-sum"]
    figure = BINARY.plot(tmp_path / "b.svg", rate="fer")
    assert legend(figure) == ["peeling, BSC", "peeling, BEC"]
    with pytest.raises(ValueError, match="cannot share an axis"):
        ldpc.plot([CURVE, BINARY])


def test_shared_settings_move_to_the_title(tmp_path):
    curves = [dataclasses.replace(CURVE, label=f"tanh, layered, {n} iterations") for n in (5, 9)]
    figure = ldpc.plot(curves, tmp_path / "a.svg", rate="fer")
    assert legend(figure) == ["tanh, 5 iterations", "tanh, 9 iterations"]
    assert figure.axes[0].get_title() == "toy, layered"


def test_labels_and_titles_stay_text(tmp_path):
    text = r"_cost $\nonsense$"
    figure = CURVE.plot(tmp_path / "a.png", labels=[text], title=text, rate="fer")
    assert legend(figure) == [text]


def test_a_plot_goes_into_given_axes():
    from matplotlib.figure import Figure

    ax = Figure().subplots()
    assert CURVE.plot(ax=ax, rate="ber") is ax.figure
    assert ax.get_title() == "toy"
    assert ax.get_legend().get_texts()[0].get_text() == "min-sum"


def test_the_legend_covers_no_curve(tmp_path):
    figure = ldpc.plot([CURVE] * 9, tmp_path / "a.png", labels=["a long label " * 4] * 9)
    box = figure.legends[0].get_window_extent()
    assert figure.bbox.contains(*box.min)
    assert not any(box.overlaps(ax.get_tightbbox()) for ax in figure.axes)


def test_a_figure_that_a_notebook_has_shown_is_not_shown_again(monkeypatch):
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    figure = CURVE.plot()
    for backend, is_kept in [("widget", True), ("inline", False)]:
        monkeypatch.setattr("pybp.ldpc._figure.get_backend", lambda name=backend: name)
        with pytest.raises(NotImplementedError):
            figure._ipython_display_()
        assert pyplot.fignum_exists(figure.number) == is_kept


def test_a_missing_matplotlib_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        CURVE.plot()
