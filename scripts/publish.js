// Publishes a staged release: the addons, then the package that needs them. A version cannot be published twice, so
// a second run, after a failure, skips what the first one did.
import { execFileSync, spawnSync } from "node:child_process";

import { manifestIn, PLATFORM_FOLDERS } from "./packages.js";

/**
 * @param {string} release Such as `stricttest@1.0.0`.
 * @returns {boolean}
 */
function isPublished(release) {
  const { status, stderr, error } = spawnSync("npm", ["view", release, "version"], { encoding: "utf8" });
  if (status === 0) return true;
  if (stderr?.includes("E404")) return false;
  throw new Error(`Could not ask the registry about ${release}:\n${error ?? stderr}`);
}

for (const folder of [...PLATFORM_FOLDERS, "."]) {
  const { name, version } = manifestIn(folder);
  // npm refuses a prerelease without a tag, so that it cannot become `latest`.
  const tag = version.includes("-") ? "next" : "latest";
  if (isPublished(`${name}@${version}`)) console.log(`${name}@${version} is published already.`);
  else execFileSync("npm", ["publish", "--access=public", `--tag=${tag}`, folder], { stdio: "inherit" });
}
