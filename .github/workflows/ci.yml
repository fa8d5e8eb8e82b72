# To release, set the version in package.json, Cargo.toml and each manifest in npm/, name it in the changelog, and push a
# tag such as v0.3.0. Each target is then built and tested, and only after that is anything published. A rerun skips
# what is published already. A version such as 0.3.0-rc.1 is published under the tag `next`.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v6
        with: { node-version: 24 }
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      # .ci/servers installs MongoDB with it. The arm64 image has no conda.
      - uses: mamba-org/setup-micromamba@v3
        with: { init-shell: none }
      - name: Remove the image's MySQL, beside which MariaDB cannot be installed
        run: |
          sudo DEBIAN_FRONTEND=noninteractive apt-get purge -y -qq 'mysql-server*' 'mysql-client*'
          sudo rm -rf /var/lib/mysql
      # Bubblewrap needs user namespaces.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  # Each target passes the same tests with the very addon that is published.
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64-gnu, runner: ubuntu-24.04, libc: glibc }
          - { platform: linux-arm64-gnu, runner: ubuntu-24.04-arm, libc: glibc }
          - { platform: linux-x64-musl, runner: ubuntu-24.04, libc: musl }
          - { platform: linux-arm64-musl, runner: ubuntu-24.04-arm, libc: musl }
          - { platform: darwin-arm64, runner: macos-15 }
          # The last Intel image, which ends in August 2027. Then build on arm64, and test under Rosetta.
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: win32-x64-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      INSTALL_RUST: curl --proto =https -sSf https://sh.rustup.rs | sh -s -- -y --profile minimal --default-toolchain
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v6
        if: matrix.libc != 'musl'
        with: { node-version: 24 }
      - run: npm ci --ignore-scripts
        if: matrix.libc != 'musl'
      - name: Build
        if: ${{ !matrix.libc }}
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          npm run build
      # An addon needs the glibc that it was built with, and Node itself needs 2.28.
      - name: Build with glibc 2.28
        if: matrix.libc == 'glibc'
        run: |
          docker run --rm -v "$PWD:/source" -w /source -v "$(command -v node):/usr/local/bin/node:ro" \
            -e RUSTUP_TOOLCHAIN -e INSTALL_RUST almalinux:8 sh -ec '
            dnf install -y gcc libstdc++
            sh -c "$INSTALL_RUST $RUSTUP_TOOLCHAIN"
            . ~/.cargo/env
            node scripts/build.js'
      - name: Test
        if: matrix.libc != 'musl'
        run: scripts/test-addon.sh
      # Busybox lacks bash, `script` and `prlimit`, and its other programs lack options that the tests use.
      - name: Build and test with musl
        if: matrix.libc == 'musl'
        run: |
          docker run --rm --init -v "$PWD:/source" -w /source -e RUSTUP_TOOLCHAIN -e INSTALL_RUST node:24-alpine sh -ec '
            apk add build-base curl git git-daemon bash coreutils iproute2 perl procps-ng util-linux
            sh -c "$INSTALL_RUST $RUSTUP_TOOLCHAIN"
            . ~/.cargo/env
            npm ci --ignore-scripts
            npm run build
            scripts/test-addon.sh'
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: stricttest.${{ matrix.platform }}.node
          if-no-files-found: error
          overwrite: true

  # There is no token: each of the eight packages names this file as its trusted publisher, in its settings at the
  # registry, with "Allow npm publish" ticked. Without that the registry allows only staged publishing. Only a package
  # that exists has settings, so a maintainer publishes a new name once by hand. The addons' packages are scoped,
  # because npm's spam filter often refuses names like *-win32-x64-msvc.
  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v7
      # Trusted publishing needs npm 11.5.1, which Node 24 has.
      - uses: actions/setup-node@v6
        with: { node-version: 24, package-manager-cache: false }
      - run: npm ci --ignore-scripts
      - run: node scripts/bundle.js
      - uses: actions/download-artifact@v8
        with: { merge-multiple: true }
      # This moves the addons into their packages, and lists those as optionalDependencies. The repository's own
      # package.json must not list them, since an unpublished one breaks `npm ci`. So a tarball from `npm pack`, and an
      # install from git, carry only the addon of the machine that built them.
      - run: node scripts/stage-release.js "$GITHUB_REF_NAME" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - run: node scripts/publish.js
