name: Pull request
on: pull_request
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    # Debian has the MLIR packages that the tests compare with.
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD" && .ci/run
      - run: scripts/fuzz -t 30
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: regressions
          path: regressions
  macos:
    # This runner has no MLIR, so the tests that compare with it are skipped.
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: scripts/test
      - run: scripts/fuzz -t 30 bufferize
