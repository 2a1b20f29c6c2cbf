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

import mwe_client


class Tagger(distributed.WorkerPlugin):
    """A private server beside each Dask worker, so that models are loaded once and no text is sent around."""

    name = "mwe-tagger"

    def __init__(self, models: Path | None) -> None:
        self.models = models

    def setup(self, worker: distributed.Worker) -> None:
        self.stack = ExitStack()
        self.client = self.stack.enter_context(
            mwe_client.local(models=self.models, workers=worker.state.nthreads)
        )

    def teardown(self, worker: distributed.Worker) -> None:
        self.stack.close()


def tag(file: Path, folder: Path, **options: str | None) -> mwe_client.Summary | str:
    """The counts, or what is wrong. An output appears only when whole, so Dask may run the task again."""
    client = distributed.get_worker().plugins[Tagger.name].client
    try:
        return client.tag_file(file, f"{folder}/", **options)
    except mwe_client.ClientError as error:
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
        files = mwe_client.files_in(arguments.folder, arguments.output)
    except mwe_client.ClientError as error:
        sys.exit(str(error))

    with ExitStack() as stack:
        address = arguments.scheduler or stack.enter_context(
            distributed.LocalCluster(host="127.0.0.1", dashboard_address=None, threads_per_worker=1)
        )
        cluster = stack.enter_context(distributed.Client(address))
        cluster.register_plugin(Tagger(arguments.models))
        stack.callback(cluster.unregister_worker_plugin, Tagger.name)
        folders = [arguments.output / file.parent.relative_to(arguments.folder) for file in files]
        tasks = cluster.map(
            tag, files, folders, model=arguments.model, on_error=arguments.on_error, pure=False
        )
        total, failures = mwe_client.Summary(), 0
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
