import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { askMysql, askPostgres, askRedis, missing, PASSWORD, start } from "../support/databases.js";
import { guard, guardTest, inGuard, passesGuarded, withCheckout } from "../support/guard.js";
import { Machine } from "../support/machine.js";
import { section } from "../support/manual.js";
import { noWalls } from "../support/without-walls.js";

/** The tests of one server, which they share. `.ci/run` sets CI to 1, and there a missing server is a failure. */
function withServer(name, tests) {
  const skip = process.platform !== "linux" || (process.env.CI !== "1" && missing(name));
  describe(name, { skip }, () => {
    const server = {};
    const [development, allowed] = name === "Redis" ? [0, "1-20"] : ["app_dev", "app_test*"];
    before(async () => Object.assign(server, await start(name)));
    after(() => server.stop?.());

    /** Runs `fn` under the guard, which must block just these databases, and leave the developer's row. */
    const keeps = (title, driver, blocked, fn) =>
      guardTest(title, async (t) => {
        const result = passesGuarded(new Machine(t, { links: [driver] }), fn, {
          // The bare port must not open more.
          options: ["--connect", server.url(allowed), "--connect", String(server.port)],
          data: { url: server.url("NAME"), port: server.port, password: PASSWORD },
        });
        const expected = blocked.map((database) => `connect localhost:${server.port}${database}`);
        assert.deepEqual(new Set(result.targets.filter((it) => it.startsWith("connect"))), new Set(expected));
        assert.ok(!result.output.includes(PASSWORD));
        assert.equal(await server.rows(development), 1);
      });
    tests(keeps, server);
  });
}

/** The lines of the manual's recipe for a confined login. */
const recipeFor = (title) =>
  section("docs/database.md", title)
    .match(/^```\w+\n(.*?)\n```/ms)[1]
    .split("\n");

/** Runs `fn` as on a Mac, with the URL of the login that the recipe made. */
function passesWithoutWalls(t, driver, url, fn) {
  const machine = new Machine(t, { links: [driver] });
  const data = url.replace(/\/\/.*@/, "//shop_tests:shop_tests@");
  const { stderr } = machine.ok([...noWalls(), ...guard(["--if-available"], "node", machine.module(fn, { data }))]);
  assert.match(stderr, /Running without the guard/);
}

