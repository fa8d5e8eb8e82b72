// The public functions. index.d.ts documents them, and the addon checks their arguments and does their work.
"use strict";

const { cleanupScope } = require("./cleanup-scope.cjs");
const { SandboxRequiredError, call, createError } = require("./errors.cjs");
const { host, isolableHost } = require("./host.cjs");
const { openProcessFloor } = require("./process-floor.cjs");
const { floorOf, registryOf } = require("./runners/index.cjs");
const { native, realProcess } = require("./thread.cjs");

/**
 * @param {object} t
 * @param {import("./native.js").Helper} helper
 * @param {unknown} [argument]
 * @returns {string | null} The test's home.
 */
function apply(t, helper, argument) {
  const register = registryOf(t);
  call(() => native.check(helper, argument));
  const current = isolableHost();
  const floor = floorOf(t, register);
  const home = call(() => native.apply(current, floor, helper, argument));
  floor.hasFloor = true;
  return home;
}

/**
 * @param {any} path
 * @returns {any} A path for a file URL, and anything else as it is.
 */
function toPath(path) {
  if (typeof path?.href !== "string") return path;
  if (path.protocol !== "file:") throw createError("ERR_INVALID_ARG_VALUE", "A path given as a URL must be a file URL.");
  return realProcess.getBuiltinModule("url").fileURLToPath(path.href);
}

const constants = native.constants();
const knownVars = constants.caches.map(([name, env, fallback]) => [name, Object.freeze({ env, default: fallback })]);

// Arrays and objects from the addon are copied, so that they belong to the caller's context.
/** @type {typeof import("../index.js")} */
const api = {
  CREDENTIAL_VARS: /** @type {any} */ (Object.freeze([...constants.credentialVars])),
  KNOWN_VARS: Object.freeze(Object.fromEntries(knownVars)),
  IDENTITY_NAME: constants.identityName,
  IDENTITY_EMAIL: constants.identityEmail,
  DEFAULT_SANDBOX_ENV: constants.sandboxEnv,
  DEFAULT_RUNNER_COMMAND: constants.runnerCommand,
  SandboxRequiredError,

  isolate: (t, options) => void apply(t, "isolate", options),
  throwawayHome: (t) => /** @type {string} */ (apply(t, "throwawayHome")),
  isolateGitConfig: (t) => void apply(t, "isolateGitConfig"),
  lockdownTransports: (t) => void apply(t, "lockdownTransports"),
  stripCredentials: (t) => void apply(t, "stripCredentials"),
  preserveVars: (t, names) => void apply(t, "preserveVars", names),
  chdir: (t, dir) => void apply(t, "chdir", toPath(dir)),
  cleanupScope,

  isolateProcess: (options) => openProcessFloor(options),
  processIsolated: () => call(() => native.processIsolated(host())),
  findLeaks: (...paths) => [...call(() => native.findLeaks(host(), paths.map(toPath)))],
  entriesUnder: (dir) => [...call(() => native.entriesUnder(toPath(dir)))],

  writeExecutable: (path, content, mode = 0o755) => call(() => native.writeExecutable(toPath(path), content, mode)),
  disableGitMaintenance: (repo) => call(() => native.disableGitMaintenance(host(), toPath(repo))),
  initBareRemote(path) {
    call(() => native.initBareRemote(host(), toPath(path)));
    return toPath(path);
  },
  gitMaintenanceOffEnv: (env) => ({ ...env, ...Object.fromEntries(call(() => native.gitMaintenanceOff(env))) }),

  insideSandbox: (env) => call(() => native.insideSandbox(host(), env)),
  requireSandbox: (options) => call(() => native.requireSandbox(host(), options)),
  sandboxReport: () => ({ ...call(() => native.sandboxReport(host())) }),
};

module.exports = api;
