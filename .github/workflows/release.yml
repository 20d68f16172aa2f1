name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: make test

  # Each platform compiles the SDKs anew, so each has a runner of its own.
  archive:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      matrix:
        platform: [linux/amd64, linux/arm64, darwin/amd64, darwin/arm64, windows/amd64]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache: false
      - run: make dist PLATFORMS=${{ matrix.platform }} VERSION="$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: archive-${{ strategy.job-index }}
          path: dist/lbsim_*

  publish:
    needs: [test, archive]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Unpack and try the Linux archives
        run: |
          for arch in amd64 arm64; do
            mkdir -p "bin/$arch"
            tar -xzf "dist/lbsim_${GITHUB_REF_NAME}_linux_$arch.tar.gz" -C "bin/$arch"
          done
          bin/amd64/lbsim run scenarios/basics
      - name: Publish the image
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          for arch in amd64 arm64; do
            docker buildx build --platform "linux/$arch" --target prebuilt --file Dockerfile --tag "$image-$arch" --push "bin/$arch"
          done
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
      - name: Publish the archives
        run: |
          cd dist
          sha256sum lbsim_* > SHA256SUMS
          notes="For the action, set checksum: $(sha256sum SHA256SUMS | cut -d ' ' -f 1)"
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes --notes "$notes" lbsim_* SHA256SUMS
