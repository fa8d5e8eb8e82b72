// Real database servers on loopback. Each asks for a password, and has a row in `app_dev` and one in `app_test`.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const PASSWORD = "open-sesame";
const NAMES = ["app_dev", "app_test"];
/** PostgreSQL refuses to run as root. */
const USER = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};
/** Debian keeps the servers off a user's PATH, and `.ci/servers` puts MongoDB in /opt. */
const FOLDERS = [
  ...(process.env.PATH ?? "").split(path.delimiter),
  ...fs.globSync("/usr/lib/postgresql/*/bin"),
  "/usr/sbin",
  "/opt/mongodb/bin",
];

/**
 * @typedef {object} Server
 * @property {number} port
 * @property {(name: string | number) => string} url With the password.
 * @property {(name: string | number) => Promise<number>} rows
 * @property {() => Promise<void>} stop
 */

/**
 * @typedef {object} Kind
 * @property {string} program
 * @property {string} scheme
 * @property {string} script Starts the server in its folder, on `$PORT` and with `$PASSWORD`.
 * @property {(server: Server) => Promise<unknown>} connect Fails until the server is ready.
 * @property {(server: Server) => Promise<unknown>} fill
 * @property {(url: string) => Promise<number>} count
 */

/**
 * @param {string} url
 * @param {string} text
 * @returns {Promise<any[]>}
 */
export async function askPostgres(url, text) {
  const sql = (await import("postgres")).default(url, { onnotice() {} });
  return await sql.unsafe(text).finally(() => sql.end());
}

/**
 * @param {string} uri
 * @param {string} text
 * @returns {Promise<any>}
 */
export async function askMysql(uri, text) {
  const client = await (await import("mysql2/promise")).createConnection({ uri, multipleStatements: true });
  return (await client.query(text).finally(() => client.end()))[0];
}

/**
 * @template T
 * @param {string} url
 * @param {(database: import("mongodb").Db) => Promise<T>} work
 * @returns {Promise<T>}
 */
async function askMongodb(url, work) {
  const client = new (await import("mongodb")).MongoClient(url, { serverSelectionTimeoutMS: 2000 });
  return await work(client.db()).finally(() => client.close());
}

/**
 * @param {string} url
 * @param {string[]} command
 * @returns {Promise<unknown>}
 */
export async function askRedis(url, ...command) {
  const client = (await import("redis")).createClient({ url, socket: { reconnectStrategy: false } });
  await client.on("error", () => {}).connect();
  return await client.sendCommand(command).finally(() => client.destroy());
}

