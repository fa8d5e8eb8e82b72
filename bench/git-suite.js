// A suite of nothing but git commands: 20 tests, each with a repository and a remote of its own.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";

const IDENTITY = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "maintenance.auto=false"];
const STEPS = [
  "init -q -b main",
  "init -q --bare ../remote.git",
  "add .",
  "commit -q -m one",
  "checkout -q -b topic",
  "mv a b",
  "commit -q -m two",
  "checkout -q main",
  "merge -q topic",
  "push -q ../remote.git main",
  "status --short",
  "log --stat",
];

for (let i = 0; i < 20; i++) {
  const folder = fs.mkdtempSync(`${os.tmpdir()}/git-`);
  const cwd = `${folder}/work`;
  fs.mkdirSync(cwd);
  fs.writeFileSync(`${cwd}/a`, "text\n");
  for (const step of STEPS) execFileSync("git", [...IDENTITY, ...step.split(" ")], { cwd });
  fs.rmSync(folder, { recursive: true });
}
