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
  # What each target must pass with the very addon that is published: both floors, a thread pool and the command.
  TRY_ADDON: >-
    node --test examples/node.test.js &&
    node --import stricttest/register --test examples/node.test.js &&
    node node_modules/vitest/vitest.mjs run --pool=threads examples/vitest.test.js &&
    node dist/cli.js run --no-sandbox -- node --test examples/node.test.js &&
    node dist/cli.js doctor

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # An addon needs the glibc that it was built with, so these use an old one.
          - { platform: linux-x64-gnu, runner: ubuntu-24.04, image: "node:22-bullseye" }
          - { platform: linux-arm64-gnu, runner: ubuntu-24.04-arm, image: "node:22-bullseye" }
          - { platform: linux-x64-musl, runner: ubuntu-24.04, image: "node:22-alpine" }
          - { platform: linux-arm64-musl, runner: ubuntu-24.04-arm, image: "node:22-alpine" }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: win32-x64-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        if: ${{ !matrix.image }}
        with: { node-version: 22 }
      - name: Build and test
        if: ${{ !matrix.image }}
        run: |
          npm ci
          sh -c "$TRY_ADDON"
      - name: Build and test in a container
        if: ${{ matrix.image }}
        env:
          IMAGE: ${{ matrix.image }}
        run: |
          docker run --rm -v "$PWD:/source" -w /source -e TRY_ADDON "$IMAGE" sh -ec '
            if command -v apk; then apk add build-base curl git; fi
            curl --proto =https -sSf https://sh.rustup.rs | sh -s -- -y --profile minimal
            . ~/.cargo/env
            npm ci --ignore-scripts
            node scripts/build.js
            sh -c "$TRY_ADDON"'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: stricttest.${{ matrix.platform }}.node
          if-no-files-found: error

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [test, build]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - run: npm ci && rm ./*.node
      - uses: actions/download-artifact@v5
        with: { merge-multiple: true }
      - run: node scripts/stage-release.js "$GITHUB_REF_NAME"
      - name: Publish the addons, then the package that needs them
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for folder in ./npm/* .; do npm publish "$folder"; done
