// The packages of a release, seen from the top of the checkout.
import fs from "node:fs";

export const PLATFORM_FOLDERS = fs.readdirSync("npm").map((name) => `./npm/${name}`);

/**
 * @param {string} folder
 * @returns {Record<string, any>}
 */
export const manifestIn = (folder) => JSON.parse(fs.readFileSync(`${folder}/package.json`, "utf8"));
