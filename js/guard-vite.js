// Vite loads a config that is an ES module from a temporary copy, which it removes once the import has ended.

const COPY = /\.timestamp-(\d+)-\w+\.mjs$/;

/**
 * Whether a copy of a config has been written since this process started, where the command line would have it.
 * @param {NodeJS.Process} node
 * @returns {boolean}
 */
export function hasFreshCopy(node) {
  const fs = node.getBuiltinModule("fs");
  const path = node.getBuiltinModule("path");
  const { values } = node.getBuiltinModule("util").parseArgs({
    args: node.argv.slice(2),
    options: { config: { type: "string", short: "c" }, root: { type: "string", short: "r" } },
    strict: false,
  });
  const root = path.resolve(String(values.root ?? "."));
  let folder = values.config ? path.dirname(path.resolve(root, String(values.config))) : root;
  // Before version 6, vite writes it beside the config.
  const places = [folder];
  while (!fs.existsSync(path.join(folder, "node_modules")) && folder !== path.dirname(folder)) {
    folder = path.dirname(folder);
  }
  places.push(path.join(folder, "node_modules/.vite-temp"));

  const started = Date.now() - node.uptime() * 1000;
  const names = places.flatMap((place) => (fs.existsSync(place) ? fs.readdirSync(place) : []));
  return names.some((name) => Number(COPY.exec(name)?.[1]) >= started);
}

/**
 * Runs `action` in the place of vite's removal of its copy, after that file is gone.
 * @param {NodeJS.Process} node
 * @param {() => never} action
 * @returns {void}
 */
export function afterRemovalOfCopy(node, action) {
  const fs = node.getBuiltinModule("fs");
  const { unlink } = fs;
  /** @type {(...args: Parameters<typeof unlink>) => void} */
  const watching = (file, done) => {
    if (!COPY.test(String(file))) return unlink(file, done);
    fs.unlink = unlink;
    fs.rmSync(file, { force: true });
    return action();
  };
  Object.assign(fs, { unlink: watching });
}
