// Reads the manual. A code block whose first line is `// name` is a file, and an `sh` block holds commands.
import fs from "node:fs";
import path from "node:path";

import { checkout } from "./machine.js";

export const page = (name) => fs.readFileSync(path.join(checkout, name), "utf8");
export const sectionsOf = (name) => page(name).split(/^#+ /m).slice(1);
export const section = (name, title) => sectionsOf(name).find((text) => text.startsWith(`${title}\n`));

/** The rows of a text's tables, without their heads, as lists of cells. */
export const rowsOf = (text) => [...text.matchAll(/^\| (.*) \|$(?!\n\|---)/gm)].map(([, row]) => row.split(" | "));
export const codeIn = (text) => [...text.matchAll(/`([^`]+)`/g)].map(([, code]) => code);

/** Writes a section's files into the machine's project, and runs its commands, or else `node --test`. */
export function follow(machine, text) {
  for (const [, name, content] of text.matchAll(/^```\w+\n\/\/ (\S+)\n(.*?)^```/gms)) {
    machine.write({
      [name]: name === "package.json" ? { ...JSON.parse(machine.read(name)), ...JSON.parse(content) } : content,
    });
  }
  const lines = [...text.matchAll(/^```sh\n(.*?)\n```/gms)].flatMap(([, block]) => block.split("\n"));
  const commands = lines.filter((line) => /^(node|npx) /.test(line)).map((line) => line.split(/ +#/)[0].split(" "));
  // Npx would only look in this folder, and write its logs into the home.
  const resolve = ([program, ...args]) =>
    program === "npx" ? [`node_modules/.bin/${args[0]}`, ...args.slice(1)] : [program, ...args];
  return (commands.length > 0 ? commands : [["node", "--test"]])
    .map((command) => machine.ok(resolve(command), { env: { NO_COLOR: "1" } }).output)
    .join("");
}
