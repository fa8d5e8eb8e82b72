// The shop's API. Like most, it takes its settings from `.env`.
import { createServer } from "node:http";
import { DatabaseSync } from "node:sqlite";

process.loadEnvFile();

export const database = new DatabaseSync(String(process.env.DATABASE_URL).replace("file:", ""));
database.exec("CREATE TABLE IF NOT EXISTS orders (item TEXT)");

export const server = createServer((request, response) => {
  if (request.method === "POST") database.prepare("INSERT INTO orders VALUES (?)").run(String(request.url).slice(1));
  response.end(JSON.stringify(database.prepare("SELECT item FROM orders").all()));
});
