#!/usr/bin/env bash
# Install the committed project away from the checkout, as users do, and tag the example with each install.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$checkout/examples/english.conllu" .

tags_example() {
    "$1/bin/mwe-client" tag english.conllu -o tagged.cupt
    grep -q 'VPC.full' tagged.cupt
    rm tagged.cupt
    echo "Mamy kota." | "$1/bin/mwe-client" segment - > tagged.conllu
    grep -q 'subst:sg' tagged.conllu
}

"${PYTHON:-python3}" -m venv whole
whole/bin/pip wheel --quiet --no-deps "$checkout"
whole/bin/pip install --quiet ./mwe_tagger-*.whl
whole/bin/python -c 'import importlib.util, sys; sys.exit(importlib.util.find_spec("torch") is not None)'
tags_example whole

whole/bin/pip uninstall --quiet --yes mwe-tagger
whole/bin/pip install --quiet "git+file://$checkout"
tags_example whole

"${PYTHON:-python3}" -m venv alone
alone/bin/pip install --quiet "git+file://$checkout#subdirectory=client"
{ alone/bin/mwe-client tag english.conllu 2>&1 || true; } | grep -q 'only the client is installed'
exec 3< <(exec whole/bin/mwe-server --port 0 --preload "" --log-level warning 2>&1)
server=$!
trap 'kill "$server"; rm -rf "$scratch"' EXIT
MWE_SERVER=$(grep -m 1 -o 'http://.*' <&3) tags_example alone

echo "The wheel, the git URL and the client alone all work."
