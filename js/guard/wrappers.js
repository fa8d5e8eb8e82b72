// The wrappers for a runner's config. Each adds a hook that fires only when tests are about to run, so a tool that
// merely reads the config is left alone, whatever it is.
import { ownFolder } from "../addon.js";
import { node } from "./caller.js";
import { addon, demandGuard } from "./protection.js";

/** @typedef {Record<string, any>} Config */
/** @typedef {<T extends object>(config: T) => T} Wrapper */

/** @type {(name: string) => string} */
const ownFile = (name) => node.getBuiltinModule("path").join(ownFolder(node), name);

/**
 * @param {string} name
 * @param {(config: Config) => Config} change
 * @returns {Wrapper} It takes an object, a promise of one or a function that gives either.
 */
function wrapperFor(name, change) {
  /** @type {(config: any) => any} */
  const wrap = (config) => {
    if (typeof config === "function") return (/** @type {unknown[]} */ ...args) => wrap(config(...args));
    if (typeof config?.then === "function") return config.then(wrap);
    if (typeof config === "object" && config !== null && !Array.isArray(config)) return change(config);
    const message = `${name} takes the runner's config: an object, a promise of one, or a function that returns it.`;
    throw Object.assign(new TypeError(message), { code: "ERR_INVALID_ARG_VALUE" });
  };
  return wrap;
}

/** @returns {boolean} A build for production may lack the addon, and then runs no test either. */
function isProtected() {
  try {
    return addon().isProtected();
  } catch {
    return false;
  }
}

/** @type {<T>(list: T[] | undefined, item: T) => T[]} */
const withFirst = (list, item) => (list?.includes(item) ? list : [item, ...(list ?? [])]);

const VITE_PLUGIN = {
  name: "stricttest",
  // Before vitest 5, only a global set-up of the root sees all projects.
  config: () => ({ test: { globalSetup: [ownFile("vitest-projects.js")] } }),
  configureServer: {
    order: "pre",
    /** @param {{ config: { plugins: { name?: string }[] } }} server Vite's own server has no plugin of vitest's. */
    handler({ config }) {
      if (!config.plugins.some(({ name }) => /^vitest(:|$)/.test(name ?? ""))) return;
      try {
        demandGuard();
      } catch (error) {
        // Where the caller does not catch it, vitest 3 ends the process before Node has printed it.
        console.error(/** @type {Error} */ (error).message);
        throw error;
      }
    },
  },
};

export const guardVitest = wrapperFor("guardVitest", (config) => ({
  ...config,
  plugins: withFirst(config.plugins, VITE_PLUGIN),
}));

/** @type {(project: Config) => Config} */
const withJestSetup = (project) => ({
  ...project,
  setupFilesAfterEnv: withFirst(project.setupFilesAfterEnv, ownFile("guard.cjs")),
});

export const guardJest = wrapperFor("guardJest", (config) => {
  const guarded = withJestSetup(config);
  if (Array.isArray(config.projects)) {
    guarded.projects = config.projects.map((it) => (typeof it === "string" ? it : withJestSetup(it)));
  }
  // Jest makes its sequencer before the global set-up of any project or preset.
  if (!isProtected()) guarded.testSequencer = ownFile("guard.cjs");
  return guarded;
});

/**
 * @param {Config} server
 * @returns {Config} One that is reused only where `connect` allows it: a dev server works on the developer's data.
 */
function withoutReuse(server) {
  if (!server.reuseExistingServer) return server;
  const url = URL.parse(server.url ?? `http://localhost:${server.port}`);
  // Playwright's workers read the config too, while the run's own server has the port.
  const startsServers = isProtected() && !node.channel;
  const port = Number(url?.port || (url?.protocol === "https:" ? 443 : 80));
  const mayReuse = url !== null && startsServers && addon().mayReuseServer(url.hostname, port);
  return { ...server, reuseExistingServer: mayReuse };
}

/** @type {(config: Config) => Config} */
function withOwnServers(config) {
  const { webServer } = config;
  if (!webServer) return { ...config };
  return { ...config, webServer: Array.isArray(webServer) ? webServer.map(withoutReuse) : withoutReuse(webServer) };
}

export const guardPlaywright = wrapperFor("guardPlaywright", (config) => {
  const guarded = withOwnServers(config);
  if (Array.isArray(config.projects)) guarded.projects = config.projects.map(withOwnServers);
  // A `globalSetup` would be too late: the web servers start before it, and a `globalTeardown` follows its failure.
  const own = config["@playwright/test"];
  if (!isProtected()) guarded["@playwright/test"] = { ...own, plugins: withFirst(own?.plugins, demandGuard) };
  return guarded;
});
