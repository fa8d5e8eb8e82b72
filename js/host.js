// The parts of Node that the addon needs.
import { environments } from "./environments.js";
import { avaOptions } from "./runners/ava-state.js";
import { variablesOf, vitestWorker } from "./runners/vitest-state.js";
import { isFirstLoad, native, perThread, realProcess, thread } from "./thread.js";
import { pendingWork } from "./work/watch.js";

/** @type {import("./types.js").Work} */
const IMPORT = { kind: "fileOperation", place: "a module that is loading" };

const unmockedChdir = perThread("chdir", () => realProcess.chdir);

/**
 * @param {string} folder
 * @returns {string | undefined} The cause of a failure.
 */
function chdir(folder) {
  try {
    unmockedChdir(folder);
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
  pendingWork(since) {
    // Vitest fetches a module over a channel that is older than any test.
    const isImporting = Boolean(vitestWorker()?.resolvingModules?.size);
    return [...pendingWork(since), ...(isImporting ? [IMPORT] : [])];
  },
  chdir,
  parseEnv: (text) => realProcess.getBuiltinModule("util").parseEnv(text),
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
  if (thread.isWorker) makeHomedirFollowThread();
  // Vitest kills its worker processes, so they never reach the addon's own clean-up at exit.
  else vitestWorker()?.onCleanup?.(() => native.removeEverything(host));
}
