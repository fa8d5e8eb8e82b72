// Queries through the guard's relay against the same queries on a port that is open as a whole, and through PgBouncer.
import fs from "node:fs";

import { missing, start } from "../__test__/support/databases.js";
import { COMMAND, duration, install, interleave, project, row, table, time } from "./lab.js";

const place = project("relay");
install(place, "pg", "mysql2", "mongodb", "ioredis");

/** For each server, how to connect, a small query, and one whose result has 50 MB. */
const CLIENTS = {
  PostgreSQL: {
    open: `new (await import("pg")).default.Client(url); await client.connect()`,
    small: `client.query("select id from users where id = $1", [1])`,
    large: `client.query("select repeat('x', 1000) from generate_series(1, 50000)")`,
  },
  MariaDB: {
    open: `await (await import("mysql2/promise")).createConnection(url)`,
    small: `client.query("select id from users where id = ?", [1])`,
    large: `client.query("select repeat('x', 1000) from seq_1_to_50000")`,
  },
  MongoDB: {
    open: `(await (await import("mongodb")).MongoClient.connect(url)).db().collection("users")`,
    small: `client.findOne()`,
    large: `client.aggregate([{ $set: { n: { $range: [0, 50000] }, text: "x".repeat(1000) } }, { $unwind: "$n" }]).toArray()`,
  },
  Redis: {
    open: `new (await import("ioredis")).default(url); await client.set("text", "x".repeat(1000))`,
    small: `client.get("user")`,
    large: `client.mget(Array(50000).fill("text"))`,
  },
};

table("Queries", "Open port", "Relay", "Ratio", "PgBouncer", "Ratio");
for (const [name, { open, small, large }] of Object.entries(CLIENTS)) {
  if (missing(name)) {
    row(`${missing(name)}`, "", "", "", "", "");
    continue;
  }
  const server = await start(name);
  const url = server.url(name === "Redis" ? 1 : "app_test");
  let bouncer;
  try {
    // Each contestant is a target for `connect`, and the URL that the client dials.
    const contestants = [
      [String(server.port), url],
      [url, url],
    ];
    if (name === "PostgreSQL" && !missing("PgBouncer")) {
      bouncer = await start("PgBouncer", server);
      contestants.push([String(bouncer.port), bouncer.url("app_test")]);
    }
    for (const [title, work] of [
      ["4,000 small, one after another", `for (let i = 0; i < 4000; i++) await ${small}`],
      ["one result of 50 MB", `await ${large}`],
    ]) {
      fs.writeFileSync(
        `${place}/queries.js`,
        `const url = process.argv[2];
        const client = ${open};
        await ${small};
        const started = performance.now();
        ${work};
        console.log(String((performance.now() - started) * 1000));
        process.exit();`,
      );
      const measurements = contestants.map(([target, dialled]) => () => {
        const guard = [...COMMAND, "guard", "--strict", "--connect", target, "--"];
        return Number(time([...guard, process.execPath, "queries.js", dialled], place).stdout);
      });
      const [direct, relayed, bounced] = interleave(bouncer ? 9 : 5, ...measurements);
      /** @type {(took: number) => string[]} */
      const cells = (took) => (took ? [duration(took), (took / direct).toFixed(2)] : ["", ""]);
      row(`${name}: ${title}`, duration(direct), ...cells(relayed), ...cells(bounced));
    }
  } finally {
    await bouncer?.stop();
    await server.stop();
  }
}
