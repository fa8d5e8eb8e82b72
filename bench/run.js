// Prints the tables of docs/performance.md. Name parts to run only those: npm run bench -- floor guard
import os from "node:os";

const PARTS = [
  "project",
  "floor",
  "wide",
  "work",
  "guard",
  "relay",
  "setup",
  "safety-net",
  "runners",
  "helpers",
  "sandbox",
];
const wanted = process.argv.length > 2 ? process.argv.slice(2) : PARTS;
if (!wanted.every((part) => PARTS.includes(part))) throw new Error(`The parts are: ${PARTS.join(", ")}`);

console.log(
  `Node ${process.version}, ${os.type()} ${os.release()}, ${os.availableParallelism()} cores of ${os.cpus()[0].model}`,
);
for (const part of wanted) await import(`./${part}.js`);
