import assert from "node:assert/strict";
import { test } from "node:test";

import { Machine, needs } from "../support/machine.js";

const flags = ["--import=stricttest/register"];
const writes = ({ env, fs, test }) => test("writes", () => fs.mkdirSync(env.XDG_CONFIG_HOME));

test("an empty folder in the home fails the file, by name", (t) => {
  const { status, output } = new Machine(t).outcomes(writes, { flags });
  assert.equal(status, 1);
  assert.match(output, /subject\.js wrote into the home, in "writes"\..*\.config/s);
});

test("so does a write just before process.exit(0), or in an exit listener", (t) => {
  const machine = new Machine(t);
  for (const script of [
    'fs.mkdirSync(os.homedir() + "/x"); process.exit(0)',
    'process.on("exit", () => fs.mkdirSync(os.homedir() + "/x"))',
  ]) {
    assert.equal(machine.run(["node", ...flags, "-e", script]).status, 1, script);
  }
});

test("tripwire: false lets a file share its home, from package.json or from a call", (t) => {
  new Machine(t, { config: { tripwire: false } }).passes(writes, { flags });
  new Machine(t).passes(({ fs, isolateProcess }) => fs.mkdirSync(`${isolateProcess({ tripwire: false }).home}/x`), {
    flags,
  });
});

test("release() throws, lists a bounded number of entries, and still removes the home", (t) => {
  new Machine(t).passes(({ assert, fs, isolateProcess }) => {
    const { home, release } = isolateProcess();
    for (let i = 10; i < 60; i++) fs.writeFileSync(`${home}/${i}`, "");
    assert.throws(release, { code: "ERR_STRICTTEST_HOME_TOUCHED", message: /\n {2}10\n.*\n {2}29\n {2}and 30 more/s });
    assert.ok(!fs.existsSync(home));
  });
});

test("libraries that look up the home when they are imported get the throwaway", (t) => {
  const { status, output } = new Machine(t, { links: ["configstore", "env-paths"] }).outcomes(
    async ({ env }) => {
      const [{ default: Configstore }, { default: envPaths }] = [
        await import("configstore"),
        await import("env-paths"),
      ];
      console.log("inside:", envPaths("app").data.startsWith(env.HOME));
      new Configstore("app").set("saved", true);
    },
    { flags },
  );
  assert.equal(status, 1);
  assert.match(output, /inside: true/);
  assert.match(output, /\.config\/configstore\/app\.json/);
});

/** The tripwire's message, without the runner's own lines. */
const messageOf = ({ output }) => output.replace(/^.*(Subtest:|ok \d+ -).*$/gm, "");

test("each entry is blamed on the innermost test that wrote it, or on none", (t) => {
  const result = new Machine(t).outcomes(
    ({ describe, env, fs, test }) => {
      const write = (name) => () => fs.writeFileSync(`${env.HOME}/${name}`, "");
      write("at-import")();
      test("innocent", () => {});
      describe("suite", () => test("outer", (t) => t.test("inner", write("first"))));
      test("innocent too", () => {});
      test("last", write("second"));
    },
    { flags },
  );
  const message = messageOf(result);
  assert.match(message, /the home\. .*\n.*at-import\n/);
  assert.match(message, /the home, in "suite > outer > inner"\. .*\n.*first\n/);
  assert.match(message, /the home, in "last"\. .*\n.*second\n/);
  assert.doesNotMatch(message, /innocent/);
});

test("where it may have been another test, the message says so", (t) => {
  const machine = new Machine(t);
  const concurrent = ({ describe, env, fs, gate, test }) =>
    describe("both", { concurrency: true }, () => {
      const [hasStarted, hasWritten] = [gate(), gate()];
      test("one", () => hasStarted.then(() => hasWritten.open(fs.mkdirSync(`${env.HOME}/x`))));
      test("two", () => (hasStarted.open(), hasWritten));
    });
  assert.match(messageOf(machine.outcomes(concurrent, { flags })), /in "both > one" or "both > two"/);
  const late = ({ env, fs, sleep, test }) => {
    let hasWritten;
    test("forgets", () => void (hasWritten = sleep(100).then(() => fs.mkdirSync(`${env.HOME}/x`))));
    test("waits", () => hasWritten);
  };
  assert.match(messageOf(machine.outcomes(late, { flags })), /perhaps by work that "forgets" left running/);
});

