name: Nightly
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  shard:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update -qq && apt-get install -y -qq mlir-22-tools llvm-22 valgrind
      # Saved apart from restoring, so that a night with a finding keeps its corpus too.
      - uses: actions/cache/restore@v4
        with:
          path: target/nightly
          key: nightly-${{ matrix.shard }}-${{ github.run_id }}
          restore-keys: nightly-${{ matrix.shard }}-
      - run: scripts/nightly -t 1200 -s "$SEED"
        env:
          SEED: ${{ github.run_number }}${{ matrix.shard }}
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: target/nightly
          key: nightly-${{ matrix.shard }}-${{ github.run_id }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: |
            target/nightly/campaign
            regressions
  guide:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked cargo-fuzz
      - run: scripts/test -p shakedown --test suite -- --ignored guides::fuzzing_a_pass
  merge:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update -qq && apt-get install -y -qq mlir-22-tools
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - uses: actions/cache@v4
        with:
          path: report
          key: report-${{ github.run_id }}
          restore-keys: report-
      - run: scripts/merge-shards --tool mlir-opt-22 shards/*/target/nightly/campaign && cat report/report.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: report
