#!/usr/bin/env bash
# Install, on Debian as root, the programs that the tests of the page and the containers need.
set -euo pipefail
cd "$(dirname "$0")/.."
packages=(chromium fonts-dejavu-core python3-venv)
if command -v micromamba > /dev/null; then
    # These are far newer than Debian's, and nearer to what users run.
    micromamba create --yes --quiet --prefix "$PWD/.tools" --channel conda-forge docker-compose nginx
else
    packages+=(docker-compose nginx-light)
fi
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