withServer("PostgreSQL", (keeps, server) => {
  keeps(
    "pg works on its database, and cannot start on or drop another",
    "pg",
    ["/app_dev"],
    async ({ assert, data }) => {
      const { Client } = (await import("pg")).default;
      const open = (name) => new Client(data.url.replace("NAME", name)).on("error", () => {});
      await assert.rejects(open("app_dev").connect(), {
        code: "42501",
        message: /^stricttest blocked database app_dev/,
      });
      const client = open("app_test");
      await client.connect();
      await assert.rejects(client.query("drop database app_dev"), /stricttest/);
      await assert.rejects(
        client.query({ name: "a", text: "alter database app_dev rename to app_test_2" }),
        /stricttest/,
      );
      const long = "x".repeat(3e6);
      assert.equal((await client.query(`select $1 || '${long}' as it`, [long])).rows[0].it, long + long);
      await assert.rejects(client.query(`select '${long}'; alter database app_dev rename to gone`), /stricttest/);
    },
  );

  keeps(
    "postgres.js gets a refusal in its turn, and can cancel a query",
    "postgres",
    ["/app_dev"],
    async ({ assert, data, sleep }) => {
      const sql = (await import("postgres")).default(data.url.replace("NAME", "app_test"), { max: 1 });
      const queries = [sql`select 1 as it from pg_sleep(0.1)`, sql`drop database app_dev`, sql`select 3 as it`];
      const [first, second, third] = await Promise.allSettled(queries);
      assert.deepEqual([first.value[0].it, third.value[0].it], [1, 3]);
      assert.match(second.reason.message, /stricttest/);

      const other = (await import("postgres")).default(data.url.replace("NAME", "app_test"));
      const slow = sql`select pg_sleep(100)`.execute();
      while (!(await other`select from pg_stat_activity where wait_event = 'PgSleep'`).length) await sleep(10);
      slow.cancel();
      await assert.rejects(slow, { code: "57014" });
      await Promise.all([sql.end(), other.end()]);
    },
  );

  keeps(
    "the database postgres serves to create and drop test databases, and no more",
    "pg",
    ["/postgres", "/app_dev"],
    async ({ assert, data }) => {
      const client = new (await import("pg")).default.Client(data.url.replace("NAME", "postgres"));
      await client.connect();
      await client.query("create database app_test_1");
      assert.equal((await client.query("select from pg_database where datname = $1", ["app_test_1"])).rowCount, 1);
      await client.query(
        "begin; grant all on database app_test_1 to app; with a as (select 1) select * from a; commit",
      );
      await client.query('drop database if exists "app_test_1"');
      for (const text of ["create table a ()", "select 1; create table a ()", "drop database app_dev"]) {
        await assert.rejects(client.query(text), /stricttest/);
      }
      await client.end();
    },
  );

  keeps(
    "psql is relayed on the unix socket too, and told when it insists on TLS",
    "pg",
    ["/app_dev", ""],
    ({ assert, attempt, data, env }) => {
      env.PGPASSWORD = data.password;
      const psql = (settings) => attempt("psql", "-XAtc", "select 7", `user=app port=${data.port} ${settings}`);
      for (const host of ["127.0.0.1", "/tmp"]) {
        assert.equal(attempt("pg_isready", "-h", host, "-p", String(data.port), "-U", "nobody").status, 0);
        assert.equal(psql(`host=${host} dbname=app_test`).stdout, "7\n");
        assert.match(psql(`host=${host} dbname=app_dev`).stderr, /stricttest blocked database app_dev/);
      }
      assert.match(psql("host=127.0.0.1 dbname=app_test sslmode=require").stderr, /does not support SSL/);
      // The relay learns of it only when psql has left.
      attempt("sleep", "0.5");
    },
  );

  guardTest("one paste of the advice opens the database that the shell names, and no other", (t) => {
    const env = { PGHOST: "127.0.0.1", PGPORT: String(server.port), PGUSER: "app", PGPASSWORD: PASSWORD };
    const machine = withCheckout(t, {}, {}, { env: { ...env, PGDATABASE: "app_test" } });
    // The port itself is dialled, so that no look-up of the placeholder is needed.
    const { stderr } = machine.run(guard([], "node", "-e", `net.connect(${server.port}, "127.0.0.1")`));
    const connect = JSON.parse(stderr.match(/"connect": (.*)/)?.[1] ?? assert.fail(stderr));
    assert.deepEqual(connect, [`postgres://127.0.0.1:${server.port}/app_test*`]);
    machine.write({ "package.json": { stricttest: { connect } } });
    assert.equal(machine.ok(inGuard("psql -XAtc 'select current_database()'", "--strict")).stdout, "app_test\n");
  });

  test("without walls, the manual's login has its own databases and none of yours", async (t) => {
    for (const line of recipeFor("PostgreSQL")) await askPostgres(server.url("postgres"), line);
    passesWithoutWalls(t, "postgres", server.url("NAME"), async ({ assert, data }) => {
      const open = async (name) => (await import("postgres")).default(data.replace("NAME", name));
      const [own, yours] = [await open("shop_test"), await open("app_dev")];
      await own`create table users as select 1 id`;
      await own`create database shop_test_2`;
      await own`drop database shop_test_2`;
      await assert.rejects(own`drop database app_dev with (force)`, { code: "42501" });
      await assert.rejects(yours`truncate users`, { code: "42501" });
      await assert.rejects(yours`drop schema public cascade`, { code: "42501" });
      await Promise.all([own.end(), yours.end()]);
    });
    assert.equal(await server.rows("app_dev"), 1);
  });
});

