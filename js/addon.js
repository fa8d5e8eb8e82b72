// Finds and loads the native addon, or says exactly why it cannot.

/** @typedef {{ native: import("./types.js").Native, file: string }} Addon */

const PLATFORMS = [
  "darwin-arm64",
  "darwin-x64",
  "linux-arm64-gnu",
  "linux-arm64-musl",
  "linux-x64-gnu",
  "linux-x64-musl",
  "win32-x64-msvc",
];

/**
 * Whether Node itself runs on musl, which a machine with glibc may have installed as well.
 * @param {NodeJS.Process} node
 * @returns {boolean}
 */
function runsOnMusl(node) {
  const fs = node.getBuiltinModule("fs");
  if (!fs.existsSync(`/lib/ld-musl-${node.arch === "x64" ? "x86_64" : "aarch64"}.so.1`)) return false;
  try {
    // Glibc's file is libc.so.6 or, before 2.34, such as libc-2.28.so.
    return !/\/libc(\.so\.6|-2\.\d+\.so)\b/.test(fs.readFileSync("/proc/self/maps", "utf8"));
  } catch {
    // The report knows too, but takes as long as the whole import.
    const { header } = /** @type {{ header: { glibcVersionRuntime?: string } }} */ (node.report.getReport());
    return !header.glibcVersionRuntime;
  }
}

/**
 * Such as `linux-x64-gnu`.
 * @param {NodeJS.Process} node
 * @returns {string}
 */
export function platformOf(node) {
  const base = `${node.platform}-${node.arch}`;
  if (node.platform === "win32") return `${base}-msvc`;
  if (node.platform !== "linux") return base;
  return runsOnMusl(node) ? `${base}-musl` : `${base}-gnu`;
}

/**
 * @param {string} message
 * @param {unknown} [cause]
 * @returns {Error}
 */
function cannotLoad(message, cause) {
  return Object.assign(new Error(`stricttest ${message}`, cause ? { cause } : {}), {
    code: "ERR_STRICTTEST_UNSUPPORTED",
  });
}

/**
 * Node's main context. Jest runs tests in a context of their own, whose `process` is a copy.
 * @returns {typeof globalThis}
 */
export function mainContext() {
  if (typeof process.getBuiltinModule !== "function") {
    throw cannotLoad(`needs process.getBuiltinModule, which Node ${process.version} lacks. Use Node 22.20 or later.`);
  }
  return process.dlopen.constructor === Function
    ? globalThis
    : process.getBuiltinModule("vm").runInThisContext("globalThis");
}

/**
 * Jest 29 gives an ES module its URL alone.
 * @param {NodeJS.Process} node
 * @returns {string}
 */
export const ownFolder = (node) =>
  import.meta.dirname ??
  node.getBuiltinModule("path").dirname(node.getBuiltinModule("url").fileURLToPath(import.meta.url));

/**
 * A checkout, an install from git and a locally packed tarball carry the addon. A release has a package for each
 * platform.
 * @param {NodeJS.Process} node
 * @returns {string}
 */
function locate(node) {
  const platform = platformOf(node);
  const own = `${ownFolder(node)}/../stricttest.${platform}.node`;
  if (node.getBuiltinModule("fs").existsSync(own)) return own;
  if (!PLATFORMS.includes(platform)) {
    throw cannotLoad(
      `has no prebuilt addon for ${platform}; there are ones for ${PLATFORMS.join(", ")}.\n` +
        "To build one, install Rust and then install stricttest from its git repository.",
    );
  }
  try {
    return node.getBuiltinModule("module").createRequire(own).resolve(`@stricttest/${platform}`);
  } catch {
    throw cannotLoad(
      `has no addon for ${platform} here: it is not built, and the package @stricttest/${platform} is not installed.\n` +
        "In a checkout of stricttest, run `npm run build`. In your project, reinstall on this machine, " +
        "without --omit=optional or --ignore-scripts.",
    );
  }
}

/**
 * @param {NodeJS.Process} node
 * @returns {Addon}
 */
function open(node) {
  const file = locate(node);
  const addon = { exports: /** @type {import("./types.js").Native} */ ({}) };
  try {
    node.dlopen(addon, file);
  } catch (error) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
    const remedy =
      code === "ERR_DLOPEN_DISABLED"
        ? "This Node does not allow addons: drop --no-addons, or add --allow-addons to --permission."
        : "The file is damaged, or was built for another system. Reinstall stricttest on this machine.";
    throw cannotLoad(`could not load its addon ${file}: ${message}\n${remedy}`, error);
  }
  return { native: addon.exports, file };
}

/**
 * Once for each thread, though each entry point is a bundle of its own, and jest loads those again for each file.
 * @param {NodeJS.Process} node
 * @returns {Addon}
 */
export function load(node) {
  const globals = /** @type {Record<symbol, any>} */ (mainContext());
  const key = Symbol.for(`the addon of stricttest ${ownFolder(node)}`);
  if (!globals[key]) Object.defineProperty(globals, key, { value: open(node) });
  return globals[key];
}
