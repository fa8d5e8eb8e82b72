// The parts of Node that the addon needs.
import { environments } from "./environments.js";
import { avaOptions } from "./runners/ava-state.js";
import { beforeVitestKills, isVitestImporting, variablesOf, vitestWorker } from "./runners/vitest-state.js";
import { isFirstLoad, native, realProcess, thread } from "./thread.js";
import { pendingWork } from "./work/watch.js";

/** @type {import("./types.js").Work} */
const IMPORT = { kind: "fileOperation", place: "a module that is loading" };

/**
 * @param {string} folder
 * @returns {string | undefined} The cause of a failure.
 */
function chdir(folder) {
  try {
    thread.atLoad.chdir(folder);
  } catch (error) {
    return /** @type {Error} */ (error).message.split(", chdir")[0];
  }
  // Graceful-fs wraps both functions, to keep a cache of its own.
  for (const each of [realProcess, process]) {
    try {
      if (each.cwd() !== folder) each.chdir(folder);
    } catch {
      // A mock. The process has moved all the same.
    }
  }
  return undefined;
}

/** @type {import("./types.js").Host} */
export const host = {
  environments,
  pendingWork: (since, withSockets) => pendingWork(since, withSockets) ?? (isVitestImporting() ? IMPORT : undefined),
  chdir,
  startup() {
    const vitest = vitestWorker();
    return {
      execArgv: realProcess.execArgv,
      runnerEnv: vitest ? variablesOf(vitest) : { ...avaOptions()?.environmentVariables },
      root: vitest?.config?.root,
      isWorker: thread.isWorker,
    };
  },
};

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
  native.attach(host, thread.isWorker);
  thread.isGuarded = native.insideGuard();
  if (thread.isWorker) makeHomedirFollowThread();
  else beforeVitestKills(() => native.removeEverything(host));
}
