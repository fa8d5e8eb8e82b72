// The public functions. index.d.ts documents them, and the addon checks their arguments and does their work.
import { watchAssignments } from "./assigned-env.js";
import { call, errors } from "./errors.js";
import { host } from "./host.js";
import { openProcessFloor } from "./process-floor.js";
import { claim } from "./runners/index.js";
import { apply } from "./test-floor.js";
import { native, realProcess } from "./thread.js";
import { watchWork } from "./work/watch.js";

export { cleanupScope } from "./cleanup-scope.js";
export { SandboxRequiredError } from "./errors.js";

/** @typedef {typeof import("../index.js")} Api */

watchWork();

/**
 * @param {any} path
 * @returns {any} A path for a file URL, and anything else as it is.
 */
function toPath(path) {
  if (typeof path?.href !== "string") return path;
  if (path.protocol !== "file:") throw errors.notFileUrl();
  return realProcess.getBuiltinModule("url").fileURLToPath(path.href);
}

const constants = native.constants();
const knownVars = constants.caches.map(([name, env, fallback]) => [name, Object.freeze({ env, default: fallback })]);

// Arrays and objects from the addon are copied, so that they belong to the caller's context.
export const CREDENTIAL_VARS = Object.freeze([...constants.credentialVars]);
export const KNOWN_VARS = Object.freeze(Object.fromEntries(knownVars));
export const IDENTITY_NAME = constants.identityName;
export const IDENTITY_EMAIL = constants.identityEmail;
export const DEFAULT_SANDBOX_ENV = constants.sandboxEnv;
export const DEFAULT_RUNNER_COMMAND = constants.runnerCommand;

/** @type {Api["isolate"]} */
export const isolate = (t, options) => void apply(claim(t), "isolate", options);

/** @type {Api["throwawayHome"]} */
export const throwawayHome = (t) => /** @type {string} */ (apply(claim(t), "throwawayHome"));

/** @type {Api["isolateGitConfig"]} */
export const isolateGitConfig = (t) => void apply(claim(t), "isolateGitConfig");

/** @type {Api["lockdownTransports"]} */
export const lockdownTransports = (t) => void apply(claim(t), "lockdownTransports");

/** @type {Api["stripCredentials"]} */
export const stripCredentials = (t) => void apply(claim(t), "stripCredentials");

/** @type {Api["preserveVars"]} */
export const preserveVars = (t, names) => void apply(claim(t), "preserveVars", names);

/** @type {Api["chdir"]} */
export const chdir = (t, dir) => void apply(claim(t), "chdir", toPath(dir));

/** @type {Api["isolateProcess"]} */
export const isolateProcess = (options) => {
  const floor = openProcessFloor(options, {});
  // Unlike an entry point, this may come after the suite has saved a copy of the environment.
  watchAssignments(true);
  return floor;
};

/** @type {Api["processIsolated"]} */
export const processIsolated = () => call(() => native.processIsolated(host));

/** @type {Api["findLeaks"]} */
export const findLeaks = (...paths) => [...call(() => native.findLeaks(host, paths.map(toPath)))];

/** @type {Api["entriesUnder"]} */
export const entriesUnder = (dir) => [...call(() => native.entriesUnder(toPath(dir)))];

/** @type {Api["writeExecutable"]} */
export const writeExecutable = (path, content, mode = 0o755) =>
  call(() => native.writeExecutable(toPath(path), content, mode));

/** @type {Api["disableGitMaintenance"]} */
export const disableGitMaintenance = (repo) => call(() => native.disableGitMaintenance(host, toPath(repo)));

/** @type {Api["initBareRemote"]} */
export const initBareRemote = (path) => {
  call(() => native.initBareRemote(host, toPath(path)));
  return toPath(path);
};

/** @type {Api["gitMaintenanceOffEnv"]} */
export const gitMaintenanceOffEnv = (env) => ({
  ...env,
  ...Object.fromEntries(call(() => native.gitMaintenanceOff(env))),
});

/** @type {Api["insideSandbox"]} */
export const insideSandbox = (env) => call(() => native.insideSandbox(host, env));

/** @type {Api["insideGuard"]} */
export const insideGuard = () => native.insideGuard();

/** @type {Api["requireSandbox"]} */
export const requireSandbox = (options) => call(() => native.requireSandbox(host, options));

/** @type {Api["sandboxReport"]} */
export const sandboxReport = () => ({ ...call(() => native.sandboxReport(host)) });
