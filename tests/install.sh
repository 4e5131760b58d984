#!/usr/bin/env bash
# Install the committed tree from a wheel and from a git URL, and use each outside the checkout.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"${PYTHON:-python3}" -m venv venv
git clone --quiet "$checkout" clone
venv/bin/pip wheel --quiet --no-deps --wheel-dir wheels ./clone

for source in wheels/*.whl "git+file://$checkout"; do
    venv/bin/pip install --quiet "$source"
    diff <(cd clone && git ls-files symscore templates | sed 's|^templates|symscore/_templates|' | sort) \
        <(cd venv/lib/python*/site-packages && find symscore -type f ! -name '*.pyc' | sort)
    export SYMSCORE_CACHE=$(mktemp -d "$scratch/cache.XXXXXX")
    venv/bin/symscore compile kent
    cmp generated/kent.py clone/generated/kent.py
    venv/bin/symscore sample vmf --param kappa=5 --param 'mu=[0,0,1]' --seed 1 |
        venv/bin/symscore fit vmf - --plot fit.png | grep '^kappa'
    venv/bin/pip uninstall --quiet --yes symscore
done
