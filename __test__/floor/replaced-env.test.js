import { test } from "node:test";

import { Machine } from "../support/machine.js";

test("the floor holds when a suite replaces process.env with a copy", (t) => {
  new Machine(t).passes(({ assert, inChild, isolated, os, real }) => {
    const homes = () => [process.env.HOME, os.homedir(), inChild("process.env.HOME")];
    process.env = { ...process.env };
    isolated(() => {
      assert.ok(homes().every((home) => home.startsWith(real.tmp)));
      process.env = { ...process.env };
    });
    assert.deepEqual(homes(), [real.home, real.home, real.home]);
  });
});

test("a copy from before the floor brings nothing real into it, and is not changed itself", (t) => {
  new Machine(t).passes(({ afterEach, assert, inChild, isolate, os, REAL, real, test }) => {
    const saved = Object.freeze({ ...process.env });
    afterEach(() => void (process.env = { ...saved }));
    const forms = [() => saved, () => ({ ...saved }), () => ({ ...process.env, ...saved })];
    for (const form of forms) {
      test(`${form}`, async (t) => {
        // So no floor has to remove this one.
        process.env.GITLAB_TOKEN = "fake";
        isolate(t);
        await t.test("inner", (t) => {
          isolate(t);
          const { HOME, GIT_CONFIG_GLOBAL } = process.env;
          process.env = form();
          assert.deepEqual(
            [process.env.HOME, process.env.GIT_CONFIG_GLOBAL, os.homedir()],
            [HOME, GIT_CONFIG_GLOBAL, HOME],
          );
          assert.ok(!inChild("JSON.stringify(process.env)").includes(REAL));
        });
      });
    }
    test("restored", () => assert.deepEqual([process.env.HOME, process.env.GITHUB_TOKEN], [real.home, REAL]));
  });
});

test("nor into the floor under late work, or into one from isolateProcess", (t) => {
  for (const data of ["late work", "process"]) {
    new Machine(t).passes(
      ({ assert, data, isolated, isolateProcess, os, sleep }) => {
        const saved = { ...process.env };
        if (data === "process") isolateProcess();
        else isolated(() => sleep(1));
        process.env = { ...saved };
        assert.deepEqual([process.env.HOME, process.env.GITHUB_TOKEN], [os.homedir(), undefined]);
      },
      { data },
    );
  }
});

test("what a test chooses for its copy stays", (t) => {
  new Machine(t).passes(({ assert, isolated }) =>
    isolated(() => {
      const { XDG_CONFIG_HOME: _, ...rest } = process.env;
      const chosen = { ...rest, HOME: "chosen", GITHUB_TOKEN: "fake" };
      process.env = chosen;
      assert.equal(process.env, chosen);
    }),
  );
});

test("mock.property of node:test can replace it, and it is a plain property again afterwards", (t) => {
  new Machine(t).passes(({ assert, isolate, real, test }) => {
    const saved = { ...process.env };
    const descriptor = Object.getOwnPropertyDescriptor(process, "env");
    test("mocks", (t) => {
      isolate(t);
      t.mock.property(process, "env", { ...saved, ADDED: "1" });
      assert.deepEqual([process.env.ADDED, process.env.GITHUB_TOKEN], ["1", undefined]);
    });
    test("isolates", (t) => isolate(t));
    test("restored", () => {
      assert.deepEqual(Object.getOwnPropertyDescriptor(process, "env"), descriptor);
      assert.equal(process.env.HOME, real.home);
    });
  });
});

test("a frozen process.env is refused by both floors, with nothing changed", (t) => {
  new Machine(t).passes(({ assert, isolated, isolateProcess, os, real }) => {
    process.env = Object.freeze({ ...process.env });
    for (const open of [() => isolated(() => {}), isolateProcess]) {
      assert.throws(open, { code: "ERR_STRICTTEST_UNSUPPORTED", message: /frozen/ });
    }
    assert.equal(os.homedir(), real.home);
  });
});
