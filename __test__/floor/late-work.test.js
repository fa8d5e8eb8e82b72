import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine } from "../support/machine.js";

const notices = (output) => output.match(/stricttest: .*/g) ?? [];

// Each leaves something that deletes the application's data when the next test lets it go on.
const LEFTOVERS = {
  interval: "a timer",
  child: "a child process",
  worker: "a worker thread",
  watcher: "a file watcher",
  "file operations": "a file operation",
  "closing streams": "a file operation",
  hashes: "a call of node:crypto or node:zlib",
  compression: "a call of node:crypto or node:zlib",
  immediates: "a timer",
};
for (const [kind, what] of Object.entries(LEFTOVERS)) {
  test(`${kind} left by a test that passed: the process stays on a floor until that is over`, (t) => {
    const { stderr } = new Machine(t).passes(
      async ({ assert, childProcess, data, env, fs, gate, isolate, os, real, test, wipe }) => {
        const { Worker } = await import("node:worker_threads");
        const { pbkdf2 } = await import("node:crypto");
        const { gzip } = await import("node:zlib");
        const hasRun = gate();
        let mayGoOn = false;
        let nudge;
        const late = () => (wipe(), hasRun.open([env.GITHUB_TOKEN, fs.existsSync(os.homedir())]));
        const repeat = (step) => step(() => (mayGoOn ? late() : repeat(step)));
        const leave = {
          interval() {
            const timer = setInterval(() => mayGoOn && (clearInterval(timer), late()), 1);
          },
          child() {
            const child = childProcess.spawn(process.execPath, ["-e", "process.stdin.resume()"]).on("close", late);
            nudge = () => child.stdin.end();
          },
          worker() {
            const worker = new Worker("setInterval(() => {}, 1000)", { eval: true }).on("exit", late);
            nudge = () => worker.terminate();
          },
          watcher() {
            const watcher = fs.watch(real.project, () => (watcher.close(), late()));
            nudge = () => fs.writeFileSync("changed", "");
          },
          "file operations": () => repeat((next) => fs.promises.stat(".").then(next)),
          hashes: () => repeat((next) => pbkdf2("a", "b", 1, 8, "sha256", next)),
          compression: () => repeat((next) => gzip("a", next)),
          "closing streams": () =>
            repeat((next) => {
              const fd = fs.openSync("package.json");
              fs.createReadStream("", { fd }).on("close", next).destroy();
            }),
          immediates: () => repeat(setImmediate),
        };
        test("forgets", (t) => void (isolate(t), leave[data]()));
        test("isolates meanwhile", (t) => isolate(t));
        test("lets it go on", async () => {
          mayGoOn = true;
          nudge?.();
          assert.deepEqual(await hasRun, [undefined, true]);
          env.SET_MEANWHILE = "1";
        });
        test("isolates afterwards", (t) => isolate(t));
        test("restored", () => {
          assert.deepEqual([os.homedir(), env.GITHUB_TOKEN, env.SET_MEANWHILE], [real.home, "the-real-thing", "1"]);
        });
      },
      { data: kind },
    );
    assert.equal(notices(stderr).length, 1, stderr);
    assert.match(stderr, new RegExp(`"forgets" left ${what} behind`));
  });
}

test("the sibling of a rejected promise, and code behind t.waitFor, stay on a floor", (t) => {
  for (const data of ["sibling", "waitFor"]) {
    const { output } = new Machine(t).outcomes(
      ({ data, isolate, sleep, test, wipe }) => {
        const late = () => sleep(100).then(() => (wipe(), console.log("went on")));
        test("fails", (t) => {
          isolate(t);
          if (data === "waitFor") return t.waitFor(late, { timeout: 1 });
          return Promise.all([Promise.reject(new Error("broken")), late()]);
        });
      },
      { data },
    );
    assert.match(output, /went on/);
  }
});

test("the notice says where the timer was set, whatever the suite does to stack traces", (t) => {
  const { stderr } = new Machine(t).passes(({ isolated, wipe }) => {
    Error.stackTraceLimit = 0;
    Error.prepareStackTrace = () => "none";
    isolated(() => setTimeout(wipe, 1));
  });
  assert.match(stderr, /A test left a timer behind \(.*subject\.js:\d+\)/);
});

