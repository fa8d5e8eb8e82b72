// One measured process: imports a floor, runs tests on it, and reports. Arguments: module, work, number of tests,
// and the microseconds that a test lasts at least.
// It imports nothing else, so that the floor pays for every builtin that it needs.
const fs = process.getBuiltinModule("fs");
const [module, work, count, length = "0"] = process.argv.slice(2);
const now = () => Number(process.hrtime.bigint()) / 1000;

/** @type {Record<string, (home: string) => void>} */
const WORK = {
  nothing() {},
  files(home) {
    fs.mkdirSync(`${home}/.config/app`);
    fs.writeFileSync(`${home}/.config/app/settings.json`, "{}");
    fs.writeFileSync(`${home}/.apprc`, "a=1");
  },
  manyFiles(home) {
    fs.mkdirSync(`${home}/data`);
    for (let i = 0; i < 300; i++) fs.writeFileSync(`${home}/data/${i}`, "x");
  },
  repository(home) {
    const { execFileSync } = process.getBuiltinModule("child_process");
    execFileSync("git", ["init", "-q", "repo"], { cwd: home });
    execFileSync("git", ["commit", "-q", "--allow-empty", "-m", "one"], { cwd: `${home}/repo` });
  },
};

const started = now();
const { isolate } = module === "none" ? { isolate: undefined } : await import(module);
globalThis.gc?.();
const afterImport = process.memoryUsage.rss();

let testsOwn = 0;
for (let i = 0; i < Number(count); i++) {
  let release = () => {};
  isolate?.({ after: (/** @type {() => void} */ fn) => (release = fn) });
  const before = now();
  WORK[work](/** @type {string} */ (process.env.HOME));
  // Busy, as a test is: the floor's threads do not get this core.
  while (now() - before < Number(length));
  testsOwn += now() - before;
  release();
}

globalThis.gc?.();
// The parent's clock is the same one, and it adds the time from here to the end of the process.
fs.writeSync(1, JSON.stringify({ started, testsOwn, afterImport, atEnd: process.memoryUsage.rss() }));

export {};
