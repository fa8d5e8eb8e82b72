// What a project pays: its `test` script as `init` leaves it, against the same project before.
import fs from "node:fs";

import { checkoutWith, COMMAND, duration, install, interleave, row, shell, table, time } from "./lab.js";

const RUNNERS = {
  vitest: {
    script: "vitest run",
    bin: "vitest/vitest.mjs",
    extension: "js",
    config: ["vitest.config.js", "export default { test: { globals: true } };\n"],
  },
  jest: {
    script: "jest",
    bin: "jest/bin/jest.js",
    extension: "cjs",
    config: ["jest.config.cjs", "module.exports = { watchman: false };\n"],
  },
};

/**
 * Each file loads a module, and has 20 tests that save and read a temporary file.
 * @param {string} place
 * @param {string} extension
 * @param {number} files
 * @returns {void}
 */
function writeSuite(place, extension, files) {
  const isModule = extension === "js";
  fs.mkdirSync(`${place}/test`);
  for (let file = 0; file < files; file++) {
    const name = `${place}/test/unit${file}`;
    const source = `(length) => Array.from({ length }, (_, i) => ({ id: i, square: i * i + ${file} }));`;
    fs.writeFileSync(`${name}.${extension}`, `${isModule ? "export default" : "module.exports ="} ${source}`);
    const modules = { fs: "node:fs", os: "node:os", rows: `./unit${file}.${extension}` };
    const imports = Object.entries(modules).map(([as, from]) =>
      isModule ? `import ${as} from "${from}";` : `const ${as} = require("${from}");`,
    );
    const tests = `for (let i = 0; i < 20; i++) test("saves " + i, () => {
      const folder = fs.mkdtempSync(os.tmpdir() + "/unit-");
      fs.writeFileSync(folder + "/rows.json", JSON.stringify(rows(100)));
      expect(JSON.parse(fs.readFileSync(folder + "/rows.json", "utf8"))).toEqual(rows(100));
      fs.rmSync(folder, { recursive: true });
    });`;
    fs.writeFileSync(`${name}.test.${extension}`, [...imports, tests].join("\n"));
  }
}

/**
 * @param {keyof typeof RUNNERS} runner
 * @param {number} files
 * @returns {string}
 */
function projectWith(runner, files) {
  const { script, bin, extension, config } = RUNNERS[runner];
  const place = checkoutWith({ sources: 300 });
  install(place, runner);
  fs.mkdirSync(`${place}/node_modules/.bin`);
  fs.symlinkSync(`../${bin}`, `${place}/node_modules/.bin/${runner}`);
  fs.symlinkSync(`../../${COMMAND[1]}`, `${place}/node_modules/.bin/stricttest`);
  const manifest = { name: "app", type: "module", scripts: { test: script }, devDependencies: { [runner]: "*" } };
  fs.writeFileSync(`${place}/package.json`, JSON.stringify(manifest));
  fs.writeFileSync(`${place}/${config[0]}`, config[1]);
  writeSuite(place, extension, files);
  time(["git", "add", "."], place);
  return place;
}

/**
 * @param {string} title
 * @param {{ runner: keyof typeof RUNNERS, files: number, rounds: number, command?: string[] }} work
 * @returns {void}
 */
function race(title, { runner, files, rounds, command = ["npm", "test"] }) {
  const places = [projectWith(runner, files), projectWith(runner, files)];
  time([...COMMAND, "init"], places[1]);
  const env = { ...shell(), npm_config_update_notifier: "false" };
  const contestants = places.map((place) => () => time(command, place, env).took);
  // Once for the caches.
  for (const contestant of contestants) contestant();
  const [before, after] = interleave(rounds, ...contestants);
  row(title, duration(before), duration(after), (after / before).toFixed(2));
}

table("Work", "Before `init`", "After", "Times as long");
race("`npm test`, one vitest file", { runner: "vitest", files: 1, rounds: 15 });
const bare = ["node_modules/.bin/vitest", "run"];
race("a bare `vitest run`, which starts twice", { runner: "vitest", files: 1, rounds: 7, command: bare });
race("`npm test`, 600 tests in 30 files, vitest", { runner: "vitest", files: 30, rounds: 5 });
race("the same, jest", { runner: "jest", files: 30, rounds: 9 });
