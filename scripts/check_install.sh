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
whole/bin/python -c 'import mwe_models; assert mwe_models.load("en").tag(text="She gave up.").sentences[0].mwes'

echo "Il a pris une décision hier, et la réunion aura lieu demain." > french.txt
{ whole/bin/mwe-client tag french.txt 2>&1 || true; } | grep -q mwe-tagger-noncommercial
whole/bin/pip install --quiet "$checkout/models/noncommercial"
whole/bin/mwe-client tag french.txt -o french.cupt
grep -q 'LVC.full' french.cupt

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

# The lowest versions that pyproject.toml allows.
alone/bin/pip install --quiet uv
alone/bin/uv pip compile --quiet --resolution lowest-direct --no-deps "$checkout/pyproject.toml" -o lowest.txt
"${PYTHON:-python3}" -m venv lowest
lowest/bin/pip install --quiet --requirement lowest.txt ./mwe_tagger-*.whl
tags_example lowest
lowest/bin/mwe-models train combined "$checkout/examples/annotated.cupt" --language en -o model 2> /dev/null
printf 'give up\tMINE\n' > mine.tsv
echo "She never gives up. Il fait attention au train." > mixed.txt
lowest/bin/mwe-client tag mixed.txt -m model --lexicon mine.tsv -o tagged.cupt.gz
lowest/bin/mwe-models eval tagged.cupt.gz tagged.cupt.gz > scores.txt
grep -q MINE scores.txt
lowest/bin/python - << 'END'
import httpx, subprocess
with subprocess.Popen(["lowest/bin/mwe-server", "--port=0", "--preload="], stderr=subprocess.PIPE, text=True) as server:
    try:
        with httpx.Client(base_url=server.stderr.readline().split()[-1], trust_env=False, timeout=60) as http:
            assert "VPC" in http.post("/v1/tag", json={"text": "She never gives up."}).text
            # A reply that comes in several pieces.
            assert "VPC" in http.post("/v1/tag", json={"text": "She never gives up. " * 30_000}).text
            assert all(http.get(page).is_success for page in ("/", "/docs", "/openapi.json", "/metrics"))
    finally:
        server.terminate()
END

echo "The wheel, the git URL, the client alone and the lowest versions all work."
