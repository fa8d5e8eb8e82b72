import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine } from "../support/machine.js";
import { sandboxTest, stricttest } from "../support/sandbox.js";

test("insideSandbox is true only for exactly 1", (t) => {
  new Machine(t).passes(({ assert, env, insideSandbox }) => {
    assert.equal(insideSandbox(), false);
    assert.deepEqual(
      ["1", "true", " 1", ""].map((STRICTTEST_SANDBOX) => insideSandbox({ STRICTTEST_SANDBOX })),
      [true, false, false, false],
    );
    env.OWN = "1";
    assert.deepEqual([insideSandbox("OWN"), insideSandbox()], [true, false]);
  });
});

test("requireSandbox refuses a bare run, and gives the command", (t) => {
  new Machine(t).passes(({ assert, env, requireSandbox, SandboxRequiredError }) => {
    const refusal = { code: "ERR_STRICTTEST_SANDBOX_REQUIRED", message: /npx stricttest run -- npm test/ };
    assert.throws(() => requireSandbox({ policy: "always" }), SandboxRequiredError);
    assert.throws(() => requireSandbox({ policy: "threshold", threshold: 3, count: 4 }), refusal);
    requireSandbox({ policy: "threshold", threshold: 3, count: 3 });
    const own = { policy: "always", sandboxEnv: "OWN", runnerCommand: "make safe" };
    assert.throws(() => requireSandbox(own), /OWN is not 1.*make safe/s);
    env.OWN = "1";
    requireSandbox(own);
  });
});

test("bad options are a TypeError inside the sandbox too", (t) => {
  new Machine(t, { env: { STRICTTEST_SANDBOX: "1" } }).passes(({ assert, requireSandbox }) => {
    const limits = [[0, 0], [1.5, 0], [1, -1], [1, NaN], [1, "2"], [1]].map(([threshold, count]) => ({
      policy: "threshold",
      threshold,
      count,
    }));
    for (const options of [
      undefined,
      {},
      { policy: "never" },
      { policy: "always", verify: 1 },
      { policy: "always", count: 1 },
      ...limits,
    ]) {
      assert.throws(() => requireSandbox(options), TypeError);
    }
  });
});

sandboxTest("the kernel confirms the sandbox, and not a variable set by hand", (t) => {
  const machine = new Machine(t);
  const file = machine.module(({ requireSandbox, sandboxReport }) => {
    console.log(JSON.stringify(sandboxReport()));
    requireSandbox({ policy: "always", verify: true });
  });
  const inside = JSON.parse(machine.ok(stricttest("run", "--", "node", file)).stdout);
  assert.deepEqual(inside, { declared: true, networkIsolated: true, privilegesDropped: true, verified: true });
  const { stdout, stderr } = machine.run(["node", file], { env: { STRICTTEST_SANDBOX: "1" } });
  assert.match(stdout, /"declared":true.*"verified":false/);
  assert.match(stderr, /the kernel does not confirm/);
});

sandboxTest("allowGuard accepts the guard as well as the sandbox, and advises the guard to a bare run", (t) => {
  const machine = new Machine(t);
  const file = machine.module(({ requireSandbox }) => {
    for (const allowGuard of [false, true]) {
      try {
        requireSandbox({ policy: "always", verify: true, allowGuard });
        console.log("accepted");
      } catch (error) {
        console.log(`refused: ${error.message.match(/npx stricttest (\w+)/)[1]}`);
      }
    }
  });
  assert.deepEqual(
    [[], stricttest("guard", "--"), stricttest("run", "--")].map(
      (layer) => machine.ok([...layer, "node", file]).stdout,
    ),
    ["refused: run\nrefused: guard\n", "refused: run\naccepted\n", "accepted\naccepted\n"],
  );
});

// The advice on which policy belongs where rests on this.
test("node --test loads an --import module in each file's process, and never in the parent", (t) => {
  const setup = 'process.getBuiltinModule("fs").appendFileSync("loaded", `${process.argv[1]}\\n`);';
  const machine = new Machine(t, { files: { "setup.js": setup, "a.test.js": "", "b.test.js": "" } });
  machine.ok(["node", "--import", "./setup.js", "--test", "a.test.js", "b.test.js"]);
  assert.deepEqual(machine.read("loaded").trim().split("\n").sort(), [
    machine.path("a.test.js"),
    machine.path("b.test.js"),
  ]);
});
