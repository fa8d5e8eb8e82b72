// Hands the addon every object that stands for the environment in this thread, and the parts of Node that it needs.
import { createError } from "./errors.js";
import { avaOptions } from "./runners/ava.js";
import { variablesOf, vitestWorker } from "./runners/vitest-state.js";
import { isFirstLoad, isProcessEnv, native, realProcess, thread } from "./thread.js";

// A suite may swap `process.env` for a copy and swap this one back in mid-test.
const envAtLoad = process.env;

/** @type {import("./types.js").Host["node"]} */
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
    const vitest = vitestWorker();
    return {
      execArgv: realProcess.execArgv,
      runnerEnv: vitest ? variablesOf(vitest) : avaOptions()?.environmentVariables,
      root: vitest?.config.root,
    };
  },
};

/** @returns {import("./types.js").Host} */
export function host() {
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
 * @returns {import("./types.js").Host}
 */
export function isolableHost() {
  const current = host();
  let obstacle;
  if (realProcess.versions.bun) {
    obstacle =
      "Bun reads the home once, at start, so a floor cannot move it.\n" +
      "Run the suite with: npx stricttest run -- bun test";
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

if (isFirstLoad) {
  native.attach(host());
  if (thread.isWorker) makeHomedirFollowThread();
  // Vitest kills its worker processes, so they never reach the addon's own clean-up at exit.
  else vitestWorker()?.onCleanup?.(() => native.removeEverything());
}
