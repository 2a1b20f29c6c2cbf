import json
import re
import zlib

import numpy as np
import pytest

from mwe_models import kinds
from mwe_models.store import Manifest, ModelFolder, write_model
from support import ROOT, table_of

FIXTURES = ROOT / "tests" / "fixtures"
STORED = [json.loads(line) for line in (FIXTURES / "format-1-mumuls.jsonl").read_bytes().splitlines()]


def marginals_of(stored, folder, device):
    """Real weights would be megabytes, so each comes from a formula."""
    weights = {
        name: (0.15 * np.sin(zlib.crc32(name.encode()) % 1000 + np.arange(np.prod(shape)) ** 2 % 1009))
        .reshape(shape)
        .astype(np.float16)
        + np.float16("norm" in name.lower() and name.endswith("weight"))
        for name, shape in stored["shapes"].items()
    }
    body = {"json": np.frombuffer(stored["body"].encode(), np.uint8)}
    write_model(folder, Manifest(**stored["manifest"]), {"body": body, "weights": weights})
    batch = table_of((FIXTURES / "format-1.conllu").read_text(encoding="utf-8")).batch
    return kinds.load_mwe_tagger(ModelFolder.open(folder), device).marginals(batch).words.ravel()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("stored", STORED, ids=[stored["options"] for stored in STORED])
def test_each_layer_stored_in_format_1_gives_what_it_gave(stored, device, tmp_path):
    """Never regenerate this fixture: it stands for the models that users have."""
    # On a GPU, a pretrained encoder is in bfloat16, and cuDNN's RNNs are in TF32.
    is_rounded = device == "cuda" and re.search("pretrained|lstm|gru", stored["options"])

    marginals = marginals_of(stored, tmp_path / "model", device)

    assert marginals == pytest.approx(stored["marginals"], abs=0.03 if is_rounded else 1e-3)
