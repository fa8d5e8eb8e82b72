import assert from "node:assert/strict";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";

import { isRoot, Machine, REAL } from "../support/machine.js";
import { inSandbox, manyFiles, sandboxTest, stricttest, withOwnMounts } from "../support/sandbox.js";

for (const user of isRoot ? ["root", "an ordinary user"] : ["an ordinary user"]) {
  sandboxTest(`${user} finds no real home, no secret and no privilege inside`, (t) => {
    const machine = new Machine(t, { files: { "../tmp/other": REAL, "../beside": REAL } });
    if (user !== "root") machine.becomeOrdinaryUser();
    const file = machine.module(({ assert, env, findLeaks, fs, os, real, REAL }) => {
      const hidden = [`${real.home}/.ssh/id_ed25519`, `${real.tmp}/other`, `${real.root}/beside`];
      assert.throws(() => fs.readFileSync("/etc/shadow"), { code: "EACCES" });
      assert.deepEqual(hidden.filter(fs.existsSync), []);
      assert.ok(!JSON.stringify(env).includes(REAL) && !("STRICTTEST_HOME" in env) && !("HARMLESS" in env));
      assert.deepEqual(findLeaks(), []);
      assert.match(fs.readFileSync("/proc/self/status", "utf8"), /CapPrm:\t0+\nCapEff:\t0+\n.*NoNewPrivs:\t1/s);
      assert.throws(() => fs.writeFileSync("/usr/x", ""), { code: "EROFS" });
      for (const folder of [real.home, os.homedir(), os.tmpdir()]) fs.writeFileSync(`${folder}/.npmrc`, "lost");
    });
    machine.ok(stricttest("run", "--", "node", file));
  });
}

sandboxTest("a test's own server works, and the host's ports and sockets are out of reach", async (t) => {
  const machine = new Machine(t);
  const addresses = [{ host: "127.0.0.1", port: 0 }, { path: `${machine.tmp}/agent` }, { path: `\0${machine.tmp}` }];
  const servers = await Promise.all(
    addresses.map(
      (address) =>
        new Promise((resolve) => {
          const server = net.createServer((socket) => socket.destroy()).listen(address, () => resolve(server));
        }),
    ),
  );
  t.after(() => servers.forEach((server) => server.close()));
  addresses[0].port = servers[0].address().port;
  const file = machine.module(
    async ({ data }) => {
      const net = await import("node:net");
      const reaches = (address) =>
        new Promise((resolve) => net.connect(address, () => resolve(true)).on("error", () => resolve(false)));
      const host = await Promise.all(data.map(reaches));
      const own = net.createServer().listen(0, "127.0.0.1", async () => {
        console.log(...host, await reaches({ host: "localhost", port: own.address().port }));
        process.exit();
      });
    },
    { data: addresses },
  );
  assert.equal(machine.ok(["node", file]).stdout, "true true true true\n");
  assert.equal(machine.ok(stricttest("run", "--", "node", file)).stdout, "false false false true\n");
});

sandboxTest("no descriptor is inherited beyond the standard three, and nothing can be typed into the terminal", (t) => {
  const machine = new Machine(t);
  const key = fs.openSync(machine.path("~/.ssh/id_ed25519"));
  t.after(() => fs.closeSync(key));
  const stdio = ["pipe", "pipe", "pipe", key, ...Array(30).fill("ignore"), key];
  assert.equal(machine.ok(inSandbox("ls /proc/$$/fd; cat"), { stdio, input: "stdin" }).stdout, "0\n1\n2\nstdin");
  // The filter answers before the kernel looks at the descriptor, so no terminal is needed.
  const type = ["perl", "-e", 'ioctl(STDIN, 0x5412, my $key = "x"); print $!{EPERM} ? "refused" : "tried"'];
  assert.deepEqual(
    [type, stricttest("run", "--", ...type)].map((command) => machine.ok(command).stdout),
    ["tried", "refused"],
  );
});

sandboxTest("a Node and other programs under the home run, without the secrets beside them", (t) => {
  const nvm = "~/.nvm/versions/node/v24";
  const secrets = [
    `${nvm}/etc/npmrc`,
    "~/.cargo/credentials.toml",
    "~/bin/.env",
    "~/bin/notes.txt",
    "~/.local/share/keyrings/login",
    "~/.volta/.npmrc",
  ];
  const programs = [
    "~/.cargo/bin/one",
    "~/bin/two",
    "~/.local/bin/three",
    "~/.volta/bin/four",
    `${nvm}/lib/node_modules/five/cli`,
  ];
  const machine = new Machine(t, {
    files: Object.fromEntries([
      ...secrets.map((name) => [name, REAL]),
      ...programs.map((name) => [name, "#!/bin/sh\necho ran"]),
    ]),
  });
  machine.link("../lib/node_modules/five/cli", `${nvm}/bin/five`);
  fs.copyFileSync(process.execPath, (machine.node = machine.path(`${nvm}/bin/node`)));
  const folders = [`${nvm}/bin`, ...programs.slice(0, 4).map(path.dirname)].map((name) => machine.path(name));
  const script = `one; two; three; four; five; node -p '"ran"'; grep -rl --exclude=node ${REAL} ${machine.home} || true`;
  assert.equal(
    machine.ok(inSandbox(script), { env: { PATH: [...folders, machine.env.PATH].join(":") } }).stdout,
    "ran\n".repeat(6),
  );
});

