#!/bin/bash
set -euo pipefail
# This builder has a nightly toolchain and links a sanitizer itself, so the flag for it must stay.
export RUSTC_WRAPPER=
cargo fuzz build -O
for target in $(cargo fuzz list); do
  cp target/*/release/"$target" "$OUT/"
done
