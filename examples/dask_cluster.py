"""Tag a folder on a Dask cluster, a file a task, with the same output as `mwe-client tag FOLDER -o OUT`.

    python examples/dask_cluster.py FOLDER OUT [--scheduler tcp://HOST:8786] [--model NAME] [--models FOLDER]

Every machine needs mwe-tagger, and must see the folders under the same paths. Without --scheduler, the
cluster is this machine's own.
"""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path

import distributed

import mwe_models


def tag(file: Path, folder: Path, pipeline: mwe_models.Pipeline, on_error: str) -> mwe_models.Summary | str:
    """The counts, or what is wrong. An output appears only when whole, so Dask may run the task again."""
    try:
        return pipeline.tag_file(file, f"{folder}/", on_error=on_error)
    except mwe_models.TaggerError as error:
        return str(error) if error.file else f"{file}: {error}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=lambda name: Path(name).resolve())
    parser.add_argument("output", type=lambda name: Path(name).resolve())
    parser.add_argument("--scheduler")
    parser.add_argument("--model")
    parser.add_argument("--on-error", choices=["stop", "keep"], default="stop")
    parser.add_argument("--models", type=lambda name: Path(name).resolve())
    arguments = parser.parse_args()
    try:
        files = mwe_models.files_in(arguments.folder, arguments.output)
        # It travels as its name and checksum, and each worker loads the models once.
        pipeline = mwe_models.load(arguments.model, models=arguments.models, threads=1)
    except mwe_models.TaggerError as error:
        sys.exit(str(error))

    with ExitStack() as stack:
        address = arguments.scheduler or stack.enter_context(
            distributed.LocalCluster(host="127.0.0.1", dashboard_address=None, threads_per_worker=1)
        )
        cluster = stack.enter_context(distributed.Client(address))
        folders = [arguments.output / file.parent.relative_to(arguments.folder) for file in files]
        tasks = cluster.map(tag, files, folders, pipeline=pipeline, on_error=arguments.on_error, pure=False)
        total, failures = mwe_models.Summary(), 0
        for _, outcome in distributed.as_completed(tasks, with_results=True):
            if isinstance(outcome, str):
                failures += 1
                print(outcome, file=sys.stderr)
            else:
                total += outcome
    done = f"{len(files) - failures} of {len(files)} files"
    print(f"{done}, {total.words:,} words, {total.kept:,} bad sentences kept", file=sys.stderr)
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
