# Reruns the entries that a pull request adds or changes. That runs a stranger's code, so these
# jobs have no secrets, a read-only token and no cache, and take the harness from the base branch.
name: Verify entries

on:
  pull_request:
    paths: ["leaderboards/entries/**"]

permissions:
  contents: read

env:
  TORCH_INDEX_URL: https://download.pytorch.org/whl/cpu

jobs:
  changed:
    runs-on: ubuntu-latest
    outputs:
      entries: ${{ steps.list.outputs.entries }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
          persist-credentials: false
      - id: list
        shell: bash
        run: |
          # HEAD is the merge, and its first parent the base branch.
          git ls-tree -d --name-only HEAD leaderboards/entries/ | while read -r folder; do
            name=${folder#leaderboards/entries/}
            if [[ ! $name =~ ^[a-z0-9][a-z0-9_-]*$ ]]; then
              echo "$folder: name an entry with lower-case letters, digits, - and _" >&2
              exit 1
            fi
            git diff --quiet HEAD^1 HEAD -- "$folder" || echo "$name"
          done >"$RUNNER_TEMP/names"
          echo "entries=$(jq -Rnc '[inputs]' "$RUNNER_TEMP/names")" >>"$GITHUB_OUTPUT"

  verify:
    needs: changed
    if: needs.changed.outputs.entries != '[]'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        entry: ${{ fromJSON(needs.changed.outputs.entries) }}
    defaults:
      run:
        shell: bash
    env:
      ENTRY: leaderboards/entries/${{ matrix.entry }}
      GZSL_BENCH_DATA: data
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          persist-credentials: false
      - uses: actions/checkout@v7
        with:
          path: proposed
          sparse-checkout: ${{ env.ENTRY }}
          persist-credentials: false
      - name: Take the entry's folder, and nothing else of the pull request
        run: |
          rm -rf "$ENTRY"
          mkdir -p leaderboards/entries
          mv "proposed/$ENTRY" "$ENTRY"
          rm -rf proposed
      - uses: ./.github/actions/install
      - name: Check the records and the requirement, before any of the entrant's code runs
        run: gzsl-bench verify "$ENTRY" --no-rerun
      - name: Build the datasets that the records name
        run: |
          datasets=$(find "$ENTRY" -name '*.json' -exec jq -r .dataset {} + | sort -u | paste -sd,)
          gzsl-bench data fetch -- "$datasets"
      - name: Install the plugin, and leave the harness and its libraries as they are
        run: |
          pip freeze --exclude-editable >"$RUNNER_TEMP/constraints.txt"
          pip install -r "$ENTRY/requirements.txt" -c "$RUNNER_TEMP/constraints.txt"
          pip install --no-deps --force-reinstall .
      - run: gzsl-bench verify "$ENTRY" --jobs 2
