#!/usr/bin/env bash
# Unpacks a new sdist as build/NAME, so that tests can run there on another build of the extension.
set -euo pipefail

folder=build/$1
rm -rf "$folder"
.venv/bin/python -m build --quiet --no-isolation --skip-dependency-check --sdist --outdir "$folder"
tar --extract --file "$folder"/*.tar.gz --directory "$folder" --strip-components 1
rm "$folder"/*.tar.gz
# Tests look for outside data beside the project.
ln -sfn ../../shared build/shared