/** @type {Record<string, Kind>} */
const KINDS = {
  PostgreSQL: {
    program: "initdb",
    scheme: "postgres://app",
    script: `echo "$PASSWORD" > password; initdb -U app -A scram-sha-256 --pwfile password --no-sync data
      exec postgres -D data -p "$PORT" -h 127.0.0.1 -k /tmp -F`,
    connect: (server) => askPostgres(server.url("postgres"), "select 1"),
    async fill(server) {
      for (const name of NAMES) {
        await askPostgres(server.url("postgres"), `create database ${name}`);
        await askPostgres(server.url(name), "create table users as select 1 id");
      }
    },
    count: async (url) => (await askPostgres(url, "select * from users")).length,
  },
  PgBouncer: {
    program: "pgbouncer",
    scheme: "postgres://app",
    script: `echo "\\"app\\" \\"$PASSWORD\\"" > users
      printf '%s\\n' [databases] "* = host=127.0.0.1 port=$BEHIND" [pgbouncer] listen_addr=127.0.0.1 "listen_port=$PORT" \
        unix_socket_dir= auth_type=scram-sha-256 auth_file=users > settings
      exec pgbouncer settings`,
    connect: (server) => askPostgres(server.url("app_test"), "select 1"),
    fill: async () => {},
    count: (url) => KINDS.PostgreSQL.count(url),
  },
  MariaDB: {
    program: "mariadbd",
    scheme: "mysql://app",
    script: `mariadb-install-db --no-defaults --datadir="$PWD/data" --skip-test-db --innodb-log-file-size=8M
      echo "grant all on *.* to app@localhost identified by '$PASSWORD' with grant option;" > first.sql
      exec mariadbd --no-defaults --datadir="$PWD/data" --bind-address=127.0.0.1 --port="$PORT" --socket="$PWD/socket" \
        --init-file="$PWD/first.sql" --max-allowed-packet=64M --innodb-log-file-size=8M`,
    connect: (server) => askMysql(server.url(""), "select 1"),
    async fill(server) {
      const make = NAMES.map((name) => `create database ${name}; create table ${name}.users as select 1 id`);
      await askMysql(server.url(""), make.join(";"));
    },
    count: async (url) => (await askMysql(url, "select * from users")).length,
  },
  MongoDB: {
    program: "mongod",
    scheme: "mongodb://app",
    script: 'exec mongod --dbpath . --port "$PORT" --auth --nounixsocket',
    connect: ({ port }) => askMongodb(`mongodb://127.0.0.1:${port}`, (database) => database.command({ ping: 1 })),
    async fill(server) {
      const user = { createUser: "app", pwd: PASSWORD, roles: ["root"] };
      await askMongodb(`mongodb://127.0.0.1:${server.port}/admin`, (admin) => admin.command(user));
      for (const name of NAMES) await askMongodb(server.url(name), (it) => it.collection("users").insertOne({}));
    },
    count: (url) => askMongodb(url, (database) => database.collection("users").countDocuments()),
  },
  Redis: {
    program: "redis-server",
    scheme: "redis://",
    script: 'exec redis-server --port "$PORT" --bind 127.0.0.1 --save "" --requirepass "$PASSWORD"',
    connect: (server) => askRedis(server.url(0), "PING"),
    fill: (server) => Promise.all([0, 1].map((number) => askRedis(server.url(number), "SET", "user", "1"))),
    count: async (url) => Number(await askRedis(url, "DBSIZE")),
  },
};

/**
 * @param {string} name
 * @returns {string | false} Why that server cannot be started here.
 */
export function missing(name) {
  const { program } = KINDS[name];
  return !FOLDERS.some((folder) => fs.existsSync(path.join(folder, program))) && `${name} is not installed`;
}

/** @returns {Promise<number>} */
async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (probe.address());
  await once(probe.close(), "close");
  return port;
}

/**
 * @param {string} name
 * @param {Server} [behind] The server that PgBouncer leads to.
 * @returns {Promise<Server>}
 */
export async function start(name, behind) {
  const kind = KINDS[name];
  const port = await freePort();
  // Another user must be able to enter it, which a private temporary directory forbids.
  const folder = fs.mkdtempSync("/tmp/database-");
  if (USER.uid) execFileSync("chown", [`${USER.uid}:${USER.gid}`, folder]);
  const log = fs.openSync(`${folder}/log`, "w");
  const env = { PATH: FOLDERS.join(":"), TMPDIR: folder, PORT: String(port), PASSWORD, BEHIND: String(behind?.port) };
  const child = spawn("sh", ["-ec", kind.script], { cwd: folder, env, stdio: ["ignore", log, log], ...USER });
  fs.closeSync(log);
  const ended = once(child, "exit");
  const query = name === "MongoDB" ? "?authSource=admin" : "";
  /** @type {Server} */
  const server = {
    port,
    url: (database) => `${kind.scheme}:${PASSWORD}@localhost:${port}/${database}${query}`,
    rows: (database) => kind.count(server.url(database)),
    async stop() {
      // With this signal PostgreSQL ends its children and removes its socket.
      child.kill(name === "PostgreSQL" ? "SIGQUIT" : "SIGKILL");
      await ended;
      fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  const deadline = Date.now() + 60_000;
  try {
    while (
      await kind.connect(server).then(
        () => false,
        () => true,
      )
    ) {
      if (child.exitCode !== null || Date.now() > deadline) {
        throw new Error(`${name} did not start:\n${fs.readFileSync(`${folder}/log`, "utf8").slice(-2000)}`);
      }
      await sleep(100);
    }
    await kind.fill(server);
  } catch (error) {
    await server.stop();
    throw error;
  }
  return server;
}