sandboxTest("entries of PATH that are missing, unreadable, relative or the home itself do no harm", (t) => {
  const machine = new Machine(t, { files: { "../locked/x": "" } }).becomeOrdinaryUser();
  fs.chmodSync(machine.path("../locked"), 0);
  const PATH = [
    "/missing",
    "",
    ".",
    "/",
    machine.path("../locked"),
    machine.path("../locked/x"),
    machine.home,
    machine.env.PATH,
  ].join(":");
  assert.equal(machine.ok(inSandbox(`ls -A ${machine.home}`), { env: { PATH } }).stdout, "");
});

sandboxTest("a preserved cache is there without its secrets, and a test cannot damage it", (t) => {
  const files = {
    ...manyFiles("~/.npm/_cacache"),
    "~/.cargo/registry/crate": "crate",
    "~/.cargo/credentials.toml": REAL,
    "~/.local/lib/site": "site",
    "~/.local/share/secret": REAL,
  };
  const machine = new Machine(t, { files, config: { preserve: ["npmCache", "pythonUserBase"] } });
  const script = `cat $npm_config_cache/_cacache/7.js $CARGO_HOME/registry/crate $PYTHONUSERBASE/lib/site
    grep -rl ${REAL} ${machine.home} || rm -r $npm_config_cache/* $CARGO_HOME/*`;
  assert.equal(machine.ok(inSandbox(script, "--preserve", "cargoHome")).stdout, "7cratesite");
  const { status, stderr } = machine.run(inSandbox("true", "--preserve", "goPath"), { env: { GOPATH: machine.home } });
  assert.deepEqual([status, /goPath contains your home/.test(stderr)], [125, true]);
});

sandboxTest("--read shows more, read-only, and --keep lets a variable in", (t) => {
  const machine = new Machine(t, { files: { "~/data/a": "a", "~/more/b": "b" }, config: { read: ["~/more"] } });
  const script = `cat ${machine.home}/data/a ${machine.home}/more/b; printenv HARMLESS; ! touch ${machine.home}/data/new`;
  assert.equal(machine.ok(inSandbox(script, "--read", "../home/data", "--keep", "HARM*")).stdout, "abyes\n");
  assert.match(machine.run(inSandbox("true", "--read", machine.home)).stderr, /would show the whole home/);
});

sandboxTest("/etc is as any user can read it, apart from machine-wide settings", (t) => {
  const machine = new Machine(t, {
    files: {
      "../etc/tool/open.conf": "open",
      "../etc/tool/closed.conf": REAL,
      "../etc/vault/key": REAL,
      "../etc/ssl/private/key": REAL,
      "../etc/npmrc": REAL,
      "../etc/environment": REAL,
    },
  });
  fs.chmodSync(machine.path("../etc/tool/closed.conf"), 0o640);
  fs.chmodSync(machine.path("../etc/vault"), 0o700);
  const script =
    "cat /etc/tool/open.conf /etc/npmrc; ! cat /etc/tool/closed.conf; ! grep -rs . /etc/vault /etc/ssl /etc/environment";
  assert.equal(machine.ok(withOwnMounts("mount --bind ../etc /etc", inSandbox(script))).stdout, "open");
});

sandboxTest("the machine-wide npm settings under /usr read as empty", (t) => {
  const machine = new Machine(t, { files: { "../etc/npmrc": REAL, "../etc/other": "other" } });
  const command = inSandbox("cat /usr/local/etc/npmrc /usr/local/etc/other");
  assert.equal(machine.ok(withOwnMounts("mount --bind ../etc /usr/local/etc", command)).stdout, "other");
});

sandboxTest("in a large folder of programs, the other entries cannot be read", (t) => {
  const programs = Object.keys(manyFiles("~/bin", 70)).map((name) => [name, "#!/bin/sh\necho ran"]);
  const machine = new Machine(t, {
    files: { ...Object.fromEntries(programs), "~/bin/.env": REAL, "~/bin/private/notes": REAL },
  });
  const PATH = `${machine.path("~/bin")}:${machine.env.PATH}`;
  const script = `69.js; grep -rs ${REAL} ${machine.home} || true`;
  assert.equal(machine.ok(inSandbox(script), { env: { PATH } }).stdout, "ran\n");
});

sandboxTest("the npm settings of each Node of a version manager read as empty", (t) => {
  const node = "~/.volta/tools/image/node/22";
  const machine = new Machine(t, { files: { [`${node}/etc/npmrc`]: REAL, [`${node}/README`]: "shown" } });
  const script = `cd ${machine.path(node)}; cat etc/npmrc README`;
  assert.equal(machine.ok(inSandbox(script), { env: { VOLTA_HOME: machine.path("~/.volta") } }).stdout, "shown");
});