withServer("MariaDB", (keeps, server) => {
  keeps(
    "a clean-up that empties every table by its full name leaves the other databases",
    "mysql2",
    ["/app_dev"],
    async ({ assert, data }) => {
      const client = await (
        await import("mysql2/promise")
      ).createConnection(data.url.replace("NAME", "information_schema"));
      const [tables] = await client.query(
        "select table_schema name from tables where table_name = 'users' and table_schema like 'app%' order by 1",
      );
      const outcomes = await Promise.allSettled(tables.map(({ name }) => client.query("truncate ??.users", [name])));
      assert.deepEqual(
        outcomes.map(({ status }) => status),
        ["rejected", "fulfilled"],
      );
      await assert.rejects(
        client.execute("delete from app_dev.users where id = ?", [1]),
        /stricttest blocked database app_dev/,
      );
      await client.query("update app_test.users app_dev set app_dev.id = 2");
      client.destroy();
    },
  );

  keeps(
    "the database mysql serves to create and drop test databases, and no more",
    "mysql2",
    ["/mysql"],
    async ({ assert, data }) => {
      const client = await (await import("mysql2/promise")).createConnection(data.url.replace("NAME", "mysql"));
      await client.query("create database app_test_3");
      await client.query("drop database app_test_3");
      await assert.rejects(client.query("use app_test_3"), { code: "ER_BAD_DB_ERROR" });
      await assert.rejects(client.query("delete from global_priv"), /stricttest/);
      assert.equal((await client.query("select 1 from user where user = 'app'"))[0].length, 1);
      client.destroy();
    },
  );

  test("without walls, the manual's login has its own databases and none of yours", async (t) => {
    for (const line of recipeFor("MySQL and MariaDB")) await askMysql(server.url(""), line);
    passesWithoutWalls(t, "mysql2", server.url("shop_test"), async ({ assert, data }) => {
      const client = await (await import("mysql2/promise")).createConnection(data);
      for (const text of ["create table users (id int)", "create database shop_test_2", "drop database shop_test_2"])
        await client.query(text);
      for (const text of [
        "truncate app_dev.users",
        "drop database app_dev",
        "create database shop1test",
        "execute immediate 'delete from app_dev.users'",
      ]) {
        await assert.rejects(client.query(text), /denied/);
      }
      client.destroy();
    });
    assert.equal(await server.rows("app_dev"), 1);
  });

  keeps(
    "mysql2 works on its database, and cannot start on, move to or drop another",
    "mysql2",
    ["/app_dev"],
    async ({ assert, data }) => {
      const { createConnection } = await import("mysql2/promise");
      const open = (name) =>
        createConnection({ uri: data.url.replace("NAME", name), multipleStatements: true, compress: true });
      await assert.rejects(open("app_dev"), /stricttest blocked database app_dev/);
      const client = await open("");
      await client.query("use app_test");
      for (const text of ["use app_dev", "select 1; use `app_dev`; truncate users", "drop schema app_dev"]) {
        await assert.rejects(client.query(text), { code: "ER_DBACCESS_DENIED_ERROR", message: /stricttest/ });
      }
      await assert.rejects(client.execute("drop database app_dev"), /stricttest/);
      await client.query("create database app_test_1; drop database app_test_1");
      await client.changeUser({ database: "app_test" });
      assert.deepEqual((await client.execute("select database() as it, ? as n", ["7"]))[0], [
        { it: "app_test", n: "7" },
      ]);
      await assert.rejects(client.changeUser({ database: "app_dev" }), /stricttest/);
      client.destroy();
    },
  );

  keeps(
    "a query of several packets and a long upload pass, and are still read",
    "mysql2",
    ["/app_dev"],
    async ({ assert, data }) => {
      const { createConnection } = await import("mysql2/promise");
      const { Readable } = await import("node:stream");
      const client = await createConnection({ uri: data.url.replace("NAME", "app_test"), multipleStatements: true });
      await client.query("create temporary table words (word text)");
      const infileStreamFactory = () => Readable.from(Array.from({ length: 600 }, () => Buffer.from("\x02word\n")));
      const [loaded] = await client.query({ sql: "load data local infile 'a' into table words", infileStreamFactory });
      assert.equal(loaded.affectedRows, 600);
      const long = `select length('${"x".repeat(17e6)}') as it`;
      assert.equal((await client.query(long))[0][0].it, 17e6);
      await assert.rejects(client.query(`${long}; drop database app_dev`), /stricttest/);
      client.destroy();
    },
  );
});

withServer("MongoDB", (keeps) => {
  keeps(
    "the driver works on its database, and runs no command on another",
    "mongodb",
    ["/app_dev", "/admin"],
    async ({ assert, data }) => {
      const { Binary, Decimal128, Long, MinKey, MongoClient } = await import("mongodb");
      const client = await MongoClient.connect(data.url.replace("NAME", "app_test"), { compressors: ["zlib"] });
      const things = client.db().collection("things");
      const values = [1.5, /a/i, new Date(), null, true, new Binary(), new Decimal128("1"), new Long(1), new MinKey()];
      await things.insertOne({ values, long: "x".repeat(5e6) });
      for (const comment of values) assert.equal(await things.countDocuments({}, { comment }), 1);
      const into = (db) => ({ db, coll: "users" });
      for (const stage of [(db) => ({ $out: into(db) }), (db) => ({ $merge: { into: into(db) } })]) {
        await things.aggregate([stage("app_test_2")]).toArray();
        await assert.rejects(things.aggregate([stage("app_dev")]).toArray(), /stricttest blocked database app_dev/);
      }
      assert.equal((await client.db().admin().serverStatus()).ok, 1);
      await things.rename("renamed");
      const development = client.db("app_dev");
      await assert.rejects(development.dropDatabase(), /stricttest blocked database app_dev/);
      await assert.rejects(development.collection("users").rename("gone"), /stricttest/);
      await development.collection("users").deleteMany({}, { writeConcern: { w: 0 } });
      await assert.rejects(client.db("admin").command({ dropUser: "app" }), /stricttest/);
      await client.db().dropDatabase();
      await client.close();
    },
  );
});

