name: Install gzsl-bench
description: Installs the checkout, with the CPU build of torch.
inputs:
  extras:
    description: The optional dependencies to install too.
    default: extract
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v7
      with:
        python-version-file: .python-version
    - shell: bash
      env:
        EXTRAS: ${{ inputs.extras }}
      run: |
        pip install torch==2.13.0 --index-url "$TORCH_INDEX_URL"
        pip install --editable ".[$EXTRAS]"
