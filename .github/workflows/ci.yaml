name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          fetch-depth: 0 # The upgrade test builds the released commit.
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache: false # It would cache this user's folders, and the checks run as root.
      # The real node needs root.
      - run: |
          sudo git config --global --add safe.directory "$PWD"
          sudo env "PATH=$PATH" .ci/run
