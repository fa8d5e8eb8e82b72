// One measured process: does one kind of work, on a test's floor or without stricttest, and prints the microseconds
// of CPU time that it took. Arguments: the work, and "floor" or "bare".
import { once } from "node:events";
import http from "node:http";

const [work, mode] = process.argv.slice(2);

/**
 * @param {number} rounds
 * @param {number} width How many are pending at once.
 * @param {(done: () => void) => unknown} schedule
 * @returns {Promise<void>}
 */
async function inRounds(rounds, width, schedule) {
  for (let round = 0; round < rounds; round++) {
    await Promise.all(Array.from({ length: width }, () => new Promise((done) => schedule(() => done(undefined)))));
  }
}

/** @type {Record<string, () => Promise<void>>} */
const WORK = {
  async ticks() {
    for (let i = 0; i < 300_000; i++) await new Promise((done) => process.nextTick(done));
  },
  async timers() {
    await inRounds(100, 1000, (done) => setTimeout(done, 0));
    await inRounds(100, 1000, (done) => setImmediate(done));
  },
  async requests() {
    const server = http.createServer((_, response) => response.end("a")).listen(0, "127.0.0.1");
    await once(server, "listening");
    const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
    await inRounds(3000, 1, (done) => http.get({ host: "127.0.0.1", port }, (reply) => reply.resume().on("end", done)));
    server.close();
  },
};

if (mode === "floor") (await import("stricttest")).isolate({ after() {} });
const before = process.cpuUsage();
await WORK[work]();
const { user, system } = process.cpuUsage(before);
console.log(user + system);
