// Hands the addon every object that stands for the environment in this thread, and the parts of Node that it needs.
"use strict";

const { createError } = require("./errors.cjs");
const { avaOptions } = require("./runners/ava.cjs");
const { vitestWorker } = require("./runners/vitest-state.cjs");
const { native, realProcess, thread } = require("./thread.cjs");

// A suite may swap `process.env` for a copy and swap this one back in mid-test.
const envAtLoad = process.env;

/** @type {import("./native.js").Host["node"]} */
const node = {
  chdir(folder) {
    try {
      process.chdir(folder);
      return undefined;
    } catch (error) {
      return /** @type {Error} */ (error).message.split(", chdir")[0];
    }
  },
  parseEnv: (text) => realProcess.getBuiltinModule("util").parseEnv(text),
  startup() {
    const config = vitestWorker()?.config;
    return { execArgv: realProcess.execArgv, runnerEnv: config?.env ?? avaOptions()?.environmentVariables, root: config?.root };
  },
};

/**
 * Whether writing to this object writes the environment of the process itself. Only trying tells.
 * @param {NodeJS.ProcessEnv} env
 * @returns {boolean}
 */
function isProcessEnv(env) {
  let known = thread.isProcessEnv.get(env);
  if (known === undefined) {
    Reflect.set(env, "STRICTTEST_PROBE", "1");
    known = native.isProcessVariable("STRICTTEST_PROBE");
    Reflect.deleteProperty(env, "STRICTTEST_PROBE");
    thread.isProcessEnv.set(env, known);
  }
  return known;
}

/** @returns {import("./native.js").Host} */
function host() {
  const { environments, isWorker } = thread;
  environments.length = Math.max(1, native.environmentsInUse());
  let visible = 0;
  for (const env of [thread.firstEnv, envAtLoad, realProcess.env, process.env]) {
    if (isWorker ? env === thread.firstEnv : isProcessEnv(env)) environments[0] = env;
    if (!environments.includes(env)) environments.push(env);
    visible = environments.indexOf(env);
  }
  return { isWorker, environments, visible, node };
}

/**
 * The same, for a call that opens a floor. It refuses where one could not hold completely.
 * @returns {import("./native.js").Host}
 */
function isolableHost() {
  const current = host();
  let obstacle;
  if (realProcess.versions.bun) {
    obstacle = "Bun reads the home once, at start, so a floor cannot move it.\nRun the suite with: npx stricttest run -- bun test";
  } else if (current.isWorker && isProcessEnv(thread.firstEnv)) {
    obstacle = "This worker shares its environment with other threads.\nStart it without `env: SHARE_ENV`.";
  } else if (!current.environments.every((env) => !env || Object.isExtensible(env))) {
    obstacle = "process.env has been replaced by a frozen object, which a floor cannot change.\nUse a plain copy.";
  }
  if (obstacle) throw createError("ERR_STRICTTEST_UNSUPPORTED", obstacle);
  return current;
}

/**
 * In a worker, Node's own `os.homedir` reads the environment of the process, not of the thread.
 * @returns {void}
 */
function makeHomedirFollowThread() {
  const os = realProcess.getBuiltinModule("os");
  const original = os.homedir;
  const variable = realProcess.platform === "win32" ? "USERPROFILE" : "HOME";
  os.homedir = function homedir() {
    return realProcess.env[variable] || original();
  };
  realProcess.getBuiltinModule("module").syncBuiltinESMExports();
}

if (!thread.isAttached) {
  native.attach(host());
  thread.isAttached = true;
  if (thread.isWorker) makeHomedirFollowThread();
  // Vitest kills its worker processes, so they never reach the addon's own clean-up at exit.
  else vitestWorker()?.onCleanup?.(() => native.removeEverything());
}

module.exports = { host, isolableHost };
