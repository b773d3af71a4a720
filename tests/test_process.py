"""How the package behaves towards the process that hosts it."""

import math
import os
import shutil

import pytest

import pybp
from pybp import _config, _cores
from pybp._files import replace_atomically
from tests.support import ROOT, run_python


def test_config_lasts_for_its_block(capsys):
    before = _config.current
    with pybp.config(backend="reference", threads=3):
        pybp.show_config()
    assert _config.current == before
    shown = capsys.readouterr().out
    assert f"pybp {pybp.__version__}\nback end: reference\n" in shown
    assert "threads: 3" in shown


def test_config_shows_its_settings_and_the_package_its_parts():
    assert repr(pybp.config()).startswith("config(backend='native', isa=")
    assert "ops" in run_python("import pybp; print(dir(pybp))").stdout


@pytest.mark.parametrize("settings", [{"backend": "gpu"}, {"isa": "mmx"}, {"threads": 0}])
def test_a_bad_setting_changes_nothing(settings):
    before = _config.current
    with pytest.raises(ValueError, match=next(iter(settings))):
        pybp.config(**{"threads": 7} | settings)
    assert _config.current == before


def test_without_the_extension_it_warns_once_and_works(tmp_path):
    shutil.copytree(
        ROOT / "pybp", tmp_path / "pybp", ignore=shutil.ignore_patterns("_native*", "__pycache__")
    )
    (tmp_path / "csrc").mkdir()
    process = run_python(
        """
        import sys
        # An editable install would find the real package first.
        sys.meta_path = [f for f in sys.meta_path if "ScikitBuild" not in type(f).__name__]
        import numpy as np
        from pybp import ldpc, nn
        assert ldpc.Decoder(ldpc.codes.regular(12, 2, 4)).decode(np.ones(12)).converged
        nn.MLP([2, 2]).fit(np.eye(2), np.eye(2), epochs=2)
        """,
        cwd=tmp_path,
    )
    assert process.stderr.count("RuntimeWarning") == 1
    assert "No module named 'pybp._native'" in process.stderr
    assert "source folder" in process.stderr


def test_importing_loads_no_heavy_library():
    run_python("""
        import sys
        from pybp import ldpc, nn, ops
        assert not {"scipy", "tqdm", "matplotlib", "sklearn", "safetensors"} & set(sys.modules)
    """)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_computes_on_threads():
    run_python("""
        import os, signal
        import numpy as np
        import pybp

        pybp.config(threads=4)
        decoder = pybp.ldpc.Decoder(pybp.ldpc.codes.wimax(576, "1/2"))
        llr = np.random.default_rng(0).normal(3, 2, (2000, 576))
        before = decoder.decode(llr).iterations
        if (child := os.fork()) == 0:
            signal.alarm(100)
            os._exit(0 if (decoder.decode(llr).iterations == before).all() else 1)
        assert os.waitpid(child, 0)[1] == 0
    """)


def test_flush_to_zero_stays_inside_the_kernels():
    run_python("""
        import contextlib
        import numpy as np

        def check(*_):
            assert np.finfo(np.float32).tiny / np.float32(2) > 0

        import pybp
        check()
        decoder = pybp.ldpc.Decoder(pybp.ldpc.codes.regular(12, 2, 4))
        check(decoder.decode(np.ones(12)), pybp.ops.sigmoid(np.zeros(10**6)))
        check(pybp.ldpc.simulate(decoder, 1), pybp.learned.train(decoder, 1, steps=1))
        net = pybp.nn.LMS(1)
        check(net.fit([[1]], [1], callback=check))
        with contextlib.suppress(pybp.nn.DivergenceError):
            net.fit([[1e30]], [1])
        check()
    """)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs affinity masks")
def test_the_default_thread_count_follows_the_mask_and_the_environment():
    script = """
        import os
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        import pybp
        pybp.show_config()
    """
    assert "threads: 1\n" in run_python(script, PYBP_NUM_THREADS="", OMP_NUM_THREADS="").stdout
    assert "threads: 5\n" in run_python(script, PYBP_NUM_THREADS="5", OMP_NUM_THREADS="3").stdout


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "200000 100000\n"}, 2),
        ("0::/a/b", {"a/cpu.max": "150000 100000\n", "a/b/cpu.max": "max 100000\n"}, 1.5),
        (
            "5:memory:/x\n4:cpu,cpuacct:/x",
            {
                "cpu,cpuacct/cpu.cfs_quota_us": "200000\n",
                "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
            },
            2,
        ),
        (
            "4:cpu:/",
            {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"},
            math.inf,
        ),
    ],
)
def test_a_containers_quota_is_read(tmp_path, groups, files, cores):
    for name, text in {"../../../proc/self/cgroup": groups, **files}.items():
        path = (tmp_path / "sys/fs/cgroup" / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    assert _cores.cgroup_quota(tmp_path) == cores


@pytest.mark.parametrize(("allowed", "quota"), [(96, 2.0), (2, math.inf)], ids=["quota", "mask"])
def test_two_cores_of_a_large_host_give_two_threads(monkeypatch, allowed, quota):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(os, "cpu_count", lambda: 96)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(allowed)), raising=False)
    monkeypatch.setattr(_cores, "cgroup_quota", lambda: quota)
    assert _cores.default_threads() == 2


def test_dropped_decoders_leave_no_memory_behind():
    run_python(
        """
        import resource
        import numpy as np
        from pybp import ldpc

        code = ldpc.codes.wimax(576, "1/2")
        def peak_after(count):
            for _ in range(count):
                ldpc.Decoder(code, "min-sum").decode(np.ones(576))
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

        assert peak_after(1000) * 1.03 > peak_after(10_000)
    """,
        ASAN_OPTIONS="quarantine_size_mb=0:detect_leaks=0",
    )


def test_a_failed_write_leaves_the_earlier_file_and_no_draft(tmp_path):
    path = tmp_path / "kept"
    path.write_bytes(b"old")
    path.chmod(0o600)

    def write(data):
        with replace_atomically(path) as file:
            file.write(b"new")
            file.write(data)

    with pytest.raises(TypeError):
        write("not bytes")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])
    write(b"er")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"newer", 0o600)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("code.alist", "code.write"),
        ("decoder.safetensors", "ldpc.Decoder(code).save"),
        ("curve.csv", "curve.write"),
        ("run.json", "curve.write"),
        ("curve.svg", "curve.plot"),
        ("net.onnx", "nn.MLP([30, 30]).to_onnx"),
    ],
)
def test_a_kill_while_saving_leaves_the_earlier_file_whole(tmp_path, name, save):
    (path := tmp_path / name).write_bytes(b"old")
    # The system ends the child in the middle of the write, when the file outgrows its quota.
    run_python(f"""
        import os, resource, signal, sys
        from pybp import ldpc, nn
        sys.dont_write_bytecode = True
        code = ldpc.codes.wimax(576, "1/2")
        curve = ldpc.simulate(ldpc.Decoder(code), 0, max_frames=1)
        {save}({str(path.with_stem("whole"))!r})
        if os.fork() == 0:
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
            {save}({str(path)!r})
            os._exit(0)
        assert os.waitstatus_to_exitcode(os.wait()[1]) == -signal.SIGXFSZ
    """)
    assert path.read_bytes() == b"old"
    assert [draft.stat().st_size for draft in tmp_path.glob(".pybp-*.tmp")] == [100]