sandboxTest("a relocated XDG folder stays private, also in a folder that is shown", (t) => {
  const machine = new Machine(t, {
    files: { "../disk/config/gh/hosts.yml": REAL, "../disk/config/any-app/token": REAL, "../disk/data": "shown" },
  });
  const [disk, config] = [machine.path("../disk"), machine.path("../disk/config")];
  const script = `grep -rhs . ${disk} || true`;
  const env = { XDG_CONFIG_HOME: config, PYTHONPATH: `${config}:${disk}` };
  assert.equal(machine.ok(inSandbox(script), { env }).stdout, "");
  assert.equal(machine.ok(inSandbox(script, "--read", disk), { env }).stdout, "shown\n");
});

sandboxTest("a search path that holds other checkouts is shown only with --read", (t) => {
  const machine = new Machine(t, {
    files: { "~/code/team/other/.env": "A=1\n", "~/lib/a.py": "library\n", "~/lib/node_modules/a/.env": "" },
  });
  const env = { PYTHONPATH: `${machine.home}/code:${machine.home}/lib` };
  const script = `cd ${machine.home}; cat lib/a.py code/team/other/.env`;
  const { stdout, stderr } = machine.run(inSandbox(script), { env });
  assert.equal(stdout, "library\n");
  assert.match(stderr, /home\/code" was not shown.*--read/);
  assert.equal(machine.ok(inSandbox(script, "--read", "~/code"), { env }).output, "library\nA=1\n");
});

sandboxTest("nor is one that holds an env file of any name", (t) => {
  for (const name of [".env.production", ".env.development.local", ".envrc"]) {
    const machine = new Machine(t, { files: { [`~/code/other/${name}`]: REAL } });
    const env = { PYTHONPATH: `${machine.home}/code` };
    assert.equal(machine.run(inSandbox(`cat ${machine.home}/code/other/${name}`), { env }).stdout, "");
  }
});

sandboxTest("of a Python environment at the top of another project, only its own folders are shown", (t) => {
  const machine = new Machine(t, {
    files: {
      "~/other/pyvenv.cfg": "config\n",
      "~/other/bin/tool": "#!/bin/sh\necho starts",
      "~/other/lib/a.py": "library\n",
      "~/other/app/.env": REAL,
    },
  });
  const script = 'cd "$VIRTUAL_ENV"; bin/tool; cat pyvenv.cfg lib/a.py app/.env';
  const { stdout } = machine.run(inSandbox(script), { env: { VIRTUAL_ENV: `${machine.home}/other` } });
  assert.equal(stdout, "starts\nconfig\nlibrary\n");
});

sandboxTest("the browser that a dependency downloaded is there, read-only", (t) => {
  const machine = new Machine(t, {
    files: {
      "package.json": { devDependencies: { puppeteer: "*" } },
      "~/.cache/puppeteer/chrome": "#!/bin/sh\necho starts",
      "~/.cache/other/token": REAL,
    },
  });
  const script = `cd "$PUPPETEER_CACHE_DIR"; ./chrome; touch new 2>/dev/null || ls ..`;
  assert.equal(machine.ok(inSandbox(script)).output, "starts\npuppeteer\n");
});

sandboxTest("a home of / or /tmp hides nothing, and shows nothing", (t) => {
  const machine = new Machine(t, { files: { "../beside": REAL } });
  for (const HOME of ["/", "/tmp", "/usr/bin"]) {
    assert.equal(machine.ok(inSandbox("ls .."), { env: { HOME } }).stdout.includes("beside"), false);
  }
});

sandboxTest("a home under /usr is empty but for its project, although /usr is shown", (t) => {
  const machine = new Machine(t, { files: { "~/app/package.json": {} } });
  const [node, command, ...rest] = inSandbox("touch new; ls -A .. .");
  const mounts = `mount --bind ${machine.root} /usr/local/etc; cd /usr/local/etc/home/app`;
  const env = { HOME: "/usr/local/etc/home" };
  const { stdout } = machine.ok(withOwnMounts(mounts, [node, machine.path(command), ...rest]), { env });
  assert.equal(stdout, ".:\nnew\npackage.json\n\n..:\napp\n");
});

sandboxTest("a package manager's programs run, although the floor has moved its folder", (t) => {
  const machine = new Machine(t, {
    files: { "~/pnpm/tool": '#!/bin/sh\ncat "${0%/*}/global/data"', "~/pnpm/global/data": "ran" },
  });
  const PNPM_HOME = machine.path("~/pnpm");
  assert.equal(
    machine.ok(inSandbox("tool"), { env: { PNPM_HOME, PATH: `${PNPM_HOME}:${machine.env.PATH}` } }).stdout,
    "ran",
  );
});
