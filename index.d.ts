/** The plainest `t`: `after` takes a function to call when the test has ended. */
export interface CleanupRegistry {
  after(fn: () => void | Promise<void>): unknown;
}

/**
 * Anything that can register a cleanup: node:test's context, vitest's context or `{ after: onTestFinished }`, ava's
 * context, or a {@link cleanupScope}.
 */
export type TestHandle =
  | CleanupRegistry
  | { onTestFinished(fn: () => void): unknown }
  | { teardown(fn: () => void): unknown };

/** A path, or a `file:` URL. */
export type PathLike = string | { readonly href: string; readonly protocol: string };

/** Variables by name, as in `process.env`. */
export type Environment = Readonly<Record<string, string | undefined>>;

/** The toolchain caches that a floor can preserve. */
export type CacheName =
  | "goPath"
  | "goModCache"
  | "goCache"
  | "pythonUserBase"
  | "cargoHome"
  | "rustupHome"
  | "npmCache"
  | "uvCache"
  | "pipCache"
  | "gradleUserHome"
  | "playwrightBrowsers"
  | "corepackHome"
  | "puppeteerCache"
  | "cypressCache"
  | "electronCache"
  | "nodeGypHeaders"
  | "pnpmStore"
  | "mongodbBinaries";

/** A key of {@link KNOWN_VARS}. */
export type KnownVar = CacheName;

/** The `code` of an error. A wrong argument is a `TypeError` instead. */
export type ErrorCode =
  | "ERR_STRICTTEST_OVERLAP"
  | "ERR_STRICTTEST_RELEASED"
  | "ERR_STRICTTEST_UNSUPPORTED"
  | "ERR_STRICTTEST_HOME_TOUCHED"
  | "ERR_STRICTTEST_SANDBOX_REQUIRED"
  | "ERR_STRICTTEST_IO";

/** Options of both floors. They add to those under `"stricttest"` in `package.json`. */
export interface FloorOptions {
  /** Caches that stay where the developer has them. Their secrets are left out. */
  preserve?: readonly CacheName[] | undefined;
  /** Variables to set last. `undefined` removes one. */
  env?: Environment | undefined;
  /** Inherited variables to leave alone, and those of env files to let load. A trailing `*` matches a prefix, but never a secret. */
  keep?: readonly string[] | undefined;
  /** More variables to remove; one that an env file would supply is left empty. A trailing `*` matches a prefix. */
  unset?: readonly string[] | undefined;
}

/** Options of {@link isolate}. */
export interface IsolateOptions extends FloorOptions {
  /** Files to write into the home, by relative path. Their folders are created. */
  files?: Readonly<Record<string, string | Uint8Array>> | undefined;
}

/** Options of {@link isolateProcess}. */
export interface ProcessOptions extends FloorOptions {
  /**
   * Whether anything left in the home fails the test file. `true` by default. `ignore` takes paths or globs in the
   * home that do not.
   */
  tripwire?: boolean | { ignore?: readonly string[] | undefined } | undefined;
}

/** What {@link isolateProcess} returns. */
export interface ProcessFloor {
  /** The throwaway home, which `STRICTTEST_HOME` names. */
  readonly home: string;
  /**
   * Removes the home, and throws `ERR_STRICTTEST_HOME_TOUCHED` if it was not empty. It also runs at exit. The
   * environment is not restored, and a home that belongs to a parent process is left alone.
   */
  release(): void;
}

/** `Symbol.dispose` and `Symbol.asyncDispose`, where the project's types know them. */
type Disposal = (SymbolConstructor extends { dispose: infer Key extends symbol } ? Record<Key, () => void> : unknown) &
  (SymbolConstructor extends { asyncDispose: infer Key extends symbol } ? Record<Key, () => Promise<void>> : unknown);

/** What {@link cleanupScope} returns. It works with `using` and `await using`. */
export type CleanupScope = Disposal & {
  /** Adds a cleanup. */
  after(fn: () => unknown): void;
  /**
   * Runs the cleanups, last in, first out, and then throws the first failure. If a cleanup is asynchronous, the rest
   * wait for it and this returns a promise.
   */
  release(): Promise<void> | undefined;
};

/** Options of {@link requireSandbox}. There is no default policy. */
export type SandboxOptions = (
  | { policy: "always"; threshold?: undefined; count?: undefined }
  | {
      policy: "threshold";
      /** The largest run that may go without the sandbox. An integer from 1. */
      threshold: number;
      /** The size of this run. An integer from 0. */
      count: number;
    }
) & {
  /** Also demand that the kernel confirms the sandbox. */
  verify?: boolean | undefined;
  /** Accept `stricttest guard` as well as the sandbox. */
  allowGuard?: boolean | undefined;
  /** The variable that a project's own runner sets to `1`. */
  sandboxEnv?: string | undefined;
  /** The command that the error tells people to run. */
  runnerCommand?: string | undefined;
};

