#!/bin/sh
# Pin what goes into the image, by version and hash. Needs uv. Pass --upgrade to move to the newest versions.
set -eu
cd "$(dirname "$0")/.."

pin() {
    uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-annotate \
        --custom-compile-command scripts/pin_image_requirements.sh "$@"
}

pin pyproject.toml --output-file requirements/image.txt "$@"
python3 -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"], sep="\n")' |
    pin - --output-file requirements/image-build.txt "$@"