test("a write is blamed on its test also after the home has long been empty", (t) => {
  const result = new Machine(t).outcomes(
    ({ env, fs, sleep, test }) => {
      test("waits", () => sleep(100));
      test("writes", () => fs.writeFileSync(`${env.HOME}/x`, ""));
      test("innocent", () => {});
    },
    { flags },
  );
  assert.match(messageOf(result), /the home, in "writes"\./);
});

test("what is gone again by the end does not count", (t) => {
  new Machine(t).passes(
    ({ after, env, fs, test }) => {
      test("writes", () => fs.writeFileSync(`${env.HOME}/shared`, ""));
      test("reads", () => fs.readFileSync(`${env.HOME}/shared`));
      after(() => fs.rmSync(`${env.HOME}/shared`));
    },
    { flags },
  );
});

test("for a test that did isolate, it points to a path that was read at import", (t) => {
  const result = new Machine(t).outcomes(
    ({ fs, isolate, os, test }) => {
      const settings = `${os.homedir()}/.apprc`;
      test("isolates", (t) => (isolate(t), fs.writeFileSync(settings, "")));
    },
    { flags },
  );
  assert.match(messageOf(result), /in "isolates".*\.apprc.*read at import/s);
});

test("npm's housekeeping does not trip it", needs("npm"), (t) => {
  const { stdout } = new Machine(t).passes(
    ({ childProcess, entriesUnder, env }) => {
      childProcess.execSync("npm prefix");
      console.log(entriesUnder(env.HOME));
    },
    { flags },
  );
  assert.match(stdout, /_logs/);
});

test("it ignores the paths and globs that it is given, and nothing beside them", (t) => {
  const machine = new Machine(t, { config: { tripwire: { ignore: [".cache/tool"] } } });
  const makes = ({ data, fs, isolateProcess }) => {
    const { home } = isolateProcess({ tripwire: { ignore: ["logs/*.log"] } });
    for (const folder of data) fs.mkdirSync(`${home}/${folder}`, { recursive: true });
  };
  machine.passes(makes, { data: [".cache/tool/a/b", "logs/one.log"] });
  const { status, output } = machine.outcomes(makes, { data: [".cache/tool", ".cache/other", "logs"] });
  assert.equal(status, 1);
  assert.deepEqual(output.match(/(?<=^# +)(\.cache|logs)\S*/gm), [".cache/other", "logs"]);
  machine.passes(({ assert, isolateProcess }) => {
    assert.throws(() => isolateProcess({ tripwire: { ignore: ["../x"] } }), {
      name: "TypeError",
      message: /inside the home/,
    });
  });
});

test("it trips when the home was deleted", (t) => {
  const deletes = ({ env, fs, test }) => test("deletes", () => fs.rmSync(env.HOME, { recursive: true }));
  const { status, output } = new Machine(t).outcomes(deletes, { flags });
  assert.equal(status, 1);
  assert.match(output, /deleted or replaced the home, in "deletes"/);
});

test("and when it was made again, or cannot be listed", needs("modes"), (t) => {
  const machine = new Machine(t).becomeOrdinaryUser();
  for (const [script, message] of [
    ["fs.rmdirSync(os.homedir()); fs.mkdirSync(os.homedir())", /deleted or replaced/],
    ["fs.chmodSync(os.homedir(), 0o300)", /cannot be listed.*Permission denied/],
  ]) {
    const { status, stderr } = machine.run(["node", ...flags, "-e", script]);
    assert.deepEqual([status, message.test(stderr)], [1, true], stderr);
  }
});

test("and for a write at exit under --test-force-exit", (t) => {
  const { status, output } = new Machine(t).outcomes(
    ({ env, fs, test }) => test("arms", () => void process.on("exit", () => fs.mkdirSync(`${env.HOME}/at-exit`))),
    { flags: [...flags, "--test-force-exit"] },
  );
  assert.equal(status, 1);
  assert.match(output, /wrote into the home.*at-exit/s);
});

test("work that a test left behind does not blind it", (t) => {
  for (const options of [{}, { unset: ["LANG"] }]) {
    const { status, output } = new Machine(t).outcomes(
      ({ assert, data, env, fs, isolate, test }) => {
        let timer;
        test("forgets", (t) => (isolate(t, data), void (timer = setInterval(() => {}, 100))));
        test("writes", (t) => {
          t.after(() => clearInterval(timer));
          assert.equal(env.LANG, data.unset ? undefined : "C.UTF-8");
          fs.writeFileSync(`${env.HOME}/.npmrc`, "");
        });
      },
      { flags, data: options },
    );
    assert.equal(status, 1);
    assert.match(output, /wrote into the home, in "writes", perhaps by work that "forgets" left.*\.npmrc/s);
  }
});
