import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine } from "../support/machine.js";

/** A checkout with work in it, which must be there at the end. */
function checkout(t, options) {
  let machine;
  t.after(() => assert.equal(machine.read("src/work.js"), "uncommitted"));
  machine = new Machine(t, { ...options, files: { "src/work.js": "uncommitted", "fixture/file": "" } });
  return machine;
}

test("chdir moves the working directory and PWD, for a path or a URL, until the test ends", (t) => {
  new Machine(t, { files: { "a b/file": "" } }).passes(({ assert, chdir, env, inChild, path, real, scoped }) => {
    const { PWD } = env;
    for (const dir of ["a b", new URL("a b", import.meta.url)]) {
      scoped((t) => {
        chdir(t, dir);
        assert.deepEqual(
          [process.cwd(), env.PWD, inChild("process.cwd()")],
          Array(3).fill(path.join(real.project, "a b")),
        );
      });
      assert.deepEqual([process.cwd(), env.PWD], [real.project, PWD]);
    }
    scoped((t) => assert.throws(() => chdir(t, "missing"), { code: "ERR_STRICTTEST_IO", path: "missing" }));
  });
});

test("a test's own process.chdir stays, also after chdir(t)", (t) => {
  checkout(t).passes(({ assert, chdir, fs, isolated, real }) => {
    process.on("exit", () => fs.rmSync("src", { recursive: true, force: true }));
    isolated(() => process.chdir(real.tmp));
    assert.equal(process.cwd(), real.tmp);
    isolated((t) => (chdir(t, real.project), process.chdir(real.root)));
    assert.equal(process.cwd(), real.root);
  });
});

test("one into the home leads to an empty folder when the home goes", (t) => {
  checkout(t).passes(({ assert, env, fs, isolated }) => {
    isolated(() => process.chdir(env.XDG_CONFIG_HOME));
    assert.deepEqual(fs.readdirSync(process.cwd()), []);
    assert.match(process.cwd(), /stricttest-/);
  });
});

test("the checkout comes back only when the work of a test that moved is over", (t) => {
  const machine = checkout(t);
  const { stderr } = machine.passes(
    async ({ assert, chdir, env, fs, gate, isolated, real, scoped }) => {
      const hasRun = gate();
      const late = () => hasRun.open(fs.rmSync("src", { recursive: true, force: true }));
      scoped((t) => (chdir(t, "fixture"), setTimeout(late, 1)));
      isolated(() => {});
      scoped((t) => chdir(t, real.tmp));
      assert.deepEqual([fs.readdirSync("."), env.PWD], [[], process.cwd()]);
      await hasRun;
      isolated(() => assert.deepEqual([process.cwd(), env.PWD], [real.project, real.project]));
      assert.deepEqual([process.cwd(), env.PWD], [real.project, real.project]);
    },
    { env: { PWD: machine.project } },
  );
  assert.match(stderr, /left a timer behind.* in an empty folder until/);
});

test("after a timeout it never does", (t) => {
  const { passed } = checkout(t).outcomes(({ assert, chdir, fs, gate, isolate, test }) => {
    const alive = setInterval(() => {}, 100);
    test("slow", { timeout: 20 }, (t) => (chdir(t, "fixture"), gate()));
    test("isolates", (t) => (clearInterval(alive), isolate(t)));
    test("later", () => assert.deepEqual(fs.readdirSync("."), []));
  });
  assert.deepEqual(passed, { slow: false, isolates: true, later: true });
});

test("an exit handler that was added under chdir runs in an empty folder, and no other does", (t) => {
  const machine = checkout(t);
  const { stdout } = machine.passes(({ chdir, fs, scoped }) => {
    const show = (name) => () => console.log(name, fs.existsSync("src"));
    const removed = show("removed");
    process.on("exit", show("before"));
    scoped((t) => {
      chdir(t, "fixture");
      process.on("exit", () => fs.rmSync("src", { recursive: true, force: true }));
      process.once("exit", show("under")).once("exit", removed).prependListener("exit", show("first"));
    });
    process.off("exit", removed).on("exit", show("after"));
  });
  assert.equal(stdout, "first false\nbefore true\nunder false\nafter true\n");
});

test("so does the work that a handler for beforeExit starts", (t) => {
  for (const data of ["promise", "timer"]) {
    const { stdout } = checkout(t).passes(
      ({ chdir, data, fs, scoped }) => {
        const tidy = () => fs.rmSync("src", { recursive: true, force: true });
        scoped((t) => {
          chdir(t, "fixture");
          process.once("beforeExit", () =>
            data === "timer" ? void setTimeout(tidy, 1) : Promise.resolve().then(tidy),
          );
        });
        process.on("exit", () => console.log(fs.existsSync("src")));
      },
      { data },
    );
    assert.equal(stdout, "true\n");
  }
});

test("a mocked process.chdir does not make chdir a no-op", (t) => {
  checkout(t).passes(({ assert, chdir, fs, real, test }) => {
    test("mocks", (t) => {
      const { mock } = t.mock.method(process, "chdir", () => {});
      chdir(t, "fixture");
      assert.deepEqual([fs.readdirSync(process.cwd()), mock.callCount()], [["file"], 0]);
    });
    test("back", () => assert.equal(process.cwd(), real.project));
  });
});

test("one that was mocked before stricttest was loaded is refused", (t) => {
  const machine = checkout(t);
  machine.write({ "mock.js": "process.chdir = () => {};" });
  machine.passes(
    ({ assert, chdir, scoped }) => {
      scoped((t) =>
        assert.throws(() => chdir(t, "fixture"), { code: "ERR_STRICTTEST_UNSUPPORTED", message: /mocked/ }),
      );
    },
    { flags: ["--import=./mock.js"] },
  );
});

test("a failed return from chdir fails the test, and the other steps still run", (t) => {
  const { passed, output } = new Machine(t, { files: { "start/x": "" } }).outcomes(
    ({ assert, chdir, env, fs, isolate, real, test }) => {
      process.chdir("start");
      test("removes its start", (t) => {
        isolate(t);
        chdir(t, real.tmp);
        fs.rmSync(`${real.project}/start`, { recursive: true });
      });
      test("restored", () => assert.equal(env.HOME, real.home));
    },
  );
  assert.deepEqual(passed, { "removes its start": false, restored: true });
  assert.match(output, /ERR_STRICTTEST_IO/);
});
