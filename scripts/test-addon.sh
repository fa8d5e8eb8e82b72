#!/bin/sh
# What each platform must pass with the addon that is built already, before that addon is published.
set -eu
# With this set, a test that needs bubblewrap or the guard fails where it would be skipped. .ci/run insists on those.
unset CI

npm run test:portable
node dist/cli.cjs run --no-sandbox -- node --test examples/node.test.js
node dist/cli.cjs doctor

[ "$(uname)" = Linux ] || exit 0
# Where the guard cannot start its tests would be skipped, and the addon published without them.
node dist/cli.cjs guard -- true
node --import stricttest/register --test --test-concurrency=3 "__test__/guard/*.test.js"