/** What {@link sandboxReport} returns. */
export interface SandboxReport {
  /** `STRICTTEST_SANDBOX` is `1`. */
  declared: boolean;
  /** The only network interface is loopback. */
  networkIsolated: boolean;
  /** The process has no capabilities, and cannot gain any. */
  privilegesDropped: boolean;
  /** All three. */
  verified: boolean;
}

/**
 * Keeps this test away from the developer's home, git identity, credentials and git remotes, until it ends. Call it
 * first in the test.
 *
 * @example
 * test("saves the config", (t) => { isolate(t); });              // node:test
 * test("saves the config", () => { isolate({ after: onTestFinished }); }); // vitest
 */
export function isolate(t: TestHandle, options?: IsolateOptions): void;

/** Moves `HOME` and the XDG folders to a private directory, and returns it. A test has one, however often it asks. */
export function throwawayHome(t: TestHandle): string;

/** Gives git empty config files in the throwaway home and a fixed identity, and removes inherited `GIT_*` variables. */
export function isolateGitConfig(t: TestHandle): void;

/** Lets git reach local remotes only. */
export function lockdownTransports(t: TestHandle): void;

/** Removes {@link CREDENTIAL_VARS}, even the suite's own fakes. */
export function stripCredentials(t: TestHandle): void;

/** Pins toolchain caches to where the developer has them, whether or not the home has moved yet. */
export function preserveVars(t: TestHandle, names: readonly CacheName[]): void;

/** Moves the working directory and `PWD` until the test and its work have ended. It throws in a worker thread. */
export function chdir(t: TestHandle, dir: PathLike): void;

/** A `t` for runners that have none, such as jest and mocha: `using t = cleanupScope()`. */
export function cleanupScope(): CleanupScope;

/**
 * Puts the whole process on a floor, for good: an environment built from an allowlist, and a home that must stay
 * empty. In a child of an isolated process it changes nothing.
 */
export function isolateProcess(options?: ProcessOptions): ProcessFloor;

/** Whether this process is on a process floor, its own or its parent's. */
export function processIsolated(): boolean;

/**
 * One line for each way in which the environment still reaches the developer's state, and for each given path that
 * resolves outside the throwaway home. No line holds a variable's value.
 */
export function findLeaks(...paths: PathLike[]): string[];

/** Every file, folder and link below `dir`: relative, with `/` between names, sorted. Links are not followed. */
export function entriesUnder(dir: PathLike): string[];

/** Writes a file that can be run at once, without `ETXTBSY`. `mode` is `0o755` by default. */
export function writeExecutable(path: PathLike, content: string | Uint8Array, mode?: number): void;

/** Turns git's background maintenance off in this repository's own config. */
export function disableGitMaintenance(repo: PathLike): void;

/** Creates a bare repository on branch `main`, with its parent folders and without maintenance. Returns the path. */
export function initBareRemote(path: PathLike): string;

/** A copy of `env` that turns git's maintenance off, after any `GIT_CONFIG_COUNT` sequence that it has. */
export function gitMaintenanceOffEnv<Env extends Environment>(env: Env): Env & Record<string, string>;

/**
 * Whether `STRICTTEST_SANDBOX` is exactly `1`.
 * @param env Another variable's name, or an environment to look in.
 */
export function insideSandbox(env?: string | Environment): boolean;

/** Whether this process runs under `stricttest guard`. The guard itself answers, so no variable can fake it. */
export function insideGuard(): boolean;

/** Throws {@link SandboxRequiredError} when the policy calls for the sandbox and this run is outside it. */
export function requireSandbox(options: SandboxOptions): void;

/** What the environment and the kernel say about the sandbox. */
export function sandboxReport(): SandboxReport;

/** Thrown by {@link requireSandbox}. Its message gives the command to run. */
export class SandboxRequiredError extends Error {
  /** Always the same. */
  readonly code: "ERR_STRICTTEST_SANDBOX_REQUIRED";
}

/** The credentials that every floor keeps from a test. A fake that the project has committed stays. */
export const CREDENTIAL_VARS: readonly string[];

/** For each cache, the variable that locates it and its default place on Linux. */
export const KNOWN_VARS: Readonly<Record<CacheName, { readonly env: string; readonly default: string }>>;

/** The name of git's author and committer under a floor: `stricttest`. */
export const IDENTITY_NAME: string;

/** Their address: `stricttest@example.invalid`. */
export const IDENTITY_EMAIL: string;

/** The variable that marks the sandbox: `STRICTTEST_SANDBOX`. */
export const DEFAULT_SANDBOX_ENV: string;

/** The command that {@link SandboxRequiredError} suggests: `npx stricttest run -- npm test`. */
export const DEFAULT_RUNNER_COMMAND: string;

export {};
