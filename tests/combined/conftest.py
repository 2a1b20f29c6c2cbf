import pytest

from mwe_models import kinds
from mwe_models.store import ModelFolder
from support import toy_corpus


@pytest.fixture(scope="session")
def train(tmp_path_factory, mwe_models):
    def folder_of(*texts, options=()):
        folder = tmp_path_factory.mktemp("combined")
        files = [folder / f"{number}.cupt" for number in range(len(texts))]
        for path, text in zip(files, texts, strict=True):
            path.write_bytes(text.encode())
        mwe_models("train", "combined", *files, "-o", folder / "model", "--language", "zz", *options)
        return ModelFolder.open(folder / "model")

    return folder_of


@pytest.fixture(scope="session")
def toy_folder(train):
    return train(toy_corpus(300))


@pytest.fixture(scope="session")
def toy(toy_folder):
    return kinds.load_mwe_tagger(toy_folder)