test("so does work that starts on the next tick, with any t", (t) => {
  for (const data of ["tick", "stream"]) {
    new Machine(t).passes(
      ({ data, fs, isolate, isolated, test, wipe }) => {
        const leave = () => void (data === "tick" ? process.nextTick(wipe) : fs.createWriteStream("log").end(wipe));
        test("under its own t", (t) => (isolate(t), leave()));
        test("lets it end", () => new Promise((resolve) => fs.readFile("package.json", resolve)));
        test("under a scope", () => isolated(leave));
      },
      { data },
    );
  }
});

test("await using lets a chain of promises run out", (t) => {
  new Machine(t).passes(async ({ cleanupScope, isolate, wipe }) => {
    const scope = cleanupScope();
    isolate(scope);
    let chain = Promise.resolve();
    for (let step = 0; step < 100; step++) chain = chain.then();
    void chain.then(wipe);
    await scope[Symbol.asyncDispose]();
  });
});

test("an older timer that ends does not hide a new one", (t) => {
  new Machine(t).passes(({ isolated, wipe }) => {
    const older = setTimeout(() => {}, 60_000);
    isolated(() => (clearTimeout(older), setTimeout(wipe, 1)));
  });
});

test("an open socket counts only if the test did not pass", (t) => {
  const { passed } = new Machine(t).outcomes(async ({ assert, env, isolate, real, test }) => {
    const [net, { once }] = [await import("node:net"), await import("node:events")];
    const server = net.createServer((socket) => socket.resume()).listen(0, "127.0.0.1");
    await once(server, "listening");
    const sockets = [];
    const connect = () => once((sockets[sockets.length] = net.connect(server.address().port, "127.0.0.1")), "connect");
    test("passes", (t) => (isolate(t), connect()));
    test("restored", () => assert.equal(env.HOME, real.home));
    test("fails", (t) => (isolate(t), connect().then(assert.fail)));
    test("not restored", (t) => {
      t.after(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
      assert.notEqual(env.HOME, real.home);
    });
  });
  assert.deepEqual(passed, { passes: true, restored: true, fails: false, "not restored": true });
});

test("a test that finished its work gets its environment back and hears nothing, with any t", (t) => {
  const { stderr } = new Machine(t).passes(async (kit) => {
    const { assert, childProcess, cleanupScope, env, fs, isolate, real, sleep, test } = kit;
    const [http, { once }] = [await import("node:http"), await import("node:events")];
    const zlib = await import("node:zlib");
    // An older Node counts a request that was never sent as active, and then the floor cannot know better.
    const probe = 'try { fs.stat("\\0", () => {}); } catch {} process.getActiveResourcesInfo().join()';
    const listsFailedRequests = kit.inChild(probe).includes("FSReq");
    const works = [
      () => sleep(1),
      () => clearTimeout(setTimeout(() => {}, 60_000)),
      () => void setTimeout(() => {}, 60_000).unref(),
      () => fs.promises.readFile("package.json"),
      () => new Promise((resolve) => fs.readFile("package.json", resolve)),
      () => listsFailedRequests || assert.throws(() => fs.stat("\0", () => {})),
      () => once(fs.createReadStream("package.json").resume(), "end"),
      () => once(fs.createWriteStream("written").end("a"), "finish"),
      () => new Promise((resolve) => zlib.gzip("a", resolve)),
      () => new Promise((resolve) => zlib.gunzip("not compressed", resolve)),
      () => zlib.brotliCompressSync("a"),
      () => fs.watch(".").close(),
      () => once(childProcess.spawn(process.execPath, ["-e", ""]), "close"),
      () => once(childProcess.spawn("no-such-program", { stdio: "ignore" }), "error"),
      async () => void (await import("node:crypto")).randomBytes(8),
      async () => {
        const server = http.createServer((_, response) => response.end("a")).listen(0, "127.0.0.1");
        await once(server, "listening");
        await (await fetch(`http://127.0.0.1:${server.address().port}`)).text();
        server.closeAllConnections();
        await new Promise((resolve) => server.close(resolve));
      },
    ];
    for (const work of works) {
      test(`${work}`, async (t) => (isolate(t), await work()));
      test(`${work} in a scope`, async () => {
        assert.equal(env.HOME, real.home);
        const scope = cleanupScope();
        isolate(scope);
        await work();
        scope.release();
        assert.equal(env.HOME, real.home);
      });
    }
  });
  assert.equal(stderr, "");
});

test("what a test's options hid stays hidden from its late work, unless an outer floor gave a fake", (t) => {
  const env = { API_URL: "http://localhost/real", OTHER_URL: "http://localhost/real" };
  new Machine(t, { env }).passes(({ assert, env, isolated, sleep }) =>
    isolated(
      () => {
        const outer = env.HOME;
        isolated(() => sleep(1), { env: { API_URL: "fake", OTHER_URL: "inner" }, unset: ["HARMLESS"] });
        assert.doesNotMatch(`${env.API_URL}`, /real/);
        assert.deepEqual([env.HOME, env.OTHER_URL, env.HARMLESS], [outer, "outer", undefined]);
      },
      { env: { OTHER_URL: "outer" } },
    ),
  );
});

test("exit handlers run on a floor once any test had one", (t) => {
  const { stdout } = new Machine(t).passes(({ env, fs, isolated, os, wipe }) => {
    const handler = () => (wipe(), console.log(env.GITHUB_TOKEN, env.HARMLESS, fs.existsSync(os.homedir())));
    process.on("exit", handler);
    isolated(() => process.prependListener("exit", handler).once("beforeExit", handler), { unset: ["HARMLESS"] });
  });
  assert.equal(stdout, "undefined undefined true\n".repeat(3));
  new Machine(t).passes(({ isolated, wipe }) => {
    isolated(() => process.on("exit", wipe));
    process.exit(0);
  });
});

test("also when the suite has since named a temporary directory that is gone", (t) => {
  new Machine(t).passes(({ env, isolated, real, wipe }) => {
    isolated(() => process.on("exit", wipe));
    env.TMPDIR = env.TEMP = `${real.tmp}/gone`;
  });
});

test("without any floor they are left alone", (t) => {
  new Machine(t).passes(({ assert, env, real }) => process.on("exit", () => assert.equal(env.HOME, real.home)));
});

test("what a test leaves is seen however many like it came before", (t) => {
  for (const data of ["setTimeout", "setImmediate", "nextTick"]) {
    const { stderr } = new Machine(t).passes(
      async ({ cleanupScope, data, isolate, wipe }) => {
        const schedule = data === "nextTick" ? process.nextTick : globalThis[data];
        const pause = () => new Promise((resolve) => schedule(resolve));
        const scope = cleanupScope();
        isolate(scope);
        for (let i = 0; i < 300; i++) await pause();
        void pause().then(wipe);
        scope.release();
      },
      { data },
    );
    assert.match(stderr, /left a timer behind/);
  }
});

test("a test that an uncaught error ended stays on a floor, and is not said to have timed out", (t) => {
  const { output } = new Machine(t).outcomes(({ gate, isolate, test, wipe }) => {
    const mayGoOn = gate();
    test("throws", (t) => (isolate(t), setImmediate(() => JSON.parse("")), mayGoOn.then(wipe)));
    test("lets it go on", () => mayGoOn.open());
  });
  assert.match(output, /"throws", or a test inside it, was ended by an uncaught error/);
  assert.doesNotMatch(output, /timed out/);
});

test("undici's own immediates are not the test's, also where it is installed as a package", (t) => {
  const files = { "node_modules/undici/lib/dispatcher/client-h1.js": "exports.resume = () => setImmediate(() => {});" };
  const { stderr } = new Machine(t, { files }).passes(async ({ isolated }) => {
    isolated((await import("undici/lib/dispatcher/client-h1.js")).resume);
  });
  assert.equal(stderr, "");
});

test("a child is seen whenever the watch tidies its list", (t) => {
  const { stderr } = new Machine(t).passes(async ({ assert, childProcess, env, isolated, real }) => {
    const { once } = await import("node:events");
    const key = Object.getOwnPropertySymbols(globalThis).find((each) => each.description.startsWith("stricttest"));
    const watch = globalThis[key].parts.get("work");
    // The list is tidied just after the child has been made, when its first pipe is.
    for (let i = watch.started.length; i < watch.pruneAt - 1; i++) clearTimeout(setTimeout(() => {}));
    const child = isolated(() => childProcess.spawn(process.execPath, ["-e", ""]));
    assert.notEqual(env.HOME, real.home);
    await once(child, "close");
  });
  assert.match(stderr, /left a child process behind/);
});
