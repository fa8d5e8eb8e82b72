// What a floor costs the code under test, whose timers, ticks and sockets it watches.
import fs from "node:fs";

import { duration, install, interleave, project, row, table, time } from "./lab.js";

const place = project("work");
const node = process.execPath;
fs.copyFileSync(`${import.meta.dirname}/work-subject.js`, `${place}/subject.js`);

/**
 * @param {string} title
 * @param {(onFloor: boolean) => number} measure
 * @returns {void}
 */
function slowdown(title, measure) {
  const [bare, floored] = interleave(
    7,
    () => measure(false),
    () => measure(true),
  );
  row(title, duration(bare), duration(floored), (floored / bare).toFixed(2));
}

table("Work", "Bare", "Under a floor", "Times as long");
for (const [title, work] of [
  ["300,000 ticks", "ticks"],
  ["200,000 timers and immediates", "timers"],
  ["3,000 local HTTP requests", "requests"],
]) {
  slowdown(title, (onFloor) => Number(time([node, "subject.js", work, onFloor ? "floor" : "bare"], place).stdout));
}

install(place, "mocha");
fs.writeFileSync(`${place}/package.json`, '{ "type": "module", "stricttest": { "eachTest": true } }');
fs.writeFileSync(
  `${place}/a.test.js`,
  `import http from "node:http";
  for (let i = 0; i < 1200; i++) {
    it("answers " + i, (done) => {
      const server = http.createServer((_, response) => response.end("a")).listen(0, "127.0.0.1", () => {
        const options = { host: "127.0.0.1", port: server.address().port, agent: false };
        http.get(options, (reply) => reply.resume().on("end", () => server.close(done)));
      });
    });
  }`,
);
slowdown("1,200 mocha tests of one request each, with `eachTest`", (onFloor) => {
  const flags = onFloor ? ["--require=./node_modules/stricttest/dist/register.js"] : [];
  return time([node, "node_modules/mocha/bin/mocha.js", "--reporter=dot", ...flags, "a.test.js"], place).took;
});
