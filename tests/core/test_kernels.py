import importlib.util
import os
import subprocess
import sys

import numba
import numpy as np
import pytest
import soundfile

from audioverify import MFCCTransformer
from audioverify.core import kernel


def fresh_kernel(path):
    """The kernel of a file, as a new process would find it."""
    spec = importlib.util.spec_from_file_location("numpy", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return kernel(module.double)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("n_bytes", [0, 40])
def test_a_half_written_cache_is_made_anew(tmp_path, monkeypatch, suffix, n_bytes):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    (path := tmp_path / "loops.py").write_text("def double(x):\n    return 2 * x\n")
    assert fresh_kernel(path)(2) == 4
    (cached,) = tmp_path.rglob(f"*.{suffix}")
    cached.write_bytes(cached.read_bytes()[:n_bytes])
    assert fresh_kernel(path)(3) == 6
    assert cached.stat().st_size > 40


def test_without_the_compiler_the_features_are_the_same(tmp_path):
    stereo = np.random.default_rng(0).normal(0, 0.1, (2000, 2))
    soundfile.write(path := tmp_path / "sound.mp3", stereo, 8000)
    code = "import sys, numpy, audioverify as av\n"
    code += "numpy.save(sys.argv[1], av.MFCCTransformer().fit_transform(sys.argv[1:])[0])"
    subprocess.run([sys.executable, "-c", code, path], env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True)
    np.testing.assert_allclose(np.load(f"{path}.npy"), MFCCTransformer().fit_transform([path])[0], atol=1e-3)
