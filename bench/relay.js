// Queries through the guard's relay against the same queries on a port that is open as a whole.
import fs from "node:fs";

import { missing, start } from "../__test__/support/databases.js";
import { COMMAND, duration, install, interleave, project, row, table, time } from "./lab.js";

const place = project("relay");
install(place, "pg", "mysql2", "mongodb", "ioredis");

/** For each server, how to connect, a small query, and one whose result has 100 MB. */
const CLIENTS = {
  PostgreSQL: {
    open: `new (await import("pg")).default.Client(url); await client.connect()`,
    small: `client.query("select id from users where id = $1", [1])`,
    large: `client.query("select repeat('x', 1000) from generate_series(1, 100000)")`,
  },
  MariaDB: {
    open: `await (await import("mysql2/promise")).createConnection(url)`,
    small: `client.query("select id from users where id = ?", [1])`,
    large: `client.query("select repeat('x', 1000) from seq_1_to_100000")`,
  },
  MongoDB: {
    open: `(await (await import("mongodb")).MongoClient.connect(url)).db().collection("users")`,
    small: `client.findOne()`,
    large: `client.aggregate([{ $set: { n: { $range: [0, 100000] }, text: "x".repeat(1000) } }, { $unwind: "$n" }]).toArray()`,
  },
  Redis: {
    open: `new (await import("ioredis")).default(url); await client.set("text", "x".repeat(1000))`,
    small: `client.get("user")`,
    large: `client.mget(Array(100000).fill("text"))`,
  },
};

table("Queries", "Open port", "Relay", "Ratio");
for (const [name, { open, small, large }] of Object.entries(CLIENTS)) {
  if (missing(name)) {
    row(`${missing(name)}`, "", "", "", "");
    continue;
  }
  const server = await start(name);
  const url = server.url(name === "Redis" ? 1 : "app_test");
  try {
    for (const [title, work] of [
      ["10,000 small, one after another", `for (let i = 0; i < 10_000; i++) await ${small}`],
      ["one result of 100 MB", `await ${large}`],
    ]) {
      fs.writeFileSync(
        `${place}/queries.js`,
        `const url = ${JSON.stringify(url)};
        const client = ${open};
        await ${small};
        const started = performance.now();
        ${work};
        console.log(String((performance.now() - started) * 1000));
        process.exit();`,
      );
      const contestants = [String(server.port), url].map((target) => () => {
        const command = [...COMMAND, "guard", "--strict", "--connect", target, "--", process.execPath, "queries.js"];
        return Number(time(command, place).stdout);
      });
      const [direct, relayed] = interleave(7, ...contestants);
      row(`${name}: ${title}`, duration(direct), duration(relayed), (relayed / direct).toFixed(2));
    }
  } finally {
    await server.stop();
  }
}