withServer("Redis", (keeps, server) => {
  test("without walls, the manual's login has its own keys and none of yours", async (t) => {
    await askRedis(server.url(0), ...recipeFor("Redis")[0].split(" "));
    passesWithoutWalls(t, "ioredis", server.url(0), async ({ assert, data }) => {
      const client = new (await import("ioredis")).default(data);
      await client.set("shop_test:a", 1);
      const [, keys] = await client.scan(0, "MATCH", "shop_test:*");
      assert.equal(await client.del(keys), 1);
      for (const command of [
        ["flushdb"],
        ["flushall"],
        ["del", "user"],
        ["swapdb", 0, 2],
        ["eval", "redis.call('del', 'user')", 0],
      ]) {
        await assert.rejects(client.call(...command), /NOPERM|can't access|ACL failure/);
      }
      client.disconnect();
    });
    assert.equal(await server.rows(0), 1);
  });

  keeps(
    "a SELECT before the login or during a subscription gets one reply, and counts for nothing",
    "ioredis",
    ["/0"],
    async ({ assert, data }) => {
      const socket = (await import("node:net")).connect(data.port, "127.0.0.1");
      socket.write(`select 1\nauth ${data.password}\nsubscribe a\nselect 1\nunsubscribe\nflushdb\nquit\n`);
      const replies = (await socket.toArray()).join("").match(/^[-+]\w+/gm);
      assert.deepEqual(replies, ["-NOAUTH", "+OK", "-ERR", "-ERR", "+OK"]);
    },
  );

  keeps("ioredis works on its database, and reaches no other", "ioredis", ["/0", "/*"], async ({ assert, data }) => {
    const client = new (await import("ioredis")).default(data.url.replace("NAME", "1"));
    const long = "x".repeat(3e6);
    const replies = await client.pipeline().set("a", long).flushall().select(0).get("a").move("a", 0).exec();
    assert.deepEqual(
      replies.map(([error, value]) => (error ? /stricttest blocked/.test(error.message) : value)),
      ["OK", true, true, long, true],
    );
    await assert.rejects(client.multi().select(0).flushdb().exec(), /EXECABORT/);
    await assert.rejects(client.eval("redis.call('select', 0) redis.call('flushdb')", 0), /stricttest blocked SELECT/);
    assert.equal(await client.eval(`-- ${"x".repeat(1e5)}\nreturn redis.call("exists", "a")`, 0), 1);
    assert.deepEqual(await client.multi().del("a").exists("a").exec(), [
      [null, 1],
      [null, 0],
    ]);
    await client.call("reset");
    await client.auth(data.password);
    await assert.rejects(client.flushdb(), /stricttest blocked database 0/);
    client.disconnect();
  });

  keeps(
    "a SELECT that the server refuses leaves the client on 0, where it can do nothing",
    "ioredis",
    ["/0"],
    async ({ assert, data }) => {
      const client = new (await import("ioredis")).default(data.url.replace("NAME", "16")).on("error", () => {});
      await assert.rejects(client.flushdb(), /stricttest blocked database 0/);
      client.disconnect();
    },
  );

  keeps(
    "node-redis works in both protocols, also while messages arrive",
    "redis",
    ["/0"],
    async ({ assert, data, gate }) => {
      const { createClient } = await import("redis");
      const open = (name, RESP) => createClient({ url: data.url.replace("NAME", name), RESP }).connect();
      for (const protocol of [2, 3]) {
        const [first, listener] = [await open("", protocol), await open("1", 3)];
        await assert.rejects(first.flushDb(), /stricttest blocked database 0/);
        const heard = gate();
        await listener.subscribe("news", heard.open);
        await Promise.all([
          first.publish("news", "hello"),
          listener.select(2),
          listener.set("a", "1"),
          first.select(2),
        ]);
        assert.deepEqual([await heard, await first.getDel("a")], ["hello", "1"]);
        [first, listener].forEach((client) => client.destroy());
      }
    },
  );
});
