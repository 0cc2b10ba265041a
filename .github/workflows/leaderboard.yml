# No job here installs an entrant's plugin: entries are ranked from their records alone.
name: Test and publish

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  TORCH_INDEX_URL: https://download.pytorch.org/whl/cpu

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: bash .ci/run

  test-elsewhere:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
        with:
          extras: test
      - run: pytest

  # `rebuilt` is the open boards, made from the raw downloads and none of the committed records.
  # `official` is the boards on the official ResNet-101 features.
  suite:
    if: github.event_name != 'pull_request'
    needs: test
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - { board: rebuilt, dataset: banking77 }
          - { board: rebuilt, dataset: clinc150 }
          - { board: rebuilt, dataset: flowers102 }
          - { board: rebuilt, dataset: caltech101 }
          - { board: rebuilt, dataset: cifar100 }
          - { board: official, dataset: cub }
          - { board: official, dataset: awa1 }
          - { board: official, dataset: awa2 }
          - { board: official, dataset: apy }
          - { board: official, dataset: sun }
          - { board: official, dataset: flo }
    env:
      BOARD: leaderboards/${{ matrix.board }}
      DATASET: ${{ matrix.dataset }}
      GZSL_BENCH_DATA: data
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - if: matrix.board == 'rebuilt'
        run: install -D leaderboards/suite.toml "$BOARD/suite.toml"
      - uses: actions/cache@v6
        with:
          path: data
          key: data-${{ matrix.dataset }}-${{ hashFiles('plugins/gzsl_methods/datasets/*') }}
      - run: gzsl-bench data fetch "$DATASET"
      # This job's earlier records come back, so only what is missing or stale runs.
      - uses: actions/cache/restore@v6
        with:
          path: ${{ env.BOARD }}/records
          key: records-${{ matrix.dataset }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: records-${{ matrix.dataset }}-
      - run: gzsl-bench leaderboard "$BOARD/suite.toml" --dataset "$DATASET" --jobs 2
        timeout-minutes: 300
      - if: always()
        uses: actions/cache/save@v6
        with:
          path: ${{ env.BOARD }}/records
          key: records-${{ matrix.dataset }}-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.board }}-${{ matrix.dataset }}
          path: |
            ${{ env.BOARD }}/records
            !${{ env.BOARD }}/records/**/*.npz

  publish:
    if: ${{ !cancelled() && needs.suite.result != 'skipped' }}
    needs: suite
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - uses: actions/download-artifact@v8
        with:
          pattern: rebuilt-*
          merge-multiple: true
          path: leaderboards/rebuilt/records
      - uses: actions/download-artifact@v8
        with:
          pattern: official-*
          merge-multiple: true
          path: leaderboards/official/records
      - run: |
          gzsl-bench leaderboard --check
          cp -r leaderboards/site pages
      - if: hashFiles('leaderboards/rebuilt/records/**/*.json') != ''
        run: |
          cp leaderboards/suite.toml leaderboards/rebuilt/
          gzsl-bench leaderboard leaderboards/rebuilt/suite.toml --render-only
          cp -r leaderboards/rebuilt/site pages/rebuilt
      - if: hashFiles('leaderboards/official/records/**/*.json') != ''
        run: |
          gzsl-bench leaderboard leaderboards/official/suite.toml --render-only
          cp -r leaderboards/official/site pages/official
      - uses: actions/upload-pages-artifact@v5
        with:
          path: pages
      - id: deployment
        uses: actions/deploy-pages@v5
