name: lbsim check
description: Provision Services and Ingresses on a simulated cloud, send traffic, and fail on what is wrong
branding: {icon: share-2, color: blue}

inputs:
  cloud:
    description: aws, azure, gce, linode or all; several with commas. It may be left out if there is an Environment
    default: ""
  env:
    description: An Environment, as a preset's name or a file
    default: ""
  paths:
    description: Files, folders, charts and kustomizations, one a line
    required: true
  values:
    description: Files of values for the charts, one a line
    default: ""
  base:
    description: A branch or a commit to compare with, such as that of github.base_ref. The change from it is applied under traffic, with --prune
    default: ""
  args:
    description: Further flags for lbsim check, parted by spaces
    default: ""
  version:
    description: A release to download, such as v1.2.3. Without one, lbsim is built from the action's own revision, which takes minutes the first time
    default: ""
  checksum:
    description: The SHA-256 of that release's SHA256SUMS file. With it, a release whose files have been replaced is refused
    default: ""

runs:
  using: composite
  steps:
    - name: Download lbsim
      if: inputs.version != ''
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
        CHECKSUM: ${{ inputs.checksum }}
        RELEASES: https://github.com/${{ github.action_repository || 'lbsim/lbsim' }}/releases/download
      run: bash "$GITHUB_ACTION_PATH/tools/action/download"
    # Every file counts, so go.mod, go.sum and what is embedded do too.
    - name: Name the build
      id: source
      if: inputs.version == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        files=$(find . -type f -not -path './.git/*' | LC_ALL=C sort)
        sum=$({ echo "$files"; git hash-object --no-filters --stdin-paths <<<"$files"; } | git hash-object --stdin)
        echo "sum=$sum" >> "$GITHUB_OUTPUT"
    - uses: actions/cache@v4
      id: cache
      if: inputs.version == ''
      with:
        path: ${{ runner.temp }}/lbsim
        key: lbsim-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.sum }}
    - uses: actions/setup-go@v5
      if: inputs.version == '' && steps.cache.outputs.cache-hit != 'true'
      with:
        go-version: "1.26"
        cache: false
    - name: Build lbsim
      if: inputs.version == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        CGO_ENABLED: "0"
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -gcflags=all=-dwarf=false -ldflags='-s -w' -o "$RUNNER_TEMP/lbsim/" ./cmd/lbsim
    # Inputs arrive as variables, so that none of them is read as shell code.
    - name: Check
      shell: bash
      env:
        CLOUD: ${{ inputs.cloud }}
        ENVIRONMENT: ${{ inputs.env }}
        PATHS: ${{ inputs.paths }}
        VALUES: ${{ inputs.values }}
        BASE: ${{ inputs.base }}
        ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/tools/action/check"
