/** The import does the work. Call this where a linter forbids an import that is not used. */
export default function guard(): void;

/**
 * Wraps the config of vitest, or one of vite that vitest reads. Tests that another program starts outside the guard
 * are refused, and inside it each test has its name in the report.
 */
export function guardVitest<Config extends object>(config: Config): Config;

/**
 * Wraps jest's config. Tests that another program starts outside the guard are refused, and inside it each test has
 * its name in the report.
 */
export function guardJest<Config extends object>(config: Config): Config;

/**
 * Wraps the config of Playwright Test. Tests that another program starts outside the guard are refused, and
 * `reuseExistingServer` counts only where `connect` allows the port.
 */
export function guardPlaywright<Config extends object>(config: Config): Config;
